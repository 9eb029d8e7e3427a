/* Reads the fields of a record, trusting neither it nor its format. */
#ifndef FTRACE_BINARY_DECODE_FIELDS_H
#define FTRACE_BINARY_DECODE_FIELDS_H

#include "base/bytes.h"
#include "binary/decode/addresses.h"
#include "binary/decode/plan.h"
#include "binary/ring/page.h"
#include "emit/emitter.h"

/* Both fail, and leave the output alone, if the field is NULL or not within the record. */
static inline bool field_read_number(const struct page_layout *layout, const struct record *record,
                                     const struct format_field *field, uint64_t *bits)
{
    if (!field || (uint64_t)field->offset + field->size > record->size ||
        !bytes_is_integer_size(field->size))
        return false;
    *bits = bytes_load(record->data + field->offset, field->size, layout->big_endian);
    return true;
}

bool field_read_text(const struct page_layout *layout, const struct record *record,
                     const struct format_field *field, struct span *text);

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
