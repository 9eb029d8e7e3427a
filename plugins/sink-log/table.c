/*
 * A block is kept as text. A row ends in a newline, and each of its cells in a tab: first the
 * common ones, then a key and a value for each field. A row that starts with PLAIN_LINE has no
 * cells and ends in a NUL. Escaped text holds none of those bytes.
 */
#include "table.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/text.h>

#define PLAIN_LINE     '\r'
#define COMMON_TITLES  "time\tcpu\ttask\tcontext\tevent\t"
#define COMMON_COLUMNS 5
#define MIXED_TITLE    "fields\t"
#define GAP            2

/* A wider cell sticks out of its column rather than widen it for good. */
#define MAX_WIDTH 48

#define MAX_BLOCK_ROWS 4096
#define MAX_BLOCK_SIZE ((size_t)2 << 20)

struct cell {
    const char *text;
    size_t length;
};

void table_finish(struct table *table)
{
    tw_buffer_finish(&table->cells.text);
    tw_buffer_finish(&table->keys);
}

bool table_is_full(const struct table *table)
{
    return table->row_count >= MAX_BLOCK_ROWS || table->cells.text.length >= MAX_BLOCK_SIZE;
}

static void end_cell(struct table *table)
{
    tw_buffer_add_char(&table->cells.text, '\t');
}

static void end_row(struct table *table)
{
    tw_buffer_add_char(&table->cells.text, '\n');
    table->row_count++;
}

static void add_optional_cell(struct table *table, const struct tw_value *value)
{
    if (value)
        line_add_text(&table->cells, NULL, value);
    end_cell(table);
}

/* All the common cells but the event's name. */
static void begin_row(struct table *table, const struct trace_view *view)
{
    trace_line_add_time(&table->cells, view, 0, &table->needs_nanoseconds);
    end_cell(table);
    add_optional_cell(table, view->cpu);
    trace_line_add_task(&table->cells, view);
    end_cell(table);
    add_optional_cell(table, view->context);
}

void table_add_trace(struct table *table, const struct trace_view *view)
{
    const struct tw_value *fields = view->fields;

    begin_row(table, view);
    trace_line_add_name(&table->cells, view);
    end_cell(table);
    table->cells.prefers_hex = trace_view_is_syscall(view);
    for (const struct tw_value *item = tw_value_first(fields); item; item = tw_value_next(item)) {
        size_t length;
        const char *key = tw_value_key(item, &length);

        tw_text_escape(&table->cells.text, key, length);
        end_cell(table);
        trace_line_add_value(&table->cells, view, key, item);
        end_cell(table);
    }
    table->cells.prefers_hex = false;
    if (fields && tw_value_state(fields) != TW_OK) {
        end_cell(table);
        line_add_state(&table->cells, fields);
        end_cell(table);
    }
    end_row(table);
}

void table_add_event(struct table *table, const struct trace_view *view,
                     const struct tw_buffer *text)
{
    const char *kind = tw_message_kind(view->message);

    begin_row(table, view);
    tw_text_escape(&table->cells.text, kind, strlen(kind));
    end_cell(table);
    end_cell(table);
    tw_buffer_add(&table->cells.text, text->data, text->length);
    end_cell(table);
    end_row(table);
}

void table_add_line(struct table *table, const struct tw_buffer *text)
{
    tw_buffer_add_char(&table->cells.text, PLAIN_LINE);
    tw_buffer_add(&table->cells.text, text->data, text->length);
    tw_buffer_add_char(&table->cells.text, '\0');
    table->row_count++;
}

/* Takes the next cell of a row, or of titles, which end in a NUL. False at the end. */
static bool take_cell(const char **at, struct cell *cell)
{
    if (**at == '\n' || **at == '\0')
        return false;
    cell->text = *at;
    cell->length = strcspn(*at, "\t");
    *at += cell->length + 1;
    return true;
}

static const char *next_row(const char *row)
{
    return strchr(row, *row == PLAIN_LINE ? '\0' : '\n') + 1;
}

/* Gives a row's keys columns of their own, or finds that they cannot have them. */
static void match_keys(struct table *table, const char *row)
{
    struct cell key, value;
    size_t column = 0, matched = 0;
    bool fits = true;

    while (column < COMMON_COLUMNS && take_cell(&row, &value))
        column++;
    while (fits && take_cell(&row, &key) && take_cell(&row, &value)) {
        if (!table->has_keys)
            tw_buffer_add(&table->keys, key.text, key.length + 1);
        fits = ++column <= TABLE_MAX_COLUMNS && key.length > 0 &&
               matched + key.length < table->keys.length &&
               memcmp(table->keys.data + matched, key.text, key.length + 1) == 0;
        matched += key.length + 1;
    }
    table->is_mixed = !fits || matched != table->keys.length;
    table->needs_titles = table->needs_titles || table->is_mixed || !table->has_keys;
    table->has_keys = true;
}

static void widen(struct table *table, size_t column, struct cell cell)
{
    if (cell.length <= table->widths[column])
        return;

    size_t width = tw_text_width(cell.text, cell.length);
    if (width > table->widths[column] && width <= MAX_WIDTH) {
        table->widths[column] = width;
        table->needs_titles = true;
    }
}

static void measure_row(struct table *table, const char *row)
{
    struct cell key, value;
    size_t column = 0;

    while (column < COMMON_COLUMNS && take_cell(&row, &value))
        widen(table, column++, value);
    while (!table->is_mixed && take_cell(&row, &key) && take_cell(&row, &value)) {
        /* Nothing follows the last column, so it needs no more room than its title. */
        if (*row != '\n' || !table->has_titles)
            widen(table, column++, value);
    }
}

/* Adds a cell after the spaces that the one before it left, and leaves its own. */
static void print_cell(struct line *out, struct cell cell, size_t width, size_t *spaces)
{
    size_t used = tw_text_width(cell.text, cell.length);

    if (cell.length > 0) {
        tw_buffer_add_repeated(&out->text, ' ', *spaces);
        tw_buffer_add(&out->text, cell.text, cell.length);
        *spaces = 0;
    }
    *spaces += GAP + (used < width ? width - used : 0);
}

static void print_titles(struct table *table, struct line *out, const char *titles)
{
    size_t count = 0, spaces = 0;
    struct cell title;

    if (table->has_titles)
        tw_buffer_add_char(&out->text, '\n');
    line_style(out, STYLE_NAME);
    for (; take_cell(&titles, &title); count++)
        print_cell(out, title, table->widths[count], &spaces);
    line_style(out, STYLE_PLAIN);
    for (size_t column = 0; column < count; column++) {
        tw_buffer_add_string(&out->text, column == 0 ? "\n" : "  ");
        tw_buffer_add_repeated(&out->text, '-', table->widths[column]);
    }
    tw_buffer_add_char(&out->text, '\n');
    table->has_titles = true;
    table->needs_titles = false;
}

static void print_row(const struct table *table, struct line *out, const char *row)
{
    struct cell key, value;
    size_t column = 0, spaces = 0;

    while (column < COMMON_COLUMNS && take_cell(&row, &value))
        print_cell(out, value, table->widths[column++], &spaces);
    while (take_cell(&row, &key) && take_cell(&row, &value)) {
        if (!table->is_mixed) {
            print_cell(out, value, table->widths[column++], &spaces);
            continue;
        }
        tw_buffer_add_repeated(&out->text, ' ', spaces);
        if (key.length > 0) {
            line_style(out, STYLE_FAINT);
            tw_buffer_add(&out->text, key.text, key.length);
            tw_buffer_add_char(&out->text, '=');
            line_style(out, STYLE_PLAIN);
        }
        tw_buffer_add(&out->text, value.text, value.length);
        spaces = 1;
    }
}

/* Fits the columns to the block, and fills in their titles. */
static void lay_out(struct table *table, const char *first, const char *end,
                    struct tw_buffer *titles)
{
    struct cell title;

    for (const char *row = first; row < end && !table->is_mixed; row = next_row(row)) {
        if (*row != PLAIN_LINE)
            match_keys(table, row);
    }
    for (const char *row = first; row < end; row = next_row(row)) {
        if (*row != PLAIN_LINE)
            measure_row(table, row);
    }

    tw_buffer_add_string(titles, COMMON_TITLES);
    tw_buffer_add_string(titles, table->is_mixed ? MIXED_TITLE : tw_buffer_string(&table->keys));

    const char *at = tw_buffer_string(titles);
    for (size_t column = 0; take_cell(&at, &title); column++)
        widen(table, column, title);
}

void table_print(struct table *table, struct line *out)
{
    struct tw_buffer *block = &table->cells.text;
    struct tw_buffer titles = {0};

    if (table->row_count > 0 && !block->failed) {
        const char *end = block->data + block->length;

        lay_out(table, block->data, end, &titles);
        for (const char *row = block->data; row < end; row = next_row(row)) {
            if (*row == PLAIN_LINE) {
                tw_buffer_add_string(&out->text, row + 1);
                continue;
            }
            if (table->needs_titles)
                print_titles(table, out, tw_buffer_string(&titles));
            print_row(table, out, row);
            tw_buffer_add_char(&out->text, '\n');
        }
    }
    out->text.failed |= block->failed || titles.failed || table->keys.failed;
    tw_buffer_finish(&titles);
    tw_buffer_clear(block);
    table->row_count = 0;
}
