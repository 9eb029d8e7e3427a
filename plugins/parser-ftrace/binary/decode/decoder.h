/* Turns a record into a trace event. */
#ifndef FTRACE_BINARY_DECODE_DECODER_H
#define FTRACE_BINARY_DECODE_DECODER_H

#include "binary/decode/addresses.h"
#include "binary/decode/fields.h"
#include "binary/decode/tasks.h"
#include "binary/ring/page.h"
#include "emit/emitter.h"
#include "format/format_set.h"

#include <tracewire/sdk/base/buffer.h>

#define RECENT_PLANS 256
#define FLAGS_WIDTH  5

/* Starts zeroed, and is filled in down to `tracks_tasks` before decoder_prepare. */
struct decoder {
    struct emitter emitter;
    struct page_layout layout;
    struct format_set formats;
    struct tasks tasks;
    struct addresses addresses;
    /* Whether the trace has every task_newtask and task_rename, and so names tasks exactly. */
    bool tracks_tasks;

    struct common_fields common;       /* of the first format, to find each record's own */
    struct plan *recent[RECENT_PLANS]; /* by id, modulo their number */
    struct tw_idmap plans;             /* by id */
    struct field_writer writer;
    struct label_cache label_cache;
    char flags[FLAGS_WIDTH]; /* of the current record */
};

/* Returns 0, or -ENOENT if no format says where a record's type is. */
int decoder_prepare(struct decoder *decoder);
void decoder_finish(struct decoder *decoder);

/* Whether the record's format is known. */
bool decoder_knows(const struct decoder *decoder, const struct record *record);

/* If the record is the exit of a system call, learns from it which table names the calls. */
void decoder_look_ahead(struct decoder *decoder, const struct record *record);

/* The task that wrote the record, or -1. */
int32_t decoder_pid(const struct decoder *decoder, const struct record *record);

/* Events of that format only keep the tasks up to date, and are not sent. 0 or -ENOMEM. */
int decoder_hide(struct decoder *decoder, const struct event_format *format);

/*
 * Completes the header and sends the event. Returns 0, -EBADMSG if the record is too short to have
 * a type and a pid, or another negative errno.
 */
int decoder_send(struct decoder *decoder, const struct record *record, struct trace_header *header);

#endif
