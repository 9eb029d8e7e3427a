/* What is under way, and the samples that a loss of records may still take back. */
#ifndef LATENCY_LATENCY_H
#define LATENCY_LATENCY_H

#include "question.h"
#include "tables.h"

#include <tracewire/sdk/kernel/calls.h>

/* An event that waits for the one that ends it. */
struct start {
    int64_t time_ns;
    bool is_under_way;
};

struct task {
    struct start syscall;
    int32_t syscall_number; /* -1 if its entry did not say */
    uint32_t syscall_name;  /* 0 likewise */
    bool syscall_is_raw;    /* only raw_syscalls has shown it */
    uint32_t wakeup_row;
};

struct recent_sample {
    struct sample sample;
    const struct delay_source *source;
};

#define USUAL_CALLS 512

struct latency {
    struct tw_report report;
    struct delay delay;
    struct question question;
    struct tables tables;
    struct tw_calls calls;
    TW_ARRAY(struct task) tasks; /* by the delay's numbers */
    struct tw_idmap requests;    /* owns those that a disk is serving */
    struct delay_source *source; /* of the current message */

    /* What was last found for a call's number, and for its name. */
    uint32_t usual_call_names[USUAL_CALLS], usual_call_rows[USUAL_CALLS];

    /* A ring of the samples that a later loss may still take back. */
    struct recent_sample *recent;
    uint64_t first_recent, end_recent;
    int64_t counted_until; /* the end of the newest sample that has left the ring */
    bool has_late_loss;

    uint64_t events, untimed, discarded, without_self;
    uint64_t issued, completed; /* requests to a disk */
};

int latency_init(struct latency *latency);
void latency_finish(struct latency *latency);

/* What is kept for one of the delay's tasks. NULL without memory. */
static inline struct task *latency_task(struct latency *latency, const struct delay_task *task)
{
    while (latency->tasks.count <= task->number) {
        if (TW_ARRAY_ADD(&latency->tasks, (struct task){0}) < 0)
            return NULL;
    }
    return &latency->tasks.items[task->number];
}

/* Whether a pid filter hides other tasks, and most interrupts with them. */
bool latency_is_filtered(const struct latency *latency);

/* Call it after the delay has taken the loss. */
void latency_note_loss(struct latency *latency);

/* A sample that ends with an event of that task, which may be NULL. */
static inline struct sample sample_until(const struct tw_trace_event *event,
                                         const struct delay_task *task, uint64_t duration_ns)
{
    return (struct sample){
        .start_ns = event->has_time ? (int64_t)((uint64_t)event->time_ns - duration_ns) : -1,
        .duration_ns = duration_ns,
        .task = task ? task->number : 0,
        .pid = event->pid,
        .cpu = event->cpu <= INT16_MAX ? event->cpu : -1,
    };
}

/* Ends what `start` began. Returns whether it can be timed, and then gives its duration. */
bool latency_end(struct latency *latency, struct start *start, const struct tw_trace_event *event,
                 uint64_t *duration_ns);

/* Counts a sample, unless it turns out that records were lost meanwhile. */
int latency_count_later(struct latency *latency, const struct sample *sample);

/* Counts all that is still waiting. */
int latency_count_rest(struct latency *latency);

#endif
