#include "answers/speed/predict.h"

#include <unistd.h>

/* A gain of less than this part of the time is none. */
#define LEAST_GAIN 50

int predict(const struct plan *plan, uint32_t jobs, struct outcome *outcome)
{
    return schedule_play(&plan->schedule,
                         (struct what_if){.slots = jobs, .lifted = EVERY_TOOL, .is_untraced = true},
                         outcome);
}

/* The fewest jobs, up to `most`, that take at most `wall_ns` or more than `memory_kb`. */
static int find_fewest(const struct plan *plan, uint32_t most, uint64_t wall_ns, uint64_t memory_kb,
                       uint32_t *jobs)
{
    struct outcome outcome;

    for (*jobs = 1; *jobs < most;) {
        uint32_t middle = *jobs + (most - *jobs) / 2;

        if (predict(plan, middle, &outcome) < 0)
            return -ENOMEM;
        if (outcome.wall_ns <= wall_ns || outcome.peak_memory_kb > memory_kb)
            most = middle;
        else
            *jobs = middle + 1;
    }
    return 0;
}

int predict_limits(const struct plan *plan, struct job_limits *limits)
{
    struct outcome best;

    limits->memory_kb = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
    limits->fitting = UINT32_MAX;
    if (predict(plan, UINT32_MAX, &best) < 0 ||
        find_fewest(plan, best.peak_slots, best.wall_ns + best.wall_ns / LEAST_GAIN, UINT64_MAX,
                    &limits->useful) < 0)
        return -ENOMEM;
    if (best.peak_memory_kb <= limits->memory_kb)
        return 0;

    int error = find_fewest(plan, best.peak_slots, 0, limits->memory_kb, &limits->fitting);
    limits->fitting--;
    return error;
}
