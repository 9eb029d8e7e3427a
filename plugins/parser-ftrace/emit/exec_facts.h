/*
 * Turns the scheduler's fork, exec and exit events into the facts that a backend would send.
 *
 * Those events are about tasks, and a fork does not say whether it made a thread. So a new task is
 * held back until something tells: clone flags, a tgid, an exec, or group_dead at its exit. One
 * that nothing tells about is taken for a process. Facts keep their own times, however late.
 */
#ifndef FTRACE_EMIT_EXEC_FACTS_H
#define FTRACE_EMIT_EXEC_FACTS_H

#include "base/trace_header.h"
#include "emit/fact_event.h"
#include "emit/pack.h"

#include <tracewire/plugin.h>

/* NULL without memory. The builder is borrowed. Destroy takes NULL. */
struct exec_facts *exec_facts_create(struct tw_host *host, struct tw_builder *builder,
                                     struct pack *pack);
void exec_facts_destroy(struct exec_facts *facts);

/* These return 0 or a negative errno. */
int exec_facts_add(struct exec_facts *facts, const struct trace_header *header,
                   const struct fact_event *event);

/* Takes note of the tgid in any event's header. */
int exec_facts_learn_group(struct exec_facts *facts, const struct trace_header *header);

/* Sends what is still held back. */
int exec_facts_drain(struct exec_facts *facts);

#endif
