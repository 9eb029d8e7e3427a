#include "emit/send.h"

#include "command_events.h"

#include <tracewire/sdk/base/clock.h>

#include <sys/wait.h>

/* Waking the sinks for each message would take a processor from the command. */
#define FLUSH_DELAY    (20 * TW_MILLISECOND)
#define SURVIVOR_DELAY (1000 * TW_MILLISECOND)
#define WAIT_CONTINUED 0xffff

void tracer_begin(struct tracer *tracer, int message_class, const char *kind, pid_t pid)
{
    tw_build_begin(tracer->builder, message_class, kind);
    tw_build_time(tracer->builder, tracer->now);
    if (pid)
        tw_build_pid(tracer->builder, pid);
}

void tracer_send(struct tracer *tracer)
{
    tw_source_send(tracer->host, tw_build_finish(tracer->builder));
    tracer_flush_soon(tracer);
}

void tracer_flush_soon(struct tracer *tracer)
{
    if (tracer->flush_at == TW_NEVER) {
        tracer->flush_at = tracer->now + FLUSH_DELAY;
        tracer_tick_by(tracer, tracer->flush_at);
    }
}

void tracer_root_ended(struct tracer *tracer, int status)
{
    struct root *root = &tracer->root;
    root->ended = true;
    root->name_survivors_at = tracer->now + SURVIVOR_DELAY;
    backend_send_command_exit(tracer->host, tracer->builder, tracer->now, status);
    tw_source_flush(tracer->host);
    tw_source_command_changed(tracer->host, status);
    tracer_tick_by(tracer, root->name_survivors_at);
}

void tracer_root_stopped(struct tracer *tracer, int signal_number)
{
    tw_source_flush(tracer->host);
    tw_source_command_changed(tracer->host,
                              signal_number ? W_STOPCODE(signal_number) : WAIT_CONTINUED);
}
