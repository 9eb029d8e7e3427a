#include "path_query.h"

#include <fnmatch.h>

int path_query_init(struct path_query *query, const struct tw_file_report *files, const char *text)
{
    *query = (struct path_query){.tree = &files->report.tree, .text = text};
    query->answers = calloc((size_t)query->tree->store.texts.count + 1, 1);
    tw_place_add_absolute(&query->absolute, files->places.project, text);
    tw_buffer_string(&query->absolute);
    return query->answers && !query->absolute.failed ? 0 : -ENOMEM;
}

void path_query_finish(struct path_query *query)
{
    free(query->answers);
    tw_buffer_finish(&query->absolute);
}

/* A real name may have a bracket or a star in it. */
static bool is_like(const char *pattern, const char *path)
{
    return strcmp(pattern, path) == 0 ||
           (strpbrk(pattern, "*?[") && fnmatch(pattern, path, 0) == 0);
}

/* A relative path also matches the end of a longer one, so sys/types.h is found anywhere. */
static bool matches(const struct path_query *query, const char *path)
{
    if (!strchr(query->text, '/'))
        return strchr(path, '/') && is_like(query->text, strrchr(path, '/') + 1);
    if (is_like(query->absolute.data, path))
        return true;
    for (const char *at = path; !strchr("/.", *query->text) && (at = strchr(at, '/'));) {
        if (is_like(query->text, ++at))
            return true;
    }
    return false;
}

bool path_query_matches(struct path_query *query, uint32_t path)
{
    if (path && !query->answers[path])
        query->answers[path] = 1 + matches(query, tw_exec_tree_text(query->tree, path));
    return query->answers[path] == 2;
}
