/* Draws markup into a rectangle of the screen, and never outside it. */
#ifndef TUI_PEN_H
#define TUI_PEN_H

#include "screen/markup.h"
#include "screen/screen.h"

struct pen {
    struct screen *screen;
    struct rect area;
    int line, column; /* where the next character goes; negative to scroll the text */
    int indent;
    bool wrap, selected;
    bool cut; /* a line went past the right edge */
    enum style style;
};

static inline struct pen pen_in(struct screen *screen, struct rect area)
{
    return (struct pen){.screen = screen, .area = area};
}

/* A pen for one line of an area. */
static inline struct pen pen_on_line(struct screen *screen, struct rect area, int line)
{
    return pen_in(screen, (struct rect){area.y + line, area.x, 1, area.width});
}

void pen_write(struct pen *pen, const struct tw_buffer *markup);
void pen_text(struct pen *pen, enum style style, const char *text);

/* Adds spaces up to that column. */
void pen_pad(struct pen *pen, int column);

/* How many columns a line of markup takes. */
int pen_measure(struct screen *screen, const struct tw_buffer *markup);

/* Draws a border and blanks what is inside. */
void pen_box(struct screen *screen, struct rect area, enum style style);

/* Writes on a box's top or bottom line, from the left or up to the right. */
void pen_caption(struct screen *screen, struct rect box, int line, bool right,
                 const struct tw_buffer *markup);

/* A line-drawing string, or its stand-in where the locale is not UTF-8. */
static inline const char *pen_glyph(const struct screen *screen, const char *unicode,
                                    const char *ascii)
{
    return screen->unicode ? unicode : ascii;
}

#endif
