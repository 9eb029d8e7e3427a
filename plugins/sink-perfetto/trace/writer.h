/* The trace as a stream of packets: tracks, events, and the strings that they share. */
#ifndef PERFETTO_WRITER_H
#define PERFETTO_WRITER_H

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/intern.h>
#include <tracewire/stream.h>

enum string_table {
    STRINGS_CATEGORY,
    STRINGS_EVENT_NAME,
    STRINGS_ANNOTATION_NAME,
    STRINGS_ANNOTATION_VALUE,
    STRINGS_COUNT,
};

/* A held event that flows may still be added to. Its packet's other fields come before it. */
struct tagged_event {
    uint64_t tag;
    size_t offset; /* in the held bytes */
    uint32_t head_length, body_length;
};

struct flow_end {
    uint64_t tag;
    uint32_t flow;
    bool is_head;
};

/*
 * All zeros but `output` is a new writer. One packet is open at a time. Calls return nothing: a
 * failed allocation, here or in a caller, sets `failed`, and only whole packets are ever written.
 */
struct writer {
    struct tw_output *output;
    struct tw_buffer packet;
    struct tw_buffer new_strings; /* those that the open packet is the first to use */
    struct tw_buffer text;        /* for callers to put one string together in */
    struct tw_intern strings[STRINGS_COUNT];
    size_t string_bytes;
    size_t packet_mark;
    size_t head_end; /* where the open event's field starts */
    size_t body_mark;
    uint64_t last_track;
    bool strings_announced; /* whether the reader was told that the tables started afresh */
    bool failed;

    bool holds;   /* packets are kept until writer_release */
    uint64_t tag; /* set it before an event is closed, to add flows to that event later */
    struct tw_buffer held;
    TW_ARRAY(struct tagged_event) tagged;
    TW_ARRAY(struct flow_end) flow_ends;
};

void writer_finish(struct writer *writer);

/* Opens a packet and the message in that field of it, which is then added to `packet`. */
void writer_open(struct writer *writer, uint32_t field);

/* Opens a track event of a type. A category and a name may follow, then annotations. */
void writer_open_event(struct writer *writer, int type, uint64_t track, int64_t time);
void writer_name_event(struct writer *writer, const char *category, const char *name,
                       size_t length);

/* Opens the descriptor of a new track and returns its uuid. `parent` is 0 for none. */
uint64_t writer_open_track(struct writer *writer, uint64_t parent);

/* Writes what is open. */
void writer_close(struct writer *writer);

/* Write a whole descriptor and return its uuid. Siblings are shown by rising rank. */
uint64_t writer_add_track(struct writer *writer, uint64_t parent, const char *name, int32_t rank);
uint64_t writer_add_counter(struct writer *writer, uint64_t parent, const char *name,
                            size_t length);

/* The tag of the event that begins or ends the slice of an exec. */
static inline uint64_t writer_slice_tag(uint64_t id, bool is_end)
{
    return 2 * id + is_end;
}

/* Adds an arrow from the slice of one held event to that of another. */
void writer_add_flow(struct writer *writer, uint64_t tail_tag, uint64_t head_tag);

/* Writes what is held, with its flows, and holds no more. */
void writer_release(struct writer *writer);

/* Lets the viewer show wall time. */
void writer_add_clock(struct writer *writer, int64_t time, int64_t wall_time);

/* The number by which the open event refers to a string. */
uint32_t writer_intern(struct writer *writer, enum string_table table, const char *data,
                       size_t length);

/* Empties `text` and returns it. */
struct tw_buffer *writer_text(struct writer *writer);

#endif
