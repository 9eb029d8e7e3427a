/*
 * A running pipeline. Each source has a thread; the thread that called tw_pipeline_run is the
 * consumer and calls the sinks; the supervisor's thread takes signals and decides when sources
 * stop.
 */
#ifndef TW_RUN_H
#define TW_RUN_H

#include <poll.h>

#include "flow/channel.h"
#include "flow/linker.h"
#include "flow/redactor.h"
#include "io/output.h"
#include "pipeline/command.h"
#include "pipeline/witness.h"

/* Interrupts a source's blocking call. Ignored by default, so a stray one does no harm. */
#define NEWS_SIGNAL SIGURG

struct message_queue {
    struct tw_message **items;
    size_t count;
};

struct source {
    struct run *run;
    struct tw_host *host;
    uint32_t index;
    bool started;
    bool has_thread;
    pthread_t joinable;

    /* Its own thread's. */
    struct tw_builder *builder;
    struct batch *batch;
    struct batch *last_batch; /* set aside, so that its end can always be told */
    bool warned_of_spill;
    uint64_t unreported_loss;
    int result;

    /* Under the run's lock. */
    pthread_t thread;
    bool interruptible; /* `thread` is in its start or run */
    bool ready;         /* for the command to be released */
    bool failed_early;  /* before it was ready */
    bool returned;
    int64_t wake_time; /* 0 for none */
    struct message_queue requests;
    atomic_bool news;
    atomic_int stopping;

    /* The consumer's. */
    struct linker linker;
    bool ended;
    bool has_stream;
};

/* What sinks know as a source. A recording that had several is one source here with a stream each.
 */
struct stream {
    struct source *source;
    uint32_t origin; /* its number in the recording */
    uint32_t number;
    bool ended;
};

struct sink {
    struct run *run;
    struct tw_host *host;
    unsigned kinds;
    bool working; /* started, and not yet finished */
    bool lingers;
    bool has_output;
    struct tw_output output;
    struct pollfd *watches;
    size_t watch_count;
};

struct supervisor {
    pthread_t thread;
    bool has_thread;
    int signal_fd;
    int wake_fd;
    sigset_t signals;
    struct witness witness;
    bool reaps; /* SIGCHLD is among the signals */

    /* Under the run's lock. */
    bool quit;
    int end_signal;       /* the last termination signal, or 0 */
    int64_t grace_end;    /* when the command's survivors are no longer waited for */
    int job_stop;         /* the stop signal to mirror once the command has stopped */
    int64_t job_stop_end; /* when that offer lapses */
};

struct run {
    struct tw_pipeline *pipeline;
    struct source *sources;
    size_t source_count;
    struct sink *sinks;
    size_t sink_count;
    struct channel channel;
    struct command command;
    struct supervisor supervisor;
    struct stall stall;
    pthread_t consumer;

    pthread_mutex_t lock;
    pthread_cond_t source_changed;
    bool command_ended;
    int command_status;
    int command_stop; /* the signal that has it stopped, or 0 */

    atomic_bool interrupted; /* by a termination signal, so no sink lingers */
    atomic_bool has_controller;
    atomic_uint sink_signals; /* bits by number, to be passed on */

    /* The consumer's. */
    struct tw_builder *builder;
    struct redactor redactor;
    struct stream *streams;
    size_t stream_count;
    size_t extra_streams;
    size_t ended_sources;
    uint64_t last_id;
    int64_t last_request;
    bool has_refusals; /* a source that takes no requests has some in its mailbox */
    const struct tw_message *recorded_end;
    uint64_t lost;
    bool lost_unknown;
    bool released; /* all has started, and the outputs are claimed */
    bool failed;
    bool source_failed;
    bool ran_out_of_memory;
    bool verdict;
    unsigned echoed_kinds; /* notices to print, as no sink shows them to the user */
    bool echoes_loss;
    uint64_t echo_count;
    struct strings held_lines; /* for standard error, once the terminal is free */
};

/* source.c */

int source_start(struct source *source);
int source_launch(struct source *source);
void source_clear(struct source *source);
bool source_is_backend(const struct source *source);

/* sink.c */

int sink_open_output(struct sink *sink);

/* Takes a callback's result: after a failure, or one of its output, the sink is finished. */
void sink_check(struct sink *sink, int result);

/* Finishes it, if it is working, and closes its output. `failure` is 0 or why it must end. */
void sink_finish(struct sink *sink, int failure);
const char *sink_explain_output(struct sink *sink, int code);
bool sink_shares_stderr(const struct sink *sink);

/* request.c */

/* Answers all that is left in a source's mailbox with an error. */
void request_refuse_all(struct source *source);
void queue_clear(struct message_queue *queue);

/* dispatch.c */

/* Takes over a message and hands it to the sinks, numbered, linked and redacted. NULL is a failure.
 */
void dispatch_message(struct source *source, struct tw_message *message);

/* A count of 0 is an unknown one. */
void dispatch_loss(struct source *source, uint64_t count, const char *reason);
void dispatch_source_end(struct source *source);
void dispatch_end(struct run *run);

/* consumer.c */

/* Serves the sinks until the trace has ended and none lingers. */
void consumer_run(struct run *run);

/* report.c */

/* Prints a line on standard error, or keeps it while a sink draws there. */
void report_line(struct run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints a failure of tracewire itself, which makes the exit status 125. */
void report_failure(struct run *run, const char *text);

/* Decides which notices to echo, and echoes one. */
void report_plan_echo(struct run *run);
void report_echo(struct run *run, const struct tw_message *notice);

/* Prints what was kept back, and the totals. */
void report_finish(struct run *run);

/* run.c */

/* The exit status so far, or minus the command's signal. */
int run_status(const struct run *run);

/* With the lock held. */
bool run_has_live_command(const struct run *run);

/* signals.c */

struct signalfd_siginfo;

/* Before the command is forked: blocks the signals, and notes what they were. */
void signals_block(struct run *run, struct inheritance *inheritance);

/* After it is forked, so that it inherits none of this. */
void signals_take_over(struct run *run);

void signals_handle(struct run *run, const struct signalfd_siginfo *info);

/* With the lock held: notes whether the command is stopped; stops us too, for the shell to see. */
void signals_note_stop(struct run *run, int wait_status);
void signals_mirror_stop(struct run *run, int64_t now);

/* supervisor.c */

int supervisor_start(struct run *run);
void supervisor_stop(struct run *run);

/* With the lock held: gives a source news; has the supervisor look at the run again. */
void supervisor_notify(struct source *source);
void supervisor_wake(struct run *run);

/* With the lock held: the command ended, stopped or continued. */
void supervisor_note_command(struct run *run, int wait_status);

/* With the lock held: the sources are to stop once the command has ended. */
void supervisor_begin_ending(struct run *run, int signal_number);

/* Ends the trace for a sink, as tw_sink_end_trace says. */
void supervisor_end_trace(struct run *run, int signal_number);

#endif
