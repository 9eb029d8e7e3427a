/* A program's self time: when it ran, and no program that it had started did. */
#ifndef TRACEWIRE_SDK_SELF_TIME_H
#define TRACEWIRE_SDK_SELF_TIME_H

#include <tracewire/sdk/exec/exec_tree.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A part of an exec's self time. */
struct tw_exec_interval {
    uint64_t start_ns;
    uint64_t end_ns;
    uint32_t node;
};

/* Returns 0, or a negative errno to end the walk. */
typedef int tw_self_time_visitor(void *context, struct tw_exec_interval interval);

/* Visits those of a closed tree, exec by exec. Returns 0, -ENOMEM or what ended the walk. */
int tw_self_times_walk(const struct tw_exec_tree *tree, tw_self_time_visitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
