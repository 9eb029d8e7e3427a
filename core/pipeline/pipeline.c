/* Putting a pipeline together. */
#include "pipeline/pipeline.h"

#include "pipeline/command.h"
#include "plugin/option.h"
#include "runtime/io/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *tw_version(void)
{
    return TRACEWIRE_VERSION;
}

struct tw_pipeline *tw_pipeline_create(void)
{
    struct tw_pipeline *pipeline = calloc(1, sizeof(*pipeline));

    hold_standard_descriptors();
    if (pipeline)
        pipeline->channel_limit = DEFAULT_CHANNEL_LIMIT;
    return pipeline;
}

static void hosts_finish(struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        host_destroy(hosts->items[i]);
    free(hosts->items);
}

void tw_pipeline_destroy(struct tw_pipeline *pipeline)
{
    if (!pipeline || pipeline->is_in_use)
        return;
    hosts_finish(&pipeline->sinks);
    hosts_finish(&pipeline->transforms);
    hosts_finish(&pipeline->sources);
    loader_finish(&pipeline->loader);
    strings_finish(&pipeline->files);
    strings_finish(&pipeline->command);
    strings_finish(&pipeline->command_env);
    filter_finish(&pipeline->filter);
    strings_finish(&pipeline->redact);
    free(pipeline->user_name);
    free(pipeline->user.groups);
    free(pipeline->cwd);
    free(pipeline);
}

const char *tw_pipeline_error(const struct tw_pipeline *pipeline)
{
    return pipeline->error.text;
}

int tw_pipeline_add_plugin_dir(struct tw_pipeline *pipeline, const char *path)
{
    return loader_add_folder(&pipeline->loader, path, &pipeline->error);
}

int tw_pipeline_add_builtin(struct tw_pipeline *pipeline, const struct tw_plugin *plugin)
{
    return loader_add_builtin(&pipeline->loader, plugin, &pipeline->error);
}

const struct tw_plugin *tw_pipeline_find_plugin(struct tw_pipeline *pipeline, uint32_t role,
                                                const char *name)
{
    const struct tw_plugin *plugin;
    int result = loader_find(&pipeline->loader, role, name, &plugin, &pipeline->error);

    errno = -result;
    return result ? NULL : plugin;
}

const char *tw_pipeline_plugin_name(struct tw_pipeline *pipeline, uint32_t role, size_t index)
{
    const struct strings *names = loader_names(&pipeline->loader, role, &pipeline->error);

    return names && index < names->count ? names->items[index] : NULL;
}

/* Detection may eat the start of a pipe, so the input stays open for the parser. */
static int choose_parser(struct tw_host *host)
{
    host->input = input_create(host->path, &host->pipeline->error);
    host->plugin = host->input ? detect_parser(host->pipeline, host->input) : NULL;
    return host->plugin ? 0 : -EINVAL;
}

struct tw_host *tw_pipeline_add(struct tw_pipeline *pipeline, uint32_t role, const char *name,
                                const char *path)
{
    struct hosts *hosts = role == TW_ROLE_SINK        ? &pipeline->sinks
                          : role == TW_ROLE_TRANSFORM ? &pipeline->transforms
                                                      : &pipeline->sources;
    const struct tw_plugin *plugin = NULL;
    struct tw_host *host;

    if (role == TW_ROLE_PARSER ? !path : !name) {
        error_set(&pipeline->error, -EINVAL, "a %s needs %s", role_name(role),
                  role == TW_ROLE_PARSER ? "an input" : "a name");
        return NULL;
    }
    if (name && !(plugin = tw_pipeline_find_plugin(pipeline, role, name)))
        return NULL;
    host = host_create(pipeline, plugin, path);
    if (host && !plugin && choose_parser(host) < 0) {
        host_destroy(host);
        return NULL;
    }
    if (host && TW_ARRAY_ADD(hosts, host) == 0)
        return host;
    error_no_memory(&pipeline->error);
    host_destroy(host);
    return NULL;
}

struct tw_host *tw_pipeline_add_transform(struct tw_host *sink, const char *name)
{
    struct tw_host *host = NULL;

    if (sink->plugin->role != TW_ROLE_SINK)
        error_set(&sink->pipeline->error, -EINVAL, "only a sink can have transforms of its own");
    else if ((host = tw_pipeline_add(sink->pipeline, TW_ROLE_TRANSFORM, name, NULL)))
        host->owner = sink;
    return host;
}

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

static int add_redact(struct tw_pipeline *pipeline, const char *text)
{
    if (!*text || strchr(text, '=') || (*text == '@' && strcmp(text, TW_REDACT_SECRETS) != 0))
        return error_set(&pipeline->error, -EINVAL,
                         "'redact' takes a pattern for names, such as '*TOKEN*', or @secrets");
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
    if (strcmp(key, "redact") == 0)
        return add_redact(pipeline, text);
    if (strcmp(key, "filter.only") == 0 || strcmp(key, "filter.include") == 0 ||
        strcmp(key, "filter.exclude") == 0 || strcmp(key, "filter.where") == 0 ||
        strcmp(key, "filter.under") == 0)
        return filter_add(&pipeline->filter, strchr(key, '.') + 1, text, &pipeline->error);
    return error_set(&pipeline->error, -EINVAL, "unknown setting '%s'", key);
}

int tw_pipeline_set_command(struct tw_pipeline *pipeline, const char *const *argv)
{
    strings_finish(&pipeline->command);
    for (; *argv; argv++) {
        if (strings_append(&pipeline->command, *argv) < 0)
            return error_no_memory(&pipeline->error);
    }
    return 0;
}

bool pipeline_has_controller(const struct tw_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        if (pipeline->sinks.items[i]->plugin->flags & TW_SINK_CONTROLS)
            return true;
    }
    return false;
}

struct filter *pipeline_filter_of(const struct tw_host *sink)
{
    return filter_is_empty(&sink->filter) ? &sink->pipeline->filter
                                          : (struct filter *)&sink->filter;
}
