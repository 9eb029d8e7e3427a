/* Typed access to a pipeline file's nodes. Each failure names the node's place. */
#ifndef TW_CONFIG_NODE_H
#define TW_CONFIG_NODE_H

#include "yaml/yaml_file.h"

#include <tracewire/sdk/base/intern.h>

#include <stdbool.h>

struct config {
    struct tw_pipeline *pipeline;
    struct error *error;
    const char *path;
    yaml_document_t document;
    bool has_command;
    bool skips_sources;
    bool expands; /* config_text replaces ${NAME} */
    struct tw_intern expansions;
    size_t expanded_size;
};

/* Makes the node's place that of the next error or setting, and returns the error to set. */
struct error *config_at(struct config *config, const yaml_node_t *node);

/* Whether it is missing, or written as nothing, ~ or null. */
bool config_is_null(const yaml_node_t *node);

/* The number of a list's items or a map's pairs, and one of them. A scalar is its own only item. */
size_t config_count(const yaml_node_t *node);
yaml_node_t *config_item(struct config *config, yaml_node_t *node, size_t index);

/* The key of a checked map's pair, whose place is then current. Keys have no variables. */
const char *config_key_text(struct config *config, const yaml_node_t *map, size_t index);

/* The text of a scalar, whose place is then current. NULL with the error set. */
const char *config_text(struct config *config, yaml_node_t *node, const char *key);

/* Checks that it is a map or null, with no key twice and, if `keys` is given, none but those. */
int config_check_map(struct config *config, yaml_node_t *node, const char *what,
                     const char *const *keys);

/* Checks that it is a list with at least one item. */
int config_check_list(struct config *config, const yaml_node_t *node, const char *key);

/* The value of a checked map's key, or NULL. */
yaml_node_t *config_get(struct config *config, yaml_node_t *map, const char *key);

#endif
