#include "format_listing.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/text.h>

#define COLUMN_COUNT 6

static const char *const columns[COLUMN_COUNT] = {"name", "type",   "offset",
                                                  "size", "signed", "shape"};

/* Adds a field's cell, or with no field the column's title, and returns its width. */
static size_t add_cell(struct line *line, const struct tw_value *field, size_t column)
{
    struct line plain = {.text = line->text};
    size_t start = plain.text.length;

    if (field)
        line_add_text(&plain, NULL, tw_value_get(field, columns[column]));
    else
        tw_buffer_add_string(&plain.text, columns[column]);
    line->text = plain.text;
    return plain.text.failed ? 0
                             : tw_text_width(plain.text.data + start, plain.text.length - start);
}

static void measure_row(struct line *line, const struct tw_value *field, size_t *widths)
{
    size_t start = line->text.length;

    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        size_t width = add_cell(line, field, column);

        if (width > widths[column])
            widths[column] = width;
    }
    line->text.length = start;
}

static void add_row(struct line *line, const struct tw_value *field, const size_t *widths)
{
    size_t gap = 2;

    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        tw_buffer_add_repeated(&line->text, ' ', gap);

        size_t width = add_cell(line, field, column);
        gap = 2 + (width < widths[column] ? widths[column] - width : 0);
    }
}

void format_listing_add(struct line *line, const struct tw_message *format, const char *prefix)
{
    const struct tw_value *system = tw_message_get(format, TW_FIELD_SYSTEM);
    const struct tw_value *id = tw_message_get(format, "format_id");
    const struct tw_value *print_fmt = tw_message_get(format, "print_fmt");
    const struct tw_value *first = tw_value_first(tw_message_get(format, TW_FIELD_FIELDS));
    size_t widths[COLUMN_COUNT] = {0};

    tw_buffer_add_string(&line->text, prefix);
    if (system) {
        line_add_text(line, STYLE_NAME, system);
        tw_buffer_add_char(&line->text, ':');
    }
    line_add_text(line, STYLE_NAME, tw_message_get(format, TW_FIELD_NAME));
    if (id) {
        tw_buffer_add_string(&line->text, " id ");
        line_add_value(line, NULL, id);
    }
    tw_buffer_add_char(&line->text, '\n');

    measure_row(line, NULL, widths);
    for (const struct tw_value *field = first; field; field = tw_value_next(field))
        measure_row(line, field, widths);
    tw_buffer_add_string(&line->text, prefix);
    line_style(line, STYLE_FAINT);
    add_row(line, NULL, widths);
    line_style(line, STYLE_PLAIN);
    tw_buffer_add_char(&line->text, '\n');
    for (const struct tw_value *field = first; field; field = tw_value_next(field)) {
        tw_buffer_add_string(&line->text, prefix);
        add_row(line, field, widths);
        tw_buffer_add_char(&line->text, '\n');
    }

    if (print_fmt) {
        tw_buffer_add_string(&line->text, prefix);
        line_add(line, STYLE_FAINT, "  print fmt: ");
        line_add_text(line, NULL, print_fmt);
        tw_buffer_add_char(&line->text, '\n');
    }
}
