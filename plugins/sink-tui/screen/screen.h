/* The user's terminal, as a grid of cells. Nothing else knows of ncurses. */
#ifndef TUI_SCREEN_H
#define TUI_SCREEN_H

#include "screen/theme.h"

#include <stdbool.h>
#include <stdio.h>
#include <termios.h>
#include <wchar.h>

struct rect {
    int y, x, height, width;
};

struct screen {
    int fd; /* the controlling terminal; -1 until it is opened */
    struct termios modes;
    int height, width;
    bool color, mouse, unicode;
    struct theme theme;
    int cursor_y, cursor_x; /* negative to hide the cursor */
    FILE *stream;
    void *curses; /* NULL while the terminal is not ours */
};

/* These return 0, or a negative errno after tw_host_fail. Init changes nothing on the terminal. */
int screen_init(struct screen *screen, struct tw_host *host);
int screen_start(struct screen *screen, struct tw_host *host);

/* Leaves the terminal as start found it. */
void screen_stop(struct screen *screen);
void screen_finish(struct screen *screen);

/* Takes in a new size, and whatever a shell did to the terminal while we were stopped. */
void screen_reset(struct screen *screen);

/* A frame: begin, put the cells, show. */
void screen_begin(struct screen *screen);
void screen_put(const struct screen *screen, int y, int x, const wchar_t *characters,
                struct look look);
void screen_blank(struct rect area);
void screen_show(struct screen *screen);

/* Sends a control sequence past ncurses. */
void screen_send(struct screen *screen, const char *bytes, size_t length);

static inline bool rect_contains(struct rect rect, int y, int x)
{
    return y >= rect.y && y < rect.y + rect.height && x >= rect.x && x < rect.x + rect.width;
}

/* What a border leaves of a rectangle. */
static inline struct rect rect_inside(struct rect rect)
{
    return (struct rect){rect.y + 1, rect.x + 1, rect.height - 2, rect.width - 2};
}

#endif
