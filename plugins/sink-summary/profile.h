/* Where the time of a trace went. */
#ifndef SUMMARY_PROFILE_H
#define SUMMARY_PROFILE_H

#include <tracewire/sdk/exec/self_time.h>

/* What one exec, or all of one program's, used. */
struct cost {
    uint64_t self_ns; /* while it ran and no program that it started did */
    uint64_t cpu_ns;
    uint32_t max_rss_kb;
    bool has_cpu;
};

struct program {
    struct cost cost;
    uint32_t node; /* its first exec */
    uint32_t count;
};

/* A period in which one program ran at a time, but for brief overlaps. */
struct stretch {
    uint64_t start_ns;
    uint64_t end_ns;
    uint32_t node; /* the deepest exec that, with what it started, has most of it; 0 if none has */
    uint32_t steps;
};

/* The searches of PATH for one name that missed at least once. */
struct lookup {
    const char *name;
    uint32_t misses;
    uint32_t searches;
    uint32_t found;
};

struct profile {
    struct cost total;
    uint32_t failed_execs;
    uint32_t without_usage; /* processes */
    uint32_t last;          /* the deepest exec of the chain that ended last */
    uint64_t serial_ns;     /* how long at most one program ran */

    struct cost *costs; /* by node */

    /* Each has the largest first. */
    TW_ARRAY(uint32_t) steps; /* nodes */
    TW_ARRAY(struct program) programs;
    TW_ARRAY(struct stretch) stretches;
    TW_ARRAY(struct lookup) lookups;
};

/* Fills a profile that is all zeros. Returns 0 or -ENOMEM; call finish either way. */
int profile_compute(struct profile *profile, const struct tw_exec_tree *tree);
void profile_finish(struct profile *profile);

/* The part of profile_compute that finds serial_ns and the stretches. */
int profile_find_stretches(struct profile *profile, const struct tw_exec_tree *tree);

#endif
