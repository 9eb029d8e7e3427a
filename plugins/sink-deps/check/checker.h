/* What the parts of the check share. Any of them may set `failed` in the builds. */
#ifndef DEPS_CHECKER_H
#define DEPS_CHECKER_H

#include "check/problems.h"

enum scope { SCOPE_OUTSIDE = 1, SCOPE_TEMP, SCOPE_PROJECT };

struct checker {
    struct problems *problems;
    struct builds *builds;
    const struct tw_steps *steps;
    const struct tw_exec_tree *tree;
    const struct tw_accesses *accesses;
    struct tw_intern folders; /* that hold the sources and outputs */
    struct tw_intern toolchains;
    uint8_t *scopes;      /* by file; 0 until it is known */
    uint32_t *written_by; /* by file: the latest step looked at that wrote it */
    struct tw_idmap reported;
    struct tw_idmap doubts; /* by tool and target: 1 more than why that job is unchecked */
};

/* One use of a file by a step. */
struct use {
    const struct tw_access *access;
    uint32_t step;
    uint32_t file;
    uint32_t writer; /* the exec that wrote what it read, or else that wrote the file later */
    bool is_early;   /* it is the latter */
    const char *path;
};

/* Two execs, seen from the nearest program above both, which is the one that had to order them. */
struct pair {
    uint32_t first, second; /* its children */
    struct build *build;    /* NULL unless it gave a graph, in which both have a target */
    uint32_t first_target, second_target;
};

static inline uint32_t checker_parent(const struct checker *checker, uint32_t node)
{
    return tw_exec_tree_node(checker->tree, node)->parent;
}

static inline const char *checker_path(const struct checker *checker, uint32_t file)
{
    return tw_exec_tree_text(checker->tree, checker->accesses->files.items[file].path);
}

/* Returns false if the execs are the same, or one is above the other. */
bool checker_pair(const struct checker *checker, uint32_t first, uint32_t second,
                  struct pair *pair);

/* Fills in the rest from `access` and `step`. Returns whether it is a use of an input. */
bool checker_read_use(const struct checker *checker, struct use *use);

/* The target that is reached for the file, by its real path or by the one that was used; or 0. */
uint32_t checker_find_reached(const struct checker *checker, struct graph *graph, uint32_t target,
                              const struct use *use, enum relation relation);

/* The target to depend on for a file that the job of `maker` wrote. */
uint32_t checker_choose_input(const struct graph *graph, uint32_t maker, const char *path);

/* Counts a job as unchecked. */
void checker_doubt(struct checker *checker, const struct build *build, uint32_t target,
                   enum unchecked reason);

/* Adds a problem, unless it may only be one of the second reading. `command` is the target's. */
void checker_report(struct checker *checker, uint32_t command, struct problem problem);

void scope_init(struct checker *checker);
void scope_add_build(struct checker *checker, struct build *build);
bool scope_owns(const struct checker *checker, const char *path);

/* Call it once all builds are added. */
enum scope scope_of(const struct checker *checker, uint32_t file);

/* Each looks for problems of one kind. */
void inputs_check(struct checker *checker, uint32_t step);
void reads_check(struct checker *checker, uint32_t step);
void writes_check_rules(struct checker *checker, struct build *build);
void writes_check_files(struct checker *checker);
void folders_check(struct checker *checker);

#endif
