/* The runs of make and ninja in a trace, each with its graph and the target of each of its jobs. */
#ifndef DEPS_BUILDS_H
#define DEPS_BUILDS_H

#include "answers/build/steps.h"
#include "rules/ask.h"

#include <tracewire/sdk/report/file_report.h>

struct build {
    struct graph graph;
    enum tool tool;
    bool is_known;            /* the tool gave its graph */
    struct tw_intern folders; /* that hold its sources and outputs */
};

struct builds {
    struct tw_file_report *files;
    const struct tw_steps *steps;
    struct tw_idmap by_node;
    uint32_t *targets; /* by the node of a job: the target that it was for; 0 if that is unknown */
    uint32_t known, unknown;
    bool failed;
};

/* Returns 0 or -ENOMEM; call finish either way. */
int builds_init(struct builds *builds, struct tw_file_report *files, const struct tw_steps *steps);
void builds_finish(struct builds *builds);

/*
 * The build that an exec ran, for which its tool is asked the first time. NULL if the exec is not
 * make or ninja, or if that gave no graph, which adds a caveat.
 */
struct build *builds_get(struct builds *builds, uint32_t node);

/* Whether a path is among the build's own files, as opposed to the system's or the user's. */
bool build_owns(const struct build *build, const char *path);

#endif
