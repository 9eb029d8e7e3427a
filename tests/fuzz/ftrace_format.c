/* A format file and, after a form feed, payloads that are cut by it, one to a line. */
#include <stdlib.h>

#include "fuzz.h"
#include "text/payload/cutter.h"
#include "text/payload/syscall_line.h"

/* Builds the fields as for an event, and checks that the calls were in order. */
static void cut_build(const struct cut *cut, struct emitter *emitter)
{
    struct tw_message *message;

    emitter_begin(emitter, &TRACE_HEADER_UNKNOWN, NULL, "fuzz");
    cut_emit(cut, emitter);
    tw_build_close(emitter->builder);
    message = tw_build_finish(emitter->builder);
    if (!message)
        abort();
    tw_message_unref(message);
}

static void payloads_cut(const struct format_set *formats, struct span payloads)
{
    static struct emitter emitter;
    static struct cutter cutter;
    const struct event_format *format = formats->all.items[0];

    emitter.builder = tw_builder_create();
    if (!emitter.builder || cutter_init(&cutter, formats) < 0)
        abort();
    while (!span_empty(payloads)) {
        struct span payload = span_take_line(&payloads);

        if (cutter_cut(&cutter, span_of_string(format->name), payload) < 0)
            abort();
        cut_build(&cutter.cut, &emitter);
        syscall_cut_enter(format, payload, &cutter.cut);
        cut_build(&cutter.cut, &emitter);
    }
    cutter_finish(&cutter);
    emitter_finish(&emitter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = span_of((const char *)data, size);
    const char *feed = span_find(text, "\f");
    struct format_set formats = {0};
    const char *problem;

    if (format_set_add(&formats, "fuzz", text.at, feed ? (size_t)(feed - text.at) : size,
                       &problem) == 0 &&
        feed)
        payloads_cut(&formats, (struct span){feed + 1, text.end});
    format_set_finish(&formats);
    return 0;
}
