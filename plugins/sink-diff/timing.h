/* Which steps took another time in the second run, by more than noise. */
#ifndef DIFF_TIMING_H
#define DIFF_TIMING_H

#include "pairs/runs.h"

struct timed_step {
    uint32_t nodes[SIDES]; /* 0 on the side that lacks it */
    uint32_t title;        /* the exec to name it by */
    bool is_self_time;     /* it runs other steps, whose time is left out */
    int64_t wall_ns[SIDES];
    int64_t cpu_ns[SIDES];
};

/* All zeros is empty. */
struct timing {
    TW_ARRAY(struct timed_step) steps; /* the largest change first */
    uint32_t within_noise;             /* paired steps that are not among those */
    int64_t wall_ns[SIDES];            /* of the whole runs */
    double growth; /* of that, less what a busier machine explains: 0.5 for half as long again */
};

/* Returns 0 or -ENOMEM. Free `steps` either way. */
int timing_find(struct timing *timing, const struct runs *runs);

/* Whether a step that both runs have got slower by more than that share. */
static inline bool timed_step_is_slower(const struct timed_step *step, double limit)
{
    return step->nodes[FIRST] && step->nodes[SECOND] &&
           (double)step->wall_ns[SECOND] > (double)step->wall_ns[FIRST] * (1 + limit);
}

#endif
