/* Reads any bytes as a pack of trace events, as a recording may hold one. The first two cut them.
 */
#include "fuzz.h"
#include "trace_line.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_builder *builder = tw_builder_create();
    size_t texts = size >= 2 ? (data[0] | (size_t)data[1] << 8) % (size - 1) : 0;
    struct line line = {0};
    bool needs_nanoseconds = false;
    int64_t number;

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_TRACE);
    if (size >= 2) {
        tw_build_bytes(builder, TW_PACK_TEXTS, data + 2, texts);
        tw_build_bytes(builder, TW_PACK_EVENTS, data + 2 + texts, size - 2 - texts);
    }

    struct tw_message *message = tw_build_finish(builder);
    struct tw_trace_events events = tw_trace_events_of(message);
    while (tw_trace_events_next(&events)) {
        const char *text = tw_trace_event_text(&events.current, "ret");

        tw_trace_event_number(&events.current, "id", &number);
        if (tw_trace_event_field_count(&events.current) > size || (text && strlen(text) > texts))
            abort();
        trace_line_add_packed(&line, &events.current, true, &needs_nanoseconds);
    }
    if (strpbrk(tw_buffer_string(&line.text), "\n\033"))
        abort();
    tw_buffer_finish(&line.text);
    tw_message_unref(message);
    tw_builder_destroy(builder);
    return 0;
}
