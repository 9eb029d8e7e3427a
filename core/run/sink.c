#include "run/sink.h"

#include "run/report.h"
#include "run/supervisor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *output_name(const struct sink *sink)
{
    const char *path = pipeline_output_of(sink->host);

    return !path ? "standard error" : strcmp(path, "-") == 0 ? "standard output" : path;
}

const char *sink_explain_output(struct sink *sink, int code)
{
    error_set(&sink->host->error, code, "cannot write %s: %s", output_name(sink),
              code == -ETIMEDOUT ? "nothing reads it, and the trace was told to end"
                                 : strerror(-code));
    return sink->host->error.text;
}

int sink_open_output(struct sink *sink)
{
    const char *path = pipeline_output_of(sink->host);
    uint32_t flags = sink->host->plugin->flags;
    struct output_file *file = &sink->output.file;
    int result;

    if (flags & TW_SINK_OWNS_TERMINAL)
        return 0;
    sink->has_output = true;
    if (!path || strcmp(path, "-") == 0)
        result = output_file_borrow(file, path ? STDOUT_FILENO : STDERR_FILENO);
    else
        result = output_file_open(file, path, flags & TW_SINK_REPLACES_OUTPUT);
    return result ? result : output_init(&sink->output, &sink->run->stall);
}

/* Sources must learn that a sink is gone: some hold processes for it, or work for it alone. */
static void note_departure(struct run *run)
{
    bool any = false, controller = false;

    for (size_t i = 0; i < run->sink_count; i++) {
        any |= run->sinks[i].working;
        controller |=
            run->sinks[i].working && (run->sinks[i].host->plugin->flags & TW_SINK_CONTROLS);
    }
    if (run->ended_sources == run->source_count)
        return;
    if (!any)
        supervisor_end_trace(run, 0);
    if (atomic_exchange(&run->has_controller, controller) == controller)
        return;
    run_lock(run);
    for (size_t i = 0; i < run->source_count; i++) {
        if (run->sources[i].host->plugin->flags & TW_SOURCE_TAKES_REQUESTS)
            source_wake(&run->sources[i]);
    }
    run_unlock(run);
}

void sink_finish(struct sink *sink, int failure)
{
    struct tw_host *host = sink->host;
    struct run *run = sink->run;
    int result = 0, output_error = 0;
    struct error first = host->error;

    if (sink->working && host->plugin->finish)
        result = host->plugin->finish(host->instance);
    sink->working = false;
    sink->watches.count = 0;
    if (failure < 0) {
        result = failure;
        host->error = first;
    }
    /* After a source's failure the trace is not whole, and must not replace a file that is. */
    if (sink->has_output)
        output_error = output_finish(&sink->output, result >= 0 && !run->source_failed);
    sink->has_output = false;
    run->verdict |= result > 0;
    if (output_error)
        report_failure(run, sink_explain_output(sink, output_error));
    else if (result < 0 && run->released)
        report_failure(run, host_explain(host, result));
    if (run->released)
        note_departure(run);
}

void sink_check(struct sink *sink, int result)
{
    if (result < 0 || sink->output.error)
        sink_finish(sink, result < 0 ? result : sink->output.error);
}

static bool is_terminal(const struct sink *sink)
{
    return !sink->has_output || isatty(sink->output.file.fd);
}

static bool uses_color(const struct sink *sink)
{
    const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");
    enum color color = sink->run->pipeline->color;

    if (color != COLOR_AUTO)
        return color == COLOR_ALWAYS;
    return !(no_color && *no_color) && !(term && strcmp(term, "dumb") == 0) && is_terminal(sink);
}

int tw_host_query(const struct tw_host *host, int question)
{
    const struct tw_pipeline *pipeline = host->pipeline;

    switch (question) {
    case TW_QUERY_HAS_COMMAND:
        return pipeline->command.count > 0;
    case TW_QUERY_UNTIL_ROOT_EXIT:
        return pipeline->until_root_exit;
    case TW_QUERY_SOURCE_COUNT:
        return (int)pipeline->sources.count;
    case TW_QUERY_COLOR:
        return host->sink && uses_color(host->sink);
    case TW_QUERY_HAS_CONTROLLER:
        return host->source ? host->source->run->has_controller : pipeline_has_controller(pipeline);
    case TW_QUERY_SHARES_STDERR:
        return host->sink && sink_shares_stderr(host->sink);
    default:
        return -EINVAL;
    }
}

struct tw_output *tw_sink_output(struct tw_host *host)
{
    return host->sink && host->sink->has_output ? &host->sink->output : NULL;
}

int tw_sink_skip_field(struct tw_host *host, const char *field)
{
    return strings_append(&host->skipped_fields, field);
}

int tw_sink_lend_terminal(struct tw_host *host, int fd)
{
    struct command *command = host->sink ? &host->sink->run->command : NULL;

    if (!command || command->pid || command->terminal >= 0) {
        close(fd);
        return -EBUSY;
    }
    command->terminal = fd;
    return 0;
}

int tw_sink_watch(struct tw_host *host, int fd, int events)
{
    struct sink *sink = host->sink;
    size_t i = 0;

    while (i < sink->watches.count && sink->watches.items[i].fd != fd)
        i++;
    if (i == sink->watches.count && TW_ARRAY_ADD(&sink->watches, (struct pollfd){0}) < 0)
        return -ENOMEM;
    sink->watches.items[i] = (struct pollfd){.fd = fd, .events = (short)events};
    if (!events)
        sink->watches.items[i] = sink->watches.items[--sink->watches.count];
    return 0;
}

void tw_sink_linger(struct tw_host *host, int linger)
{
    host->sink->lingers = linger;
}

void tw_sink_end_trace(struct tw_host *host, int signal_number)
{
    supervisor_end_trace(host->sink->run, signal_number);
}
