/* Requests, from a sink into a source's mailbox. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "run/run.h"

static bool queue_push(struct message_queue *queue, struct tw_message *message)
{
    if (!ARRAY_RESERVE(queue->items, queue->count))
        return false;
    queue->items[queue->count++] = message;
    return true;
}

static struct tw_message *queue_pop(struct message_queue *queue)
{
    struct tw_message *first;

    if (!queue->count)
        return NULL;
    first = queue->items[0];
    memmove(queue->items, queue->items + 1, --queue->count * sizeof(struct tw_message *));
    return first;
}

void queue_clear(struct message_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        tw_message_unref(queue->items[i]);
    free(queue->items);
    *queue = (struct message_queue){0};
}

static struct tw_message *build_refusal(const struct source *source,
                                        const struct tw_message *request, const char *why)
{
    const struct tw_plugin *plugin = source->host->plugin;
    struct tw_builder *builder = source->run->builder;
    char text[256];

    snprintf(text, sizeof(text), "%.100s" TW_STATE_ERROR_SUFFIX, request->kind);
    tw_build_begin(builder, TW_CLASS_STATE, text);
    if (source_is_backend(source))
        tw_build_time(builder, clock_now());
    if (request->has_pid)
        tw_build_pid(builder, request->pid);
    tw_build_uint(builder, TW_FIELD_REQUEST, request->id);
    snprintf(text, sizeof(text), "the %s %s %s", plugin->name, role_name(plugin->role), why);
    tw_build_string(builder, TW_FIELD_MESSAGE, text);
    return tw_build_finish(builder);
}

void request_refuse_all(struct source *source)
{
    for (;;) {
        struct tw_message *request;

        pthread_mutex_lock(&source->run->lock);
        request = queue_pop(&source->requests);
        pthread_mutex_unlock(&source->run->lock);
        if (!request)
            return;
        dispatch_message(source, build_refusal(source, request,
                                               source->ended ? "has ended" : "takes no requests"));
        tw_message_unref(request);
    }
}

static struct source *source_numbered(const struct run *run, uint32_t number)
{
    for (size_t i = 0; i < run->stream_count; i++) {
        if (run->streams[i].number == number)
            return run->streams[i].source;
    }
    return number < run->source_count ? &run->sources[number] : NULL;
}

int64_t tw_sink_request(struct tw_host *host, uint32_t source_number, struct tw_message *request)
{
    struct run *run = host->sink ? host->sink->run : NULL;
    struct source *source = run ? source_numbered(run, source_number) : NULL;
    bool posted;

    if (!request)
        return -ENOMEM;
    if (request->message_class != TW_CLASS_REQUEST || !source || source->ended) {
        int error = request->message_class == TW_CLASS_REQUEST ? -ESRCH : -EINVAL;

        tw_message_unref(request);
        return error;
    }
    request->id = ++run->last_request;
    pthread_mutex_lock(&run->lock);
    posted = queue_push(&source->requests, request);
    if (source->host->plugin->flags & TW_SOURCE_TAKES_REQUESTS)
        supervisor_notify(source);
    else
        run->has_refusals = true;
    pthread_mutex_unlock(&run->lock);
    if (!posted)
        tw_message_unref(request);
    return posted ? run->last_request : -ENOMEM;
}

const struct tw_message *tw_source_next_request(struct tw_host *host)
{
    struct source *source = host->source;
    struct tw_message *request = NULL;

    if (!source->news)
        return NULL;
    pthread_mutex_lock(&source->run->lock);
    if (host->plugin->flags & TW_SOURCE_TAKES_REQUESTS)
        request = queue_pop(&source->requests);
    source->news = request != NULL;
    pthread_mutex_unlock(&source->run->lock);
    return request;
}
