/* Events in aligned columns, a block of rows at a time so that memory stays flat. */
#ifndef SINK_LOG_TABLE_H
#define SINK_LOG_TABLE_H

#include "trace_line.h"

#define TABLE_MAX_COLUMNS 64

/*
 * While all rows have the same fields, each field has a column. From the first that differs, they
 * share the last one. Columns only widen, and the titles are printed again when they do.
 */
struct table {
    struct line cells;     /* the block's rows, as table.c describes */
    size_t row_count;      /* in the block */
    struct tw_buffer keys; /* the titles of the field columns, as cells */
    bool has_keys;         /* a row has set them */
    bool is_mixed;         /* the fields share a column */
    bool needs_titles;     /* the layout changed since they were printed */
    bool has_titles;       /* some have been printed */
    bool needs_nanoseconds;
    size_t widths[TABLE_MAX_COLUMNS];
};

/* All zeros is an empty table. */
void table_finish(struct table *table);

/* Adds a trace event's row. */
void table_add_trace(struct table *table, const struct trace_view *view);

/* Adds any other event's row. `text` goes in the last column. */
void table_add_event(struct table *table, const struct trace_view *view,
                     const struct tw_buffer *text);

/* Adds whole lines that keep their place among the rows but have no columns. */
void table_add_line(struct table *table, const struct tw_buffer *text);

bool table_is_full(const struct table *table);

/* Moves the block to `out`, with titles if they are due. */
void table_print(struct table *table, struct line *out);

#endif
