/* The steps that made or used a file of the run, and the edges from each to those that it fed. */
#ifndef DEPS_FLOW_H
#define DEPS_FLOW_H

#include "answers/build/steps.h"

#include <tracewire/sdk/report/file_report.h>

/* One file that went from one step to another. */
struct feed {
    uint32_t to;
    uint32_t from;
    uint32_t file;
};

struct flow {
    struct tw_file_report *files;
    const struct tw_steps *steps;
    TW_ARRAY(uint32_t) list;     /* the steps, in order of their start */
    TW_ARRAY(struct feed) feeds; /* by `to`, then `from`, without repeats */
    uint32_t edges;              /* pairs of steps */

    uint32_t *marks; /* by file, and `step_marks` by node: the listing that last met it */
    uint32_t *step_marks;
    uint32_t mark;
    TW_ARRAY(uint32_t) inputs, outputs, makers; /* of the step that was last listed */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int flow_init(struct flow *flow, struct tw_file_report *files, const struct tw_steps *steps);
void flow_finish(struct flow *flow);

/*
 * Lists the files that a step read and that it left behind, without the system's. With
 * `through_temporaries`, such a file stands for the inputs of the step that made it.
 */
int flow_list_files(struct flow *flow, uint32_t step, bool through_temporaries);

static inline const char *flow_path(const struct flow *flow, uint32_t file)
{
    return tw_exec_tree_text(flow->steps->tree, flow->files->accesses.files.items[file].path);
}

/* These print it, and return 0 or -ENOMEM. */
int flow_print_text(struct flow *flow);
int flow_print_json(struct flow *flow);
int flow_print_make(struct flow *flow);
int flow_print_dot(struct flow *flow);

#endif
