#include "yaml/config_node.h"

#include "yaml/variables.h"

#include <tracewire/sdk/base/base64.h>

#include <errno.h>
#include <string.h>

#define MAX_KEYS          1024
#define MAX_EXPANDED_SIZE (4 << 20)

struct error *config_at(struct config *config, const yaml_node_t *node)
{
    config->error->place = yaml_file_place(config->path, node->start_mark);
    return config->error;
}

static char *scalar_of(const yaml_node_t *node)
{
    return (char *)node->data.scalar.value;
}

bool config_is_null(const yaml_node_t *node)
{
    return !node ||
           (node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
            (!*scalar_of(node) || strcmp(scalar_of(node), "~") == 0 ||
             strcasecmp(scalar_of(node), "null") == 0));
}

static const char *describe(const yaml_node_t *node)
{
    if (node->type == YAML_SCALAR_NODE)
        return config_is_null(node) ? "nothing" : "a single value";
    if (node->type == YAML_MAPPING_NODE)
        return "a map";
    return config_count(node) ? "a list" : "an empty list";
}

size_t config_count(const yaml_node_t *node)
{
    if (config_is_null(node))
        return 0;
    if (node->type == YAML_SEQUENCE_NODE)
        return node->data.sequence.items.top - node->data.sequence.items.start;
    if (node->type == YAML_MAPPING_NODE)
        return node->data.mapping.pairs.top - node->data.mapping.pairs.start;
    return 1;
}

yaml_node_t *config_item(struct config *config, yaml_node_t *node, size_t index)
{
    if (node->type == YAML_SEQUENCE_NODE)
        return yaml_document_get_node(&config->document, node->data.sequence.items.start[index]);
    if (node->type == YAML_MAPPING_NODE)
        return yaml_document_get_node(&config->document,
                                      node->data.mapping.pairs.start[index].value);
    return node;
}

static yaml_node_t *config_key(struct config *config, const yaml_node_t *map, size_t index)
{
    return yaml_document_get_node(&config->document, map->data.mapping.pairs.start[index].key);
}

/* Returns what is wrong with a scalar, after decoding it if it is binary. */
static const char *settle_scalar(yaml_node_t *node)
{
    if (strcmp((const char *)node->tag, YAML_BINARY_TAG) == 0) {
        struct tw_buffer bytes = {0};
        int error = tw_base64_decode(&bytes, scalar_of(node), node->data.scalar.length);

        if (error == 0) {
            memcpy(scalar_of(node), tw_buffer_string(&bytes), bytes.length + 1);
            node->data.scalar.length = bytes.length;
        }
        tw_buffer_finish(&bytes);
        if (error < 0)
            return error == -ENOMEM ? "does not fit in memory" : "is not valid base64";
        /* An alias may bring the node back, and it must not be decoded again. */
        memcpy(node->tag, YAML_STR_TAG, sizeof(YAML_STR_TAG));
        node->data.scalar.style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    }
    if (strncmp((const char *)node->tag, "tag:yaml.org,", 13) != 0)
        return "starts with '!', which makes it a YAML tag; put it in quotes";
    return strlen(scalar_of(node)) == node->data.scalar.length ? NULL : "holds a NUL byte";
}

static const char *read_scalar(struct config *config, yaml_node_t *node, const char *key)
{
    struct error *error = config_at(config, node);
    const char *flaw = node->type == YAML_SCALAR_NODE ? settle_scalar(node) : NULL;

    if (flaw)
        error_set(error, -EINVAL, "the value of '%s' %s", key, flaw);
    else if (node->type != YAML_SCALAR_NODE || config_is_null(node))
        error_set(error, -EINVAL, "'%s' takes a single value here, but has %s", key,
                  describe(node));
    else
        return scalar_of(node);
    return NULL;
}

static const char *expand(struct config *config, const char *text)
{
    struct tw_buffer out = {0};
    int result = variables_expand(&out, text, config->error);
    uint32_t id = 0;

    config->expanded_size += out.length;
    if (!result && config->expanded_size > MAX_EXPANDED_SIZE)
        error_set(config->error, -EINVAL,
                  "with its variables expanded, the pipeline is over the limit of 4 MiB");
    else if (!result && (out.failed || !(id = tw_intern_add(&config->expansions,
                                                            tw_buffer_string(&out), out.length))))
        error_no_memory(config->error);
    tw_buffer_finish(&out);
    return id ? tw_intern_get(&config->expansions, id, NULL) : NULL;
}

const char *config_text(struct config *config, yaml_node_t *node, const char *key)
{
    const char *text = read_scalar(config, node, key);

    return text && config->expands && strstr(text, "${") ? expand(config, text) : text;
}

const char *config_key_text(struct config *config, const yaml_node_t *map, size_t index)
{
    return read_scalar(config, config_key(config, map, index), "a key");
}

static bool is_among(const char *name, const char *const *keys)
{
    while (*keys && strcmp(*keys, name) != 0)
        keys++;
    return *keys != NULL;
}

int config_check_map(struct config *config, yaml_node_t *node, const char *what,
                     const char *const *keys)
{
    if (!config_is_null(node) && node->type != YAML_MAPPING_NODE)
        return error_set(config_at(config, node), -EINVAL,
                         "%s must be a map of 'key: value', but is %s", what, describe(node));
    if (config_count(node) > MAX_KEYS)
        return error_set(config_at(config, node), -EINVAL, "%s has over %d keys", what, MAX_KEYS);
    for (size_t i = 0; i < config_count(node); i++) {
        const char *name = config_key_text(config, node, i);

        if (!name)
            return -EINVAL;
        if (keys && !is_among(name, keys))
            return error_unknown(config->error, "key", name, keys);
        for (size_t j = 0; j < i; j++) {
            const yaml_node_t *earlier = config_key(config, node, j);

            if (strcmp(scalar_of(earlier), name) == 0)
                return error_set(config->error, -EINVAL,
                                 "duplicate key '%.100s', first on line %zu", name,
                                 earlier->start_mark.line + 1);
        }
    }
    return 0;
}

int config_check_list(struct config *config, const yaml_node_t *node, const char *key)
{
    if (node->type == YAML_SEQUENCE_NODE && config_count(node))
        return 0;
    return error_set(config_at(config, node), -EINVAL,
                     "'%s' takes a list such as [a, b], but has %s", key, describe(node));
}

yaml_node_t *config_get(struct config *config, yaml_node_t *map, const char *key)
{
    for (size_t i = 0; i < config_count(map); i++) {
        if (strcmp(scalar_of(config_key(config, map, i)), key) == 0)
            return config_item(config, map, i);
    }
    return NULL;
}
