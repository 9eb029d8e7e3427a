/* Finding the mistakes in a pipeline without running it or writing anything. */
#include "runtime/pipeline/command.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Which file a path is: by its inode or, if it does not exist yet, its folder's and its name. */
struct identity {
    struct stat status;
    const char *new_name;
};

static __attribute__((format(printf, 2, 3))) int fail_at(const struct tw_host *host,
                                                         const char *format, ...)
{
    struct error *error = &host->pipeline->error;
    va_list arguments;

    error->place = host->place;
    va_start(arguments, format);
    error_set_list(error, -EINVAL, format, arguments);
    va_end(arguments);
    error->place = (struct place){0};
    return -EINVAL;
}

bool pipeline_has_output(const struct tw_host *sink)
{
    return !(sink->plugin->flags & (TW_SINK_OWNS_TERMINAL | TW_SINK_NO_OUTPUT));
}

const char *pipeline_output_of(const struct tw_host *sink)
{
    if (sink->path || sink->plugin->default_output)
        return sink->path ? sink->path : sink->plugin->default_output;
    return sink->pipeline->command.count ? NULL : "-";
}

static bool is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

static int identify_input(const char *path, struct identity *identity)
{
    *identity = (struct identity){0};
    if (is_standard(path))
        return fstat(STDIN_FILENO, &identity->status) < 0 ? errno : 0;
    return stat(path, &identity->status) < 0 || eaccess(path, R_OK) < 0 ? errno : 0;
}

/* Returns the errno that opening it for writing would give. */
static int identify_output(const char *path, struct identity *identity)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX] = ".";

    *identity = (struct identity){0};
    if (is_standard(path))
        return fstat(STDOUT_FILENO, &identity->status) < 0 ? errno : 0;
    if (stat(path, &identity->status) == 0)
        return S_ISDIR(identity->status.st_mode) ? EISDIR : eaccess(path, W_OK) < 0 ? errno : 0;
    if (errno != ENOENT || !*path)
        return errno;
    if (slash)
        snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path + 1), path);
    identity->new_name = slash ? slash + 1 : path;
    return stat(folder, &identity->status) < 0 || eaccess(folder, W_OK) < 0 ? errno : 0;
}

/* A device such as a terminal or /dev/null may be shared, and so may a socket's two directions. */
static bool collide(const struct identity *a, const struct identity *b)
{
    if (a->status.st_dev != b->status.st_dev || a->status.st_ino != b->status.st_ino ||
        S_ISCHR(a->status.st_mode) || S_ISSOCK(a->status.st_mode))
        return false;
    return a->new_name && b->new_name ? strcmp(a->new_name, b->new_name) == 0
                                      : a->new_name == b->new_name;
}

static const char *shown(const char *path)
{
    return is_standard(path) ? "standard output" : path;
}

/* Which of the files that the command is known to read this is; NULL if none. */
static const char *use_by_command(const struct tw_pipeline *pipeline, const struct identity *output)
{
    const char *name = pipeline->command.items[0];
    char given[PATH_MAX], found[PATH_MAX];
    struct identity other;

    if (!S_ISREG(output->status.st_mode))
        return NULL;
    if (identify_input("-", &other) == 0 && collide(output, &other))
        return "standard input";
    if (pipeline->cwd && name[0] != '/' && strchr(name, '/')) {
        snprintf(given, sizeof(given), "%s/%s", pipeline->cwd, name);
        name = given;
    }
    if (command_find_program(name, found) == 0 && identify_input(found, &other) == 0 &&
        collide(output, &other))
        return "program";
    return NULL;
}

static bool reads_file(const struct tw_host *source, const struct identity *file)
{
    struct identity other;
    bool reads = source->path && identify_input(source->path, &other) == 0 && collide(file, &other);

    for (uint32_t i = 0;
         !reads && !file->new_name && S_ISREG(file->status.st_mode) && i < source->pieces.count;
         i++)
        reads = identify_input(source->pieces.items[i], &other) == 0 && collide(file, &other);
    return reads;
}

static int check_collisions(const struct tw_pipeline *pipeline, size_t index,
                            const struct identity *output)
{
    const struct tw_host *sink = pipeline->sinks.items[index];
    const char *path = shown(pipeline_output_of(sink));
    const char *use = pipeline->command.count ? use_by_command(pipeline, output) : NULL;
    struct identity other;

    if (use)
        return fail_at(sink, "%s is both the command's %s and an output", path, use);
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        if (reads_file(pipeline->sources.items[i], output))
            return fail_at(sink, "%s is both an input and an output", path);
    }
    for (size_t i = 0; i < pipeline->files.count; i++) {
        if (identify_input(pipeline->files.items[i], &other) == 0 && collide(output, &other))
            return fail_at(sink, "%s is both the pipeline file and an output", path);
    }
    for (size_t i = 0; i < index; i++) {
        const struct tw_host *earlier = pipeline->sinks.items[i];
        const char *its = pipeline_output_of(earlier);

        if (its && pipeline_has_output(earlier) && identify_output(its, &other) == 0 &&
            collide(output, &other))
            return fail_at(sink, "the sinks %s and %s would both write %s", earlier->plugin->name,
                           sink->plugin->name, path);
    }
    return 0;
}

static int check_sink(const struct tw_pipeline *pipeline, size_t index)
{
    const struct tw_host *sink = pipeline->sinks.items[index];
    const char *path = pipeline_output_of(sink), *name = sink->plugin->name;
    const char *how = sink->place.file ? "'output: PATH'" : "-o PATH";
    uint32_t flags = sink->plugin->flags;
    struct identity identity;
    int error;

    if (flags & TW_SINK_OWNS_TERMINAL) {
        for (size_t i = 0; i < index; i++) {
            if (pipeline->sinks.items[i]->plugin->flags & TW_SINK_OWNS_TERMINAL)
                return fail_at(sink, "only one sink can draw on the terminal");
        }
        return sink->path ? fail_at(sink, "%s draws on the terminal, and takes no output", name)
                          : 0;
    }
    if (flags & TW_SINK_NO_OUTPUT)
        return sink->path ? fail_at(sink, "%s writes no file, and takes no output", name) : 0;
    if (!path && (flags & (TW_SINK_MACHINE_OUTPUT | TW_SINK_BINARY_OUTPUT)))
        return fail_at(sink, "%s needs %s while a command is traced (- is standard output)", name,
                       how);
    if (!path)
        return 0;
    if (is_standard(path) && (flags & TW_SINK_BINARY_OUTPUT) && isatty(STDOUT_FILENO))
        return fail_at(sink, "%s writes binary data, which is not for a terminal; give %s", name,
                       how);
    error = identify_output(path, &identity);
    if (error)
        return fail_at(sink, "cannot write %s: %s", shown(path), strerror(error));
    return check_collisions(pipeline, index, &identity);
}

static int check_sources(struct tw_pipeline *pipeline)
{
    const struct tw_host *holder = NULL, *reads_stdin = NULL;
    bool has_backend = false;

    for (size_t i = 0; i < pipeline->sources.count; i++) {
        const struct tw_host *source = pipeline->sources.items[i];
        struct identity identity;
        int error =
            source->path && !source->pieces.count ? identify_input(source->path, &identity) : 0;

        if (error)
            return fail_at(source, "cannot read %s: %s", source->path, strerror(error));
        if (source->path && is_standard(source->path)) {
            if (reads_stdin)
                return fail_at(source, "only one source can read standard input");
            reads_stdin = source;
        }
        if (source->plugin->flags & TW_SOURCE_HOLDS_TRACEES) {
            if (holder)
                return fail_at(source, "a command has one tracer, and that is already %s",
                               holder->plugin->name);
            holder = source;
        }
        has_backend |= source->plugin->role == TW_ROLE_BACKEND;
    }
    if (pipeline->command.count && !has_backend)
        return fail_at(pipeline->sources.items[0],
                       "there is a command, but no backend to trace it");
    if (!has_backend && pipeline->time_limit)
        return fail_at(pipeline->sources.items[0],
                       "a time limit is for a live trace, not for an input");
    if (!has_backend && pipeline->heartbeat)
        return fail_at(pipeline->sources.items[0],
                       "a heartbeat is for a live trace, not for an input");
    if (!has_backend && pipeline->cwd)
        return fail_at(pipeline->sources.items[0], "a cwd needs a command to run");
    return 0;
}

static int instantiate_all(const struct hosts *hosts)
{
    int result = 0;

    for (size_t i = 0; i < hosts->count && !result; i++)
        result = host_instantiate(hosts->items[i]);
    return result;
}

/* A sink that needs "NAME:something" of a command's trace brings in the backend NAME. */
static int add_needed_backend(struct tw_pipeline *pipeline, const char *need)
{
    const char *colon = strchr(need, ':');
    char name[NAME_MAX];

    if (!colon || !pipeline->command.count)
        return 0;
    snprintf(name, sizeof(name), "%.*s", (int)(colon - need), need);
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        const struct tw_plugin *source = pipeline->sources.items[i]->plugin;

        if (source->role == TW_ROLE_BACKEND && strcmp(source->name, name) == 0)
            return 0;
    }
    if (!tw_pipeline_add(pipeline, TW_ROLE_BACKEND, name, NULL))
        return -EINVAL;
    return check_sources(pipeline);
}

static int add_needed_backends(struct tw_pipeline *pipeline)
{
    int result = 0;

    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        const struct tw_host *sink = pipeline->sinks.items[i];

        for (size_t j = 0; j < sink->needed_kinds.count && !result; j++)
            result = add_needed_backend(pipeline, sink->needed_kinds.items[j]);
    }
    return result;
}

static int describe_selection(struct tw_host *sink)
{
    const struct time_bound *bounds[] = {&sink->pipeline->since, &sink->pipeline->before};
    const char *flags = pipeline_filter_of(sink)->selection.flags.data;
    struct tw_buffer *out = &sink->selection;

    if (out->length)
        return 0;
    if (flags)
        tw_buffer_printf(out, "%s", flags);
    for (size_t i = 0; i < TW_COUNT_OF(bounds); i++) {
        struct error safe = {0};

        if (!bounds[i]->text)
            continue;
        error_set(&safe, 0, "%s", bounds[i]->text);
        tw_buffer_printf(out, "%s--%s '%s'", out->length ? " " : "", i ? "before" : "since",
                         safe.text);
    }
    if (out->length)
        tw_buffer_string(out);
    return out->failed ? error_no_memory(&sink->pipeline->error) : 0;
}

int tw_pipeline_check(struct tw_pipeline *pipeline)
{
    int result;

    if (!pipeline->sources.count || !pipeline->sinks.count)
        return error_set(&pipeline->error, -EINVAL, "a pipeline needs a source and a sink");
    if (pipeline->since.text && pipeline->before.text &&
        pipeline->since.moment >= pipeline->before.moment)
        return error_set(&pipeline->error, -EINVAL, "no time is both since '%s' and before '%s'",
                         pipeline->since.text, pipeline->before.text);
    result = pipeline_check_kinds(pipeline);
    if (!result)
        result = check_sources(pipeline);
    for (size_t i = 0; i < pipeline->sinks.count && !result; i++) {
        const struct tw_host *sink = pipeline->sinks.items[i];

        result =
            sink_policy_check(sink, pipeline_has_output(sink) ? pipeline_output_of(sink) : NULL);
        if (!result)
            result = check_sink(pipeline, i);
        if (!result)
            result = describe_selection(pipeline->sinks.items[i]);
    }
    if (!result)
        result = instantiate_all(&pipeline->sinks);
    if (!result)
        result = instantiate_all(&pipeline->transforms);
    if (!result)
        result = add_needed_backends(pipeline);
    return result ? result : instantiate_all(&pipeline->sources);
}
