/* The styles that text is drawn in, and how each looks. */
#ifndef TUI_THEME_H
#define TUI_THEME_H

#include <tracewire/plugin.h>

enum style {
    STYLE_TEXT,
    STYLE_DIM,
    STYLE_BORDER,
    STYLE_FOCUS,
    STYLE_TITLE,
    STYLE_KEY,
    STYLE_SELECTED,
    STYLE_MATCH,
    STYLE_SUCCESS,
    STYLE_FAILURE,
    STYLE_WARNING,
    STYLE_RUNNING,
    STYLE_PAUSED,
    STYLE_COMM,
    STYLE_PROGRAM,
    STYLE_CWD,
    STYLE_ADDED,
    STYLE_REMOVED,
    STYLE_CHANGED,
    STYLE_PARTIAL,
    STYLE_UNREADABLE,
    STYLE_COUNT
};

#define LOOK_BOLD      0x01U
#define LOOK_DIM       0x02U
#define LOOK_ITALIC    0x04U
#define LOOK_UNDERLINE 0x08U
#define LOOK_REVERSE   0x10U
#define LOOK_BLINK     0x20U

#define LOOK_DEFAULT_COLOR (-1)

/* Colours are numbers in xterm's palette of 256. */
struct look {
    short foreground, background;
    unsigned attributes;
};

struct theme {
    struct look looks[STYLE_COUNT];
};

/* Sets the defaults, then the "theme" option. Returns 0, or the result of tw_host_fail_option. */
int theme_init(struct theme *theme, struct tw_host *host);

/* The nearest colour of the palette to 0xRRGGBB, and what a colour from 16 up stands for. */
short palette_nearest(unsigned rgb);
unsigned palette_rgb(int color);

#endif
