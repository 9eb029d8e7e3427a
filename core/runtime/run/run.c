/* Starting a pipeline in an order that can be undone, and taking it down. */
#include "runtime/control/report.h"
#include "runtime/control/signals.h"
#include "runtime/control/supervisor.h"
#include "runtime/control/time_limit.h"
#include "runtime/io/input.h"
#include "runtime/io/privileges.h"
#include "runtime/run/consumer.h"
#include "runtime/run/life_signs.h"
#include "runtime/run/selecting.h"
#include "runtime/run/sink_set.h"
#include "runtime/run/source.h"
#include "runtime/run/trail.h"
#include "runtime/run/transforms.h"
#include "runtime/sinks/sink.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The steps return 0, or the exit status with the pipeline's error set. */
static int fail(struct run *run, const char *text)
{
    error_set(&run->pipeline->error, 0, "%s", text);
    return TW_EXIT_FAILURE;
}

static int fail_system(struct run *run, int code)
{
    error_set(&run->pipeline->error, 0, "cannot start the pipeline: %s",
              code == -EAGAIN ? "it needs a thread for each source, and a limit on memory or on "
                                "processes (ulimit -v, ulimit -u) allows no more"
                              : strerror(-code));
    return TW_EXIT_FAILURE;
}

/* Gives each of several inputs a channel of its own, for the merger to take from. */
static int connect_sources(struct run *run)
{
    size_t inputs = 0;

    for (size_t i = 0; i < run->source_count; i++)
        inputs += !source_is_backend(&run->sources[i]);
    if (inputs > 1 && !(run->merger = merger_create(&run->channel, inputs)))
        return -ENOMEM;
    for (size_t i = 0, next = 0; i < run->source_count; i++) {
        struct source *source = &run->sources[i];

        source->channel = run->merger && !source_is_backend(source)
                              ? merger_channel(run->merger, next++)
                              : &run->channel;
    }
    return 0;
}

static void limit_channels(struct run *run, size_t limit)
{
    channel_set_limit(&run->channel, limit);
    if (run->merger)
        merger_set_limit(run->merger, limit);
}

static int allocate(struct run *run)
{
    const struct tw_pipeline *pipeline = run->pipeline;
    int result = channel_init(&run->channel);

    run->builder = tw_builder_create();
    run->sources = calloc(pipeline->sources.count, sizeof(*run->sources));
    if (!result)
        result = sink_thread_init(&run->consumer, run, &run->channel);
    if (result || !run->builder || !run->sources)
        return fail_system(run, result ? result : -ENOMEM);
    for (; run->source_count < pipeline->sources.count; run->source_count++) {
        struct source *source = &run->sources[run->source_count];

        source->run = run;
        source->index = run->source_count;
        source->host = pipeline->sources.items[source->index];
        source->host->source = source;
        source->linker.keeps_ids = pipeline->sources.count == 1;
    }
    result = connect_sources(run);
    if (!result)
        result = sink_set_create(run);
    return result ? fail_system(run, result) : 0;
}

static bool drops_privileges(const struct run *run)
{
    return run->pipeline->user_name && !run->pipeline->command.count;
}

/* The next piece is made, and a replacement renamed, long after the privileges are gone. */
static int check_folders(struct run *run)
{
    struct tw_pipeline *pipeline = run->pipeline;

    for (size_t i = 0; drops_privileges(run) && i < run->sink_count; i++) {
        const struct tw_host *host = run->sinks[i].host;
        const char *path = pipeline_has_output(host) ? pipeline_output_of(host) : NULL;
        int result = 0;

        if (path && strcmp(path, "-") != 0 && !output_file_names_a_stream(path) &&
            (sink_policy_rotates(&host->policy) || (host->plugin->flags & TW_SINK_REPLACES_OUTPUT)))
            result = privileges_check_folder(&pipeline->user, path);
        if (result) {
            error_set(&pipeline->error, 0, "%s cannot make files beside %s: %s",
                      pipeline->user_name, path, strerror(-result));
            return TW_EXIT_FAILURE;
        }
    }
    return 0;
}

static int open_streams(struct run *run)
{
    for (size_t i = 0; i < run->source_count; i++) {
        struct tw_host *host = run->pipeline->sources.items[i];

        if (host->path && !host->input && !host->pieces.count &&
            !(host->input = input_create(host->path, &run->pipeline->error)))
            return TW_EXIT_FAILURE;
    }
    return sink_set_open(run) ? TW_EXIT_FAILURE : 0;
}

static int prepare_all(struct run *run, const struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        struct tw_host *host = hosts->items[i];
        int result = host->plugin->prepare ? host->plugin->prepare(host->instance) : 0;

        if (result < 0)
            return fail(run, host_explain(host, result));
    }
    return 0;
}

static int park_command(struct run *run)
{
    struct inheritance inheritance;
    int result = 0;

    if (prepare_all(run, &run->pipeline->sinks) || prepare_all(run, &run->pipeline->transforms) ||
        prepare_all(run, &run->pipeline->sources))
        return TW_EXIT_FAILURE;
    signals_block(run, &inheritance);
    if (run->pipeline->command.count)
        result = command_spawn(&run->command, run->pipeline, &inheritance);
    if (result)
        return result;
    result = supervisor_start(run);
    return result ? fail_system(run, result) : 0;
}

static int start_plugins(struct run *run)
{
    for (size_t i = 0; i < run->source_count; i++) {
        int result = source_start(&run->sources[i]);

        if (result < 0)
            return fail(run, host_explain(run->sources[i].host, result));
    }
    return sink_set_start(run) ? TW_EXIT_FAILURE : 0;
}

/* Starts the sources' threads, and waits until each backend is ready for the command. */
static int launch_sources(struct run *run)
{
    limit_channels(run, run->pipeline->channel_limit);
    life_signs_plan(run);
    for (size_t i = 0; i < run->source_count; i++) {
        int result = source_launch(&run->sources[i], trail_run_plugin);

        if (result)
            return fail_system(run, result);
    }
    for (size_t i = 0; i < run->source_count; i++) {
        struct source *source = &run->sources[i];
        bool failed;

        if (!source_is_backend(source))
            continue;
        run_lock(run);
        while (!source->ready)
            pthread_cond_wait(&run->source_changed, &run->lock);
        failed = source->failed_early;
        run_unlock(run);
        if (failed)
            return fail(run, host_explain(source->host, source->result));
    }
    return 0;
}

static int drop_privileges(struct run *run)
{
    struct tw_pipeline *pipeline = run->pipeline;
    int result;

    if (!drops_privileges(run))
        return 0;
    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];

        result = sink->has_output ? output_file_make_private(&sink->output.file) : 0;
        if (result)
            return fail(run, sink_explain_output(sink, result));
    }
    result = privileges_drop(&pipeline->user, WAKE_SIGNAL);
    if (result)
        error_set(&pipeline->error, 0, "cannot become %s: %s", pipeline->user_name,
                  result == -ETIMEDOUT ? "a plugin's thread keeps its capabilities"
                                       : strerror(-result));
    return result ? TW_EXIT_FAILURE : 0;
}

static bool uses_standard_output(const struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        if (run->sinks[i].output.file.fd == STDOUT_FILENO ||
            (run->sinks[i].host->plugin->flags & TW_SINK_OWNS_TERMINAL))
            return true;
    }
    return false;
}

static int release(struct run *run)
{
    run->awaits_exec = run->command.pid != 0;
    /* A signal that came while the plugins started ends the command before its exec. */
    if (run->interrupted && run->command.pid) {
        run->permit = PERMIT_REFUSED;
        run->awaits_exec = false;
    }
    run_review_permit(run);
    if (sink_set_claim(run))
        return TW_EXIT_FAILURE;
    run->released = true;
    for (size_t i = 0; i < run->sink_count; i++) {
        const struct sink_schedule *schedule = &run->sinks[i].host->schedule;

        if (schedule->ends_trace)
            supervisor_end_trace(run, schedule->end_signal);
    }
    if (run->command.pid && run->pipeline->closes_pipes)
        command_close_pipes(uses_standard_output(run));
    time_limit_start(run);
    command_release(&run->command);
    return 0;
}

/* Undoes a start that failed. The command has not run, and unclaimed outputs stay as they were. */
static void abandon(struct run *run)
{
    run_lock(run);
    if (run_has_live_command(run))
        kill(run->command.pid, SIGKILL);
    for (size_t i = 0; i < run->source_count; i++)
        source_stop(&run->sources[i], TW_STOP_START_FAILED, 0);
    run_unlock(run);
    limit_channels(run, CHANNEL_UNLIMITED);
    run->source_failed = true;
    sink_set_abandon(run);
    report_line(run, "%s", run->pipeline->error.text);
}

static void finish_sources(struct run *run)
{
    for (size_t i = 0; i < run->source_count; i++) {
        struct source *source = &run->sources[i];
        struct tw_host *host = source->host;
        int result = 0;

        if (source->has_thread)
            pthread_join(source->joinable, NULL);
        host->error.text[0] = '\0';
        if (source->started && host->plugin->finish)
            result = host->plugin->finish(host->instance);
        if (result < 0)
            report_failure(run, host_explain(host, result));
    }
}

static void deallocate(struct run *run)
{
    for (size_t i = 0; i < run->source_count; i++) {
        run->sources[i].host->source = NULL;
        source_finish(&run->sources[i]);
    }
    sink_set_destroy(run->sinks, run->sink_count);
    free(run->filters.items);
    free(run->written.items);
    sink_thread_finish(&run->consumer);
    free(run->sources);
    for (size_t i = 0; i < run->streams.count; i++)
        tw_message_unref(run->streams.items[i].first);
    free(run->streams.items);
    tw_builder_destroy(run->builder);
    tw_message_unref(run->recorded_end);
    tw_redactor_destroy(run->redactor);
    command_finish(&run->command);
    merger_destroy(run->merger);
    channel_finish(&run->channel);
    if (run->pipeline != run->first_pipeline)
        tw_pipeline_destroy(run->pipeline);
    free(run);
}

static int check(struct run *run)
{
    return tw_pipeline_check(run->pipeline) < 0 ? TW_EXIT_FAILURE : 0;
}

static int run_to_end(struct run *run)
{
    static int (*const steps[])(struct run *) = {
        check,         allocate,       check_folders,   open_streams, park_command,
        start_plugins, launch_sources, drop_privileges, release,
    };
    int status = 0;

    for (size_t i = 0; i < TW_COUNT_OF(steps) && !status; i++)
        status = steps[i](run);
    if (status)
        abandon(run);
    else
        consumer_run(run);
    transforms_finish(run);
    finish_sources(run);
    selecting_report(run);
    report_finish(run);
    supervisor_stop(run);
    if (run->command.pid && !run->command_ended)
        waitpid(run->command.pid, NULL, 0);
    if (status)
        return status;
    return run->reader_left && !run->failed && !run->command.pid ? -SIGPIPE : run_status(run);
}

int tw_pipeline_run(struct tw_pipeline *pipeline)
{
    struct run *run = malloc(sizeof(*run)); /* a sink that is stuck may outlive this call */
    int status;

    if (!run) {
        fputs("tracewire: out of memory\n", stderr);
        return TW_EXIT_FAILURE;
    }
    *run = (struct run){
        .pipeline = pipeline,
        .first_pipeline = pipeline,
        .channel = {.wake_fd = -1, .spill_fd = -1},
        .command = {.gate = -1, .terminal = -1},
        .supervisor = {.signal_fd = -1, .wake_fd = -1},
        .consumer.run = run,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .source_changed = PTHREAD_COND_INITIALIZER,
        .has_controller = pipeline_has_controller(pipeline),
    };
    sink_thread_enter(&run->consumer);
    status = run_to_end(run);
    sink_thread_enter(NULL);
    if (!pipeline->is_in_use)
        deallocate(run);
    return status;
}
