/* A program on one line that fits the terminal: its id, its command, how it ended and its time. */
#ifndef SINK_LOG_BRIEF_LINE_H
#define SINK_LOG_BRIEF_LINE_H

#include "line.h"

#include <tracewire/message.h>

#define BRIEF_MIN_WIDTH 40

struct brief_line {
    const struct tw_message *exec;
    /* The exit or detach of its process, or the exec that replaced it; NULL while it runs. */
    const struct tw_message *end;
    const char *time;   /* what stands before the indent, in ASCII */
    size_t depth;       /* in the tree */
    uint64_t parent_id; /* named on the line because the tree does not show it; usually 0 */
    uint32_t folded;    /* how many programs below it have no line */
    bool is_repeat;     /* the program already had a line, so this one only names it */
};

/* The width of the user's terminal, or 80 if there is none. */
size_t brief_line_terminal_width(void);

/* Adds at most `width` columns, and a newline. */
void brief_line_add(struct line *line, const struct brief_line *brief, size_t width);

#endif
