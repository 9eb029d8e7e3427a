/* The otlp sink: sends a trace to an OpenTelemetry receiver, as spans or as log records. */
#include "attributes.h"
#include "logs.h"
#include "schema.h"
#include "sender.h"
#include "spans.h"
#include "this_host.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/env_diff.h>

#include <inttypes.h>
#include <stdio.h>

#define STATUS_INTERVAL_MS 1000
#define NOTICE_INTERVAL_NS 60000000000 /* between reminders of a trouble that goes on */

struct otlp {
    struct tw_host *host;
    struct settings settings;
    struct trace_context context; /* fixed before the first record is queued */
    struct tw_redactor *redactor;
    struct sender *sender; /* NULL if nothing is to be sent */
    struct spans spans;
    struct tw_buffer record;
    struct tw_buffer resources[2]; /* with this machine's name, and without */
    struct tw_idmap wall_offsets;  /* by source */
    uint64_t marks;                /* losses of the sources, starts, heartbeats and stops */
    bool with_env, with_exits, has_source, has_foreign_source, timer_runs;
    struct sender_status told; /* what the user last heard */
    int64_t told_ns;
};

static void send_record(void *instance, const struct tw_buffer *record)
{
    struct otlp *otlp = instance;

    if (otlp->sender)
        sender_add(otlp->sender, &otlp->resources[otlp->has_foreign_source], record);
}

static void write_loss(const struct otlp *otlp, struct tw_buffer *out, int64_t count,
                       const char *reason, uint64_t serial)
{
    if (otlp->settings.sends_logs)
        logs_write_loss(&otlp->context, out, count, reason);
    else
        spans_write_loss(&otlp->context, out, count, reason, serial);
}

/* The sender's losses have the odd serial numbers, and the other marks the even ones. */
static void write_undelivered(const void *otlp, struct tw_buffer *out, uint64_t count,
                              uint64_t serial)
{
    write_loss(otlp, out, (int64_t)count, LOSS_IN_DELIVERY, 2 * serial + 1);
}

static void otlp_destroy(void *instance)
{
    struct otlp *otlp = instance;

    settings_finish(&otlp->settings);
    tw_redactor_destroy(otlp->redactor);
    tw_buffer_finish(&otlp->record);
    tw_buffer_finish(&otlp->resources[0]);
    tw_buffer_finish(&otlp->resources[1]);
    tw_idmap_finish(&otlp->wall_offsets);
    free(otlp);
}

static int otlp_create(struct tw_host *host, void **instance)
{
    struct otlp *otlp = calloc(1, sizeof(*otlp));
    int error;

    if (!otlp)
        return -ENOMEM;
    otlp->host = host;
    otlp->with_env = tw_host_option_int(host, "send-env");
    otlp->with_exits = tw_host_option_int(host, "send-exits");
    error = settings_init(&otlp->settings, host);
    if (!error && tw_host_option_int(host, "keep-secrets"))
        error = tw_sink_need(host, TW_NEED_SECRETS);
    /* Even with --show-secrets, a receiver never gets the headers that admit us to it. */
    if (!error &&
        (!(otlp->redactor = tw_redactor_create()) || tw_sink_skip_field(host, TW_FIELD_FDS) < 0 ||
         tw_redactor_add(otlp->redactor, "OTEL_*HEADERS") < 0))
        error = -ENOMEM;
    if (error)
        otlp_destroy(otlp);
    else
        *instance = otlp;
    return error;
}

static void build_resource(const struct otlp *otlp, struct tw_buffer *out,
                           const struct this_host *machine)
{
    const struct pairs *given = &otlp->settings.resource;
    struct attributes to = {out, RESOURCE_ATTRIBUTE, 0};
    char instance[17];
    const char *const defaults[][2] = {
        {"service.name", "tracewire"},
        {"service.instance.id", instance},
        {"host.name", machine->name},
        {"host.id", machine->machine_id},
        {"tracewire.boot_id", machine->boot_id},
    };

    snprintf(instance, sizeof(instance), "%016" PRIx64, otlp->context.seed);
    for (size_t i = 0; i < TW_COUNT_OF(defaults); i++) {
        if (!pairs_get(given, defaults[i][0]))
            attributes_add_string(to, defaults[i][0], defaults[i][1]);
    }
    for (uint32_t i = 0; i < given->count; i++)
        attributes_add_string(to, given->items[i].key, given->items[i].value);
}

static int otlp_start(void *instance)
{
    struct otlp *otlp = instance;
    const char *parent = getenv("TRACEPARENT");
    struct this_host machine;
    int error = trace_context_init(&otlp->context);

    if (error)
        return error;
    if (parent && *parent && trace_context_join(&otlp->context, parent, getenv("TRACESTATE")) < 0)
        tw_sink_notice(otlp->host, TW_EVENT_WARNING,
                       "otlp: TRACEPARENT is not valid, so a new trace begins");
    otlp->spans = (struct spans){
        .context = &otlp->context,
        .send = send_record,
        .owner = otlp,
        .with_env = otlp->with_env,
        .trace_per_root = otlp->settings.is_live && !otlp->context.has_parent &&
                          tw_host_query(otlp->host, TW_QUERY_HAS_COMMAND) == 0,
    };
    this_host_init(&machine);
    build_resource(otlp, &otlp->resources[0], &machine);
    build_resource(otlp, &otlp->resources[1], &(struct this_host){0});
    if (otlp->resources[0].failed || otlp->resources[1].failed)
        return -ENOMEM;
    if (otlp->settings.url &&
        !(otlp->sender = sender_create(&otlp->settings, write_undelivered, otlp)))
        return -errno;
    return 0;
}

static const char *value_of(const struct tw_value *env, const char *name)
{
    const char *entry;

    return tw_value_bytes(tw_env_find(env, name), &entry, NULL) == TW_OK ? entry + strlen(name) + 1
                                                                         : NULL;
}

static int add_source(struct otlp *otlp, const struct tw_message *source)
{
    const struct tw_value *env = tw_message_get(source, TW_FIELD_ENV);
    const char *parent = value_of(env, "TRACEPARENT");
    int64_t offset = 0;

    /* A recording that is sent later still belongs to the job that made it. */
    if (!otlp->has_source && !otlp->context.has_parent && parent)
        trace_context_join(&otlp->context, parent, value_of(env, "TRACESTATE"));
    otlp->has_source = true;
    otlp->has_foreign_source |= !this_host_made(otlp->host, source);
    tw_value_int(tw_message_get(source, TW_FIELD_WALL_OFFSET_NS), &offset);
    return tw_idmap_put(&otlp->wall_offsets, tw_message_source(source), offset);
}

/* The message's time since 1970, or 0. A span must have one, even if its source has no calendar. */
static int64_t time_of(struct otlp *otlp, const struct tw_message *message)
{
    uint64_t offset = tw_idmap_get(&otlp->wall_offsets, tw_message_source(message));
    int64_t time_ns;

    if (tw_message_time(message, &time_ns) != TW_OK || (!offset && otlp->settings.sends_logs))
        return 0;
    if (!offset) {
        tw_sink_notice(otlp->host, TW_EVENT_WARNING,
                       "otlp: the trace does not say when it was made, so its spans start now");
        offset = (uint64_t)wall_time_ns() - time_ns;
        tw_idmap_put(&otlp->wall_offsets, tw_message_source(message), offset);
    }
    time_ns = (int64_t)(time_ns + offset);
    return time_ns > 0 ? time_ns : 0;
}

static bool is_trail_record(const struct tw_message *message)
{
    return tw_message_class(message) == TW_CLASS_STREAM &&
           tw_word_is_in(tw_message_kind(message),
                         TW_STREAM_START " " TW_STREAM_HEARTBEAT " " TW_STREAM_STOP);
}

static int add_message(struct otlp *otlp, const struct tw_message *message)
{
    int message_class = tw_message_class(message);
    const char *reason = "a source failed";
    int64_t count = -1;

    tw_buffer_clear(&otlp->record);
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        return add_source(otlp, message);
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS) ||
        message_class == TW_CLASS_FATAL) {
        tw_value_int(tw_message_get(message, TW_FIELD_COUNT), &count);
        tw_value_text(tw_message_get(message, message_class == TW_CLASS_FATAL ? TW_FIELD_MESSAGE
                                                                              : TW_FIELD_REASON),
                      &reason, NULL);
        write_loss(otlp, &otlp->record, count, reason, 2 * otlp->marks++);
    } else if (is_trail_record(message) && !otlp->settings.sends_logs) {
        spans_write_trail_record(&otlp->context, &otlp->record, message, time_of(otlp, message),
                                 2 * otlp->marks++);
    } else if (!otlp->settings.sends_logs) {
        return spans_add(&otlp->spans, message, time_of(otlp, message));
    } else if (message_class == TW_CLASS_EVENT || is_trail_record(message) ||
               (otlp->with_exits && tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT))) {
        logs_write(&otlp->context, &otlp->record, message, time_of(otlp, message), otlp->with_env);
    } else {
        return 0;
    }
    send_record(otlp, &otlp->record);
    return 0;
}

static int otlp_write(void *instance, const struct tw_message *message)
{
    struct otlp *otlp = instance;
    const struct tw_message *redacted = tw_redactor_apply(otlp->redactor, message);
    int error = redacted ? add_message(otlp, redacted) : -errno;

    tw_message_unref(redacted);
    if (otlp->sender && !otlp->timer_runs) {
        otlp->timer_runs = true;
        tw_sink_wake_after(otlp->host, STATUS_INTERVAL_MS);
    }
    return error;
}

static const char *noun(const struct otlp *otlp)
{
    return otlp->settings.sends_logs ? "log records" : "spans";
}

static void describe_loss(const struct otlp *otlp, const struct sender_status *status, char *text,
                          size_t size)
{
    snprintf(text, size, "otlp: %" PRIu64 " of %" PRIu64 " %s were not delivered to %s: %s%s%s",
             status->lost, status->total, noun(otlp), otlp->settings.shown_url, status->why,
             status->why[0] && status->overflowed ? ", and " : "",
             status->overflowed ? "the queue was full" : "");
}

/* Tells the user when trouble with the receiver begins and ends, and of loss once a minute. */
static int otlp_timer(void *instance)
{
    struct otlp *otlp = instance;
    struct sender_status status = sender_status(otlp->sender);
    const char *url = otlp->settings.shown_url;
    char text[1024];

    if (status.is_failing && !otlp->told.is_failing)
        tw_sink_notice(otlp->host, TW_EVENT_WARNING, "otlp: cannot deliver to %s: %s", url,
                       status.why);
    else if (!status.is_failing && otlp->told.is_failing)
        tw_sink_notice(otlp->host, TW_EVENT_INFO, "otlp: delivering to %s again", url);
    otlp->told.is_failing = status.is_failing;
    if (status.lost > otlp->told.lost && wall_time_ns() - otlp->told_ns > NOTICE_INTERVAL_NS) {
        describe_loss(otlp, &status, text, sizeof(text));
        tw_sink_notice(otlp->host, TW_EVENT_WARNING, "%s (so far)", text);
        otlp->told.lost = status.lost;
        otlp->told_ns = wall_time_ns();
    }
    tw_sink_wake_after(otlp->host, STATUS_INTERVAL_MS);
    return 0;
}

/* A receiver's trouble never changes a traced command's status. A replay has only this one job. */
static int otlp_finish(void *instance)
{
    struct otlp *otlp = instance;
    struct sender_status status;
    char text[1024];

    spans_finish(&otlp->spans);
    if (!otlp->sender)
        return 0;
    status = sender_destroy(otlp->sender);
    if (!status.lost)
        return 0;
    describe_loss(otlp, &status, text, sizeof(text));
    if (!otlp->settings.is_live)
        return tw_host_fail(otlp->host, -EIO, "%s", text);
    tw_sink_notice(otlp->host, TW_EVENT_WARNING, "%s", text);
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_NO_OUTPUT | TW_SINK_ANY_THREAD,
        .name = "otlp",
        .summary = "Send the trace to an OpenTelemetry receiver, as spans or log records.",
        .options = settings_options,
        .option_count = SETTINGS_OPTION_COUNT,
        .default_filter = "warning,error,exec,file,network,stderr,stdout,waiting,trace-event",
        .create = otlp_create,
        .destroy = otlp_destroy,
        .start = otlp_start,
        .write = otlp_write,
        .timer = otlp_timer,
        .finish = otlp_finish,
    };

    return index == 0 ? &plugin : NULL;
}
