/* Matches paths against what the user typed: a path, a base name or a glob. */
#ifndef WHY_PATH_QUERY_H
#define WHY_PATH_QUERY_H

#include <tracewire/sdk/report/file_report.h>

struct path_query {
    const struct tw_exec_tree *tree;
    const char *text;
    struct tw_buffer absolute; /* the text, from the folder in which the command started */
    uint8_t *answers;          /* by text of the tree: 0 if not yet known, or 1 + the answer */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int path_query_init(struct path_query *query, const struct tw_file_report *files, const char *text);
void path_query_finish(struct path_query *query);

/* `path` is a text of the tree. */
bool path_query_matches(struct path_query *query, uint32_t path);

#endif
