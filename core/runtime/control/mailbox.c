#include "runtime/control/mailbox.h"

#include <assert.h>

static struct source *source_numbered(const struct run *run, uint32_t number)
{
    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].number == number)
            return run->streams.items[i].source;
    }
    return number < run->source_count ? &run->sources[number] : NULL;
}

int64_t mailbox_post(struct source *source, struct tw_message *request)
{
    struct run *run = source->run;

    assert(run_is_locked());
    if (TW_ARRAY_ADD(&source->requests, request) < 0)
        return -ENOMEM;
    request->id = ++run->last_request;
    if (source->host->plugin->flags & TW_SOURCE_TAKES_REQUESTS) {
        source_wake(source);
    } else {
        run->has_refusals = true;
        channel_wake(&run->channel);
    }
    return run->last_request;
}

int64_t tw_sink_request(struct tw_host *host, uint32_t source_number, struct tw_message *request)
{
    int64_t result = -ESRCH;

    if (!request)
        return -ENOMEM;
    if (request->message_class != TW_CLASS_REQUEST) {
        result = -EINVAL;
    } else if (host->sink) {
        struct source *source;

        run_lock(host->sink->run);
        source = source_numbered(host->sink->run, source_number);
        if (source && !source->ended)
            result = mailbox_post(source, request);
        run_unlock(host->sink->run);
    }
    if (result < 0)
        tw_message_unref(request);
    return result;
}

static struct tw_message *pop(struct source *source)
{
    struct tw_message **items = source->requests.items, *first;

    if (!source->requests.count)
        return NULL;
    first = items[0];
    memmove(items, items + 1, --source->requests.count * sizeof(struct tw_message *));
    return first;
}

struct tw_message *mailbox_take(struct source *source)
{
    struct tw_message *request;

    run_lock(source->run);
    request = pop(source);
    run_unlock(source->run);
    return request;
}

const struct tw_message *tw_source_next_request(struct tw_host *host)
{
    struct source *source = host->source;
    struct tw_message *request = NULL;

    if (!source || !source->must_wake)
        return NULL;
    run_lock(source->run);
    if (host->plugin->flags & TW_SOURCE_TAKES_REQUESTS)
        request = pop(source);
    source->must_wake = request != NULL;
    run_unlock(source->run);
    return request;
}

void mailbox_finish(struct source *source)
{
    for (size_t i = 0; i < source->requests.count; i++)
        tw_message_unref(source->requests.items[i]);
    TW_ARRAY_FINISH(&source->requests);
}
