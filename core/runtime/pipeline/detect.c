/* Choosing a parser by an input's content, and finding the pieces that an input stands for. */
#include "runtime/io/input.h"
#include "runtime/io/piece_names.h"
#include "runtime/io/pieces.h"
#include "runtime/pipeline/pipeline.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A lower score only offers to say what is wrong with an input. */
#define SURE 50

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

/* The parser that is surest of the input; NULL with the pipeline's error set. */
static const struct tw_plugin *detect_parser(struct tw_pipeline *pipeline, struct tw_input *input,
                                             int least_score)
{
    const struct strings *names = loader_names(&pipeline->loader, TW_ROLE_PARSER, &pipeline->error);
    const struct tw_plugin *best = NULL;
    struct error missing = {0};
    int best_score = least_score - 1;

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

/* The parser that is sure of that path, if the host's may be it; NULL if there is none. */
static const struct tw_plugin *parser_for(const struct tw_host *host, const char *path)
{
    struct tw_input *input = input_create(path, &host->pipeline->error);
    const struct tw_plugin *plugin = input ? detect_parser(host->pipeline, input, SURE) : NULL;

    input_destroy(input);
    return !host->plugin || host->plugin == plugin ? plugin : NULL;
}

/* Lists an output's pieces, and returns the parser that reads them as pieces, or NULL. */
static const struct tw_plugin *find_pieces(const struct tw_host *host, const char *output,
                                           struct strings *pieces)
{
    const struct tw_plugin *plugin = NULL;
    struct strings named = {0};
    int result = piece_paths(output, &named);

    for (uint32_t i = 0; !result && i < named.count; i++) {
        if (piece_number_is_no_date(piece_number(named.items[i])) ||
            pieces_made_by_rotation(named.items[i]))
            result = strings_append(pieces, named.items[i]);
    }
    /* The first may be damaged, and the last still empty. */
    for (uint32_t i = 0; !result && !plugin && i < pieces->count && i < 3; i++)
        plugin = parser_for(host, pieces->items[i]);
    strings_finish(&named);
    return plugin && (plugin->flags & TW_SOURCE_READS_PIECES) ? plugin : NULL;
}

/* Takes an output's pieces as the input, if they are a recording's. */
static int try_output(struct tw_host *host, const char *output)
{
    struct strings pieces = {0};
    const struct tw_plugin *plugin = find_pieces(host, output, &pieces);
    int result = 0;

    for (uint32_t i = 1; plugin && !result && i < pieces.count; i++) {
        if (piece_number(pieces.items[i - 1]) == piece_number(pieces.items[i]))
            result = error_set(&host->pipeline->error, -EINVAL,
                               "%s and %s have the same number; move one away", pieces.items[i - 1],
                               pieces.items[i]);
    }
    if (!plugin && pieces.count && eaccess(pieces.items[0], R_OK) < 0)
        result = error_set(&host->pipeline->error, -errno, "cannot read %s: %s", pieces.items[0],
                           strerror(errno));
    if (plugin && host->pieces.count)
        result = error_set(&host->pipeline->error, -EINVAL,
                           "%s holds the pieces of several outputs; name one, as in -i %s",
                           host->path, output);
    if (!plugin || result) {
        strings_finish(&pieces);
        return result;
    }
    host->plugin = plugin;
    host->pieces = pieces;
    return 0;
}

static int look_for_pieces(struct tw_host *host)
{
    struct strings outputs = {0};
    struct stat status;
    int result = 0;

    if (!*host->path || strcmp(host->path, "-") == 0)
        return 0;
    if (stat(host->path, &status) < 0)
        return errno == ENOENT ? try_output(host, host->path) : 0;
    /* A capture's folder stays one, even if a trace of it was written there. */
    if (S_ISDIR(status.st_mode) && piece_outputs(host->path, &outputs) == 0 && outputs.count &&
        !parser_for(host, host->path)) {
        for (uint32_t i = 0; !result && i < outputs.count; i++)
            result = try_output(host, outputs.items[i]);
    }
    strings_finish(&outputs);
    return result;
}

/* Detection may eat the start of a pipe, so the input stays open for the parser. */
int detect_input(struct tw_host *host)
{
    int result = look_for_pieces(host);

    if (result || host->plugin)
        return result;
    host->input = input_create(host->path, &host->pipeline->error);
    host->plugin = host->input ? detect_parser(host->pipeline, host->input, 1) : NULL;
    return host->plugin ? 0 : -EINVAL;
}
