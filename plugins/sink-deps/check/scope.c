/* Which files the check is about: those of the project, and not those of its tools. */
#include "check/checker.h"

#include "answers/build/toolchains.h"

#include <tracewire/sdk/base/words.h>

bool scope_owns(const struct checker *checker, const char *path)
{
    return tw_folders_hold(&checker->folders, path);
}

/* A folder that many things share, such as /tmp or the home folder, is no project's. */
static void add_folder(struct checker *checker, struct build *build, const char *path,
                       size_t length)
{
    const struct tw_places *places = &checker->builds->files->places;
    struct tw_buffer *folder = &build->graph.path;

    tw_buffer_clear(folder);
    tw_buffer_add(folder, path, length);
    if (length < 2 || !memchr(path + 1, '/', length - 1) ||
        tw_place_below(tw_buffer_string(folder), places->home) ||
        tw_place_below(folder->data, places->temp) || strcmp(folder->data, "/var/tmp") == 0 ||
        tw_place_of(places, folder->data) >= TW_PLACE_SYSTEM)
        return;
    checker->builds->failed |= !tw_intern_add(&checker->folders, path, length);
}

/* A build in a folder of its own declares sources elsewhere. The tree that has them counts too. */
static void add_source_folder(struct checker *checker, struct build *build, const char *path)
{
    const char *directory = build->graph.directory;
    size_t shared = 0;

    for (size_t i = 0; path[i] && (path[i] == directory[i] || !directory[i]); i++) {
        shared = path[i] == '/' ? i : shared;
        if (!directory[i])
            break;
    }
    if (shared == (size_t)(strrchr(directory, '/') - directory))
        add_folder(checker, build, path, shared);
    for (const char *end = strchr(path + shared + 1, '/'); end && !scope_owns(checker, path);
         end = strchr(end + 1, '/'))
        add_folder(checker, build, path, end - path);
}

void scope_add_build(struct checker *checker, struct build *build)
{
    const struct graph *graph = &build->graph;

    checker->builds->failed |=
        !tw_intern_add(&checker->folders, graph->directory, strlen(graph->directory));
    for (uint32_t i = 1; i < graph->targets.count && *graph->directory == '/'; i++) {
        const struct target *target = &graph->targets.items[i];

        /* The build file itself depends on the files of whatever generated it. */
        if (!target->has_recipe || target->is_makefile ||
            strcmp(tw_word_extension(graph_path(graph, i)), "ninja") == 0)
            continue;
        for (uint32_t at = target->first_edge; at; at = graph->edges.items[at].next) {
            const char *path = graph_path(graph, graph->edges.items[at].input);

            if (graph->edges.items[at].normal > 0 && !scope_owns(checker, path) &&
                !strstr(path, "/bin/"))
                add_source_folder(checker, build, path);
        }
    }
}

void scope_init(struct checker *checker)
{
    const char *start = checker->builds->files->places.project;

    checker->builds->failed |= *start && !tw_intern_add(&checker->folders, start, strlen(start));
    checker->builds->failed |= tw_toolchains_find(&checker->toolchains, checker->builds->files) < 0;
}

static enum scope judge(const struct checker *checker, uint32_t index)
{
    const struct tw_file *file = &checker->accesses->files.items[index];
    const char *path = checker_path(checker, index);
    enum tw_file_kind kind = tw_accesses_kind(checker->accesses, index);
    enum tw_place place = tw_place_of(&checker->builds->files->places, path);

    if (file->is_special || place >= TW_PLACE_SYSTEM || kind > TW_FILE_NOTE ||
        (kind == TW_FILE_NOTE && file->version))
        return SCOPE_OUTSIDE;
    /* libtool keeps the real outputs of its targets in .libs. */
    if (!file->version && (tw_folders_hold(&checker->toolchains, path) || strstr(path, "/.libs/") ||
                           strstr(path, "/CMakeFiles/")))
        return SCOPE_OUTSIDE;
    return scope_owns(checker, path) ? SCOPE_PROJECT
           : place == TW_PLACE_TEMP  ? SCOPE_TEMP
                                     : SCOPE_OUTSIDE;
}

enum scope scope_of(const struct checker *checker, uint32_t file)
{
    if (file && !checker->scopes[file])
        checker->scopes[file] = judge(checker, file);
    return file ? checker->scopes[file] : SCOPE_OUTSIDE;
}
