#include "run/mailbox.h"

int mailbox_post(struct source *source, struct tw_message *request)
{
    int result;

    run_lock(source->run);
    result = TW_ARRAY_ADD(&source->requests, request);
    if (source->host->plugin->flags & TW_SOURCE_TAKES_REQUESTS)
        source_wake(source);
    else
        source->run->has_refusals = true;
    run_unlock(source->run);
    if (result)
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
