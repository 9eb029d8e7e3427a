/*
 * What a plugin is, and what the core offers it. This header includes all that a plugin needs.
 *
 * A plugin is a shared object named ROLE-NAME.so that exports tw_plugin_entry. It never exits,
 * installs a signal handler or leaks a descriptor, and it opens every descriptor close-on-exec.
 */
#ifndef TRACEWIRE_PLUGIN_H
#define TRACEWIRE_PLUGIN_H

#include <tracewire/message.h>
#include <tracewire/names.h>
#include <tracewire/stream.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define TW_ABI_VERSION 1

/* The core's side of one instance of a plugin. It outlives the instance. */
struct tw_host;

#define TW_ROLE_BACKEND 1 /* a source that watches a command or the machine */
#define TW_ROLE_PARSER  2 /* a source that reads an input */
#define TW_ROLE_SINK    3

/* Option types, and the value that each gives. */
#define TW_OPTION_BOOL   1 /* bool, false by default; also has the flag --no-NAME */
#define TW_OPTION_INT    2 /* integer */
#define TW_OPTION_SIZE   3 /* integer, from bytes written as 4096, 64K, 8M or 1G */
#define TW_OPTION_STRING 4 /* bytes */
#define TW_OPTION_CHOICE 5 /* bytes: one of the words in value_name, which reads "auto|on|off" */
#define TW_OPTION_LIST   6 /* list of bytes; the flag may be repeated */
#define TW_OPTION_MAP    7 /* map of bytes; the flag takes KEY=VALUE and may be repeated */

/* One row of the table that drives YAML validation, flags, --help and the manual. */
struct tw_option {
    uint32_t size; /* sizeof(struct tw_option), which is also the table's stride */
    uint32_t type; /* TW_OPTION_* */
    const char *name;
    const char *value_name;    /* for help, such as "PATH"; may be NULL except for a choice */
    const char *default_value; /* as a user would write it; NULL for none */
    const char *help;          /* one sentence */
};

/* A row: TW_OPTION(INT, "depth", "N", "3", "How deep to go."). */
#define TW_OPTION(type, name, value_name, default_value, help)                                     \
    {                                                                                              \
        sizeof(struct tw_option), TW_OPTION_##type, name, value_name, default_value, help          \
    }

/*
 * A backend that waits for the command itself and holds processes while it works. It must call
 * tw_source_command_changed. Its sends never block for long: the core spills to a file instead.
 */
#define TW_SOURCE_HOLDS_TRACEES 0x1U
/* It answers requests. The core refuses them for any other source. */
#define TW_SOURCE_TAKES_REQUESTS 0x2U
/* A backend that joins a command line's other source whenever one of its options is given. */
#define TW_SOURCE_COMPANION 0x4U

/* Its output is for programs, so it never defaults to standard error beside a command. */
#define TW_SINK_MACHINE_OUTPUT 0x100U
/* Its output is not text, so it is never written to a terminal. */
#define TW_SINK_BINARY_OUTPUT 0x200U
/* Its output file stays as it is until finish succeeds, and is then replaced atomically. */
#define TW_SINK_REPLACES_OUTPUT 0x400U
/* It draws on the terminal and has no output. The core keeps its own messages until it is done. */
#define TW_SINK_OWNS_TERMINAL 0x800U
/* It shows warnings, errors and loss. Unless that reaches the user, the core prints them. */
#define TW_SINK_SHOWS_NOTICES 0x1000U
/* It answers breakpoint hits, so a backend may hold a process for it. */
#define TW_SINK_CONTROLS 0x2000U

/*
 * A plugin's descriptor. Only ever appended to. Any callback may be NULL but a source's run and a
 * sink's write. Those that return int give 0, or a negative errno after tw_host_fail.
 *
 * The order: create; prepare; the command is forked and parked; the sources' start; the sinks'
 * start; run; once each backend's run has called tw_source_flush, the command is released; write;
 * finish; destroy. Each run has a thread of its own.
 * All else is called in one thread, and never during that instance's run.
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
    const char *default_filter; /* a sink's, such as "all"; NULL for the usual one */
    const char *default_output; /* a sink's file when the user names none; NULL for a stream */

    /*
     * Checks the options and allocates. No side effects: `tracewire check` stops after this.
     * Without it, the instance is the host.
     */
    int (*create)(struct tw_host *host, void **instance);
    /* Follows every create that succeeded. */
    void (*destroy)(void *instance);
    /* Runs before the command is forked and before any thread exists. */
    int (*prepare)(void *instance);
    /* Acquires what it needs. If a source fails here, no output file has been touched. */
    int (*start)(void *instance);
    /* Follows every start that succeeded, exactly once. A sink may return 1 as its verdict. */
    int (*finish)(void *instance);

    /* A parser: how sure it is that it reads this input, from 0 (not) to 100. It only peeks. */
    int (*probe)(void *instance, struct tw_input *input);
    /*
     * A backend: runs in the command's process, before it is parked and before it changes user.
     * It sees the instance as prepare left it. Its result comes back from tw_source_command_setup.
     */
    int (*setup_command)(void *instance);
    /*
     * A source: sends messages until it has no more or tw_source_stopping says so. A failure
     * becomes a fatal message. Blocking calls in this thread fail with EINTR whenever there is
     * news (a stop, a request, the command's end, a timer) and again every few milliseconds until
     * the news is taken, so that none is lost to a race: see tw_source_next_request.
     */
    int (*run)(void *instance);

    /* A sink: one borrowed message. After a failure the sink is finished and gets no more. */
    int (*write)(void *instance, const struct tw_message *message);
    /* A sink: the channel ran dry, or has kept the core busy for some 50 ms. */
    int (*flush)(void *instance);
    /* A sink: a descriptor of tw_sink_watch is ready, with these poll(2) events. */
    int (*ready)(void *instance, int fd, int events);
    /* A sink: SIGWINCH or SIGCONT arrived. Ignore any other. */
    int (*signal)(void *instance, int signal_number);
};

/* The start of every descriptor's initializer. */
#define TW_PLUGIN_HEAD(role_name)                                                                  \
    .size = sizeof(struct tw_plugin), .abi = TW_ABI_VERSION, .role = TW_ROLE_##role_name

/*
 * Each plugin defines this. It returns descriptor number `index`, and NULL after the last. Those
 * in one file share its NAME and differ in role; each further role needs a link called
 * ROLE-NAME.so.
 */
const struct tw_plugin *tw_plugin_entry(uint32_t index);

/* For every plugin */

/* The library's version, such as "1.0.0". */
const char *tw_version(void);

/* An option's value, or else its default; NULL if it has neither. It lasts as long as the host. */
const struct tw_value *tw_host_option(const struct tw_host *host, const char *name);

/* The same, for a bool, int or size (0 if it has no value) and for a string or choice (NULL). */
int64_t tw_host_option_int(const struct tw_host *host, const char *name);
const char *tw_host_option_string(const struct tw_host *host, const char *name);

/* Gives the one line that the user sees for a failure, and returns `error` to be returned. */
int tw_host_fail(struct tw_host *host, int error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same from create, for an option's value: the line starts with its place and its name. */
int tw_host_fail_option(struct tw_host *host, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The name in `valid`, which ends in NULL, that `name` is probably a slip for; NULL if none. */
const char *tw_nearest_name(const char *name, const char *const *valid);

/* What tw_host_query tells. It returns -EINVAL for a question that it does not know. */
#define TW_QUERY_HAS_COMMAND     1 /* whether the pipeline runs a command */
#define TW_QUERY_UNTIL_ROOT_EXIT 2 /* whether the trace ends with the command's own process */
#define TW_QUERY_SOURCE_COUNT    3 /* how many sources the pipeline names */
#define TW_QUERY_COLOR           4 /* whether this sink should use colour; from start on */
#define TW_QUERY_HAS_CONTROLLER  5 /* whether a sink with TW_SINK_CONTROLS is still working */
#define TW_QUERY_SHARES_STDERR   6 /* whether this sink's output goes where the core's errors do */
int tw_host_query(const struct tw_host *host, int question);

/* The plugin of the pipeline's source number `index`, as tw_message_input counts; NULL if none. */
const struct tw_plugin *tw_host_source_plugin(const struct tw_host *host, uint32_t index);

/* For sources: from start or run, in that thread */

/* A parser's input. */
struct tw_input *tw_source_input(struct tw_host *host);

/* Whether any sink wants events of that kind, or that field. Forks and execs are sent anyway. */
int tw_source_wants(const struct tw_host *host, const char *kind);
int tw_source_wants_field(const struct tw_host *host, const char *field);

/*
 * Takes over the message and adds it to a batch. Blocks while the channel is full. Given the NULL
 * of a failed tw_build_finish, it counts a loss and returns that error. The core sends
 * TW_STREAM_SOURCE and TW_STREAM_SOURCE_END for a source that does not, and adds the plugin's name.
 */
int tw_source_send(struct tw_host *host, struct tw_message *message);

/* Sends an info, warning or error event. A backend's has the time; `pid` is 0 for none. */
int tw_source_notice(struct tw_host *host, const char *kind, int32_t pid, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Hands over the batch. Call it before waiting for anything; it costs nothing if that is empty. */
void tw_source_flush(struct tw_host *host);

/* 0, or the signal that stands for why run should now end: SIGTERM unless another was received. */
int tw_source_stopping(const struct tw_host *host);

/*
 * The next request, to be answered once and unreferenced; NULL if there is none. Every source calls
 * this after EINTR: it takes the news, so look at the rest of it afterwards. Cheap.
 */
const struct tw_message *tw_source_next_request(struct tw_host *host);

/* Makes news after that many milliseconds. It replaces the earlier timer; -1 only cancels it. */
void tw_source_wake_after(struct tw_host *host, int milliseconds);

/* The command's process, which is parked during start; 0 if there is none. */
int32_t tw_source_command_pid(const struct tw_host *host);

/* Its arguments, ending in NULL; NULL if there is none. */
const char *const *tw_source_command_argv(const struct tw_host *host);

/* What this backend's setup_command returned. */
int tw_source_command_setup(const struct tw_host *host);

/* Whether the command's own process has ended; if so, fills in its status as wait(2) gives it. */
int tw_source_command_ended(const struct tw_host *host, int *wait_status);

/* With TW_SOURCE_HOLDS_TRACEES: that process ended, or job control stopped or continued it. */
void tw_source_command_changed(struct tw_host *host, int wait_status);

/* For sinks: from their callbacks */

/* The output, from start until finish returns; NULL with TW_SINK_OWNS_TERMINAL. */
struct tw_output *tw_sink_output(struct tw_host *host);

/* From create: this sink does not read that field, so a source may skip the work. */
int tw_sink_skip_field(struct tw_host *host, const char *field);

/*
 * From prepare: the command gets this terminal as its standard streams and as the controlling
 * terminal of a new session; /dev/null will do too. The core takes over the descriptor, on failure
 * too.
 */
int tw_sink_lend_terminal(struct tw_host *host, int fd);

/* Has the descriptor polled for these poll(2) events; 0 ends that. Returns 0 or -ENOMEM. */
int tw_sink_watch(struct tw_host *host, int fd, int events);

/* While true, the sink is not finished at TW_STREAM_END. A termination signal overrides it. */
void tw_sink_linger(struct tw_host *host, int linger);

/*
 * Ends the trace as if tracewire had been sent that signal: a command gets it and is waited for,
 * and other sources stop. With 0, a command is left to end by itself.
 */
void tw_sink_end_trace(struct tw_host *host, int signal_number);

/*
 * Takes over a TW_CLASS_REQUEST message and posts it to that source. Never blocks. Returns the
 * request's id, which exactly one state update will name, or a negative errno: -ESRCH once that
 * source has ended.
 */
int64_t tw_sink_request(struct tw_host *host, uint32_t source, struct tw_message *request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
