/* What the keys of a pipeline file mean. */
#include "plugin/option.h"
#include "runtime/pipeline/pipeline.h"
#include "yaml/config_node.h"

#include <tracewire/sdk/base/words.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STAGES 256

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Adds the texts of a list, or of a single value. */
static int read_texts(struct config *config, yaml_node_t *node, const char *key,
                      struct strings *texts)
{
    if (node && node->type == YAML_MAPPING_NODE)
        return config_check_list(config, node, key);
    for (size_t i = 0; i < config_count(node); i++) {
        const char *text = config_text(config, config_item(config, node, i), key);

        if (!text)
            return -EINVAL;
        if (strings_append(texts, text) < 0)
            return error_no_memory(config->error);
    }
    return 0;
}

static int load_filter(struct config *config, yaml_node_t *map, struct filter *filter)
{
    const char *const *parts = KEYS("only", "include", "exclude", "where", "under");
    int result = config_check_map(config, map, "'filter'", parts);

    /* `only: []` passes no kind. */
    filter->has_only |= !result && !config_is_null(config_get(config, map, "only"));
    for (; *parts && !result; parts++) {
        yaml_node_t *node = config_get(config, map, *parts);
        struct strings texts = {0};

        /* An expression must not vanish, as `where: !parent` would, which is a tag and no value. */
        if (node && config_is_null(node) && tw_word_is_in(*parts, "where under") &&
            !config_text(config, node, *parts))
            return -EINVAL;
        result = read_texts(config, node, *parts, &texts);
        for (size_t i = 0; i < texts.count && !result; i++)
            result = filter_add(filter, *parts, texts.items[i],
                                config_at(config, config_item(config, node, i)));
        strings_finish(&texts);
    }
    return result;
}

static int load_map_option(struct config *config, struct tw_host *host, const char *name,
                           yaml_node_t *map)
{
    int result = config_check_map(config, map, name, NULL);

    for (size_t i = 0; !result && i < config_count(map); i++) {
        const char *key = config_key_text(config, map, i);
        const char *value = config_text(config, config_item(config, map, i), key);
        char *pair;

        if (!value)
            return -EINVAL;
        if (asprintf(&pair, "%s=%s", key, value) < 0)
            return error_no_memory(config->error);
        result = tw_pipeline_set_option(host, name, pair);
        free(pair);
    }
    return result;
}

static int load_option(struct config *config, struct tw_host *host, const char *name,
                       yaml_node_t *node)
{
    struct strings texts = {0};
    bool negated;
    const struct tw_option *option = host_find_option(host, name, &negated);
    int result;

    if (!option)
        return tw_pipeline_set_option(host, name, ""); /* for its suggestion, at the key's place */
    if (host->settings && host->settings[option - host->plugin->options].texts.count)
        return error_set(config->error, -EINVAL, "duplicate key: '%s' is set already",
                         option->name);
    if (option->type == TW_OPTION_MAP)
        return load_map_option(config, host, name, node);
    if (option->type != TW_OPTION_LIST && !config_text(config, node, name))
        return -EINVAL;
    result = read_texts(config, node, name, &texts);
    for (size_t i = 0; i < texts.count && !result; i++) {
        config_at(config, config_item(config, node, i));
        result = tw_pipeline_set_option(host, name, texts.items[i]);
    }
    strings_finish(&texts);
    return result;
}

static int load_options(struct config *config, struct tw_host *host, yaml_node_t *options)
{
    int result = config_check_map(config, options, "'options'", NULL);

    for (size_t i = 0; !result && i < config_count(options); i++) {
        const char *key = config_key_text(config, options, i);

        result = load_option(config, host, key, config_item(config, options, i));
    }
    return result;
}

/* A transform's options may always use variables. `sink` is NULL at the top level. */
static int load_transform(struct config *config, yaml_node_t *map, struct tw_host *sink)
{
    bool expanded = config->expands;
    struct tw_host *host;
    yaml_node_t *node;
    const char *name;
    int result;

    if (config_check_map(config, map, "a transform", KEYS("transform", "options")) < 0)
        return -EINVAL;
    if (!(node = config_get(config, map, "transform")))
        return error_set(config_at(config, map), -EINVAL, "'transform' is missing");
    if (!(name = config_text(config, node, "transform")))
        return -EINVAL;
    host = sink ? tw_pipeline_add_transform(sink, name)
                : tw_pipeline_add(config->pipeline, TW_ROLE_TRANSFORM, name, NULL);
    if (!host)
        return -EINVAL;
    config->expands = true;
    result = load_options(config, host, config_get(config, map, "options"));
    config->expands = expanded;
    return result;
}

static int load_transforms(struct config *config, yaml_node_t *list, struct tw_host *sink)
{
    int result = 0;

    if (list && !config_is_null(list) && list->type != YAML_SEQUENCE_NODE)
        return error_set(config_at(config, list), -EINVAL,
                         "'transforms' takes a list, such as [{transform: redact}]");
    for (size_t i = 0;
         !result && list && list->type == YAML_SEQUENCE_NODE && i < config_count(list); i++) {
        if (config->pipeline->transforms.count >= MAX_STAGES)
            return error_set(config_at(config, list), -EINVAL, "more than %d transforms",
                             MAX_STAGES);
        result = load_transform(config, config_item(config, list, i), sink);
    }
    return result;
}

/* Adds the source or sink that a map describes. NULL with the error set. */
static struct tw_host *load_stage(struct config *config, yaml_node_t *map, uint32_t role)
{
    const char *path_key = role == TW_ROLE_SINK ? "output" : "input";
    yaml_node_t *name_node = config_get(config, map, role_name(role));
    yaml_node_t *path_node = config_get(config, map, path_key);
    yaml_node_t *options = config_get(config, map, "options");
    const char *name = NULL, *path = NULL;
    struct tw_host *host;

    config_at(config, map);
    if ((path_node && !(path = config_text(config, path_node, path_key))) ||
        (name_node && !(name = config_text(config, name_node, role_name(role)))))
        return NULL;
    host = tw_pipeline_add(config->pipeline, role, name, path);
    return host && load_options(config, host, options) == 0 ? host : NULL;
}

static int load_command(struct config *config, yaml_node_t *node)
{
    struct strings *command = &config->pipeline->command, argv = {0};
    int result = config_check_list(config, node, "command");
    bool same = true;

    if (!result)
        result = read_texts(config, node, "command", &argv);
    for (size_t i = 0; config->has_command && same && i < argv.count; i++)
        same = argv.count == command->count && strcmp(argv.items[i], command->items[i]) == 0;
    if (!result && !same)
        result = error_set(config_at(config, node), -EINVAL,
                           "a second command; a pipeline runs one, which all its backends trace");
    strings_finish(command);
    *command = argv;
    config->has_command = true;
    return result;
}

static int load_source(struct config *config, yaml_node_t *map)
{
    yaml_node_t *backend, *command, *parser_key;

    if (config_check_map(config, map, "a source",
                         KEYS("backend", "command", "parser", "input", "options")) < 0)
        return -EINVAL;
    backend = config_get(config, map, "backend");
    command = config_get(config, map, "command");
    parser_key = config_get(config, map, "parser");
    if (!parser_key)
        parser_key = config_get(config, map, "input");
    if (!backend == !parser_key || (command && !backend))
        return error_set(config_at(config, map), -EINVAL,
                         "a source has either 'backend' and 'command', or 'parser' and 'input'");
    if (!load_stage(config, map, backend ? TW_ROLE_BACKEND : TW_ROLE_PARSER))
        return -EINVAL;
    return command ? load_command(config, command) : 0;
}

static int load_sink_setting(struct config *config, struct tw_host *sink, yaml_node_t *node,
                             const char *key)
{
    const char *text = node ? config_text(config, node, key) : NULL;

    return text ? tw_pipeline_set_sink(sink, key, text) : node ? -EINVAL : 0;
}

static int load_policy(struct config *config, struct tw_host *sink, yaml_node_t *map)
{
    yaml_node_t *rotate = config_get(config, map, "rotate");

    if (config_check_map(config, rotate, "'rotate'", KEYS("size", "every", "keep", "keep-for")) <
            0 ||
        load_sink_setting(config, sink, config_get(config, rotate, "size"), "rotate.size") < 0 ||
        load_sink_setting(config, sink, config_get(config, rotate, "keep"), "rotate.keep") < 0 ||
        load_sink_setting(config, sink, config_get(config, rotate, "every"), "rotate.every") < 0 ||
        load_sink_setting(config, sink, config_get(config, rotate, "keep-for"), "rotate.keep-for") <
            0 ||
        load_sink_setting(config, sink, config_get(config, map, "on-full"), "on-full") < 0)
        return -EINVAL;
    if (rotate && !sink_policy_rotates(&sink->policy))
        return error_set(config_at(config, rotate), -EINVAL,
                         "'rotate' needs 'size', 'every', 'keep' or 'keep-for'");
    return load_sink_setting(config, sink, config_get(config, map, "on-error"), "on-error");
}

static int load_sink(struct config *config, yaml_node_t *map)
{
    struct tw_host *host;

    if (config_check_map(config, map, "a sink",
                         KEYS("sink", "output", "filter", "transforms", "options", "rotate",
                              "on-full", "on-error")) < 0)
        return -EINVAL;
    host = load_stage(config, map, TW_ROLE_SINK);
    if (!host || load_policy(config, host, map) < 0 ||
        load_filter(config, config_get(config, map, "filter"), &host->filter) < 0)
        return -EINVAL;
    return load_transforms(config, config_get(config, map, "transforms"), host);
}

static int load_stages(struct config *config, yaml_node_t *root, const char *key,
                       int (*load)(struct config *, yaml_node_t *))
{
    yaml_node_t *list = config_get(config, root, key);
    int result;

    if (!list)
        return error_set(config_at(config, root), -EINVAL, "'%s' is missing", key);
    result = config_check_list(config, list, key);
    if (!result && config_count(list) > MAX_STAGES)
        result = error_set(config_at(config, list), -EINVAL, "more than %d %s", MAX_STAGES, key);
    for (size_t i = 0; i < config_count(list) && !result; i++)
        result = load(config, config_item(config, list, i));
    return result;
}

static int load_setting(struct config *config, yaml_node_t *node, const char *setting)
{
    const char *text;

    if (!node)
        return 0;
    text = config_text(config, node, setting);
    return text ? tw_pipeline_set(config->pipeline, setting, text) : -EINVAL;
}

static int load_each(struct config *config, yaml_node_t *root, const char *const *keys)
{
    int result = 0;

    for (; *keys && !result; keys++)
        result = load_setting(config, config_get(config, root, *keys), *keys);
    return result;
}

static int load_settings(struct config *config, yaml_node_t *root)
{
    yaml_node_t *channel = config_get(config, root, "channel");
    yaml_node_t *redact = config_get(config, root, "redact");
    int result = config_check_map(config, channel, "'channel'", KEYS("limit"));

    if (!result)
        result = load_setting(config, config_get(config, channel, "limit"), "channel.limit");
    if (!result && !config->skips_sources)
        result = load_each(config, root, KEYS("until", "user", "cwd", "time-limit", "heartbeat"));
    if (!result)
        result = load_each(config, root, KEYS("color", "show-secrets", "since", "before"));
    if (!result && redact && redact->type == YAML_MAPPING_NODE)
        result = config_check_list(config, redact, "redact");
    for (size_t i = 0; i < config_count(redact) && !result; i++)
        result = load_setting(config, config_item(config, redact, i), "redact");
    return result;
}

static int check_version(struct config *config, yaml_node_t *root)
{
    yaml_node_t *node = config_get(config, root, "version");
    const char *version = node ? config_text(config, node, "version") : "1";

    if (!version)
        return -EINVAL;
    if (strcmp(version, "1") == 0 || strcmp(version, "1.0") == 0)
        return 0;
    return error_set(config->error, -EINVAL, "this tracewire reads version 1, not '%.100s'",
                     version);
}

static int load_expand(struct config *config, yaml_node_t *node)
{
    const char *text = node ? config_text(config, node, "expand") : "false";

    if (!text)
        return -EINVAL;
    return parse_bool(text, &config->expands)
               ? 0
               : error_set(config->error, -EINVAL, "'expand' takes true or false, not '%.100s'",
                           text);
}

static int load_root(struct config *config, yaml_node_t *root)
{
    /* The version comes before the keys, since a later one may have keys that this does not. */
    if (config_check_map(config, root, "a pipeline", NULL) < 0 || check_version(config, root) < 0 ||
        config_check_map(config, root, "a pipeline",
                         KEYS("version", "expand", "sources", "transforms", "sinks", "filter",
                              "until", "user", "cwd", "redact", "channel", "color", "time-limit",
                              "show-secrets", "heartbeat", "since", "before")) < 0 ||
        load_expand(config, config_get(config, root, "expand")) < 0 ||
        load_settings(config, root) < 0 ||
        load_filter(config, config_get(config, root, "filter"), &config->pipeline->filter) < 0 ||
        (!config->skips_sources && load_stages(config, root, "sources", load_source) < 0) ||
        load_transforms(config, config_get(config, root, "transforms"), NULL) < 0)
        return -EINVAL;
    return load_stages(config, root, "sinks", load_sink);
}

static int load_file(struct tw_pipeline *pipeline, const char *path, bool skips_sources)
{
    struct config config = {
        .pipeline = pipeline, .error = &pipeline->error, .skips_sources = skips_sources};
    int result;

    if (strings_append(&pipeline->files, path) < 0)
        return error_no_memory(&pipeline->error);
    config.path = pipeline->files.items[pipeline->files.count - 1];
    result = yaml_file_read(config.path, &config.document, config.error);
    if (!result) {
        result = load_root(&config, yaml_document_get_root_node(&config.document));
        yaml_document_delete(&config.document);
    }
    tw_intern_finish(&config.expansions);
    pipeline->error.place = (struct place){0};
    return result;
}

int tw_pipeline_load(struct tw_pipeline *pipeline, const char *path)
{
    return load_file(pipeline, path, false);
}

int tw_pipeline_load_sinks(struct tw_pipeline *pipeline, const char *path)
{
    return load_file(pipeline, path, true);
}
