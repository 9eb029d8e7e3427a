/* sched_switch as Perfetto's own scheduling record, which it draws for each CPU and each thread. */
#ifndef PERFETTO_SCHEDULING_H
#define PERFETTO_SCHEDULING_H

#include "writer.h"

#include <tracewire/message.h>

/* Returns false, having written nothing, if the event lacks a field that the record needs. */
bool scheduling_add_switch(struct writer *writer, const struct tw_message *event, int64_t time);

#endif
