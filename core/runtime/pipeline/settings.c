/* The settings of a whole pipeline, from their text. */
#include "plugin/option.h"
#include "runtime/pipeline/pipeline.h"
#include "support/moment.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/duration.h>

/* Any time of day plus this still fits in 63 bits. */
#define LONGEST_DURATION (TW_SECOND * 3600 * 24 * 36525)

static int replace_string(struct tw_pipeline *pipeline, char **string, const char *text)
{
    free(*string);
    *string = strdup(text);
    return *string ? 0 : error_no_memory(&pipeline->error);
}

/* The index of the text among the words, or a negative errno. */
static int choose(struct tw_pipeline *pipeline, const char *what, const char *text,
                  const char *const *words)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(text, words[i]) == 0)
            return i;
    }
    return error_unknown(&pipeline->error, what, text, words);
}

static int set_until(struct tw_pipeline *pipeline, const char *text)
{
    int index =
        choose(pipeline, "'until' value", text, (const char *[]){"all-exit", "root-exit", 0});

    pipeline->until_root_exit = index == 1;
    return index < 0 ? index : 0;
}

static int set_color(struct tw_pipeline *pipeline, const char *text)
{
    int index =
        choose(pipeline, "'color' value", text, (const char *[]){"auto", "always", "never", 0});

    if (index < 0)
        return index;
    pipeline->color = index;
    return 0;
}

static int set_user(struct tw_pipeline *pipeline, const char *text)
{
    int result = user_find(&pipeline->user, text, &pipeline->error);

    return result ? result : replace_string(pipeline, &pipeline->user_name, text);
}

static int set_channel_limit(struct tw_pipeline *pipeline, const char *text)
{
    int64_t size;

    if (strcmp(text, "unlimited") == 0)
        pipeline->channel_limit = SIZE_MAX;
    else if (parse_size(text, &size) && size > 0)
        pipeline->channel_limit = (uint64_t)size < SIZE_MAX ? (size_t)size : SIZE_MAX;
    else
        return error_set(&pipeline->error, -EINVAL,
                         "'limit' takes a size such as 8M, or unlimited, not '%.100s'", text);
    return 0;
}

int setting_read_duration(const char *key, const char *text, int64_t *duration, struct error *error)
{
    if (tw_duration_parse(text, duration) == 0 && *duration > 0 && *duration <= LONGEST_DURATION)
        return 0;
    return error_set(error, -EINVAL,
                     "'%s' takes " TW_DURATION_FORM ", above 0 and up to 100 years, not '%.100s'",
                     key, text);
}

static int set_switch(struct tw_pipeline *pipeline, const char *key, const char *text, bool *value)
{
    return parse_bool(text, value) ? 0
                                   : error_set(&pipeline->error, -EINVAL,
                                               "'%s' takes true or false, not '%.100s'", key, text);
}

/* This and the pattern @secrets undo each other, so that a flag overrides a file. */
static int set_show_secrets(struct tw_pipeline *pipeline, const char *text)
{
    int result = set_switch(pipeline, "show-secrets", text, &pipeline->shows_secrets);

    if (!result && pipeline->shows_secrets)
        strings_remove(&pipeline->redact, TW_REDACT_SECRETS);
    return result;
}

static int set_bound(struct tw_pipeline *pipeline, const char *key, const char *text,
                     struct time_bound *bound)
{
    const char *flaw = moment_parse(text, tw_clock_now() + tw_clock_wall_offset(), &bound->moment);

    if (flaw)
        return error_set(&pipeline->error, -EINVAL, "%s%s: '%.100s' %s",
                         pipeline->error.place.file ? "" : "--", key, text, flaw);
    return replace_string(pipeline, &bound->text, text);
}

static int add_redact(struct tw_pipeline *pipeline, const char *text)
{
    if (!*text || strchr(text, '=') || (*text == '@' && strcmp(text, TW_REDACT_SECRETS) != 0))
        return error_set(&pipeline->error, -EINVAL,
                         "'redact' takes a pattern for names, such as '*TOKEN*', or @secrets");
    pipeline->shows_secrets &= *text != '@';
    return strings_append(&pipeline->redact, text) < 0 ? error_no_memory(&pipeline->error) : 0;
}

int tw_pipeline_set(struct tw_pipeline *pipeline, const char *key, const char *text)
{
    if (strcmp(key, "until") == 0)
        return set_until(pipeline, text);
    if (strcmp(key, "color") == 0)
        return set_color(pipeline, text);
    if (strcmp(key, "user") == 0)
        return set_user(pipeline, text);
    if (strcmp(key, "cwd") == 0)
        return replace_string(pipeline, &pipeline->cwd, text);
    if (strcmp(key, "channel.limit") == 0)
        return set_channel_limit(pipeline, text);
    if (strcmp(key, "time-limit") == 0)
        return setting_read_duration(key, text, &pipeline->time_limit, &pipeline->error);
    if (strcmp(key, "heartbeat") == 0)
        return setting_read_duration(key, text, &pipeline->heartbeat, &pipeline->error);
    if (strcmp(key, "since") == 0 || strcmp(key, "before") == 0)
        return set_bound(pipeline, key, text, *key == 's' ? &pipeline->since : &pipeline->before);
    if (strcmp(key, "close-pipes") == 0)
        return set_switch(pipeline, key, text, &pipeline->closes_pipes);
    if (strcmp(key, "show-secrets") == 0)
        return set_show_secrets(pipeline, text);
    if (strcmp(key, "redact") == 0)
        return add_redact(pipeline, text);
    if (strcmp(key, "filter.only") == 0 || strcmp(key, "filter.include") == 0 ||
        strcmp(key, "filter.exclude") == 0 || strcmp(key, "filter.where") == 0 ||
        strcmp(key, "filter.under") == 0)
        return filter_add(&pipeline->filter, strchr(key, '.') + 1, text, &pipeline->error);
    return error_set(&pipeline->error, -EINVAL, "unknown setting '%s'", key);
}
