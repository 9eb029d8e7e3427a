/* What every backend says about its start and about the command's own process. */
#ifndef LINUX_COMMAND_EVENTS_H
#define LINUX_COMMAND_EVENTS_H

#include "procfs.h"

#include <tracewire/plugin.h>

/* Adds exit_code or signal, from a status as wait(2) gives it. */
void backend_build_wait_status(struct tw_builder *builder, int wait_status);

/* Adds an exec's loginuid, unless that is negative, and its tty, which is null for device 0. */
void backend_build_login(struct tw_builder *builder, int64_t loginuid, dev_t tty);

/*
 * Sends TW_STREAM_SOURCE and, if there is a command, which must still be parked, its starting state
 * and TW_EVENT_TRACEE_SPAWN.
 */
void backend_send_start(struct tw_host *host, struct tw_builder *builder, struct procfs *procfs);

/* Its two halves, for a backend that adds fields to the first message and sends that itself. */
void backend_build_source(struct tw_host *host, struct tw_builder *builder, struct procfs *procfs);
void backend_send_spawn(struct tw_host *host, struct tw_builder *builder);

/* Sends TW_EVENT_TRACEE_EXIT. */
void backend_send_command_exit(struct tw_host *host, struct tw_builder *builder, int64_t time_ns,
                               int wait_status);

#endif
