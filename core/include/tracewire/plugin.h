/*
 * What a plugin is, and what the core offers it. This header includes all that a plugin needs.
 *
 * A plugin is a shared object named ROLE-NAME.so that exports tw_plugin_entry. It must not exit,
 * install a signal handler or leak a descriptor, and it opens every descriptor close-on-exec.
 */
#ifndef TRACEWIRE_PLUGIN_H
#define TRACEWIRE_PLUGIN_H

#include <tracewire/message.h>
#include <tracewire/names.h>
#include <tracewire/redact.h>
#include <tracewire/select.h>
#include <tracewire/stream.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/*
 * A plugin built for ABI 1 loads in every later release. What is marked "Since 1.1" here does not
 * exist in tracewire 1.0, and so on. To learn what a core has, ask tw_core_offers.
 */
#define TW_ABI_VERSION 1
#define TW_ABI_MINOR   1 /* obsolete: it no longer rises */

/* The core's side of one instance of a plugin. It stays valid until after the instance is gone. */
struct tw_host;

#define TW_ROLE_BACKEND 1 /* a source that watches a command or the machine */
#define TW_ROLE_PARSER  2 /* a source that reads an input */
#define TW_ROLE_SINK    3 /* receives messages, and writes or shows something */
/* Since 1.1. Passes, drops or replaces each message on its way to the sinks. */
#define TW_ROLE_TRANSFORM 4

/* The types of option, and the value that tw_host_option gives for each. */
#define TW_OPTION_BOOL   1 /* bool, false by default; also has the flag --no-NAME */
#define TW_OPTION_INT    2 /* integer */
#define TW_OPTION_SIZE   3 /* integer, from bytes written as 4096, 64K, 8M or 1G */
#define TW_OPTION_STRING 4 /* bytes */
#define TW_OPTION_CHOICE 5 /* bytes: one of the words in value_name, which reads "auto|on|off" */
#define TW_OPTION_LIST   6 /* list of bytes; the flag may be repeated */
#define TW_OPTION_MAP    7 /* map of bytes; the flag takes KEY=VALUE and may be repeated */

/* One option. From a table of these the core checks pipeline files, and makes flags and help. */
struct tw_option {
    uint32_t size; /* sizeof(struct tw_option); the core steps through the table by this */
    uint32_t type; /* TW_OPTION_* */
    const char *name;
    const char *value_name;    /* for help, such as "PATH"; may be NULL except for a choice */
    const char *default_value; /* as a user would write it; NULL for none */
    const char *help;          /* one sentence */
};

/* A row of the table: TW_OPTION(INT, "depth", "N", "3", "How deep to go."). */
#define TW_OPTION(type, name, value_name, default_value, help)                                     \
    {                                                                                              \
        sizeof(struct tw_option), TW_OPTION_##type, name, value_name, default_value, help          \
    }

/*
 * The backend stops processes while it works on them, and calls wait(2) for the command itself. It
 * must pass on what it learns with tw_source_command_changed. Sending never blocks it for long:
 * when the sinks stall, the core keeps its messages in a temporary file.
 */
#define TW_SOURCE_HOLDS_TRACEES 0x1U
/* The source answers requests. For any other source, the core answers them with an error. */
#define TW_SOURCE_TAKES_REQUESTS 0x2U
/* On the command line, giving one of this backend's options adds it beside the main source. */
#define TW_SOURCE_COMPANION 0x4U
/*
 * Since 1.2. The parser's input may be the pieces of a rotated output. Its run is then called again
 * and again, each time with one piece as its input, and may be told to stop before that one ends.
 * Only run has an input.
 */
#define TW_SOURCE_READS_PIECES 0x8U

/* The sink's output is for programs to read. Beside a command, the user must name an output. */
#define TW_SINK_MACHINE_OUTPUT 0x100U
/* The sink's output is not text, so the core refuses to write it to a terminal. */
#define TW_SINK_BINARY_OUTPUT 0x200U
/* The sink's output file stays as it is until finish succeeds, and is then replaced atomically. */
#define TW_SINK_REPLACES_OUTPUT 0x400U
/* The sink draws on the terminal and has no output. The core prints nothing until it is done. */
#define TW_SINK_OWNS_TERMINAL 0x800U
/* The sink shows warnings, errors and loss. The core prints them only if that goes to a file. */
#define TW_SINK_SHOWS_NOTICES 0x1000U
/* The sink answers breakpoint hits, so a backend may keep a process stopped until it does. */
#define TW_SINK_CONTROLS 0x2000U
/* Since 1.1. The sink sends its results elsewhere. It has no output, and -o is refused. */
#define TW_SINK_NO_OUTPUT 0x4000U
/*
 * Since 1.1. The sink's callbacks may come from any thread, and while other instances are being
 * called. Those of one instance still never overlap. This lets `on-full: drop` isolate a sink.
 */
#define TW_SINK_ANY_THREAD 0x8000U

/* Since 1.1. What a core may offer, for tw_core_offers and for a descriptor's `needs`. */
#define TW_FEATURE_SINK_TIMER  "sink-timer"  /* tw_sink_wake_after, and the timer callback */
#define TW_FEATURE_SINK_NOTICE "sink-notice" /* tw_sink_notice */
#define TW_FEATURE_SINK_NEED   "sink-need"   /* tw_sink_need and tw_source_needed */
#define TW_FEATURE_NO_OUTPUT   "no-output"   /* TW_SINK_NO_OUTPUT */
#define TW_FEATURE_COMMAND_ENV "command-env" /* tw_sink_set_command_env */
#define TW_FEATURE_STOP_REASON "stop-reason" /* tw_source_stop_reason */
#define TW_FEATURE_TRANSFORM   "transform"   /* TW_ROLE_TRANSFORM and tw_build_begin_from */
#define TW_FEATURE_REDACTOR    "redactor"    /* redact.h */
#define TW_FEATURE_USER        "user"        /* tw_source_user */
#define TW_FEATURE_INPUT_FILES "input-files" /* tw_source_open and tw_source_reads */
#define TW_FEATURE_SELECT      "select"      /* all of select.h */
#define TW_FEATURE_COMPRESSION "compression" /* tw_input_compression */
/* Since 1.2. */
#define TW_FEATURE_FINISH_UNKNOWN "finish-unknown" /* TW_FINISH_UNKNOWN */
#define TW_FEATURE_STOP_INSISTED  "stop-insisted"  /* TW_STOP_INSISTED */
#define TW_FEATURE_VALUE_TEXT     "value-text"     /* tw_value_text and tw_build_redacted */

/*
 * A plugin's descriptor. Later releases only append members to it. A core that is older than the
 * plugin loads it if the members and flags that it does not know are all zero, and refuses it
 * otherwise. (tracewire 1.0 ignores them.)
 *
 * Every callback is optional, except a source's run, a sink's write and a transform's transform.
 * Those that return int give 0 for success. To fail, return tw_host_fail(host, -ERRNO, "why").
 *
 * The core works in this order:
 *   1. It calls every create, and then every prepare.
 *   2. It forks the command's process, which waits just before its exec.
 *   3. It calls start for the sources, the transforms and the sinks.
 *   4. It calls each source's run in a new thread.
 *   5. Once every backend's run has called tw_source_flush, it lets the command exec.
 *   6. It calls the sinks' write for each message.
 *   7. It calls every finish, and then every destroy.
 * All callbacks but run are called in one thread, and never while that instance is in its run. Only
 * a sink with TW_SINK_ANY_THREAD may be called in others.
 *
 * When the user has a sink's output rotated, each further piece gets a new instance of the sink,
 * from create to destroy. A sink that has a prepare cannot be rotated.
 */
struct tw_plugin {
    uint32_t size;  /* sizeof(struct tw_plugin) */
    uint32_t abi;   /* TW_ABI_VERSION */
    uint32_t role;  /* TW_ROLE_* */
    uint32_t flags; /* TW_SOURCE_* or TW_SINK_* */
    const char *name;
    const char *summary; /* one sentence */
    const struct tw_option *options;
    size_t option_count;
    const char *default_filter; /* the kinds that a sink gets, such as "all"; NULL for the usual */
    const char *default_output; /* a sink's file when the user names none; NULL for a stream */

    /*
     * Checks the options and allocates the instance, which the other callbacks receive. It must
     * have no side effects, because `tracewire check` calls it too. If a plugin has no create, its
     * callbacks receive the host as their instance.
     */
    int (*create)(struct tw_host *host, void **instance);
    /* Frees the instance. It is called after every create that succeeded. */
    void (*destroy)(void *instance);
    /* For work that must be done before the command is forked, or before any thread exists. */
    int (*prepare)(void *instance);
    /* Acquires what the plugin needs. A failure here leaves every output file as it was. */
    int (*start)(void *instance);
    /*
     * Called exactly once after every start that succeeded. A sink may return 1, as diff does for a
     * difference: tracewire then exits with 1, unless the command failed. Since 1.2 it may return
     * TW_FINISH_UNKNOWN, which gives 125 unless another sink returns 1.
     */
    int (*finish)(void *instance);

    /*
     * For a parser: returns how sure it is that it can read this input, from 0 (it cannot) to 100.
     * It may peek at the input, but must not consume any.
     */
    int (*probe)(void *instance, struct tw_input *input);
    /*
     * For a backend: runs in the command's own process, after the fork and before it changes user.
     * It sees a copy of the instance as prepare left it. tw_source_command_setup gives its result.
     */
    int (*setup_command)(void *instance);
    /*
     * For a source: sends messages until it has no more, or until tw_source_stopping tells it to
     * end. If it fails, the sinks get a fatal message.
     *
     * To wake the source for a stop, a request, a timer or the command's end, the core interrupts
     * its blocking call with EINTR. Call tw_source_next_request then. Until you do, the core
     * interrupts again every few milliseconds, so a wake-up cannot be lost to a race.
     */
    int (*run)(void *instance);

    /*
     * For a sink: receives one message, which is valid until the call returns. After a failure of
     * this or any later callback, the core calls finish and sends no more.
     */
    int (*write)(void *instance, const struct tw_message *message);
    /* For a sink: no message is waiting, or messages have kept coming for about 50 ms. */
    int (*flush)(void *instance);
    /* For a sink: a descriptor given to tw_sink_watch is ready, with these poll(2) events. */
    int (*ready)(void *instance, int fd, int events);
    /* For a sink: SIGWINCH or SIGCONT arrived. Ignore any other number. */
    int (*signal)(void *instance, int signal_number);

    /*
     * Since 1.1. The features that the plugin cannot work without, separated by commas, or NULL.
     * A core that lacks one refuses the plugin, and tells the user which.
     */
    const char *needs;
    /* Since 1.1. For a sink: the time given to tw_sink_wake_after has passed. */
    int (*timer)(void *instance);
    /*
     * Since 1.1. The kinds of event, beyond those in names.h, that a source sends or a sink reads.
     * They are separated by commas, and filters accept them by name. "" says that there are none.
     * With NULL, a source may send any kind, so a filter's unknown name is only warned of.
     */
    const char *kinds;
    /*
     * Since 1.1. For a transform, which must have it: receives one borrowed message of any class,
     * and returns TW_PASS or TW_DROP. To pass on a changed message, build it with
     * tw_build_begin_from and store it in `replacement`; the core takes over that reference.
     *
     * Only events can be dropped, and never a warning or an error: for any other message, TW_DROP
     * counts as TW_PASS. After a failure the transform is not called again, and the sinks behind it
     * get no more data. Its calls never overlap, but need not all come from one thread.
     */
    int (*transform)(void *instance, const struct tw_message *message,
                     const struct tw_message **replacement);
    /* Since 1.1. For a sink: the backend to use if the command line names none. NULL for ptrace. */
    const char *default_backend;
};

#define TW_FINISH_UNKNOWN INT32_MAX

#define TW_PASS 0
#define TW_DROP 1

/* Begin every descriptor's initializer with this: {TW_PLUGIN_HEAD(SINK), .name = ...}. */
#define TW_PLUGIN_HEAD(role_name)                                                                  \
    .size = sizeof(struct tw_plugin), .abi = TW_ABI_VERSION, .role = TW_ROLE_##role_name

/*
 * Each plugin defines this function. It returns descriptor number `index`, and NULL after the last.
 * One file may hold several descriptors with the same name and different roles. Each further role
 * then needs a symbolic link to the file, called ROLE-NAME.so.
 */
const struct tw_plugin *tw_plugin_entry(uint32_t index);

/* For every plugin */

/* The library's version, such as "1.0.0". */
const char *tw_version(void);

/* Since 1.1. Whether this core has that TW_FEATURE_*. It returns 0 for a name it does not know. */
int tw_core_offers(const char *feature);

/* An option's value, or else its default; NULL if it has neither. It lasts as long as the host. */
const struct tw_value *tw_host_option(const struct tw_host *host, const char *name);

/* The value of a bool, int or size option; 0 if it has none. */
int64_t tw_host_option_int(const struct tw_host *host, const char *name);

/* The value of a string or choice option; NULL if it has none. */
const char *tw_host_option_string(const struct tw_host *host, const char *name);

/* Sets the one line that the user sees if this callback fails. It returns `error`. */
int tw_host_fail(struct tw_host *host, int error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/*
 * The same, for create to refuse an option's value. The core starts the line with the option's name
 * and its place in the pipeline file. It returns -EINVAL.
 */
int tw_host_fail_option(struct tw_host *host, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The name in `valid` that `name` is probably a misspelling of, or NULL. `valid` ends in NULL. */
const char *tw_nearest_name(const char *name, const char *const *valid);

/* The questions that tw_host_query answers. It returns -EINVAL for one that it does not know. */
#define TW_QUERY_HAS_COMMAND     1 /* whether the pipeline runs a command */
#define TW_QUERY_UNTIL_ROOT_EXIT 2 /* whether the trace ends with the command's own process */
#define TW_QUERY_SOURCE_COUNT    3 /* how many sources the pipeline names */
#define TW_QUERY_COLOR           4 /* whether this sink should use colour; ask in start or later */
#define TW_QUERY_HAS_CONTROLLER  5 /* whether a sink with TW_SINK_CONTROLS is still working */
#define TW_QUERY_SHARES_STDERR   6 /* whether this sink's output goes where the core's errors do */
#define TW_QUERY_ABI_MINOR       7 /* obsolete: ask tw_core_offers */
#define TW_QUERY_MAY_PACK        8 /* since 1.1: whether a source may pack its trace events */
#define TW_QUERY_HIDES_SECRETS   9 /* since 1.2: whether the core hides credentials */
int tw_host_query(const struct tw_host *host, int question);

/* The plugin of the source that tw_message_input calls `index`; NULL if there is no such source. */
const struct tw_plugin *tw_host_source_plugin(const struct tw_host *host, uint32_t index);

/*
 * For sources. Call these from start or run, in the thread that the core called it in. Since 1.1,
 * run may start threads that call all but tw_source_next_request, if no two calls overlap. To
 * interrupt such a thread, send it SIGURG, whose handler does nothing.
 */

/* A parser's input. */
struct tw_input *tw_source_input(struct tw_host *host);

/*
 * Since 1.1. Opens the file `name` of a parser's input folder as a further input, which is
 * decompressed and interrupted like the first. Returns 0 or a negative errno: -ENOENT if there is
 * no such file, and -EBUSY if it is an output of this pipeline. After a failure, the line for the
 * user is already set. Close the input when you are done, in finish at the latest.
 */
int tw_source_open(struct tw_host *host, const char *name, struct tw_input **input);
void tw_source_close(struct tw_host *host, struct tw_input *input);

/*
 * Since 1.1. From start: tells the core of a file that the source will read by its own means, or of
 * a folder in which it may read any file. The path need not exist. If an output is among those
 * files, this returns -EBUSY and the pipeline does not start. When a parser's input is a folder and
 * it never calls this, the core assumes that it reads every file that is already in there.
 */
int tw_source_reads(struct tw_host *host, const char *path);

/*
 * Whether any sink wants events of that kind, or that field. A source may skip what none wants,
 * except forks and execs, which the core needs for its links.
 */
int tw_source_wants(const struct tw_host *host, const char *kind);
int tw_source_wants_field(const struct tw_host *host, const char *field);

/*
 * Since 1.1. Whether a sink asked for that kind with tw_sink_need or, if `kind` ends in a colon,
 * for anything that starts with it. It also works in create and in prepare.
 */
int tw_source_needed(const struct tw_host *host, const char *kind);

/*
 * Takes ownership of the message, and adds it to a batch that goes to the sinks when it is full or
 * flushed. It blocks while the channel is full. If the message is the NULL of a failed
 * tw_build_finish, it counts a loss and returns that error.
 *
 * If a source does not send TW_STREAM_SOURCE and TW_STREAM_SOURCE_END itself, the core does. The
 * core adds the plugin's name to the former.
 *
 * A parser has accepted its input once it sends an event other than a notice, or ends without
 * failing. If it fails before that, every existing output file stays as it was.
 */
int tw_source_send(struct tw_host *host, struct tw_message *message);

/*
 * Sends a notice: an event of the kind TW_EVENT_INFO, _WARNING or _ERROR. `pid` is the process that
 * it is about, or 0. A backend's notice gets the current time.
 */
int tw_source_notice(struct tw_host *host, const char *kind, int32_t pid, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Sends the batch now. Call it before you wait for anything. An empty batch costs nothing. */
void tw_source_flush(struct tw_host *host);

/*
 * Returns 0 while run should go on. Once it should end, returns the signal that ended the trace, or
 * SIGTERM if the reason was not a signal.
 */
int tw_source_stopping(const struct tw_host *host);

/* Since 1.1. Why run should end. Treat a number that you do not know as a reason to end, too. */
#define TW_STOP_NONE         0 /* it should go on */
#define TW_STOP_SIGNAL       1 /* tracewire received a termination signal */
#define TW_STOP_SINK         2 /* a sink ended the trace, or no sink is left */
#define TW_STOP_ROOT_EXIT    3 /* the command ended, and the pipeline says `until: root-exit` */
#define TW_STOP_OTHERS_ENDED 4 /* for a companion: what it accompanied has ended */
#define TW_STOP_START_FAILED 5 /* another part of the pipeline failed before the command ran */
/*
 * Since 1.2. A backend with TW_SOURCE_HOLDS_TRACEES that is told to end may have processes that
 * cannot work without it. It may then send TW_STREAM_SOURCE_END, flush, and serve them in silence
 * while the sinks finish. It is woken with this reason when the user will wait no longer.
 */
#define TW_STOP_INSISTED 6
int tw_source_stop_reason(const struct tw_host *host);

/*
 * Returns the next request, or NULL if there is none. Answer each request once, and unreference it.
 *
 * Every source must call this after EINTR, even one that takes no requests, because it tells the
 * core that the source is awake. Afterwards, check tw_source_stopping and whatever else you were
 * waiting for. The call is cheap.
 */
const struct tw_message *tw_source_next_request(struct tw_host *host);

/* Wakes the source after that many milliseconds. It replaces an earlier timer; -1 cancels it. */
void tw_source_wake_after(struct tw_host *host, int milliseconds);

/*
 * Since 1.1. The user that the pipeline names with `user`, as it was written, or NULL if it names
 * none. If there is one, it fills in `uid` and `gid`, which may be NULL. It also works in create.
 */
const char *tw_source_user(const struct tw_host *host, uint32_t *uid, uint32_t *gid);

/* The command's process, or 0 if there is no command. During start it is waiting to exec. */
int32_t tw_source_command_pid(const struct tw_host *host);

/* The command's arguments, ending in NULL; NULL if there is no command. */
const char *const *tw_source_command_argv(const struct tw_host *host);

/* What this backend's setup_command returned. */
int tw_source_command_setup(const struct tw_host *host);

/* Whether the command's own process has ended; if so, fills in its status as wait(2) gives it. */
int tw_source_command_ended(const struct tw_host *host, int *wait_status);

/*
 * A backend with TW_SOURCE_HOLDS_TRACEES calls this when the command's own process ends, and when
 * job control stops or continues it.
 */
void tw_source_command_changed(struct tw_host *host, int wait_status);

/* For sinks. Call these from the sink's callbacks. Unless it says otherwise, any callback will do.
 */

/* The output, from start until finish returns; NULL for a sink whose flags say that it has none. */
struct tw_output *tw_sink_output(struct tw_host *host);

/*
 * From create: says that this sink does not read that field, so a source may skip the work.
 * "fields.NAME" names one field of a kernel trace event. A transform may call this and
 * tw_sink_notice too.
 */
#define TW_ALL_FIELDS "*" /* since 1.1 */
int tw_sink_skip_field(struct tw_host *host, const char *field);

/*
 * Since 1.1. From create: asks the backends for events of a kind that they collect only on request,
 * such as "file". With "NAME:what" it asks the backend NAME, which then joins any pipeline that has
 * a command: "ftrace:sched:sched_switch" records that kernel event if the kernel has it. Returns 0
 * or -ENOMEM.
 *
 * With TW_NEED_PACKS the sink says that it reads trace events as the SDK's trace_pack.h describes.
 * With TW_NEED_SECRETS, since 1.2, it says that its user asked for credentials. They stay hidden
 * unless every sink says so.
 */
#define TW_NEED_PACKS   "trace-packs"
#define TW_NEED_SECRETS "secrets"
int tw_sink_need(struct tw_host *host, const char *kind);

/*
 * Since 1.1. Tells the user something in one line on standard error, which the core makes safe for
 * a terminal. `kind` is TW_EVENT_INFO, _WARNING or _ERROR. It is not a message: no other sink sees
 * it, and the exit status does not change.
 */
void tw_sink_notice(struct tw_host *host, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/*
 * From prepare: gives the command this terminal for its standard streams, and as the controlling
 * terminal of a new session. /dev/null may be given instead. The core takes ownership of the
 * descriptor, even when it returns an error.
 */
int tw_sink_lend_terminal(struct tw_host *host, int fd);

/*
 * Since 1.1. From prepare: sets a variable in the command's environment, such as the TERM that fits
 * a lent terminal. A NULL value removes it. Returns 0 or a negative errno.
 */
int tw_sink_set_command_env(struct tw_host *host, const char *name, const char *value);

/*
 * Has the core call ready whenever the descriptor has one of these poll(2) events. With 0 for the
 * events, it stops that. There may be any number of watches. Returns 0 or -ENOMEM.
 */
int tw_sink_watch(struct tw_host *host, int fd, int events);

/*
 * Since 1.1. Has the core call timer once, after that many milliseconds. A sink has one timer, so
 * this replaces an earlier one; -1 cancels it. A pending timer does not delay the end of the trace.
 */
void tw_sink_wake_after(struct tw_host *host, int milliseconds);

/*
 * While `linger` is true, the sink is not finished after TW_STREAM_END, and its watches and timer
 * go on working. A termination signal finishes it all the same.
 */
void tw_sink_linger(struct tw_host *host, int linger);

/*
 * Ends the trace as if tracewire had been sent that signal: the command gets the signal and is
 * waited for, and the sources stop. With 0, a command is left to end by itself. Called before
 * start, it takes effect as soon as the pipeline has started.
 */
void tw_sink_end_trace(struct tw_host *host, int signal_number);

/*
 * Takes ownership of a TW_CLASS_REQUEST message, and posts it to the source that tw_message_source
 * calls `source`. It never blocks. It returns the request's id, and exactly one state update will
 * later carry that id as its answer. Or it returns a negative errno: -ESRCH if the source has
 * ended.
 */
int64_t tw_sink_request(struct tw_host *host, uint32_t source, struct tw_message *request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
