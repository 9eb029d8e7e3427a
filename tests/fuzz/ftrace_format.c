/* A format file and, after a form feed, lines that are cut by it as text and labelled as records.
 */
#include <stdlib.h>

#include "binary/label/labels.h"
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

static void records_label(const struct event_format *format, struct span records)
{
    static struct emitter emitter;
    struct label_cache cache = {0};
    struct labels *labels;

    if (labels_create(format, &labels) < 0)
        abort();
    for (unsigned n = 0; labels && n < 16 && !span_empty(records); n++) {
        struct span bytes = span_take_line(&records);
        struct record record = {bytes.at, (uint32_t)span_length(bytes), 0};
        struct page_layout layout = {.big_endian = n & 1, .long_size = n & 2 ? 4 : 8};

        emitter.label_count = 0;
        if (labels_add(labels, &cache, &layout, &record, &emitter) < 0)
            abort();
    }
    label_cache_finish(&cache);
    labels_destroy(labels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = span_of((const char *)data, size);
    const char *feed = span_find(text, "\f");
    struct format_set formats = {0};
    const char *problem;

    if (format_set_add(&formats, "fuzz", text.at, feed ? (size_t)(feed - text.at) : size,
                       &problem) == 0 &&
        feed) {
        payloads_cut(&formats, (struct span){feed + 1, text.end});
        records_label(formats.all.items[0], (struct span){feed + 1, text.end});
    }
    format_set_finish(&formats);
    return 0;
}
