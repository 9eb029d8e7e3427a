#include "runtime/sinks/sink.h"

#include "runtime/control/report.h"
#include "runtime/control/supervisor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *output_name(const struct sink *sink)
{
    const char *path = sink->pieces ? pieces_current(sink->pieces) : pipeline_output_of(sink->host);

    return !path ? "standard error" : strcmp(path, "-") == 0 ? "standard output" : path;
}

static const char *explain(int code)
{
    switch (-code) {
    case ETIMEDOUT:
        return "nothing reads it, and the trace was told to end";
    case EBUSY:
        return "another run is writing it";
    case ESTALE:
        return "another process changed or replaced it during the trace";
    default:
        return strerror(-code);
    }
}

const char *sink_explain_output(struct sink *sink, int code)
{
    error_set(&sink->host->error, code, "cannot write %s: %s", output_name(sink), explain(code));
    return sink->host->error.text;
}

static int open_file(struct sink *sink)
{
    const struct tw_host *host = sink->host;
    const struct user *owner = host->pipeline->user_name ? &host->pipeline->user : NULL;
    const char *path = pipeline_output_of(host);
    unsigned how = host->policy.drops ? OUTPUT_MAY_LACK_READER : 0;
    int result;

    if (!path || strcmp(path, "-") == 0)
        return output_file_borrow(&sink->output.file, path ? STDOUT_FILENO : STDERR_FILENO);
    if (host->plugin->flags & TW_SINK_REPLACES_OUTPUT)
        how |= OUTPUT_REPLACES;
    if (host->pipeline->command.count)
        how |= OUTPUT_IS_GUARDED;
    if (!sink_policy_rotates(&host->policy))
        return output_file_open(&sink->output.file, path, owner,
                                how | (sink->appends ? OUTPUT_APPENDS : 0));
    result = sink->pieces ? 0 : pieces_create(&sink->pieces, path, &host->policy.rotate);
    return result ? result : pieces_open_next(sink->pieces, &sink->output.file, owner, how);
}

static int open_output(struct sink *sink)
{
    int result = open_file(sink);

    sink->has_output = true;
    return result ? result : output_init(&sink->output, &sink->thread->stall, &sink->run->permit);
}

int sink_open_output(struct sink *sink)
{
    const struct stat *own = &sink->output.file.status;
    const char *name = sink->host->plugin->name;
    struct stat status;
    int result;

    snprintf(sink->label, sizeof(sink->label), "%s", name);
    if (!pipeline_has_output(sink->host))
        return 0;
    snprintf(sink->label, sizeof(sink->label), "%s (%s)", name, output_name(sink));
    result = open_output(sink);
    if (result)
        return result;
    sink->shares_stderr = fstat(STDERR_FILENO, &status) == 0 && status.st_dev == own->st_dev &&
                          status.st_ino == own->st_ino;
    if (!S_ISREG(own->st_mode))
        return 0;
    return TW_ARRAY_ADD(
        &sink->run->written,
        (struct written_file){own->st_dev, own->st_ino, sink->output.file.created,
                              sink->pieces ? pipeline_output_of(sink->host) : output_name(sink)});
}

int sink_start(struct sink *sink)
{
    struct tw_host *host = sink->host;
    int result = host->plugin->start ? host->plugin->start(host->instance) : 0;

    sink->working = sink->is_started = result >= 0;
    return result;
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
    if (run->ended_sources == run->source_count || run->reload_step)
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
    bool was_last = run->sink_count == 1 || run->ended_sources < run->source_count;

    for (size_t i = 0; i < run->sink_count; i++)
        was_last &= !run->sinks[i].working;
    run->reader_left = was_last;
    /* Whoever named a FIFO may not see its reader go, while the trace goes on without it. */
    if (path && path[0] != '-' && strncmp(path, "/dev/", 5) != 0 && (!was_last || run->command.pid))
        report_line(run, "warning: nothing reads %s any more, so its sink has ended", path);
}

/* After an error message, nobody takes the old file for a new one. After a signal, they might. */
static void note_kept(struct sink *sink)
{
    if (sink->run->interrupted)
        report_line(sink->run, "the trace ended before it had begun, so %s is left as it was",
                    output_name(sink));
}

static int finish_instance(struct sink *sink)
{
    const struct tw_host *host = sink->host;
    int result =
        sink->is_started && host->plugin->finish ? host->plugin->finish(host->instance) : 0;

    sink->is_started = false;
    if (result == TW_FINISH_UNKNOWN)
        sink->run->verdict_is_unknown = true;
    else if (result > 0)
        sink->run->verdict_fails = true;
    return result;
}

static void note_removal(struct sink *sink, int result)
{
    if (result)
        report_line(sink->run, "warning: cannot remove the old pieces of %s: %s",
                    pipeline_output_of(sink->host), strerror(-result));
}

void sink_remove_expired(struct sink *sink)
{
    if (sink->run->permit == PERMIT_GIVEN)
        note_removal(sink, pieces_remove_expired(sink->pieces));
}

/* Surplus pieces go only once a newer one is whole. */
static void settle_pieces(struct sink *sink)
{
    struct error gone = {0};

    note_removal(sink, pieces_remove_surplus(sink->pieces, 0));
    sink_remove_expired(sink);
    if (!sink->run->command.pid || pieces_are_all_there(sink->pieces))
        return;
    error_set(&gone, 0, "earlier pieces of %s were removed during the trace",
              pipeline_output_of(sink->host));
    report_failure(sink->run, gone.text);
}

int sink_flush_output(struct sink *sink)
{
    int result = output_flush(&sink->output);

    if (sink->output.has_mark)
        report_hidden(sink->run);
    return result;
}

static int close_output(struct sink *sink, bool complete)
{
    bool was_open = sink->has_output && sink->output.file.fd >= 0;
    int result;

    if (sink->has_output && complete && sink->output.seeks_mark)
        sink_flush_output(sink);
    result = sink->has_output ? output_finish(&sink->output, complete) : 0;

    if (was_open && sink->pieces && (result || !complete))
        pieces_remove_if_empty(pieces_current(sink->pieces));
    sink->has_output = false;
    return result;
}

/* Until then, whoever starts the sinks tells of their failure. */
static bool has_begun(const struct run *run)
{
    return run->released && run->reload_step != RELOAD_STARTS_SINKS;
}

static void report_ending(struct sink *sink, int result, int output_error)
{
    if (output_error == -EPIPE)
        note_reader_left(sink);
    else if (output_error == -ETIMEDOUT && sink->queue)
        sink->was_given_up = true;
    else if (output_error)
        report_failure(sink->run, sink_explain_output(sink, output_error));
    else if (result < 0 && has_begun(sink->run))
        report_failure(sink->run, host_explain(sink->host, result));
}

void sink_finish(struct sink *sink, int failure)
{
    struct tw_host *host = sink->host;
    struct run *run = sink->run;
    bool existed =
        sink->has_output && sink->output.file.existed && S_ISREG(sink->output.file.status.st_mode);
    struct error first = host->error;
    int result = finish_instance(sink), output_error;
    bool complete;

    sink->working = false;
    if (failure < 0) {
        result = failure;
        host->error = first;
    }
    /* After a source's failure the trace is not whole, and must not replace a file that is. */
    complete = result >= 0 && !run->source_failed && run->permit == PERMIT_GIVEN;
    output_error = close_output(sink, complete);
    if (complete && !output_error && sink->pieces)
        settle_pieces(sink);
    if (existed && has_begun(run) && run->permit != PERMIT_GIVEN)
        note_kept(sink);
    report_ending(sink, result, output_error);
    pieces_destroy(sink->pieces); /* so that another sink may take over the output */
    sink->pieces = NULL;
    if (host->plugin->flags & TW_SINK_OWNS_TERMINAL)
        report_hidden(run);
    if (!has_begun(run))
        return;
    if ((result < 0 || output_error) && host->policy.exits_on_error &&
        run->ended_sources < run->source_count)
        supervisor_end_trace(run, SIGTERM);
    note_departure(run);
}

static int replace_output(struct sink *sink)
{
    int result = close_output(sink, true);

    if (!result) {
        note_removal(
            sink, sink->run->permit == PERMIT_GIVEN ? pieces_remove_surplus(sink->pieces, 1) : 0);
        result = open_output(sink);
    }
    if (!result)
        result = output_claim(&sink->output);
    if (result)
        sink_explain_output(sink, result);
    return result;
}

void sink_restart(struct sink *sink)
{
    int result;

    if (!sink->working)
        return;
    result = finish_instance(sink);
    if (result >= 0)
        result = replace_output(sink);
    if (result >= 0)
        result = host_renew(sink->host);
    if (result >= 0)
        result = sink_start(sink);
    if (result < 0)
        sink_finish(sink, result);
}

void sink_write(struct sink *sink, const struct tw_message *message)
{
    const struct run *run = sink->run;

    sink->output.seeks_mark =
        run->has_hidden && !run->told_hidden &&
        !(sink->host->plugin->flags & (TW_SINK_MACHINE_OUTPUT | TW_SINK_BINARY_OUTPUT));
    if (sink->working)
        sink_check(sink, sink->host->plugin->write(sink->host->instance, message));
}

void sink_check(struct sink *sink, int result)
{
    if (result < 0 || sink->output.error)
        sink_finish(sink, result < 0 ? result : sink->output.error);
}
