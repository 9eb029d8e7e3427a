/* What is under way on each task and CPU, and what a loss of records does to that. */
#ifndef LATENCY_LATENCY_H
#define LATENCY_LATENCY_H

#include "tables.h"

#include <tracewire/sdk/kernel/calls.h>
#include <tracewire/sdk/report/report.h>

/* An event that waits for the one that ends it. It is valid only in the period that it began in. */
struct start {
    int64_t time_ns;
    uint64_t period; /* 0 if nothing is under way */
};

struct task {
    struct start wakeup;
    bool is_queued; /* sched_wakeup has followed sched_waking */
    uint32_t wakeup_row;

    struct start syscall;
    int32_t syscall_number; /* -1 if its entry did not say */
    uint32_t syscall_name;  /* 0 likewise */
    bool syscall_is_raw;    /* only raw_syscalls has shown it */
};

/* An interrupt of one type never interrupts another of that type. */
enum interrupt_type { HARD_IRQ, SOFT_IRQ, VECTOR, IPI, INTERRUPT_TYPES };

struct interrupt {
    struct start start;
    uint32_t row;
    int32_t pid;
};

struct cpu {
    struct interrupt interrupts[INTERRUPT_TYPES];
    uint64_t last_event; /* the number of its latest event; 0 if it has had none */
};

struct recent_sample {
    struct sample sample;
    uint64_t last_event; /* the number of the event that ended it */
};

#define USUAL_CALLS  512
#define USUAL_STATES 64

/* The states of all tasks or CPUs, by source and number. */
struct states {
    struct tw_idmap all;
    struct tw_idmap_slot usual[USUAL_STATES]; /* the last that was found, by key modulo that */
};

struct latency {
    struct tw_report report;
    struct tables tables;
    struct tw_calls calls;
    struct states tasks, cpus;

    /* What was last found for a call's number, and for its name. */
    uint32_t usual_call_names[USUAL_CALLS], usual_call_rows[USUAL_CALLS];

    uint64_t events; /* so far, which is also the number of the current one */
    uint64_t period; /* rises at each loss */
    bool lost_start; /* a CPU's first records may be among the lost */

    /* A ring of the samples that a later loss may still take back. */
    struct recent_sample *recent;
    uint64_t first_recent, end_recent;
    uint64_t last_counted; /* the last_event of the newest sample that has left the ring */

    uint64_t untimed, discarded, late_losses, without_self;
};

int latency_init(struct latency *latency);
void latency_finish(struct latency *latency);

/* The state of that key, which is made with `size` zeros if that is not 0. NULL if there is none.
 */
void *states_look_up(struct states *states, uint64_t key, size_t size);

static inline void *states_find(struct states *states, uint32_t source, int32_t number, size_t size)
{
    uint64_t key = tw_idmap_key(source, number);
    const struct tw_idmap_slot *usual = &states->usual[key % USUAL_STATES];

    return usual->value && usual->key == key ? (void *)(uintptr_t)usual->value
                                             : states_look_up(states, key, size);
}

/* The state of a task or a CPU, which is made on first use. NULL without memory. */
static inline struct task *latency_task(struct latency *latency, uint32_t source, int32_t pid)
{
    return states_find(&latency->tasks, source, pid, sizeof(struct task));
}

static inline struct cpu *latency_cpu(struct latency *latency, uint32_t source, int32_t cpu)
{
    return states_find(&latency->cpus, source, cpu, sizeof(struct cpu));
}

/* The part of latency_note_event for a CPU that has had none. */
int latency_note_first_event(struct latency *latency, struct cpu *cpu);

/* Call one of these for each event, and for each loss, before anything else looks at it. */
static inline int latency_note_event(struct latency *latency, const struct tw_trace_event *event)
{
    struct cpu *cpu = latency_cpu(latency, event->source, event->cpu);

    if (!cpu || !cpu->last_event)
        return latency_note_first_event(latency, cpu);
    cpu->last_event = ++latency->events;
    return 0;
}

void latency_note_loss(struct latency *latency, const struct tw_message *loss);

static inline struct start latency_start(const struct latency *latency,
                                         const struct tw_trace_event *event)
{
    return (struct start){event->time_ns, latency->period};
}

/* Ends what `start` began. Returns whether it can be timed, and then fills in `sample`. */
bool latency_end(struct latency *latency, struct start *start, const struct tw_trace_event *event,
                 struct sample *sample);

/* Gives a sample that has its row the name of the event's task, if that may come to be shown. */
void latency_name_task(struct latency *latency, struct sample *sample,
                       const struct tw_trace_event *event);

/* Counts a sample of a task, unless it turns out to lie beside a gap on another CPU. */
int latency_count_later(struct latency *latency, const struct sample *sample);

/* Counts all that is still waiting. */
int latency_count_rest(struct latency *latency);

#endif
