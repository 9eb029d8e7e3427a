#include "runtime/run/sink_set.h"

#include "runtime/control/report.h"
#include "runtime/run/selecting.h"
#include "runtime/run/transforms.h"
#include "runtime/sinks/rotation.h"
#include "runtime/sinks/sink.h"
#include "runtime/sinks/sink_queue.h"
#include "runtime/sinks/sink_thread.h"

static int create_redactor(struct run *run)
{
    const struct strings *patterns = &run->pipeline->redact;
    int result = 0;

    if (run->redactor || !pipeline_redacts(run->pipeline))
        return 0;
    if (!(run->redactor = tw_redactor_create()))
        return -ENOMEM;
    if (pipeline_hides_secrets(run->pipeline))
        result = tw_redactor_add(run->redactor, TW_REDACT_SECRETS);
    for (size_t i = 0; i < patterns->count && !result; i++)
        result = tw_redactor_add(run->redactor, patterns->items[i]);
    return result;
}

static int attach_sink(struct sink *sink)
{
    const struct sink_policy *policy = &sink->host->policy;
    bool has_seams = sink_policy_rotates(policy) || pipeline_reloads(sink->run->first_pipeline);
    int result = 0;

    sink->host->sink = sink;
    sink->thread = &sink->run->consumer;
    if (policy->drops)
        result = sink_queue_create(sink);
    if (!result && has_seams && !(sink->rotation = rotation_create()))
        result = -ENOMEM;
    if (!result)
        result = TW_ARRAY_ADD(&sink->thread->sinks, sink);
    return result ? result : selecting_attach(sink);
}

int sink_set_create(struct run *run)
{
    const struct hosts *hosts = &run->pipeline->sinks;
    struct sink *sinks = calloc(hosts->count, sizeof(*sinks));
    int result = sinks ? create_redactor(run) : -ENOMEM;
    size_t count = 0;

    run->consumer.sinks.count = run->filters.count = run->written.count = 0;
    for (; !result && count < hosts->count; count++) {
        sinks[count] = (struct sink){.run = run,
                                     .host = hosts->items[count],
                                     .output = OUTPUT_NONE,
                                     .appends = run->released};
        result = attach_sink(&sinks[count]);
    }
    run_lock(run);
    run->sinks = sinks;
    run->sink_count = count;
    run_unlock(run);
    return result;
}

static int fail(struct run *run, int code, const char *text)
{
    return error_set(&run->pipeline->error, code, "%s", text);
}

int sink_set_open(struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        int result = sink_open_output(&run->sinks[i]);

        if (result)
            return fail(run, result, sink_explain_output(&run->sinks[i], result));
    }
    report_plan_echo(run);
    return 0;
}

int sink_set_start(struct run *run)
{
    int result = transforms_start(run);

    for (size_t i = 0; result >= 0 && i < run->sink_count; i++) {
        result = sink_start(&run->sinks[i]);
        if (result < 0)
            fail(run, result, host_explain(run->sinks[i].host, result));
    }
    return result < 0 ? result : 0;
}

int sink_set_claim(struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];
        bool now =
            sink->has_output && sink->output.file.fd >= 0 &&
            (run->permit == PERMIT_GIVEN || !output_file_would_be_emptied(&sink->output.file));
        int result = now ? output_claim(&sink->output) : 0;

        if (result)
            return fail(run, result, sink_explain_output(sink, result));
    }
    return 0;
}

/* Without a thread, the sink fails, and its queue is served here and now, which ends at once. */
static void fail_for_lack_of_thread(struct sink *sink, int error)
{
    struct error why = {0};

    error_set(&why, -error, "cannot start a thread for %s: %s", sink->label, strerror(error));
    sink_queue_fail(sink, -error, &why);
    sink_queue_serve(sink);
    sink_thread_enter(&sink->run->consumer);
}

void sink_set_launch(struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];
        int error = sink->queue ? pthread_create(&sink->joinable, NULL, sink_queue_serve, sink) : 0;

        sink->has_thread = sink->queue && !error;
        if (error)
            fail_for_lack_of_thread(sink, error);
    }
}

void sink_set_abandon(struct run *run)
{
    run->permit = PERMIT_REFUSED;
    for (size_t i = 0; i < run->sink_count; i++)
        sink_finish(&run->sinks[i], -ECANCELED);
}

bool sink_set_finish(struct run *run)
{
    bool all_done = true;

    for (size_t i = 0; i < run->sink_count; i++) {
        if (run->sinks[i].queue)
            sink_queue_close(&run->sinks[i]);
    }
    sink_thread_finish_sinks(&run->consumer);
    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];
        bool is_done = !sink->queue || sink_queue_await(sink);

        if (sink->has_thread && is_done)
            pthread_join(sink->joinable, NULL);
        else if (sink->has_thread)
            pthread_detach(sink->joinable);
        all_done &= is_done;
    }
    return all_done;
}

void sink_set_destroy(struct sink *sinks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (sinks[i].host->sink == &sinks[i])
            sinks[i].host->sink = NULL;
        sink_queue_destroy(&sinks[i]);
        rotation_destroy(sinks[i].rotation);
        kind_set_finish(&sinks[i].default_kinds);
    }
    free(sinks);
}
