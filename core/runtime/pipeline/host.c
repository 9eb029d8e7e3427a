/* One instance of a plugin: its options, its creation and its errors. */
#include "plugin/option.h"
#include "runtime/io/input.h"
#include "runtime/pipeline/pipeline.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tw_host *host_create(struct tw_pipeline *pipeline, const struct tw_plugin *plugin,
                            const char *path)
{
    struct tw_host *host = calloc(1, sizeof(*host));

    if (!host)
        return NULL;
    host->pipeline = pipeline;
    host->plugin = plugin;
    host->place = pipeline->error.place;
    if (path && !(host->path = strdup(path))) {
        free(host);
        return NULL;
    }
    return host;
}

void host_destroy(struct tw_host *host)
{
    if (!host)
        return;
    if (host->created && host->plugin->destroy)
        host->plugin->destroy(host->instance);
    for (size_t i = 0; host->settings && i < host->plugin->option_count; i++)
        strings_finish(&host->settings[i].texts);
    free(host->settings);
    filter_finish(&host->filter);
    strings_finish(&host->skipped_fields);
    strings_finish(&host->needed_kinds);
    free(host->schedule.watches.items);
    tw_message_unref(host->options);
    input_destroy(host->input);
    strings_finish(&host->pieces);
    tw_buffer_finish(&host->selection);
    free(host->path);
    free(host);
}

const struct tw_plugin *tw_host_plugin(const struct tw_host *host)
{
    return host->plugin;
}

const struct tw_plugin *tw_host_source_plugin(const struct tw_host *host, uint32_t index)
{
    const struct hosts *sources = &host->pipeline->sources;

    return index < sources->count ? sources->items[index]->plugin : NULL;
}

static const struct tw_option *option_named(const struct tw_plugin *plugin, const char *name)
{
    for (size_t i = 0; i < plugin->option_count; i++) {
        if (strcmp(plugin->options[i].name, name) == 0)
            return &plugin->options[i];
    }
    return NULL;
}

const struct tw_option *host_find_option(const struct tw_host *host, const char *name,
                                         bool *negated)
{
    const struct tw_option *option = option_named(host->plugin, name);

    *negated = !option && strncmp(name, "no-", 3) == 0;
    if (*negated)
        option = option_named(host->plugin, name + 3);
    return option && (!*negated || option->type == TW_OPTION_BOOL) ? option : NULL;
}

static int explain_unknown_option(const struct tw_host *host, const char *name)
{
    const char **names = calloc(host->plugin->option_count + 1, sizeof(*names));
    int result;

    if (!names)
        return error_no_memory(&host->pipeline->error);
    for (size_t i = 0; i < host->plugin->option_count; i++)
        names[i] = host->plugin->options[i].name;
    result = error_unknown(&host->pipeline->error, "option", name, names);
    free(names);
    return result;
}

int tw_pipeline_set_option(struct tw_host *host, const char *name, const char *text)
{
    struct error *error = &host->pipeline->error;
    struct setting *setting;
    bool negated, flag;
    const struct tw_option *option = host_find_option(host, name, &negated);

    if (!option)
        return explain_unknown_option(host, name);
    if (option_check(option, text, error) < 0)
        return -EINVAL;
    if (negated && parse_bool(text, &flag))
        text = flag ? "false" : "true";
    if (!host->settings)
        host->settings = calloc(host->plugin->option_count, sizeof(*host->settings));
    if (!host->settings)
        return error_no_memory(error);
    setting = &host->settings[option - host->plugin->options];
    if (!option_takes_many(option))
        strings_finish(&setting->texts);
    if (!setting->texts.count)
        setting->place = error->place;
    return strings_append(&setting->texts, text) < 0 ? error_no_memory(error) : 0;
}

static struct tw_message *build_options(const struct tw_host *host)
{
    static const struct strings none;
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *options;

    if (!builder)
        return NULL;
    tw_build_begin(builder, TW_CLASS_STREAM, "options");
    for (size_t i = 0; i < host->plugin->option_count; i++)
        option_build(&host->plugin->options[i], host->settings ? &host->settings[i].texts : &none,
                     builder);
    options = tw_build_finish(builder);
    tw_builder_destroy(builder);
    return options;
}

int host_instantiate(struct tw_host *host)
{
    int result = 0;

    if (host->created)
        return 0;
    tw_message_unref(host->options);
    host->options = build_options(host);
    if (!host->options)
        return error_no_memory(&host->pipeline->error);
    /* Only now is a failure the fault of a place in the file. */
    host->error.place = host->place;
    if (host->plugin->create)
        result = host->plugin->create(host, &host->instance);
    else
        host->instance = host;
    if (result < 0)
        error_set(&host->pipeline->error, result, "%s", host_explain(host, result));
    host->error = (struct error){0};
    host->created = result >= 0;
    return host->created ? 0 : result;
}

int host_renew(struct tw_host *host)
{
    int result = 0;

    if (host->created && host->plugin->destroy)
        host->plugin->destroy(host->instance);
    host->error = (struct error){0};
    TW_ARRAY_FINISH(&host->schedule.watches);
    host->schedule = (struct sink_schedule){0};
    if (host->plugin->create)
        result = host->plugin->create(host, &host->instance);
    host->created = result >= 0;
    return result;
}

const char *host_explain(struct tw_host *host, int code)
{
    if (!host->error.text[0])
        error_set(&host->error, code, "%s-%s: %s", role_name(host->plugin->role),
                  host->plugin->name, code == -ENOMEM ? "out of memory" : strerror(-code));
    return host->error.text;
}

const struct tw_value *tw_host_option(const struct tw_host *host, const char *name)
{
    return host->options ? tw_message_get(host->options, name) : NULL;
}

int64_t tw_host_option_int(const struct tw_host *host, const char *name)
{
    const struct tw_value *value = tw_host_option(host, name);
    int64_t number = 0;
    int flag;

    if (tw_value_bool(value, &flag) == TW_OK)
        return flag;
    tw_value_int(value, &number);
    return number;
}

const char *tw_host_option_string(const struct tw_host *host, const char *name)
{
    const char *text = NULL;

    tw_value_bytes(tw_host_option(host, name), &text, NULL);
    return text;
}

int tw_host_fail(struct tw_host *host, int error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&host->error, error, format, arguments);
    va_end(arguments);
    return error;
}

int tw_host_fail_option(struct tw_host *host, const char *name, const char *format, ...)
{
    const struct tw_option *option = option_named(host->plugin, name);
    char text[ERROR_SIZE];
    va_list arguments;

    if (option && host->settings && host->settings[option - host->plugin->options].texts.count)
        host->error.place = host->settings[option - host->plugin->options].place;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (!host->error.place.file && host->plugin->role == TW_ROLE_TRANSFORM)
        return error_set(&host->error, -EINVAL, "--%s.%s: %s", host->plugin->name, name, text);
    return error_set(&host->error, -EINVAL, "%s%s: %s", host->error.place.file ? "" : "--", name,
                     text);
}
