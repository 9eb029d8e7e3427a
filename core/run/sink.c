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
    const struct user *owner = sink->run->pipeline->user_name ? &sink->run->pipeline->user : NULL;
    struct output_file *file = &sink->output.file;
    int result;

    if (!pipeline_has_output(sink->host))
        return 0;
    sink->has_output = true;
    if (!path || strcmp(path, "-") == 0)
        result = output_file_borrow(file, path ? STDOUT_FILENO : STDERR_FILENO);
    else
        result = output_file_open(file, path, owner, flags & TW_SINK_REPLACES_OUTPUT);
    if (!result && S_ISREG(file->status.st_mode))
        result = TW_ARRAY_ADD(&sink->run->written,
                              (struct written_file){file->status.st_dev, file->status.st_ino,
                                                    file->created, output_name(sink)});
    return result ? result : output_init(&sink->output, &sink->run->stall, &sink->run->permit);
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

/* A reader that has had enough, as head has, is no failure. */
static void note_reader_left(struct sink *sink)
{
    const char *path = pipeline_output_of(sink->host);
    struct run *run = sink->run;

    run->reader_left = true;
    for (size_t i = 0; i < run->sink_count; i++)
        run->reader_left &= !run->sinks[i].working;
    run->reader_left &= run->sink_count == 1 || run->ended_sources < run->source_count;
    /* Whoever named a FIFO may not see its reader go, while the trace goes on without it. */
    if (path && path[0] != '-' && strncmp(path, "/dev/", 5) != 0 &&
        (!run->reader_left || run->command.pid))
        report_line(run, "warning: nothing reads %s any more, so its sink has ended", path);
}

/* After an error message, nobody takes the old file for a new one. After a signal, they might. */
static void note_kept(struct sink *sink)
{
    if (sink->run->interrupted)
        report_line(sink->run, "the trace ended before it had begun, so %s is left as it was",
                    output_name(sink));
}

void sink_finish(struct sink *sink, int failure)
{
    struct tw_host *host = sink->host;
    struct run *run = sink->run;
    int result = 0, output_error = 0;
    bool is_kept =
        sink->has_output && sink->output.file.existed && S_ISREG(sink->output.file.status.st_mode);
    struct error first = host->error;

    if (sink->working && host->plugin->finish)
        result = host->plugin->finish(host->instance);
    sink->working = false;
    if (failure < 0) {
        result = failure;
        host->error = first;
    }
    /* After a source's failure the trace is not whole, and must not replace a file that is. */
    if (sink->has_output)
        output_error = output_finish(&sink->output, result >= 0 && !run->source_failed &&
                                                        run->permit == PERMIT_GIVEN);
    sink->has_output = false;
    run->verdict |= result > 0;
    if (is_kept && run->released && run->permit != PERMIT_GIVEN)
        note_kept(sink);
    if (output_error == -EPIPE)
        note_reader_left(sink);
    else if (output_error)
        report_failure(run, sink_explain_output(sink, output_error));
    else if (result < 0 && run->released)
        report_failure(run, host_explain(host, result));
    if (run->released)
        note_departure(run);
}

void sink_write(struct sink *sink, const struct tw_message *message)
{
    sink_check(sink, sink->host->plugin->write(sink->host->instance, message));
}

void sink_check(struct sink *sink, int result)
{
    if (result < 0 || sink->output.error)
        sink_finish(sink, result < 0 ? result : sink->output.error);
}
