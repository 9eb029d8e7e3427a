/* Adds the fields of a record to its event. */
#ifndef FTRACE_BINARY_DECODE_FIELDS_H
#define FTRACE_BINARY_DECODE_FIELDS_H

#include "base/bytes.h"
#include "binary/decode/addresses.h"
#include "binary/decode/plan.h"
#include "binary/ring/record.h"
#include "emit/emitter.h"

/* Starts zeroed, but for the first three. Its owner finishes `scratch`. */
struct field_writer {
    struct emitter *emitter;
    const struct page_layout *layout;
    struct addresses *addresses;
    struct tw_buffer scratch;
    struct address_name named[FORMAT_MAX_FIELDS]; /* the open event's fields that became names */
    size_t named_count;
};

/* Adds them all to the open event, which can then only be sent. Returns 0 or -ENOMEM. */
int fields_add(struct field_writer *writer, const struct plan *plan, const struct record *record);

#endif
