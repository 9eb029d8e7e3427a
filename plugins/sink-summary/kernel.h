/* What a kernel trace adds: which events it has, which tasks were busy, and what a step waited for.
 */
#ifndef SUMMARY_KERNEL_H
#define SUMMARY_KERNEL_H

#include "answers/delay/delay.h"

/* One name of event, one task or one CPU. */
struct tally {
    uint64_t events;
    uint64_t running_ns; /* for a CPU, that of the tasks that the trace follows */
    const char *name;
    uint32_t scope;  /* a task's number in the delay, or a CPU's source */
    int32_t number;  /* the pid or the CPU; 0 for a name of event */
    int32_t process; /* a task's tgid; 0 if the trace does not say */
    bool has_running;
};

struct tallies {
    TW_ARRAY(struct tally) list;
    struct tw_idmap places;
};

/* The first exec of a source, which ties the tree's times to that source's clock. */
struct anchor {
    uint64_t id;
    int64_t time_ns;
    const struct delay_source *source;
};

/* All zeros has seen nothing. */
struct kernel {
    struct delay delay;
    struct tallies names, tasks, cpus;
    struct tw_intern pool;
    TW_ARRAY(struct anchor) anchors;
    struct tw_idmap anchored;    /* the sources that have one */
    struct tw_idmap last_thread; /* of each process, by its pid */
    uint32_t *earlier_thread;    /* of the same pid, by a task's number */
    uint64_t events;
    int64_t first_ns, last_ns;
    bool has_times;
    bool has_running_times;
};

void kernel_finish(struct kernel *kernel);

/* Takes what it needs from any message. */
int kernel_add(struct kernel *kernel, const struct tw_message *message);

/* Call it once, after the last message and before printing. Returns 0 or -ENOMEM. */
int kernel_sort(struct kernel *kernel);

void kernel_print_text(struct tw_report *report, const struct kernel *kernel);
void kernel_print_json(struct tw_report *report, const struct kernel *kernel);

/* Says, in text or JSON, how long each of those steps ran, was runnable, slept and was blocked. */
void kernel_print_steps(struct tw_report *report, const struct kernel *kernel,
                        const uint32_t *nodes, uint32_t count);

#endif
