#include "trace/writer.h"

#include "trace/schema.h"

#include <tracewire/sdk/text/protobuf.h>

/* Past this, the string tables start afresh, for the reader too. That is what bounds memory. */
#define STRING_BYTES_LIMIT (4U << 20)
#define STRING_OVERHEAD    32

#define SEQUENCE_ID 1

static void forget_strings(struct writer *writer)
{
    for (int table = 0; table < STRINGS_COUNT; table++)
        tw_intern_finish(&writer->strings[table]);
    writer->string_bytes = 0;
    writer->strings_announced = false;
}

void writer_finish(struct writer *writer)
{
    forget_strings(writer);
    tw_buffer_finish(&writer->packet);
    tw_buffer_finish(&writer->new_strings);
    tw_buffer_finish(&writer->text);
    tw_buffer_finish(&writer->held);
    TW_ARRAY_FINISH(&writer->tagged);
    TW_ARRAY_FINISH(&writer->flow_ends);
}

static void open_packet(struct writer *writer)
{
    tw_buffer_clear(&writer->packet);
    tw_buffer_clear(&writer->new_strings);
    writer->packet_mark = tw_proto_open(&writer->packet, TRACE_PACKET);
    tw_proto_add_number(&writer->packet, PACKET_SEQUENCE_ID, SEQUENCE_ID);
}

void writer_open(struct writer *writer, uint32_t field)
{
    open_packet(writer);
    writer->body_mark = tw_proto_open(&writer->packet, field);
}

void writer_open_event(struct writer *writer, int type, uint64_t track, int64_t time)
{
    struct tw_buffer *out = &writer->packet;

    if (writer->string_bytes > STRING_BYTES_LIMIT)
        forget_strings(writer);
    open_packet(writer);
    tw_proto_add_number(out, PACKET_TIMESTAMP, time);
    tw_proto_add_number(out, PACKET_SEQUENCE_FLAGS,
                        SEQUENCE_NEEDS_STATE |
                            (writer->strings_announced ? 0 : SEQUENCE_STATE_CLEARED));
    writer->strings_announced = true;
    writer->head_end = out->length;
    writer->body_mark = tw_proto_open(out, PACKET_TRACK_EVENT);
    tw_proto_add_number(out, EVENT_TYPE, type);
    tw_proto_add_number(out, EVENT_TRACK_UUID, track);
}

void writer_name_event(struct writer *writer, const char *category, const char *name, size_t length)
{
    tw_proto_add_number(&writer->packet, EVENT_CATEGORY_IIDS,
                        writer_intern(writer, STRINGS_CATEGORY, category, strlen(category)));
    tw_proto_add_number(&writer->packet, EVENT_NAME_IID,
                        writer_intern(writer, STRINGS_EVENT_NAME, name, length));
}

uint64_t writer_open_track(struct writer *writer, uint64_t parent)
{
    writer_open(writer, PACKET_TRACK_DESCRIPTOR);
    tw_proto_add_number(&writer->packet, TRACK_UUID, ++writer->last_track);
    if (parent)
        tw_proto_add_number(&writer->packet, TRACK_PARENT_UUID, parent);
    return writer->last_track;
}

static void hold_tagged(struct writer *writer)
{
    const struct tw_buffer *packet = &writer->packet, *strings = &writer->new_strings;
    struct tw_buffer *held = &writer->held;
    struct tagged_event event = {.tag = writer->tag, .offset = held->length};

    tw_buffer_add(held, packet->data + writer->packet_mark, writer->head_end - writer->packet_mark);
    if (strings->length > 0)
        tw_proto_add_bytes(held, PACKET_INTERNED_DATA, strings->data, strings->length);
    event.head_length = (uint32_t)(held->length - event.offset);
    event.body_length = (uint32_t)(packet->length - writer->body_mark);
    tw_buffer_add(held, packet->data + writer->body_mark, event.body_length);
    writer->failed |= TW_ARRAY_ADD(&writer->tagged, event) < 0;
}

void writer_close(struct writer *writer)
{
    struct tw_buffer *out = &writer->packet;
    struct tw_buffer *strings = &writer->new_strings;

    writer->failed |= out->failed || strings->failed || writer->text.failed;
    if (writer->holds && writer->tag && !writer->failed) {
        hold_tagged(writer);
    } else {
        tw_proto_close(out, writer->body_mark);
        if (strings->length > 0)
            tw_proto_add_bytes(out, PACKET_INTERNED_DATA, strings->data, strings->length);
        tw_proto_close(out, writer->packet_mark);
        writer->failed |= out->failed;
        if (writer->holds)
            tw_buffer_add(&writer->held, out->data, out->length);
        else if (!writer->failed)
            tw_output_write(writer->output, out->data, out->length);
    }
    writer->failed |= writer->held.failed;
    writer->tag = 0;
}

void writer_add_flow(struct writer *writer, uint64_t tail_tag, uint64_t head_tag)
{
    uint32_t flow = writer->flow_ends.count / 2 + 1;

    writer->failed |=
        TW_ARRAY_ADD(&writer->flow_ends, (struct flow_end){tail_tag, flow, false}) < 0 ||
        TW_ARRAY_ADD(&writer->flow_ends, (struct flow_end){head_tag, flow, true}) < 0;
}

static int compare_flow_ends(const void *left, const void *right)
{
    const struct flow_end *a = left, *b = right;

    return a->tag != b->tag ? TW_ARRAY_ORDER(a->tag, b->tag) : TW_ARRAY_ORDER(a->flow, b->flow);
}

static void add_flows(struct writer *writer, uint64_t tag)
{
    const struct flow_end *ends = writer->flow_ends.items;
    uint32_t low = 0, high = writer->flow_ends.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (ends[middle].tag < tag)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < writer->flow_ends.count && ends[low].tag == tag; low++)
        tw_proto_add_fixed64(&writer->packet,
                             ends[low].is_head ? EVENT_TERMINATING_FLOW_IDS : EVENT_FLOW_IDS,
                             ends[low].flow);
}

void writer_release(struct writer *writer)
{
    const char *held = writer->held.data;
    struct tw_buffer *out = &writer->packet;
    size_t written = 0;

    writer->holds = false;
    TW_ARRAY_SORT(&writer->flow_ends, compare_flow_ends);
    for (uint32_t i = 0; i < writer->tagged.count && !writer->failed; i++) {
        const struct tagged_event *event = &writer->tagged.items[i];

        tw_output_write(writer->output, held + written, event->offset - written);
        written = event->offset + event->head_length + event->body_length;
        tw_buffer_clear(out);
        tw_buffer_clear(&writer->new_strings);
        writer->packet_mark = tw_proto_open(out, TRACE_PACKET);
        tw_buffer_add(out, held + event->offset, event->head_length);
        writer->body_mark = tw_proto_open(out, PACKET_TRACK_EVENT);
        tw_buffer_add(out, held + event->offset + event->head_length, event->body_length);
        add_flows(writer, event->tag);
        writer_close(writer);
    }
    if (!writer->failed && written < writer->held.length)
        tw_output_write(writer->output, held + written, writer->held.length - written);
}

uint64_t writer_add_track(struct writer *writer, uint64_t parent, const char *name, int32_t rank)
{
    uint64_t track = writer_open_track(writer, parent);

    tw_proto_add_text(&writer->packet, TRACK_NAME, name, strlen(name));
    tw_proto_add_number(&writer->packet, TRACK_CHILD_ORDERING, TRACK_ORDER_EXPLICIT);
    tw_proto_add_number(&writer->packet, TRACK_SIBLING_RANK, rank);
    writer_close(writer);
    return track;
}

uint64_t writer_add_counter(struct writer *writer, uint64_t parent, const char *name, size_t length)
{
    uint64_t track = writer_open_track(writer, parent);

    tw_proto_add_text(&writer->packet, TRACK_NAME, name, length);
    tw_proto_add_bytes(&writer->packet, TRACK_COUNTER, "", 0);
    writer_close(writer);
    return track;
}

static void add_reading(struct tw_buffer *out, int clock, int64_t time)
{
    size_t mark = tw_proto_open(out, SNAPSHOT_CLOCKS);

    tw_proto_add_number(out, SNAPSHOT_ID, clock);
    tw_proto_add_number(out, SNAPSHOT_TIMESTAMP, time);
    tw_proto_close(out, mark);
}

void writer_add_clock(struct writer *writer, int64_t time, int64_t wall_time)
{
    /* Perfetto calls a trace's own clock "boot time", whichever clock it was. */
    writer_open(writer, PACKET_CLOCK_SNAPSHOT);
    add_reading(&writer->packet, SNAPSHOT_BOOTTIME, time);
    add_reading(&writer->packet, SNAPSHOT_REALTIME, wall_time);
    writer_close(writer);
}

uint32_t writer_intern(struct writer *writer, enum string_table table, const char *data,
                       size_t length)
{
    static const uint8_t fields[STRINGS_COUNT] = {
        [STRINGS_CATEGORY] = INTERNED_CATEGORIES,
        [STRINGS_EVENT_NAME] = INTERNED_EVENT_NAMES,
        [STRINGS_ANNOTATION_NAME] = INTERNED_ANNOTATION_NAMES,
        [STRINGS_ANNOTATION_VALUE] = INTERNED_ANNOTATION_VALUES,
    };
    struct tw_buffer *out = &writer->new_strings;
    uint32_t known = writer->strings[table].count;
    uint32_t id = tw_intern_add(&writer->strings[table], length ? data : "", length);

    if (id > known) {
        size_t mark = tw_proto_open(out, fields[table]);

        tw_proto_add_number(out, INTERNED_IID, id);
        tw_proto_add_text(out, INTERNED_TEXT, data, length);
        tw_proto_close(out, mark);
        writer->string_bytes += length + STRING_OVERHEAD;
    }
    writer->failed |= id == 0;
    return id;
}

struct tw_buffer *writer_text(struct writer *writer)
{
    writer->failed |= writer->text.failed;
    tw_buffer_clear(&writer->text);
    return &writer->text;
}
