/* The runs of make and ninja in a trace, each with its graph and the target of each of its jobs. */
#ifndef ANSWERS_BUILDS_H
#define ANSWERS_BUILDS_H

#include "answers/build/build_text.h"
#include "answers/build/graph.h"
#include "answers/build/steps.h"

#include <tracewire/sdk/report/file_report.h>

/* The graph comes from a second reading of the build files. How like the build's own is that? */
enum reading {
    READING_SAME,
    READING_CONFINED, /* a $(shell) may have given another result, in the sandbox or later on */
    READING_PARTIAL,  /* a $(shell) was not run, or make was not given all of its variables */
    READING_CHANGED,  /* a build file is not as it was */
};

struct build {
    struct graph graph;
    struct build_text text;
    uint32_t node; /* the exec of the tool */
    enum reading reading;
    bool is_ninja;
    bool is_known;            /* the tool gave its graph */
    struct tw_buffer problem; /* why it did not */
};

/* A command that make or ninja started. A job is all those of one target. */
struct command {
    uint64_t key;       /* see graph_command_key; 0 if no recipe has it */
    uint32_t target;    /* 0 if that is unknown */
    uint32_t line;      /* of the graph; 0 if the recipe that was read again does not have it */
    uint32_t previous;  /* the command before it in its job */
    bool is_shell_call; /* a $(shell) ran it while make read its makefiles */
    bool is_expansion;  /* one ran it later, as for a recipe */
};

struct builds {
    struct tw_file_report *files;
    const struct tw_steps *steps;
    struct tw_idmap by_node;
    struct command *jobs;   /* by node; filled in by builds_get for the children of a tool */
    struct tw_intern paths; /* that were looked at for links, and where those lead */
    struct tw_idmap real_by_path;
    bool failed; /* memory ran out */
};

/*
 * The tree must keep TW_EXEC_KEEP_CWD and TW_EXEC_KEEP_ENV. Returns 0 or -ENOMEM; call finish
 * either way.
 */
int builds_init(struct builds *builds, struct tw_file_report *files, const struct tw_steps *steps);
void builds_finish(struct builds *builds);

/* The build that an exec ran, whose tool is asked the first time. NULL unless it is make or ninja.
 */
struct build *builds_ask(struct builds *builds, uint32_t node);

/* The same, but NULL also if the tool gave no graph. */
struct build *builds_get(struct builds *builds, uint32_t node);

#endif
