/*
 * The state of a running pipeline. Each source has a thread; the thread that called tw_pipeline_run
 * is the consumer and calls the sinks; the supervisor's thread takes signals and decides when
 * sources stop.
 */
#ifndef TW_RUN_STATE_H
#define TW_RUN_STATE_H

#include <poll.h>

#include "flow/channel.h"
#include "flow/linker.h"
#include "flow/merger.h"
#include "flow/source_clock.h"
#include "io/output.h"
#include "pipeline/command.h"
#include "pipeline/group_probe.h"
#include "select/preview.h"

/* Interrupts a source's blocking call. Ignored by default, so an extra one does no harm. */
#define WAKE_SIGNAL SIGURG

struct source {
    struct run *run;
    struct tw_host *host;
    struct channel *channel; /* the run's, or its own if it is one of several inputs */
    uint32_t index;
    bool started;
    _Atomic enum permit permit; /* a parser gives it by accepting its input */
    bool has_thread;
    pthread_t joinable;

    /* Its own thread's. */
    struct tw_builder *builder;
    struct batch *batch;
    struct batch *last_batch; /* set aside, so that its end can always be told */
    bool has_sent;
    bool warned_of_spill;
    uint64_t unreported_loss;
    uint64_t skipped; /* events since its last message */
    struct time_origin origin;
    int result;
    bool (*may_wait)(void *host);
    TW_ARRAY(struct opened_file) opened;
    bool names_its_files;    /* it has called tw_source_reads */
    const char *output_read; /* the name of an output that it would read */

    /* Under the run's lock. */
    pthread_t thread;
    bool interruptible; /* `thread` is in its start or run */
    bool ready;         /* for the command to be released */
    bool failed_early;  /* before it was ready */
    bool returned;
    int64_t wake_time; /* 0 for none */
    TW_ARRAY(struct tw_message *) requests;
    atomic_bool must_wake;  /* for a request, a timer or a stop that it has not looked at yet */
    atomic_int stopping;    /* a signal */
    atomic_int stop_reason; /* TW_STOP_* */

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
    struct source_clock clock;
    struct time_origin beginning; /* of the whole trace, on that clock */
};

struct sink {
    struct run *run;
    struct tw_host *host;
    struct filter *filter;
    struct kind_set default_kinds;
    unsigned kinds;    /* that pass the filter */
    bool working;      /* started, and not yet finished */
    size_t polled_end; /* where its watches end in the list that is being polled */
    bool has_output;
    struct tw_output output;
};

/* A regular file that is an output. */
struct written_file {
    dev_t device;
    ino_t inode;
    bool is_new;
    const char *name;
};

struct supervisor {
    pthread_t thread;
    bool has_thread;
    int signal_fd;
    int wake_fd;
    sigset_t signals;
    struct group_probe probe;
    bool reaps; /* SIGCHLD is among the signals */

    /* Under the run's lock. */
    bool quit;
    int end_reason;       /* TW_STOP_SIGNAL or TW_STOP_SINK, once end_signal is set */
    int end_signal;       /* the last termination signal, or 0 */
    int64_t grace_end;    /* when the command's survivors are no longer waited for */
    bool gave_up;         /* on an output */
    int job_stop;         /* the stop signal to mirror once the command has stopped */
    int64_t job_stop_end; /* when that offer lapses */
};

struct run {
    struct tw_pipeline *pipeline;
    struct source *sources;
    size_t source_count;
    struct sink *sinks;
    size_t sink_count;
    TW_ARRAY(struct written_file) written;
    struct channel channel;
    struct merger *merger; /* NULL unless there are several inputs */
    struct command command;
    struct supervisor supervisor;
    struct stall stall;
    pthread_t consumer;

    pthread_mutex_t lock;
    pthread_cond_t source_changed;
    bool cut_short; /* a signal or a sink ended the trace, or a recording that it replays */
    bool command_ended;
    int command_status;
    int command_stop; /* the signal that has it stopped, or 0 */

    atomic_bool interrupted;    /* by a termination signal, so no sink lingers */
    _Atomic enum permit permit; /* to change the files that existed before */
    atomic_bool has_controller;
    atomic_uint sink_signals; /* bits by number, to be passed on */

    /* The consumer's. */
    struct tw_builder *builder;
    struct tw_redactor *redactor; /* NULL if nothing is to be hidden */
    TW_ARRAY(struct stream) streams;
    TW_ARRAY(struct filter *) filters; /* those that have to see each message */
    uint64_t unknown_records;
    char unknown_type[64]; /* of the first of those */
    struct {
        int64_t due; /* when to draw it next; 0 for never */
        bool is_shown;
    } progress;
    size_t extra_streams;
    size_t ended_sources;
    uint64_t last_id;
    int64_t last_request;
    bool has_refusals; /* a source that takes no requests has some in its mailbox */
    const struct tw_message *recorded_end;
    uint64_t lost;
    bool lost_unknown;
    bool released; /* all has started, and the command may exec */
    bool awaits_exec;
    bool reader_left; /* the last sink ended because the reader of its pipe did */
    bool failed;
    bool source_failed;
    bool ran_out_of_memory;
    bool verdict;
    unsigned echoed_kinds; /* notices to print, as no sink shows them to the user */
    bool echoes_loss;
    uint64_t echo_count;
    TW_ARRAY(struct pollfd) polled;
    struct strings held_lines; /* for standard error, once the terminal is free */
};

void run_lock(struct run *run);
void run_unlock(struct run *run);

/* Whether this thread holds the run's lock. Each function that needs the lock asserts this. */
bool run_is_locked(void);

/* The exit status so far, or minus the command's signal. */
int run_status(const struct run *run);
bool run_has_live_command(const struct run *run);

/*
 * For the consumer: decides the run's permit if it can. That is given once the command's exec has
 * worked and every parser has accepted its input.
 */
void run_review_permit(struct run *run);

/* Has the supervisor look at the run again. */
void run_wake_supervisor(struct run *run);

/* Has the sources stop once the command has ended. */
void run_begin_ending(struct run *run, int reason, int signal_number);

bool source_is_backend(const struct source *source);

/* Has the source's blocking call interrupted until it calls tw_source_next_request. */
void source_wake(struct source *source);

/* Tells the source to end, unless it has been told already. The signal may be 0. */
void source_stop(struct source *source, int reason, int signal_number);

bool sink_shares_stderr(const struct sink *sink);

#endif
