/* Writing a pipeline as the YAML that loads back into the same one. */
#include "plugin/option.h"
#include "runtime/pipeline/pipeline.h"
#include "yaml/yaml_writer.h"

#include <inttypes.h>
#include <stdio.h>

/* Each of these writes nothing for NULL, for 0 or for an empty list. */

static void print_setting(struct yaml_writer *writer, const char *key, const char *text)
{
    if (!text)
        return;
    yaml_writer_string(writer, key);
    yaml_writer_string(writer, text);
}

static void print_number(struct yaml_writer *writer, const char *key, uint64_t number)
{
    char text[32];

    if (!number)
        return;
    snprintf(text, sizeof(text), "%" PRIu64, number);
    yaml_writer_string(writer, key);
    yaml_writer_plain(writer, text);
}

static void print_duration(struct yaml_writer *writer, const char *key, int64_t duration)
{
    static const struct {
        int64_t size;
        const char *name;
    } units[] = {{86400000000000, "d"}, {3600000000000, "h"}, {60000000000, "m"},
                 {1000000000, "s"},     {1000000, "ms"},      {1, "ns"}};
    size_t unit = 0;
    char text[32];

    if (!duration)
        return;
    while (duration % units[unit].size)
        unit++;
    snprintf(text, sizeof(text), "%" PRId64 "%s", duration / units[unit].size, units[unit].name);
    yaml_writer_string(writer, key);
    yaml_writer_plain(writer, text);
}

/* In the options of a transform, ${ would start a variable. */
static void print_value(struct yaml_writer *writer, const char *text, bool escapes_variables)
{
    struct tw_buffer escaped = {0};

    for (; *text; text++) {
        if (escapes_variables && text[0] == '$' && text[1] == '{')
            tw_buffer_add_char(&escaped, '$');
        tw_buffer_add_char(&escaped, *text);
    }
    yaml_writer_string(writer, tw_buffer_string(&escaped));
    writer->failed |= escaped.failed;
    tw_buffer_finish(&escaped);
}

static void print_list(struct yaml_writer *writer, const char *key, const struct strings *list,
                       bool escapes_variables)
{
    if (!list->count)
        return;
    yaml_writer_open(writer, key, YAML_WRITER_ONE_LINE_LIST);
    for (size_t i = 0; i < list->count; i++)
        print_value(writer, list->items[i], escapes_variables);
    yaml_writer_close_list(writer);
}

static void print_kinds(struct yaml_writer *writer, const char *part, const struct kind_set *kinds,
                        bool even_if_empty)
{
    if (!kinds->bits && !kinds->others.count && !even_if_empty)
        return;
    yaml_writer_open(writer, part, YAML_WRITER_ONE_LINE_LIST);
    if (kinds->bits == KIND_ALL)
        yaml_writer_string(writer, "all");
    for (unsigned i = 0; kinds->bits != KIND_ALL && filter_name(i); i++) {
        if (kinds->bits & 1U << i)
            yaml_writer_string(writer, filter_name(i));
    }
    for (uint32_t i = 0; i < kinds->others.count; i++)
        yaml_writer_string(writer, kinds->others.items[i].name);
    yaml_writer_close_list(writer);
}

static void print_expressions(struct yaml_writer *writer, const char *part,
                              const struct expressions *expressions)
{
    if (!expressions->count)
        return;
    yaml_writer_open(writer, part, YAML_WRITER_ONE_LINE_LIST);
    for (uint32_t i = 0; i < expressions->count; i++)
        yaml_writer_string(writer, expressions->items[i]->text);
    yaml_writer_close_list(writer);
}

static void print_filter(struct yaml_writer *writer, const struct filter *filter)
{
    if (filter_is_empty(filter))
        return;
    yaml_writer_open(writer, "filter", YAML_WRITER_ONE_LINE_MAP);
    print_kinds(writer, "only", &filter->only, filter->has_only);
    print_kinds(writer, "include", &filter->include, false);
    print_kinds(writer, "exclude", &filter->exclude, false);
    print_expressions(writer, "where", &filter->selection.where);
    print_expressions(writer, "under", &filter->selection.under);
    yaml_writer_close_map(writer);
}

/* Whether a later KEY=VALUE has the key of number `index`, which a YAML map cannot hold twice. */
static bool is_overridden(const struct strings *pairs, size_t index)
{
    size_t length = strcspn(pairs->items[index], "=") + 1;

    for (size_t i = index + 1; i < pairs->count; i++) {
        if (strncmp(pairs->items[i], pairs->items[index], length) == 0)
            return true;
    }
    return false;
}

static void print_pairs(struct yaml_writer *writer, const char *key, const struct strings *pairs,
                        bool escapes_variables)
{
    yaml_writer_open(writer, key, YAML_WRITER_MAP);
    for (size_t i = 0; i < pairs->count; i++) {
        char *equals = strchr(pairs->items[i], '=');

        if (is_overridden(pairs, i))
            continue;
        *equals = '\0';
        yaml_writer_string(writer, pairs->items[i]);
        print_value(writer, equals + 1, escapes_variables);
        *equals = '=';
    }
    yaml_writer_close_map(writer);
}

static void print_option(struct yaml_writer *writer, const struct tw_option *option,
                         const struct strings *texts, bool escapes_variables)
{
    if (option->type == TW_OPTION_LIST) {
        print_list(writer, option->name, texts, escapes_variables);
    } else if (option->type == TW_OPTION_MAP) {
        print_pairs(writer, option->name, texts, escapes_variables);
    } else {
        yaml_writer_string(writer, option->name);
        if (option->type == TW_OPTION_STRING || option->type == TW_OPTION_CHOICE)
            print_value(writer, texts->items[0], escapes_variables);
        else
            yaml_writer_plain(writer, texts->items[0]);
    }
}

static void print_options(struct yaml_writer *writer, const struct tw_host *host)
{
    if (!host->settings)
        return;
    yaml_writer_open(writer, "options", YAML_WRITER_MAP);
    for (size_t i = 0; i < host->plugin->option_count; i++) {
        if (host->settings[i].texts.count)
            print_option(writer, &host->plugin->options[i], &host->settings[i].texts,
                         host->plugin->role == TW_ROLE_TRANSFORM);
    }
    yaml_writer_close_map(writer);
}

static void print_transforms(struct yaml_writer *writer, const struct tw_pipeline *pipeline,
                             const struct tw_host *owner)
{
    size_t count = 0;

    for (size_t i = 0; i < pipeline->transforms.count; i++) {
        const struct tw_host *host = pipeline->transforms.items[i];

        if (host->owner != owner)
            continue;
        if (!count++)
            yaml_writer_open(writer, "transforms", YAML_WRITER_LIST);
        yaml_writer_open(writer, NULL, YAML_WRITER_MAP);
        print_setting(writer, "transform", host->plugin->name);
        print_options(writer, host);
        yaml_writer_close_map(writer);
    }
    if (count)
        yaml_writer_close_list(writer);
}

static void print_policy(struct yaml_writer *writer, const struct sink_policy *policy)
{
    if (sink_policy_rotates(policy)) {
        yaml_writer_open(writer, "rotate", YAML_WRITER_ONE_LINE_MAP);
        print_number(writer, "size", policy->rotate.size);
        print_duration(writer, "every", policy->rotate.every);
        print_number(writer, "keep", policy->rotate.keep);
        print_duration(writer, "keep-for", policy->rotate.keep_for);
        yaml_writer_close_map(writer);
    }
    print_setting(writer, "on-full", policy->drops ? "drop" : NULL);
    print_setting(writer, "on-error", policy->exits_on_error ? "exit" : NULL);
}

static void print_hosts(struct yaml_writer *writer, const char *key, const struct hosts *hosts)
{
    bool command_printed = false;

    yaml_writer_open(writer, key, YAML_WRITER_LIST);
    for (size_t i = 0; i < hosts->count; i++) {
        const struct tw_host *host = hosts->items[i];
        uint32_t role = host->plugin->role;

        yaml_writer_open(writer, NULL, YAML_WRITER_MAP);
        print_setting(writer, role_name(role), host->plugin->name);
        print_setting(writer, role == TW_ROLE_SINK ? "output" : "input", host->path);
        if (role == TW_ROLE_BACKEND && !command_printed)
            print_list(writer, "command", &host->pipeline->command, false);
        command_printed |= role == TW_ROLE_BACKEND;
        print_policy(writer, &host->policy);
        print_filter(writer, &host->filter);
        print_options(writer, host);
        print_transforms(writer, host->pipeline, host);
        yaml_writer_close_map(writer);
    }
    yaml_writer_close_list(writer);
}

static void print_settings(struct yaml_writer *writer, const struct tw_pipeline *pipeline)
{
    static const char *const colors[] = {NULL, "always", "never"};

    print_number(writer, "version", 1);
    print_setting(writer, "until", pipeline->until_root_exit ? "root-exit" : NULL);
    print_duration(writer, "time-limit", pipeline->time_limit);
    print_duration(writer, "heartbeat", pipeline->heartbeat);
    print_setting(writer, "since", pipeline->since.text);
    print_setting(writer, "before", pipeline->before.text);
    print_setting(writer, "user", pipeline->user_name);
    print_setting(writer, "cwd", pipeline->cwd);
    print_setting(writer, "color", colors[pipeline->color]);
    if (pipeline->shows_secrets) {
        yaml_writer_string(writer, "show-secrets");
        yaml_writer_plain(writer, "true");
    }
    print_list(writer, "redact", &pipeline->redact, false);
    if (pipeline->channel_limit == DEFAULT_CHANNEL_LIMIT)
        return;
    yaml_writer_open(writer, "channel", YAML_WRITER_ONE_LINE_MAP);
    if (pipeline->channel_limit == SIZE_MAX)
        print_setting(writer, "limit", "unlimited");
    else
        print_number(writer, "limit", pipeline->channel_limit);
    yaml_writer_close_map(writer);
}

int tw_pipeline_print(struct tw_pipeline *pipeline, int fd)
{
    struct tw_buffer text = {0};
    struct yaml_writer writer;
    int result = pipeline_check_kinds(pipeline);

    if (result)
        return result;
    yaml_writer_init(&writer, &text);
    print_settings(&writer, pipeline);
    print_hosts(&writer, "sources", &pipeline->sources);
    print_transforms(&writer, pipeline, NULL);
    print_filter(&writer, &pipeline->filter);
    print_hosts(&writer, "sinks", &pipeline->sinks);
    if (yaml_writer_finish(&writer) < 0)
        result = error_no_memory(&pipeline->error);
    else if (dprintf(fd, "%s", tw_buffer_string(&text)) < 0)
        result =
            error_set(&pipeline->error, -errno, "cannot write the pipeline: %s", strerror(errno));
    tw_buffer_finish(&text);
    return result;
}
