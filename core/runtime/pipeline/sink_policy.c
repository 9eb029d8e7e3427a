#include "runtime/pipeline/sink_policy.h"

#include "plugin/option.h"
#include "runtime/io/output_file.h"
#include "runtime/io/piece_names.h"
#include "runtime/pipeline/pipeline.h"

static int set_choice(struct error *error, const char *what, const char *text, const char *off,
                      const char *on, bool *value)
{
    if (strcmp(text, off) != 0 && strcmp(text, on) != 0)
        return error_unknown(error, what, text, (const char *[]){off, on, NULL});
    *value = strcmp(text, on) == 0;
    return 0;
}

static int set_size(struct error *error, const char *text, int64_t *size)
{
    if (parse_size(text, size) && *size > 0)
        return 0;
    return error_set(error, -EINVAL, "rotation takes a size such as 100M, not '%.100s'", text);
}

static int set_keep(struct error *error, const char *text, uint32_t *keep)
{
    size_t digits = strspn(text, "0123456789");

    *keep = digits < 9 && !text[digits] ? (uint32_t)strtoul(text, NULL, 10) : 0;
    if (*keep)
        return 0;
    return error_set(error, -EINVAL, "rotation keeps a number of pieces from 1 up, not '%.100s'",
                     text);
}

int tw_pipeline_set_sink(struct tw_host *sink, const char *key, const char *text)
{
    struct error *error = &sink->pipeline->error;
    struct sink_policy *policy = &sink->policy;

    if (sink->plugin->role != TW_ROLE_SINK)
        return error_set(error, -EINVAL, "only a sink has the setting '%s'", key);
    if (strcmp(key, "rotate.size") == 0)
        return set_size(error, text, &policy->rotate.size);
    if (strcmp(key, "rotate.keep") == 0)
        return set_keep(error, text, &policy->rotate.keep);
    if (strcmp(key, "rotate.every") == 0)
        return setting_read_duration("every", text, &policy->rotate.every, error);
    if (strcmp(key, "rotate.keep-for") == 0)
        return setting_read_duration("keep-for", text, &policy->rotate.keep_for, error);
    if (strcmp(key, "on-full") == 0)
        return set_choice(error, "'on-full' value", text, "wait", "drop", &policy->drops);
    if (strcmp(key, "on-error") == 0)
        return set_choice(error, "'on-error' value", text, "continue", "exit",
                          &policy->exits_on_error);
    return error_set(error, -EINVAL, "unknown setting '%s'", key);
}

static bool is_plain_file(const char *output)
{
    struct stat status;

    return output && strcmp(output, "-") != 0 && !output_file_names_a_stream(output) &&
           (stat(output, &status) < 0 || S_ISREG(status.st_mode));
}

static int check_rotation(const struct tw_host *sink, const char *output, struct error *error)
{
    const struct tw_plugin *plugin = sink->plugin;
    const struct hosts *sources = &sink->pipeline->sources;

    if (!is_plain_file(output))
        return error_set(error, -EINVAL, "%s can be rotated only if its output is a file",
                         plugin->name);
    /* Each piece has a new instance, which is made too late to be prepared. */
    if (plugin->prepare || (plugin->flags & TW_SINK_REPLACES_OUTPUT))
        return error_set(error, -EINVAL, "%s cannot be rotated: it %s", plugin->name,
                         plugin->prepare ? "can start only once" : "replaces one file at the end");
    for (size_t i = 0; i < sources->count; i++) {
        const struct tw_host *source = sources->items[i];
        const char *input = source->pieces.count ? source->pieces.items[0] : source->path;

        if (input && piece_paths_include(output, strcmp(input, "-") == 0 ? "/dev/stdin" : input))
            return error_set(error, -EINVAL, "%s is both an input and a piece of the output",
                             input);
    }
    return 0;
}

static int check_dropping(const struct tw_host *sink, struct error *error)
{
    const struct tw_plugin *plugin = sink->plugin;

    if (plugin->flags & (TW_SINK_OWNS_TERMINAL | TW_SINK_CONTROLS))
        return error_set(error, -EINVAL, "%s must see every event, so it cannot have on-full: drop",
                         plugin->name);
    if (!(plugin->flags & TW_SINK_ANY_THREAD))
        return error_set(error, -EINVAL,
                         "%s cannot have on-full: drop, as it does not declare TW_SINK_ANY_THREAD",
                         plugin->name);
    return 0;
}

int sink_policy_check(const struct tw_host *sink, const char *output)
{
    struct error *error = &sink->pipeline->error;
    int result = 0;

    error->place = sink->place;
    if (sink_policy_rotates(&sink->policy))
        result = check_rotation(sink, output, error);
    if (!result && sink->policy.drops)
        result = check_dropping(sink, error);
    error->place = (struct place){0};
    return result;
}
