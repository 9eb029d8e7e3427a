/* Putting a pipeline together and running it: what the tracewire command is made of. */
#ifndef TRACEWIRE_PIPELINE_H
#define TRACEWIRE_PIPELINE_H

#include <tracewire/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/*
 * Unless its comment says otherwise, a function here returns 0 or a negative errno. After any
 * failure, tw_pipeline_error says what went wrong.
 */
struct tw_pipeline;

/* The exit status for any failure of tracewire itself. */
#define TW_EXIT_FAILURE 125

/*
 * Returns an empty pipeline, or NULL if there is no memory. If descriptor 0, 1 or 2 is closed, it
 * opens a placeholder there, which the command does not inherit. Destroy accepts NULL.
 */
struct tw_pipeline *tw_pipeline_create(void);
void tw_pipeline_destroy(struct tw_pipeline *pipeline);

/*
 * The last failure, as one line that is safe to print. After a mistake in an expression, two more
 * lines show the expression and a caret under the place.
 */
const char *tw_pipeline_error(const struct tw_pipeline *pipeline);

/* Adds a folder to search for plugins, after those added earlier and before the standard ones. */
int tw_pipeline_add_plugin_dir(struct tw_pipeline *pipeline, const char *path);

/* Makes a plugin that is part of the program known by its name, ahead of any installed one. */
int tw_pipeline_add_builtin(struct tw_pipeline *pipeline, const struct tw_plugin *plugin);

/*
 * Loads a plugin, and returns its descriptor. Every member that this header declares may be read:
 * those that an older plugin lacks are zero, in its options too. On failure it returns NULL, with
 * errno set to ENOENT if the plugin is not installed.
 */
const struct tw_plugin *tw_pipeline_find_plugin(struct tw_pipeline *pipeline, uint32_t role,
                                                const char *name);

/* The name of installed plugin number `index` of a role, in sorted order; NULL after the last. */
const char *tw_pipeline_plugin_name(struct tw_pipeline *pipeline, uint32_t role, size_t index);

/* Adds all that a pipeline file says. "-" is standard input. */
int tw_pipeline_load(struct tw_pipeline *pipeline, const char *path);

/*
 * Since 1.1. The same, for a caller that adds its own inputs. It leaves out the file's sources, and
 * its `user`, `cwd`, `until`, `time-limit` and `heartbeat`, which are about a live trace.
 */
int tw_pipeline_load_sinks(struct tw_pipeline *pipeline, const char *path);

/*
 * Adds a source or a sink, and returns it or NULL. `path` is a parser's input or a sink's output
 * (NULL for its default). If a parser's name is NULL, the input's content decides which it is.
 */
struct tw_host *tw_pipeline_add(struct tw_pipeline *pipeline, uint32_t role, const char *name,
                                const char *path);

/*
 * Since 1.1. Adds a transform for that one sink, and returns it or NULL. A transform that is added
 * with tw_pipeline_add works for every sink.
 */
struct tw_host *tw_pipeline_add_transform(struct tw_host *sink, const char *name);

/* The plugin of a source, a transform or a sink. */
const struct tw_plugin *tw_host_plugin(const struct tw_host *host);

/* Sets one of its options from text. A list or map gains an item; any other value is replaced. */
int tw_pipeline_set_option(struct tw_host *host, const char *name, const char *text);

/*
 * Sets "until", "user", "cwd", "color" or "channel.limit", or adds to "redact", "filter.only",
 * "filter.include", "filter.exclude", "filter.where" or "filter.under".
 *
 * Since 1.2 it also sets "show-secrets", "time-limit", "heartbeat", "since", "before" and
 * "close-pipes". With the last, the run closes this process's copies of the pipes that the command
 * inherits, but for standard error, so that their other ends notice when the command closes them.
 */
int tw_pipeline_set(struct tw_pipeline *pipeline, const char *key, const char *text);

/*
 * Since 1.1. Sets a sink's "rotate.size", "rotate.keep", "on-full" or "on-error" and, since 1.2,
 * its "rotate.every" or "rotate.keep-for".
 */
int tw_pipeline_set_sink(struct tw_host *sink, const char *key, const char *text);

/* Sets the command, in place of any that a file gave. `argv` ends in NULL, and is copied. */
int tw_pipeline_set_command(struct tw_pipeline *pipeline, const char *const *argv);

/*
 * Since 1.2. Lets SIGHUP reload a pipeline that came from a file and has only backends and no
 * command. The run then calls `load`, which puts the pipeline together again, and takes over the
 * result. If `load` cannot, it prints why and returns NULL.
 */
void tw_pipeline_set_reload(struct tw_pipeline *pipeline,
                            struct tw_pipeline *(*load)(void *context), void *context);

/* Writes the pipeline as YAML to a descriptor. */
int tw_pipeline_print(struct tw_pipeline *pipeline, int fd);

/* Finds every mistake that can be found without running or writing anything. */
int tw_pipeline_check(struct tw_pipeline *pipeline);

/*
 * Runs the pipeline. Call it only once, in a process that has no other thread. It changes the
 * process's signal handling and does not restore it, and it prints failures on standard error. It
 * returns the exit status. If a signal ended the command, it returns minus that signal's number,
 * for the caller to raise in turn.
 */
int tw_pipeline_run(struct tw_pipeline *pipeline);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
