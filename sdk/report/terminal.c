/* Lays a report's text out for a terminal. */
#include "layout.h"

#include <tracewire/sdk/base/utf8.h>

#define COLUMN_GAP 2

struct column {
    size_t width;
    bool is_right;
};

struct table {
    TW_ARRAY(struct column) columns;
    size_t indent;
    bool has_titles;
};

static size_t cell_width(const char *cell)
{
    const char *end = cell + cell_length(cell);
    size_t width = 0;

    while (cell < end) {
        size_t length = strcspn(cell, "\033\t\n");

        width += tw_text_width(cell, length);
        cell += length;
        if (cell < end)
            cell += strcspn(cell, "m") + 1;
    }
    return width;
}

static int measure(struct table *table, const char *titles)
{
    for (const char *cell = titles; cell; cell = next_cell(cell)) {
        struct column column = {.is_right = *cell == '>'};

        column.width = cell_width(cell + column.is_right);
        table->has_titles |= column.width > 0;
        if (TW_ARRAY_ADD(&table->columns, column) < 0)
            return -ENOMEM;
    }
    for (const char *row = next_line(titles); is_inside(row); row = next_line(row)) {
        const char *cell = next_cell(row) ? row : NULL;

        for (uint32_t i = 0; cell && i < table->columns.count; i++, cell = next_cell(cell)) {
            size_t width = cell_width(cell);

            if (width > table->columns.items[i].width)
                table->columns.items[i].width = width;
        }
    }
    return 0;
}

/* Spaces are added only before a cell that has text, so no line ends in them. */
static void add_row(struct tw_buffer *out, const struct table *table, const char *cell,
                    bool is_titles)
{
    size_t spaces = table->indent;

    for (uint32_t i = 0; cell; i++, cell = next_cell(cell)) {
        struct column column =
            i < table->columns.count ? table->columns.items[i] : (struct column){0};

        cell += is_titles && column.is_right;

        size_t width = cell_width(cell), padding = column.width > width ? column.width - width : 0;
        if (column.is_right)
            spaces += padding;
        if (width > 0) {
            tw_buffer_add_repeated(out, ' ', spaces);
            spaces = 0;
        }
        tw_buffer_add(out, cell, cell_length(cell));
        spaces += (column.is_right ? 0 : padding) + (column.width ? COLUMN_GAP : 0);
    }
}

/* Returns the line after the last row. */
static const char *add_table(struct tw_buffer *out, const char *titles, bool color)
{
    struct table table = {.indent = strspn(titles, " ")};
    const char *row = next_line(titles);

    titles += table.indent;
    out->failed |= measure(&table, titles) < 0;
    if (table.has_titles) {
        tw_buffer_add_string(out, color ? "\033[" TW_STYLE_FAINT "m" : "");
        add_row(out, &table, titles, true);
        tw_buffer_add_string(out, color ? "\033[m\n" : "\n");
    }
    for (; is_inside(row); row = next_line(row)) {
        if (next_cell(row))
            add_row(out, &table, row, false);
        else
            tw_buffer_add(out, row, cell_length(row));
        tw_buffer_add_char(out, '\n');
    }
    TW_ARRAY_FINISH(&table.columns);
    return row;
}

void tw_layout_terminal(struct tw_buffer *out, const char *marked, bool color)
{
    for (const char *line = marked, *next; *line; line = next) {
        next = next_line(line);
        if (*line == MARK_TABLE)
            next = add_table(out, line + 1, color);
        else if (*line == MARK_HEADING)
            tw_buffer_printf(out, color ? "\033[" TW_STYLE_STRONG "m%.*s\033[m\n" : "%.*s\n",
                             (int)strcspn(line + 1, "\n"), line + 1);
        else if (*line != MARK_BLOCK && *line != MARK_CLOSE)
            tw_buffer_add(out, line, (size_t)(next - line));
    }
}
