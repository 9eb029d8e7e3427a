/* The messages about forks, exits and loss. Each returns what tw_build_finish does. */
#ifndef EBPF_PROCESS_EVENTS_H
#define EBPF_PROCESS_EVENTS_H

#include "bpf/records.h"

#include <tracewire/message.h>

#include <sys/types.h>

struct tw_message *fork_build(struct tw_builder *builder, const struct fork_record *record);
struct tw_message *exit_build(struct tw_builder *builder, const struct exit_record *record);

/* For a process that is known to have ended, though not when or how. */
struct tw_message *lost_exit_build(struct tw_builder *builder, pid_t pid);

/* A count of 0 stands for an unknown one. `kind` is that of the touches that were lost, or NULL. */
struct tw_message *loss_build(struct tw_builder *builder, uint64_t count, const char *kind,
                              const char *reason);

#endif
