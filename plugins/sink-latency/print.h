/* The answer, from tables that are sorted. */
#ifndef LATENCY_PRINT_H
#define LATENCY_PRINT_H

#include "latency.h"

#include <inttypes.h>
#include <stdio.h>

/* The tasks that have figures, the one with the longest wait first. */
struct task_list {
    TW_ARRAY(const struct delay_task *) all;
};

void print_text(struct latency *latency, const struct task_list *tasks);
void print_json(struct latency *latency, const struct task_list *tasks);

void add_why_caveats(struct tw_report *report, const struct delay_explanation *explanation);
void print_why_text(struct tw_report *report, const struct delay *delay,
                    const struct delay_explanation *explanation);
void print_why_json(struct tw_buffer *out, const struct delay *delay,
                    const struct delay_explanation *explanation);

/* Adds pid and comm to the open object. */
static inline void json_task(struct tw_buffer *out, const struct delay_task *task)
{
    tw_json_write_int(out, "pid", task->pid);
    if (task->comm)
        tw_json_write_string(out, "comm", task->comm);
}

/* In seconds on the trace's own clock, as the log and the kernel print it. */
static inline struct tw_description describe_time(int64_t time_ns)
{
    struct tw_description time = {"-"};

    if (time_ns >= 0)
        snprintf(time.text, sizeof(time.text), "%" PRId64 ".%06" PRId64, time_ns / 1000000000,
                 time_ns % 1000000000 / 1000);
    return time;
}

/* Up to ERANGE an errno is the same on every architecture in use. Above it, only the trace can
 * tell. */
static inline struct tw_description error_name(const struct tables *tables,
                                               const struct error_count *error)
{
    struct tw_description name;

    if (error->name)
        snprintf(name.text, sizeof(name.text), "%s",
                 tw_intern_get(&tables->names, error->name, NULL));
    else if (error->error <= ERANGE)
        name = tw_describe_errno(error->error);
    else
        snprintf(name.text, sizeof(name.text), "errno %u", error->error);
    return name;
}

#endif
