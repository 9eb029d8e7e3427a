/* sched_switch as Perfetto's own scheduling record, which it draws for each CPU and each thread. */
#ifndef PERFETTO_SCHEDULING_H
#define PERFETTO_SCHEDULING_H

#include "trace/writer.h"

#include <tracewire/message.h>

/* All zeros is a source that has had no switch. */
struct scheduling {
    struct cpu *cpus; /* what each was last switched to */
    bool has_gap;     /* whether a switch turned out to be missing, and when that first was */
    int64_t gap_time;
};

void scheduling_finish(struct scheduling *scheduling);

/* Returns 0, -ENOMEM, or -EINVAL if the event lacks a field. A failure writes nothing. */
int scheduling_add_switch(struct scheduling *scheduling, struct writer *writer,
                          const struct tw_message *event, int64_t time);

#endif
