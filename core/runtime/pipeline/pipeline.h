/* A pipeline as the user described it. control/state.h has what exists only while it runs. */
#ifndef TW_PIPELINE_H
#define TW_PIPELINE_H

#include "flow/filter.h"
#include "plugin/loader.h"
#include "runtime/io/user.h"
#include "runtime/pipeline/sink_policy.h"

#include <tracewire/pipeline.h>

#include <poll.h>

#define DEFAULT_CHANNEL_LIMIT ((size_t)4 << 20)

enum color { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

/* What the user gave one option. */
struct setting {
    struct strings texts;
    struct place place;
};

/* When a sink wants to be called, and when it wants the end. It may ask from create, before any run
 * exists. */
struct sink_schedule {
    TW_ARRAY(struct pollfd) watches;
    int64_t wake_time; /* 0 for none */
    bool lingers;
    bool ends_trace; /* once the pipeline has started, with end_signal */
    int end_signal;
};

/* One end of the range of time that the sinks get. */
struct time_bound {
    char *text;     /* NULL if there is none */
    int64_t moment; /* since 1970 */
};

struct tw_host {
    struct tw_pipeline *pipeline;
    const struct tw_plugin *plugin;
    struct place place;
    char *path;               /* of the input or output; NULL for a sink's default */
    struct setting *settings; /* one for each of the plugin's options */
    struct filter filter;     /* a sink's own */
    struct tw_host *owner;    /* the sink that a transform works for; NULL if it works for all */
    struct strings skipped_fields;
    struct strings needed_kinds;
    struct sink_schedule schedule;
    struct sink_policy policy;
    struct tw_buffer selection; /* as tw_sink_selection gives it */
    struct tw_input *input;
    struct strings pieces; /* the paths of an input that is a rotated output, oldest first */

    struct tw_message *options;
    void *instance;
    bool created;
    struct error error;

    /* During a run, the one for its role. */
    struct source *source;
    struct sink *sink;
    enum { TRANSFORM_IDLE, TRANSFORM_WORKING, TRANSFORM_FAILED } transform_state;
};

struct hosts {
    struct tw_host **items;
    uint32_t count;
    uint32_t capacity;
};

struct tw_pipeline {
    struct error error;
    struct loader loader;
    struct strings files; /* that places point into */
    struct hosts sources;
    struct hosts transforms; /* the shared ones and those of sinks, each in their order */
    struct hosts sinks;

    struct strings command;
    struct strings command_env; /* from sinks: NAME=VALUE to set, or NAME to remove */
    struct filter filter;
    struct strings redact;
    bool shows_secrets;
    bool closes_pipes;
    int64_t time_limit; /* 0 for none */
    int64_t heartbeat;  /* 0 for none */
    struct time_bound since, before;
    struct tw_pipeline *(*reload)(void *context); /* NULL if there is no file to read again */
    void *reload_context;
    bool until_root_exit;
    char *user_name;
    struct user user;
    char *cwd;
    size_t channel_limit;
    enum color color;
    bool is_in_use; /* by a thread that is stuck in a sink, so it must never be freed */
};

/* Whether what looks like a credential is hidden. */
bool pipeline_hides_secrets(const struct tw_pipeline *pipeline);

/* Whether any message is searched for secrets, and whether kernel trace events are. */
bool pipeline_redacts(const struct tw_pipeline *pipeline);
bool pipeline_redacts_trace_events(const struct tw_pipeline *pipeline);

/* Whether SIGHUP replaces its sinks, which may then want anything of the sources. */
bool pipeline_reloads(const struct tw_pipeline *pipeline);

/* Whether nothing between the source and the sinks must see, or count, each event by itself. */
bool pipeline_may_pack(const struct tw_pipeline *pipeline);

bool pipeline_has_controller(const struct tw_pipeline *pipeline);

/* A sink's own filter takes the place of the pipeline's. */
struct filter *pipeline_filter_of(const struct tw_host *sink);

/* settings.c */

/* Reads a duration above zero, for the setting `key`. */
int setting_read_duration(const char *key, const char *text, int64_t *duration,
                          struct error *error);

/* kind_check.c */

int pipeline_check_kinds(struct tw_pipeline *pipeline);

/* pipeline_check.c */

bool pipeline_has_output(const struct tw_host *sink);

/* Where a sink that has an output writes: a path, "-" for standard output, or NULL for standard
 * error. */
const char *pipeline_output_of(const struct tw_host *sink);

/* host.c */

/* NULL without memory. */
struct tw_host *host_create(struct tw_pipeline *pipeline, const struct tw_plugin *plugin,
                            const char *path);
void host_destroy(struct tw_host *host);

/* The option that a user means by `name`; `negated` says that it is a bool written as no-NAME. */
const struct tw_option *host_find_option(const struct tw_host *host, const char *name,
                                         bool *negated);

/* Settles the options and calls the plugin's create. The error is the pipeline's. */
int host_instantiate(struct tw_host *host);

/* Replaces the instance by a new one, with the same options. The error is the host's. */
int host_renew(struct tw_host *host);

/* The line for a callback's failure: the plugin's own, or else what the errno says. */
const char *host_explain(struct tw_host *host, int code);

/* detect.c */

/*
 * Settles what a parser's host reads: its path, or the pieces of a rotated output that the path
 * stands for. If it has no plugin yet, it gets the one that is surest. The error is the pipeline's.
 */
int detect_input(struct tw_host *host);

#endif
