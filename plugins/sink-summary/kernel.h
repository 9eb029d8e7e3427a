/* The overview of a kernel trace: which events it has, and which tasks and CPUs were busy. */
#ifndef SUMMARY_KERNEL_H
#define SUMMARY_KERNEL_H

#include <tracewire/sdk/report/report.h>

/* One name of event, one task or one CPU. */
struct tally {
    uint64_t events;
    uint64_t running_ns; /* from a sched_switch to the next; for a CPU, not counting idle time */
    int32_t number;      /* the pid or the CPU; 0 for a name of event */
    uint32_t name;       /* in the pool; a task's is its latest */

    /* A CPU's last sched_switch, unless records were lost since. */
    int64_t switched_ns;
    int64_t running_pid;
    uint64_t period;
};

struct tallies {
    TW_ARRAY(struct tally) list;
    struct tw_idmap places;
};

/* All zeros has seen nothing. */
struct kernel {
    struct tallies names, tasks, cpus;
    struct tw_intern pool;
    uint64_t events;
    uint64_t losses;
    int64_t first_ns, last_ns;
    bool has_times;
    bool has_running_times;
};

void kernel_finish(struct kernel *kernel);

/* Takes what it needs from any message. */
int kernel_add(struct kernel *kernel, const struct tw_message *message);

/* Call it once, after the last message and before printing. */
void kernel_sort(struct kernel *kernel);

void kernel_print_text(struct tw_report *report, const struct kernel *kernel);
void kernel_print_json(struct tw_report *report, const struct kernel *kernel);

#endif
