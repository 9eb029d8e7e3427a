#include "runtime/run/consumer.h"

#include "runtime/control/progress.h"
#include "runtime/control/report.h"
#include "runtime/run/dispatch.h"
#include "runtime/run/ending.h"
#include "runtime/run/life_signs.h"
#include "runtime/run/reload.h"
#include "runtime/run/sink_set.h"
#include "runtime/sinks/sink_queue.h"
#include "runtime/sinks/sink_thread.h"

#include <tracewire/sdk/base/clock.h>

/* Returns false if the channel is dry. */
static bool take_batch(struct run *run)
{
    struct batch *batch;
    int result = channel_receive(&run->channel, &batch);
    struct source *source = batch ? batch->sender : &run->sources[0];

    if (batch) {
        for (size_t i = 0; i < batch->count; i++) {
            batch_prefetch(batch, i);
            dispatch_message(source, batch->messages[i]);
        }
        batch->count = 0;
        if (batch->is_last)
            dispatch_source_end(source);
        batch_destroy(batch);
    }
    if (result < 0)
        dispatch_loss(source, 0, "spilled events could not be read back");
    return batch || result < 0;
}

/* Takes about a batch from the merged inputs. Returns false if it has to wait for one. */
static bool take_merged(struct run *run)
{
    struct tw_message *message;
    size_t count = 0;
    void *source;

    for (; count < BATCH_MESSAGES && merger_next(run->merger, &source, &message); count++) {
        if (message)
            dispatch_message(source, message);
        else
            dispatch_source_end(source);
    }
    return count > 0;
}

static bool refuse_requests(struct run *run)
{
    if (!run->has_refusals)
        return false;
    run->has_refusals = false;
    for (size_t i = 0; i < run->source_count; i++) {
        if (!(run->sources[i].host->plugin->flags & TW_SOURCE_TAKES_REQUESTS))
            dispatch_refusals(&run->sources[i]);
    }
    return true;
}

static bool reload_if_asked(struct run *run)
{
    bool reloads =
        run->must_reload && atomic_exchange(&run->must_reload, false) && !run->interrupted;

    if (reloads)
        reload(run);
    return reloads;
}

static bool trace_is_running(struct run *run)
{
    bool running = run->ended_sources < run->source_count;

    if (!running && run->command.pid) {
        run_lock(run);
        running = !run->command_ended;
        run_unlock(run);
    }
    return running;
}

static void serve_trace(struct run *run)
{
    struct sink_thread *thread = &run->consumer;

    while (trace_is_running(run)) {
        bool busy = life_signs_review(run);
        int64_t now;

        busy |= take_batch(run);
        busy |= run->merger && take_merged(run);
        now = tw_clock_now();
        progress_update(run, now);
        busy |= refuse_requests(run);
        busy |= reload_if_asked(run);
        run_review_permit(run);
        sink_thread_keep_up(thread, busy, now);
        for (size_t i = 0; (!busy || thread->flushed_at >= now) && i < run->sink_count; i++) {
            if (run->sinks[i].queue)
                sink_queue_flush(&run->sinks[i]);
        }
        if (!busy && !run->has_refusals && !run->must_reload &&
            channel_arm(&run->channel, thread->unflushed) &&
            (!run->merger || merger_arm(run->merger)))
            sink_thread_wait(thread, run->awaits_exec ? run->command.gate : -1);
    }
}

void consumer_run(struct run *run)
{
    sink_set_launch(run);
    progress_start(run);
    serve_trace(run);
    progress_erase(run);
    if (command_exec_failed(&run->command, run->pipeline))
        report_line(run, "%s", run->pipeline->error.text);
    run_review_permit(run);
    ending_end_trace(run);
    if (!sink_set_finish(run))
        run->first_pipeline->is_in_use = true;
}
