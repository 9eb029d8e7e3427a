/*
 * A report's text before it is laid out. Traced text is escaped, so control bytes are free to say
 * what each part is. A style is the terminal's own sequence, "ESC [ ... m".
 */
#ifndef SDK_REPORT_LAYOUT_H
#define SDK_REPORT_LAYOUT_H

#include <tracewire/sdk/report/report.h>

/* These start a line. */
#define MARK_HEADING '\001'
#define MARK_TABLE   '\002' /* the titles of the columns follow */
#define MARK_BLOCK   '\003'
#define MARK_CLOSE   '\004'

/* Before and after traced text, for Markdown alone. */
#define MARK_CODE '\005'

static inline const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');

    return end + (*end == '\n');
}

static inline size_t cell_length(const char *cell)
{
    return strcspn(cell, "\t\n");
}

/* The cell after this one in its row; NULL after the last. */
static inline const char *next_cell(const char *cell)
{
    cell += cell_length(cell);
    return *cell == '\t' ? cell + 1 : NULL;
}

/* Whether the line is still within a table or a block. */
static inline bool is_inside(const char *line)
{
    return *line && *line != MARK_CLOSE;
}

void tw_layout_terminal(struct tw_buffer *out, const char *marked, bool color);
void tw_layout_markdown(struct tw_buffer *out, const char *marked);

/* "1 exec" or "2 execs". */
void tw_report_add_count(struct tw_buffer *out, uint64_t count, const char *noun);

#endif
