/* Requests, from a sink into a source's mailbox. */
#include "run/mailbox.h"

#include <errno.h>

static struct source *source_numbered(const struct run *run, uint32_t number)
{
    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].number == number)
            return run->streams.items[i].source;
    }
    return number < run->source_count ? &run->sources[number] : NULL;
}

int64_t tw_sink_request(struct tw_host *host, uint32_t source_number, struct tw_message *request)
{
    struct run *run = host->sink ? host->sink->run : NULL;
    struct source *source = run ? source_numbered(run, source_number) : NULL;

    if (!request)
        return -ENOMEM;
    if (request->message_class != TW_CLASS_REQUEST || !source || source->ended) {
        int error = request->message_class == TW_CLASS_REQUEST ? -ESRCH : -EINVAL;

        tw_message_unref(request);
        return error;
    }
    request->id = ++run->last_request;
    return mailbox_post(source, request) < 0 ? -ENOMEM : run->last_request;
}
