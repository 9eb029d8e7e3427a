/*
 * The state of a running pipeline. Each source has a thread. The consumer's thread takes their
 * messages and calls the sinks, except for a sink with a queue, which has a thread of its own. The
 * supervisor's thread takes signals and decides when sources stop.
 */
#ifndef TW_RUN_STATE_H
#define TW_RUN_STATE_H

#include "flow/channel.h"
#include "flow/linker.h"
#include "flow/loss.h"
#include "flow/merger.h"
#include "flow/piece.h"
#include "flow/source_clock.h"
#include "runtime/io/output.h"
#include "runtime/io/pieces.h"
#include "runtime/pipeline/command.h"
#include "runtime/pipeline/group_probe.h"
#include "select/preview.h"

#include <poll.h>

/* Interrupts a source's blocking call. Ignored by default, so an extra one does no harm. */
#define WAKE_SIGNAL SIGURG

struct source {
    struct run *run;
    struct tw_host *host;
    struct channel *channel; /* the run's, or its own if it is one of several inputs */
    uint32_t index;
    _Atomic enum permit permit; /* a parser gives it by accepting its input */
    bool started;
    bool has_thread;
    pthread_t joinable;

    /* Its own thread's. */
    struct tw_builder *builder;
    struct batch *batch;
    struct batch *last_batch; /* set aside, so that its end can always be told */
    uint64_t unreported_loss;
    uint64_t skipped; /* events since its last message */
    struct time_origin origin;
    atomic_int result;
    bool has_sent;
    bool has_left; /* it has ended its stream, but its run goes on */
    bool warned_of_spill;
    bool names_its_files; /* it has called tw_source_reads */
    int (*run_plugin)(struct source *source);
    bool (*may_wait)(void *host);
    struct trail *trail; /* NULL unless it is reading the pieces of a rotated output */
    bool (*trail_takes)(struct trail *trail, struct tw_message *message);
    atomic_bool leaves_piece; /* the rest of the piece is not wanted */
    TW_ARRAY(struct opened_file) opened;
    const char *output_read; /* the name of an output that it would read */

    /* Under the run's lock. */
    pthread_t thread;
    bool interruptible; /* `thread` is in its start or run */
    bool ready;         /* for the command to be released */
    bool failed_early;  /* before it was ready */
    bool returned;
    atomic_bool must_wake; /* for a request, a timer or a stop that it has not looked at yet */
    int64_t wake_time;     /* 0 for none */
    TW_ARRAY(struct tw_message *) requests;
    int64_t awaited_answer; /* to a request of the core's own; 0 for none */
    atomic_int stopping;    /* a signal */
    atomic_int stop_reason; /* TW_STOP_* */

    /* The consumer's. */
    struct linker linker;
    bool ended; /* set under the run's lock */
    bool has_stream;
    bool follows_range; /* the run that it reads now began before the range of time */
    bool has_past_runs;
};

/* What sinks know as a source. A recording that had several is one source here with a stream each.
 */
struct stream {
    struct source *source;
    uint32_t origin; /* its number in the recording */
    uint32_t number;
    bool ended;
    struct linker *linker;          /* that of the source that it began in */
    struct piece piece;             /* the latest that it has been in */
    const struct tw_message *first; /* its source message, as it came */
    bool is_past;                   /* its source has gone on to the pieces of a later run */
    bool awaits_piece;              /* that has ended, and it goes on in the next */
    struct tw_source_clock clock;
    struct time_origin beginning; /* of the whole trace, on that clock */
};

/* A thread that calls sinks. */
struct sink_thread {
    struct run *run;
    struct channel *channel; /* where its messages come from */
    TW_ARRAY(struct sink *) sinks;
    pthread_t id; /* under the run's lock, like the next */
    bool is_running;
    struct stall stall;
    _Atomic int64_t busy_since; /* when it began the sink's callback that it is in, or 0 */
    atomic_uint signals;        /* bits by number, to be passed on */

    /* Its own. */
    TW_ARRAY(struct pollfd) polled;
    int64_t wake_time; /* when it has other work; 0 for never */
    int64_t polled_at;
    int64_t flushed_at;
    bool unflushed;
    enum permit permit_seen;
};

struct sink {
    struct run *run;
    struct tw_host *host;
    struct filter *filter;
    struct kind_set default_kinds;
    unsigned kinds;    /* that pass the filter */
    unsigned filtered; /* kinds of which it would have got more, but for a filter or a transform */
    unsigned unselected; /* and but for an expression or a range of time */
    atomic_bool working; /* started, and not yet finished */
    size_t polled_end;   /* where its watches end in the list that is being polled */
    bool is_started;     /* its instance is owed a call of finish */
    bool has_output;
    bool appends;              /* to what an earlier sink of this run wrote */
    struct pieces *pieces;     /* NULL unless its output is rotated */
    struct rotation *rotation; /* NULL unless it is that, or may be continued after a reload */
    struct sink_thread *thread;
    struct sink_queue *queue; /* NULL unless it has on-full: drop */
    pthread_t joinable;       /* with a queue */
    bool has_thread;
    atomic_bool was_given_up; /* at the end, since nothing read its output */
    bool shares_stderr;
    char label[128]; /* which tells it from another of the same plugin */
    struct tw_output output;
};

/* A regular file that is an output. */
struct written_file {
    dev_t device;
    ino_t inode;
    bool is_new;
    const char *name;
};

struct time_limit {
    enum { LIMIT_WAITS, LIMIT_ASKED, LIMIT_TERMINATED, LIMIT_KILLED } step;
    int64_t next_step;       /* when that is due at the latest; 0 for never */
    TW_ARRAY(int) processes; /* as pidfds */
};

struct supervisor {
    pthread_t thread;
    bool has_thread;
    int signal_fd;
    int wake_fd;
    sigset_t signals;
    struct group_probe probe;
    bool reloads;      /* on SIGHUP */
    bool had_terminal; /* whose hangup is a SIGHUP too */
    bool reaps;        /* SIGCHLD is among the signals */

    /* Under the run's lock. */
    bool quit;
    struct time_limit time_limit;
    int end_reason;       /* TW_STOP_SIGNAL or TW_STOP_SINK, once end_signal is set */
    int end_signal;       /* the last termination signal, or 0 */
    int64_t grace_end;    /* when the command's survivors are no longer waited for */
    bool gave_up;         /* on an output */
    int job_stop;         /* the stop signal to mirror once the command has stopped */
    int64_t job_stop_end; /* when that offer lapses */
};

/* The records by which a trail shows that it is whole. */
struct life_signs {
    enum { SIGNS_OFF, SIGNS_AWAIT_START, SIGNS_STARTED, SIGNS_STOPPED } state;
    int64_t start_time;
    int64_t last_written; /* by an earlier run, as a time since 1970; 0 if unknown */
    int64_t last_beat;
    int64_t wall_offset; /* that the streams go by */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, grouped by thread */
struct run {
    struct tw_pipeline *pipeline;       /* of the sinks and transforms, which a reload replaces */
    struct tw_pipeline *first_pipeline; /* of the sources */
    struct source *sources;
    size_t source_count;
    struct sink *sinks; /* these two change under the lock */
    size_t sink_count;
    TW_ARRAY(struct written_file) written;
    struct channel channel;
    struct merger *merger; /* NULL unless there are several inputs */
    struct command command;
    struct supervisor supervisor;
    struct sink_thread consumer;

    pthread_mutex_t lock;
    pthread_cond_t source_changed;
    bool cut_short; /* a signal or a sink ended the trace, or a recording that it replays */
    int64_t last_request;
    struct strings held_lines; /* for standard error, once the terminal is free */
    bool command_ended;
    int command_status;
    int command_stop; /* the signal that has it stopped, or 0 */

    atomic_bool interrupted;    /* by a termination signal, so no sink lingers */
    _Atomic enum permit permit; /* to change the files that existed before */
    atomic_bool has_controller;
    atomic_size_t ended_sources;
    atomic_bool has_refusals; /* a source that takes no requests has some in its mailbox */
    atomic_bool reader_left;  /* the last sink ended because the reader of its pipe did */
    atomic_bool failed;
    atomic_bool source_failed;
    atomic_bool verdict_fails;
    atomic_bool verdict_is_unknown;
    atomic_bool timed_out;
    atomic_bool must_reload;
    _Atomic enum { RELOAD_NONE, RELOAD_ENDS_SINKS, RELOAD_STARTS_SINKS } reload_step;
    atomic_bool has_hidden;  /* a secret, in any message */
    atomic_bool told_hidden; /* the user knows how to see it */

    /* The consumer's. */
    struct tw_builder *builder;
    struct tw_redactor *redactor;      /* NULL if nothing is to be hidden */
    TW_ARRAY(struct stream) streams;   /* changed under the lock */
    TW_ARRAY(struct filter *) filters; /* those that have to see each message */
    uint64_t unknown_records;
    char unknown_type[64]; /* of the first of those */
    struct {
        int64_t due; /* when to draw it next; 0 for never */
        bool is_shown;
    } progress;
    size_t extra_streams;
    uint32_t highest_stream;
    struct life_signs life_signs;
    bool lacks_time_of_day; /* in an input, though a range of time needs it */
    uint64_t last_id;
    const struct tw_message *recorded_end;
    struct loss loss;
    unsigned filtered; /* kinds that were left out before all sinks, or of the recordings */
    bool is_excerpt;   /* the inputs are only some pieces of a rotated trace */
    bool released;     /* all has started, and the command may exec */
    bool awaits_exec;
    bool ran_out_of_memory;
    unsigned echoed_kinds; /* notices to print, as no sink shows them to the user */
    bool echoes_loss;
    uint64_t echo_count;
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

/* The first source that is a backend; NULL if all read inputs. */
struct source *run_backend(const struct run *run);

/* Has the source's blocking call interrupted until it calls tw_source_next_request. */
void source_wake(struct source *source);

/* Tells the source to end, unless it has been told already. The signal may be 0. */
void source_stop(struct source *source, int reason, int signal_number);

/* Tells the sources that have been told to end already that they may wait no longer. */
void run_insist(struct run *run);

/* Returns 0 or -ENOMEM. */
int sink_thread_init(struct sink_thread *thread, struct run *run, struct channel *channel);
void sink_thread_finish(struct sink_thread *thread);

/* Makes the calling thread that one, until it enters another. With NULL it is none. */
void sink_thread_enter(struct sink_thread *thread);
struct sink_thread *sink_thread_current(void);

/* Interrupts its blocking call. */
void sink_thread_interrupt(struct sink_thread *thread);

/* Wakes every thread that calls sinks, and has them pass on these signals, as bits. */
void run_wake_sinks(struct run *run, unsigned signals);

#endif
