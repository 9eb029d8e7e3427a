/* Choosing a parser by an input's content. */
#include "runtime/pipeline/pipeline.h"

#include <errno.h>
#include <string.h>

/* How sure the parser is, with its default options; or a negative errno. */
static int probe(struct tw_pipeline *pipeline, const struct tw_plugin *plugin,
                 struct tw_input *input)
{
    struct tw_host *host;
    int score;

    if (!plugin->probe)
        return 0;
    host = host_create(pipeline, plugin, NULL);
    score = host ? host_instantiate(host) : error_no_memory(&pipeline->error);
    if (host && score == 0)
        score = plugin->probe(host->instance, input);
    host_destroy(host);
    return score;
}

/* Fails if the input gives no byte, because it is damaged or cannot be read. */
static int explain_unreadable(struct tw_input *input, struct error *error)
{
    const char *data;
    int64_t count = tw_input_peek(input, 1, &data);
    int result = count < 0 ? (int)count : 0;

    if (result == -EBADMSG || result == -ENODATA)
        return error_set(error, result, "%s: the %s data is %s", tw_input_path(input),
                         tw_input_compression(input), result == -EBADMSG ? "damaged" : "cut short");
    if (result < 0 && result != -EISDIR)
        return error_set(error, result, "cannot read %s: %s", tw_input_path(input),
                         strerror(-result));
    return 0;
}

const struct tw_plugin *detect_parser(struct tw_pipeline *pipeline, struct tw_input *input)
{
    const struct strings *names = loader_names(&pipeline->loader, TW_ROLE_PARSER, &pipeline->error);
    const struct tw_plugin *best = NULL;
    struct error missing = {0};
    int best_score = 0;

    if (!names)
        return NULL;
    for (size_t i = 0; i < names->count; i++) {
        const struct tw_plugin *plugin;
        int score =
            loader_find(&pipeline->loader, TW_ROLE_PARSER, names->items[i], &plugin, &missing);

        /* A parser that is broken does not keep the others from being tried. */
        if (score == 0)
            score = probe(pipeline, plugin, input);
        if (score == -ENOMEM) {
            error_no_memory(&pipeline->error);
            return NULL;
        }
        if (score > best_score) {
            best_score = score;
            best = plugin;
        }
    }
    if (!best && explain_unreadable(input, &pipeline->error) < 0)
        return NULL;
    if (!best && !missing.text[0])
        loader_name_missing(&pipeline->loader, TW_ROLE_PARSER, NULL, &missing);
    if (!best)
        error_set(&pipeline->error, -EINVAL, "%s: no installed parser recognises it%s%s",
                  tw_input_path(input), missing.text[0] ? "; " : "", missing.text);
    return best;
}
