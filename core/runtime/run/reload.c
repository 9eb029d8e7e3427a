#include "runtime/run/reload.h"

#include "runtime/control/report.h"
#include "runtime/control/supervisor.h"
#include "runtime/run/delivery.h"
#include "runtime/run/ending.h"
#include "runtime/run/life_signs.h"
#include "runtime/run/sink_set.h"
#include "runtime/run/transforms.h"
#include "runtime/sinks/rotation.h"

/* Sinks that have been finished. */
struct old_sinks {
    struct sink *items;
    size_t count;
};

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_texts(const struct strings *a, const struct strings *b)
{
    bool same = a->count == b->count;

    for (uint32_t i = 0; same && i < a->count; i++)
        same = same_text(a->items[i], b->items[i]);
    return same;
}

static bool same_source(const struct tw_host *a, const struct tw_host *b)
{
    bool same = a->plugin->role == b->plugin->role && same_text(a->plugin->name, b->plugin->name) &&
                !a->settings == !b->settings;

    for (size_t i = 0; same && a->settings && i < a->plugin->option_count; i++)
        same = same_texts(&a->settings[i].texts, &b->settings[i].texts);
    return same;
}

static bool is_needed_by(const struct tw_pipeline *pipeline, const char *kind)
{
    return strcmp(kind, TW_NEED_PACKS) == 0 || strcmp(kind, TW_NEED_SECRETS) == 0 ||
           tw_source_needed(pipeline->sources.items[0], kind);
}

/* Whether a sink or a transform needs more than can be given once the sources run. */
static bool needs_a_start(const struct tw_pipeline *first, const struct hosts *hosts)
{
    bool needs = false;

    for (uint32_t i = 0; !needs && i < hosts->count; i++) {
        const struct tw_host *host = hosts->items[i];

        needs = host->plugin->prepare ||
                (host->plugin->flags & (TW_SINK_OWNS_TERMINAL | TW_SINK_CONTROLS));
        for (uint32_t j = 0; !needs && j < host->needed_kinds.count; j++)
            needs = !is_needed_by(first, host->needed_kinds.items[j]);
    }
    return needs;
}

static int check_change(const struct tw_pipeline *first, struct tw_pipeline *next)
{
    bool same = first->sources.count == next->sources.count && !next->command.count &&
                same_text(first->user_name, next->user_name) &&
                first->time_limit == next->time_limit;

    for (uint32_t i = 0; same && i < first->sources.count; i++)
        same = same_source(first->sources.items[i], next->sources.items[i]);
    if (!same)
        return error_set(&next->error, -EINVAL,
                         "a change to the sources, the user or the time limit needs a restart");
    if (needs_a_start(first, &next->sinks) || needs_a_start(first, &next->transforms) ||
        (pipeline_may_pack(first) && !pipeline_may_pack(next)))
        return error_set(&next->error, -EINVAL,
                         "the new sinks need more of the sources, which needs a restart");
    return 0;
}

static bool continues(const struct tw_host *old, const struct tw_host *next)
{
    return same_text(old->plugin->name, next->plugin->name) &&
           same_text(pipeline_output_of(old), pipeline_output_of(next)) &&
           sink_policy_rotates(&old->policy) == sink_policy_rotates(&next->policy);
}

static struct old_sinks take_sinks(struct run *run)
{
    struct old_sinks old = {run->sinks, run->sink_count};

    transforms_finish(run);
    run_lock(run);
    run->sinks = NULL;
    run->sink_count = run->consumer.sinks.count = 0;
    run_unlock(run);
    return old;
}

static struct old_sinks end_sinks(struct run *run, const struct tw_pipeline *next)
{
    run->reload_step = RELOAD_ENDS_SINKS;
    for (size_t i = 0; i < run->sink_count; i++) {
        bool is_continued = false;

        for (uint32_t j = 0; j < next->sinks.count; j++)
            is_continued |= continues(run->sinks[i].host, next->sinks.items[j]);
        ending_end_early(&run->sinks[i], is_continued);
    }
    if (!sink_set_finish(run))
        run->first_pipeline->is_in_use = run->pipeline->is_in_use = true;
    return take_sinks(run);
}

/* What a sink writes next is then the next piece of what the old one wrote. */
static void hand_on_rotations(struct run *run, struct old_sinks old)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        for (size_t j = 0; j < old.count; j++) {
            if (!old.items[j].rotation || !continues(old.items[j].host, run->sinks[i].host))
                continue;
            rotation_destroy(run->sinks[i].rotation);
            run->sinks[i].rotation = old.items[j].rotation;
            old.items[j].rotation = NULL;
            rotation_continue(run->sinks[i].rotation);
            break;
        }
    }
}

static int renew_all(const struct hosts *hosts)
{
    int result = 0;

    for (uint32_t i = 0; result >= 0 && i < hosts->count; i++)
        result = host_renew(hosts->items[i]);
    return result < 0 ? result : 0;
}

/* A redactor remembers the secrets that it has found, so it stays unless its settings change. */
static void switch_pipeline(struct run *run, struct tw_pipeline *pipeline)
{
    if (pipeline_hides_secrets(pipeline) != pipeline_hides_secrets(run->pipeline) ||
        !same_texts(&pipeline->redact, &run->pipeline->redact)) {
        tw_redactor_destroy(run->redactor);
        run->redactor = NULL;
    }
    run->pipeline = pipeline;
}

/* Returns false, with the pipeline's error set, if they cannot start. */
static bool start_sinks(struct run *run, struct tw_pipeline *pipeline)
{
    struct old_sinks failed;

    run->reload_step = RELOAD_STARTS_SINKS;
    run->permit = PERMIT_PENDING;
    switch_pipeline(run, pipeline);
    error_no_memory(&pipeline->error);
    if (!sink_set_create(run) && !sink_set_open(run) && !sink_set_start(run)) {
        run->permit = PERMIT_GIVEN;
        if (!sink_set_claim(run))
            return true;
    }
    sink_set_abandon(run);
    failed = take_sinks(run);
    sink_set_destroy(failed.items, failed.count);
    return false;
}

static void refuse(struct run *run, const char *why)
{
    if (why)
        report_line(run, "%s", why);
    report_line(run, "warning: %s was not loaded again, and the old pipeline goes on",
                run->first_pipeline->files.items[0]);
}

/* Returns the one of the two pipelines that is not in use afterwards. */
static struct tw_pipeline *replace_sinks(struct run *run, struct tw_pipeline *next)
{
    struct tw_pipeline *previous = run->pipeline;
    struct old_sinks old = end_sinks(run, next);

    if (start_sinks(run, next)) {
        report_line(run, "%s was loaded again", run->first_pipeline->files.items[0]);
    } else if (!previous->is_in_use && !renew_all(&previous->sinks) &&
               !renew_all(&previous->transforms) && start_sinks(run, previous)) {
        refuse(run, next->error.text);
    } else {
        report_failure(run, next->error.text);
        supervisor_end_trace(run, SIGTERM);
    }
    run->reload_step = RELOAD_NONE;
    /* A sink that is stuck may still use all that it had. */
    if (!previous->is_in_use) {
        hand_on_rotations(run, old);
        sink_set_destroy(old.items, old.count);
    }
    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].first && !run->streams.items[i].ended)
            delivery_begin_stream(run, &run->streams.items[i]);
    }
    life_signs_plan_again(run);
    sink_set_launch(run);
    return run->pipeline == next ? previous : next;
}

void reload(struct run *run)
{
    struct tw_pipeline *first = run->first_pipeline, *next;

    channel_set_limit(&run->channel, CHANNEL_UNLIMITED);
    next = first->reload(first->reload_context);
    if (!next || tw_pipeline_check(next) < 0 || check_change(first, next) < 0)
        refuse(run, next ? next->error.text : NULL);
    else
        next = replace_sinks(run, next);
    if (next != first)
        tw_pipeline_destroy(next);
    channel_set_limit(&run->channel, run->pipeline->channel_limit);
}
