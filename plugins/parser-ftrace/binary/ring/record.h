/* Finds a field in a record, trusting neither the record nor its format. */
#ifndef FTRACE_BINARY_RING_RECORD_H
#define FTRACE_BINARY_RING_RECORD_H

#include "base/bytes.h"
#include "binary/ring/page.h"
#include "format/format.h"

/* Each returns whether the field is there and within the record. If not, the output is left alone.
 */
static inline bool field_read_number(const struct page_layout *layout, const struct record *record,
                                     const struct format_field *field, uint64_t *bits)
{
    if (!field || (uint64_t)field->offset + field->size > record->size ||
        !bytes_is_integer_size(field->size))
        return false;
    *bits = bytes_load(record->data + field->offset, field->size, layout->big_endian);
    return true;
}

/* A plain char's sign differs between machines, and means nothing in a byte. */
static inline bool field_has_signed_elements(const struct format_field *field)
{
    return field->is_signed && !field->is_text;
}

/* All from that offset on. */
static inline bool record_rest(const struct record *record, uint64_t offset, struct span *bytes)
{
    if (offset > record->size)
        return false;
    *bytes = span_of(record->data + offset, record->size - offset);
    return true;
}

static inline bool field_locate(const struct page_layout *layout, const struct record *record,
                                const struct format_field *field, struct span *bytes)
{
    uint64_t offset = field->offset;
    uint64_t size = field->size;
    uint64_t location;

    if (field->shape == FIELD_TAIL)
        return record_rest(record, offset, bytes);
    if (field->shape == FIELD_DATA_LOC || field->shape == FIELD_REL_LOC) {
        if (!field_read_number(layout, record, field, &location))
            return false;
        offset = (location & 0xffff) + (field->shape == FIELD_REL_LOC ? offset + size : 0);
        size = location >> 16 & 0xffff;
    }
    if (offset + size > record->size)
        return false;
    *bytes = span_of(record->data + offset, size);
    return true;
}

/* Its bytes up to the first NUL. */
static inline bool field_read_text(const struct page_layout *layout, const struct record *record,
                                   const struct format_field *field, struct span *text)
{
    if (!field || !field_locate(layout, record, field, text))
        return false;
    *text = span_to_nul(*text);
    return true;
}

#endif
