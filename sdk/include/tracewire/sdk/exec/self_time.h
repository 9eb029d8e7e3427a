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

struct tw_self_times {
    TW_ARRAY(struct tw_exec_interval) intervals; /* by start */
};

/* Works out those of a closed tree. Returns 0 or -ENOMEM; call finish either way. */
int tw_self_times_init(struct tw_self_times *times, const struct tw_exec_tree *tree);
void tw_self_times_finish(struct tw_self_times *times);

#ifdef __cplusplus
}
#endif

#endif
