#include "runtime/run/source.h"

#include "runtime/control/mailbox.h"
#include "runtime/control/supervisor.h"
#include "runtime/run/input_files.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MANY_SOURCES 8
#define ALL_STACKS   ((size_t)64 << 20)
#define MIN_STACK    ((size_t)1 << 20)

struct tw_input *tw_source_input(struct tw_host *host)
{
    return host->input;
}

static bool reads_field(const struct tw_host *host, const char *field)
{
    return !strings_contain(&host->skipped_fields, field) &&
           !strings_contain(&host->skipped_fields, TW_ALL_FIELDS);
}

int tw_source_wants_field(const struct tw_host *host, const char *field)
{
    const struct hosts *sinks = &host->pipeline->sinks;

    if (pipeline_reloads(host->pipeline))
        return 1;
    /* Redaction learns the values to hide from the environment. */
    if (pipeline_redacts(host->pipeline) && strcmp(field, TW_FIELD_ENV) == 0)
        return 1;
    for (size_t i = 0; i < host->pipeline->transforms.count; i++) {
        if (reads_field(host->pipeline->transforms.items[i], field))
            return 1;
    }
    for (size_t i = 0; i < sinks->count; i++) {
        if (reads_field(sinks->items[i], field) ||
            selection_reads_field(&pipeline_filter_of(sinks->items[i])->selection, field))
            return 1;
    }
    return 0;
}

int tw_source_needed(const struct tw_host *host, const char *kind)
{
    const struct hosts *sinks = &host->pipeline->sinks;
    size_t length = strlen(kind);
    bool is_prefix = length > 0 && kind[length - 1] == ':';

    for (size_t i = 0; i < sinks->count; i++) {
        const struct tw_host *sink = sinks->items[i];

        for (size_t j = 0; j < sink->needed_kinds.count; j++) {
            if (strncmp(sink->needed_kinds.items[j], kind, length + !is_prefix) == 0)
                return 1;
        }
    }
    return 0;
}

/* Takes over the message, and counts it as lost if it cannot be kept. */
static int add_to_batch(struct source *source, struct tw_message *message)
{
    if (!source->batch)
        source->batch = batch_create(source);
    if (!source->batch || !message) {
        int error = message || !errno ? ENOMEM : errno;

        tw_message_unref(message);
        source->unreported_loss++;
        return -error;
    }
    message->skipped = source->skipped;
    source->skipped = 0;
    if (!source->origin.is_known && message->has_time)
        source->origin = (struct time_origin){true, message->time_ns};
    batch_add(source->batch, message);
    return 0;
}

static struct tw_message *build_notice(struct source *source, const char *kind, int32_t pid,
                                       const char *text)
{
    tw_build_begin(source->builder, TW_CLASS_EVENT, kind);
    if (source_is_backend(source))
        tw_build_time(source->builder, tw_clock_now());
    if (pid)
        tw_build_pid(source->builder, pid);
    tw_build_string(source->builder, TW_FIELD_MESSAGE, text);
    return tw_build_finish(source->builder);
}

/* A sink may be waiting for a tracee, so one that holds tracees must not wait for the sink. */
static void send_without_stalling(struct source *source, struct batch *batch)
{
    struct channel *channel = source->channel;
    int result = channel_send_or_spill(channel, batch);
    char text[200];

    if (result < 0)
        channel_send_now(channel, batch);
    if (!result || source->warned_of_spill)
        return;
    source->warned_of_spill = true;
    snprintf(text, sizeof(text), "a sink has stalled, so events wait in %s%s",
             result > 0 ? "a temporary file" : "memory, since a temporary file failed: ",
             result > 0 ? "" : strerror(-result));
    add_to_batch(source, build_notice(source, TW_EVENT_WARNING, 0, text));
}

static void mark_ready(struct source *source, bool returned)
{
    struct run *run = source->run;

    run_lock(run);
    source->failed_early = returned && !source->ready && source->result < 0;
    source->ready = true;
    if (returned) {
        source->returned = true;
        source->interruptible = false;
        run_wake_supervisor(run);
    }
    pthread_cond_broadcast(&run->source_changed);
    run_unlock(run);
}

static void hand_over(struct source *source)
{
    while (source->batch) {
        struct batch *batch = source->batch;

        source->batch = NULL;
        if (source->host->plugin->flags & TW_SOURCE_HOLDS_TRACEES)
            send_without_stalling(source, batch);
        else
            channel_send(source->channel, batch);
    }
}

void tw_source_flush(struct tw_host *host)
{
    struct source *source = host->source;

    if (!source)
        return;
    if (source->has_thread && !source->ready)
        mark_ready(source, false);
    hand_over(source);
}

/* A parser may describe its input, and warn of it, and still go on to refuse it. */
static bool shows_acceptance(const struct tw_message *message)
{
    return message->message_class == TW_CLASS_STATE ||
           (message->message_class == TW_CLASS_EVENT && strcmp(message->kind, TW_EVENT_INFO) != 0 &&
            strcmp(message->kind, TW_EVENT_WARNING) != 0 &&
            strcmp(message->kind, TW_EVENT_ERROR) != 0);
}

static void send_last_batch(struct source *source)
{
    struct batch *last = source->last_batch;

    source->last_batch = NULL;
    if (last)
        channel_send_now(source->channel, last);
}

/* Whether a backend ends its stream here, and runs on only for the sake of its processes. */
static bool leaves_processes_behind(const struct source *source, const struct tw_message *message)
{
    return source->stopping && (source->host->plugin->flags & TW_SOURCE_HOLDS_TRACEES) &&
           strcmp(message->kind, TW_STREAM_SOURCE_END) == 0;
}

int tw_source_send(struct tw_host *host, struct tw_message *message)
{
    int result;

    if (!host->source || host->source->has_left) {
        tw_message_unref(message);
        return host->source ? 0 : -EINVAL;
    }
    if (message && host->source->trail && host->source->trail_takes(host->source->trail, message))
        return 0;
    if (message && message->message_class == TW_CLASS_STREAM)
        host->source->has_left = leaves_processes_behind(host->source, message);
    if (host->source->permit == PERMIT_PENDING && message) {
        host->source->has_sent = true;
        if (shows_acceptance(message))
            host->source->permit = PERMIT_GIVEN;
    }
    result = add_to_batch(host->source, message);
    if (host->source->has_left || (!result && batch_is_full(host->source->batch)))
        tw_source_flush(host);
    if (host->source->has_left)
        send_last_batch(host->source);
    return result;
}

int tw_source_notice(struct tw_host *host, const char *kind, int32_t pid, const char *format, ...)
{
    struct tw_message *message = NULL;
    va_list arguments;
    char *text;

    if (!host->source)
        return -EINVAL;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) >= 0) {
        message = build_notice(host->source, kind, pid, text);
        free(text);
    }
    va_end(arguments);
    return tw_source_send(host, message);
}

int tw_source_stopping(const struct tw_host *host)
{
    const struct source *source = host->source;

    return !source ? 0 : source->stopping ? source->stopping : source->leaves_piece ? SIGTERM : 0;
}

int tw_source_stop_reason(const struct tw_host *host)
{
    return host->source ? host->source->stop_reason : TW_STOP_NONE;
}

const char *tw_source_user(const struct tw_host *host, uint32_t *uid, uint32_t *gid)
{
    const struct tw_pipeline *pipeline = host->pipeline;

    if (pipeline->user_name && uid)
        *uid = pipeline->user.uid;
    if (pipeline->user_name && gid)
        *gid = pipeline->user.gid;
    return pipeline->user_name;
}

void tw_source_wake_after(struct tw_host *host, int milliseconds)
{
    struct run *run = host->source ? host->source->run : NULL;

    if (!run)
        return;
    run_lock(run);
    host->source->wake_time = milliseconds < 0 ? 0 : tw_clock_now() + milliseconds * TW_MILLISECOND;
    run_wake_supervisor(run);
    run_unlock(run);
}

int32_t tw_source_command_pid(const struct tw_host *host)
{
    return host->source ? host->source->run->command.pid : 0;
}

const char *const *tw_source_command_argv(const struct tw_host *host)
{
    return (const char *const *)host->pipeline->command.items;
}

int tw_source_command_setup(const struct tw_host *host)
{
    const int *results = host->source ? host->source->run->command.setup_results : NULL;

    return results ? results[host->source->index] : 0;
}

int tw_source_command_ended(const struct tw_host *host, int *wait_status)
{
    struct run *run = host->source ? host->source->run : NULL;
    bool ended;

    if (!run)
        return 0;
    run_lock(run);
    ended = run->command_ended;
    if (ended && wait_status)
        *wait_status = run->command_status;
    run_unlock(run);
    return ended;
}

void tw_source_command_changed(struct tw_host *host, int wait_status)
{
    struct run *run = host->source ? host->source->run : NULL;

    if (!run)
        return;
    run_lock(run);
    supervisor_note_command(run, wait_status);
    run_unlock(run);
}

static bool input_may_wait(void *context)
{
    struct tw_host *host = context;

    tw_source_flush(host);
    return !tw_source_stopping(host);
}

static void set_interruptible(struct source *source, bool interruptible)
{
    run_lock(source->run);
    source->thread = pthread_self();
    source->interruptible = interruptible;
    if (source->must_wake)
        run_wake_supervisor(source->run);
    run_unlock(source->run);
}

int source_start(struct source *source)
{
    struct tw_host *host = source->host;
    int result = 0;

    source->builder = tw_builder_create();
    source->last_batch = batch_create(source);
    if (!source->builder || !source->last_batch)
        return -ENOMEM;
    source->last_batch->is_last = true;
    input_files_init(source, input_may_wait);
    if (host->plugin->start) {
        set_interruptible(source, host->input != NULL);
        result = host->plugin->start(host->instance);
        set_interruptible(source, false);
    }
    source->started = result >= 0;
    return source->started || source->output_read ? input_files_check(source) : result;
}

static bool has_accepted_by_ending(const struct source *source)
{
    if (!source->stopping)
        return source->result >= 0;
    return source->has_sent && (source->result >= 0 || source->result == -ECANCELED);
}

static void *source_main(void *argument)
{
    struct source *source = argument;

    set_interruptible(source, true);
    source->result = source->run_plugin(source);
    if (source->permit == PERMIT_PENDING)
        source->permit = has_accepted_by_ending(source) ? PERMIT_GIVEN : PERMIT_REFUSED;
    channel_wake(&source->run->channel);
    hand_over(source);
    mark_ready(source, true);
    send_last_batch(source);
    return NULL;
}

int source_launch(struct source *source, int (*run_plugin)(struct source *source))
{
    size_t stack_size = ALL_STACKS / source->run->source_count;
    pthread_attr_t attributes;
    int error;

    pthread_attr_init(&attributes);
    /* By default each thread reserves 8 MiB of stack, and up to 64 MiB for malloc. */
    if (source->run->source_count > MANY_SOURCES) {
        pthread_attr_setstacksize(&attributes, stack_size > MIN_STACK ? stack_size : MIN_STACK);
        mallopt(M_ARENA_MAX, 2);
    }
    source->run_plugin = run_plugin;
    source->has_thread = true;
    error = pthread_create(&source->joinable, &attributes, source_main, source);
    pthread_attr_destroy(&attributes);
    if (error)
        source->has_thread = false;
    return -error;
}

void source_finish(struct source *source)
{
    tw_builder_destroy(source->builder);
    batch_destroy(source->batch);
    batch_destroy(source->last_batch);
    mailbox_finish(source);
    input_files_finish(source);
    linker_finish(&source->linker);
}
