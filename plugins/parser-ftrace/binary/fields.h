/* Reads the fields of a record, trusting neither it nor its format. */
#ifndef FTRACE_BINARY_FIELDS_H
#define FTRACE_BINARY_FIELDS_H

#include "binary/bytes.h"
#include "binary/decoder.h"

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

/* Adds them all to the decoder's open event, which can then only be sent. */
void fields_add(struct decoder *decoder, const struct plan *plan, const struct record *record);

#endif
