/* Putting a pipeline together. */
#include "runtime/pipeline/pipeline.h"

#include "runtime/pipeline/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tracewire/redact.h>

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
    free(pipeline->since.text);
    free(pipeline->before.text);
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
    if (host && role == TW_ROLE_PARSER && detect_input(host) < 0) {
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

int tw_pipeline_set_command(struct tw_pipeline *pipeline, const char *const *argv)
{
    strings_finish(&pipeline->command);
    for (; *argv; argv++) {
        if (strings_append(&pipeline->command, *argv) < 0)
            return error_no_memory(&pipeline->error);
    }
    return 0;
}

bool pipeline_hides_secrets(const struct tw_pipeline *pipeline)
{
    bool hides = strings_contain(&pipeline->redact, TW_REDACT_SECRETS);

    for (size_t i = 0; !hides && !pipeline->shows_secrets && i < pipeline->sinks.count; i++)
        hides = !strings_contain(&pipeline->sinks.items[i]->needed_kinds, TW_NEED_SECRETS);
    return hides;
}

bool pipeline_redacts(const struct tw_pipeline *pipeline)
{
    return pipeline_hides_secrets(pipeline) || pipeline->redact.count;
}

bool pipeline_redacts_trace_events(const struct tw_pipeline *pipeline)
{
    return pipeline->redact.count > 0;
}

void tw_pipeline_set_reload(struct tw_pipeline *pipeline,
                            struct tw_pipeline *(*load)(void *context), void *context)
{
    struct stat status;

    if (pipeline->files.count && strcmp(pipeline->files.items[0], "-") != 0 &&
        stat(pipeline->files.items[0], &status) == 0 && S_ISREG(status.st_mode))
        pipeline->reload = load;
    pipeline->reload_context = context;
}

bool pipeline_reloads(const struct tw_pipeline *pipeline)
{
    bool reloads = pipeline->reload && !pipeline->command.count;

    for (size_t i = 0; reloads && i < pipeline->sources.count; i++)
        reloads = pipeline->sources.items[i]->plugin->role == TW_ROLE_BACKEND;
    for (size_t i = 0; reloads && i < pipeline->sinks.count; i++)
        reloads =
            !(pipeline->sinks.items[i]->plugin->flags & (TW_SINK_OWNS_TERMINAL | TW_SINK_CONTROLS));
    return reloads;
}

bool pipeline_may_pack(const struct tw_pipeline *pipeline)
{
    bool may = pipeline->sources.count == 1 && !pipeline->transforms.count &&
               !pipeline_redacts_trace_events(pipeline);

    for (size_t i = 0; may && i < pipeline->sinks.count; i++) {
        const struct tw_host *sink = pipeline->sinks.items[i];

        may = strings_contain(&sink->needed_kinds, TW_NEED_PACKS) && !sink->policy.drops &&
              !sink_policy_rotates(&sink->policy) && !sink->selection.length;
    }
    return may;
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
