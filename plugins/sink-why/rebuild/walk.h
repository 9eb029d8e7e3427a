/* What the ways to explain one link share. */
#ifndef WHY_REBUILD_WALK_H
#define WHY_REBUILD_WALK_H

#include "answers/build/builds.h"
#include "rebuild/rebuild.h"

struct walk {
    struct tw_file_report *files;
    struct tw_exec_tree *tree;
    const struct tw_accesses *accesses;
    struct tw_steps steps;
    struct builds builds;
    struct tw_idmap listed;        /* by path */
    TW_ARRAY(struct link) pending; /* the next is last */
    uint32_t newer;                /* how many inputs of the present link are, listed or not */
    uint32_t first_newer;          /* the path of the first */
    bool failed;                   /* memory ran out */

    struct tw_idmap removals;     /* by file: the access that removed what it held before the run */
    uint32_t *visited;            /* by step: the output for which it was last looked at */
    TW_ARRAY(uint32_t) makers;    /* the steps that had a part in one output */
    struct tw_idmap looked_at;    /* by build tool and file, or file 0 once the tool's are all in */
    struct tw_idmap next_outputs; /* by build tool and target: another of the same rule */
    struct tw_idmap commands;     /* by ninja and name: what its log says; name 0 once it is read */
    struct tw_idmap scripts;      /* by OUT_DIR: the run of a build script of cargo's */
};

static inline const struct tw_file *walk_file(const struct walk *walk, uint32_t file)
{
    return &walk->accesses->files.items[file];
}

static inline const char *walk_path(const struct walk *walk, uint32_t file)
{
    return tw_exec_tree_text(walk->tree, walk_file(walk, file)->path);
}

static inline const char *walk_program(const struct walk *walk, uint32_t node)
{
    return tw_exec_tree_text(walk->tree, tw_exec_tree_node(walk->tree, node)->program);
}

/* The step that last wrote or touched a file; 0 if none did. */
uint32_t walk_find_maker(const struct walk *walk, uint32_t file);

/* The time since 1970 of a moment on the tree's clock; TW_MTIME_UNKNOWN if the trace lacks that. */
int64_t walk_wall_time(const struct walk *walk, uint32_t node, uint64_t time_ns);

/* A path's time when the run first saw it or, if the run did not, its time now; or a TW_MTIME_*. */
int64_t walk_old_time(const struct walk *walk, const char *path, bool *is_folder);

/* Counts an input that is newer than `old_ns`, and lists it unless it already is. */
void walk_add_input(struct walk *walk, const struct link *output, int64_t old_ns,
                    struct link input);

/* The same for an input that a build tool knows of, if it is newer. Returns its old time. */
int64_t walk_try_input(struct walk *walk, const struct link *output, int64_t old_ns,
                       const char *path);

/* Gives each line of a regular file to `take`, without its newline. Returns whether it could. */
bool walk_read_lines(const char *path, void (*take)(void *context, const char *line),
                     void *context);

/* Gives the link that reason, unless it has one. */
void walk_offer(struct walk *walk, struct link *link, enum reason reason, const char *about);

/* Each of these adds the newer inputs that it finds, and offers a reason in case none is. */

/* By the rule that make or ninja has. Returns whether that is known. */
bool explain_by_rule(struct walk *walk, struct link *link);

/* By what a package's build script told cargo to watch. */
void explain_by_watches(struct walk *walk, struct link *link);

/* By the files that its step read. */
void explain_by_reads(struct walk *walk, struct link *link);

#endif
