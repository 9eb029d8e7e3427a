/* Turns a record into a trace event. */
#ifndef FTRACE_BINARY_DECODER_H
#define FTRACE_BINARY_DECODER_H

#include "binary/addresses.h"
#include "binary/page.h"
#include "binary/plan.h"
#include "binary/tasks.h"
#include "emitter.h"
#include "format_set.h"
#include <tracewire/sdk/base/buffer.h>

enum address_table { TABLE_SYMBOLS, TABLE_STRINGS, ADDRESS_TABLES };

/* Starts zeroed, and is filled in down to `tracks_tasks` before decoder_prepare. */
struct decoder {
    struct emitter emitter;
    struct page_layout layout;
    struct format_set formats;
    struct tasks tasks;
    /* The text of kallsyms or printk_formats, to be freed, or NULL. Asked once, when needed. */
    char *(*read_table)(void *context, enum address_table table);
    void *context;
    /* Whether the trace has every task_newtask and task_rename, and so names tasks exactly. */
    bool tracks_tasks;

    struct common_fields common; /* of the first format, to find each record's own */
    struct tw_idmap plans;       /* by id */
    struct addresses tables[ADDRESS_TABLES];
    bool has_table[ADDRESS_TABLES];
    struct tw_buffer scratch;
    struct address_name named[FORMAT_MAX_FIELDS]; /* the open event's fields that became names */
    size_t named_count;
    int error;
};

/* Returns whether any format says where a record's type is. */
bool decoder_prepare(struct decoder *decoder);
void decoder_finish(struct decoder *decoder);

/* Whether the record's format is known. */
bool decoder_knows(const struct decoder *decoder, const struct record *record);

/* The task that wrote the record, or -1. */
int32_t decoder_pid(const struct decoder *decoder, const struct record *record);

/* Events of that format only keep the tasks up to date, and are not sent. 0 or -ENOMEM. */
int decoder_hide(struct decoder *decoder, const struct event_format *format);

/*
 * Completes the header and sends the event. Returns 0, -EBADMSG if the record is too short to have
 * a type and a pid, or another negative errno.
 */
int decoder_send(struct decoder *decoder, const struct record *record, struct trace_header *header);

/* The table, which is empty if the capture has none. A failed allocation sets `error`. */
const struct addresses *decoder_table(struct decoder *decoder, enum address_table table);

#endif
