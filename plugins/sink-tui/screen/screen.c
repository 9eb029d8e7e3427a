#include "screen/screen.h"

#include <tracewire/sdk/base/array.h>

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

/* Bracketed paste; and mouse buttons and drags, reported in SGR form. */
#define PASTE_ON  "\033[?2004h"
#define PASTE_OFF "\033[?2004l"
#define MOUSE_ON  "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l\033[?1000l"

static void measure(struct screen *screen)
{
    struct winsize size = {0};

    ioctl(screen->fd, TIOCGWINSZ, &size);
    screen->height = size.ws_row ? size.ws_row : 24;
    screen->width = size.ws_col ? size.ws_col : 80;
}

int screen_init(struct screen *screen, struct tw_host *host)
{
    screen->fd = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (screen->fd >= 0 && tcgetattr(screen->fd, &screen->modes) == 0)
        screen->stream = fdopen(screen->fd, "r+");
    if (!screen->stream)
        return tw_host_fail(host, -errno, "needs a terminal, and cannot open /dev/tty: %s",
                            strerror(errno));
    measure(screen);
    return 0;
}

void screen_finish(struct screen *screen)
{
    if (screen->stream)
        fclose(screen->stream);
    else if (screen->fd >= 0)
        close(screen->fd);
}

/*
 * Signals belong to the core, but newterm catches those that have their default action. Finding
 * SIGTSTP ignored also stops ncurses from changing its action around every refresh.
 */
static SCREEN *newterm_without_handlers(FILE *stream)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGWINCH, SIGTSTP};
    struct sigaction actions[TW_COUNT_OF(caught)];
    struct sigaction ignore = {.sa_handler = SIG_IGN};
    SCREEN *curses;

    for (size_t i = 0; i < TW_COUNT_OF(caught); i++)
        sigaction(caught[i], caught[i] == SIGTSTP ? &ignore : NULL, &actions[i]);
    curses = newterm(NULL, stream, stream);
    for (size_t i = 0; i < TW_COUNT_OF(caught); i++)
        sigaction(caught[i], &actions[i], NULL);
    return curses;
}

static bool can_move_cursor(const struct screen *screen)
{
    int status;
    bool can;

    if (setupterm(NULL, screen->fd, &status) != OK)
        return false;
    can = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can;
}

static void send_string(struct screen *screen, const char *string)
{
    screen_send(screen, string, strlen(string));
}

int screen_start(struct screen *screen, struct tw_host *host)
{
    const char *type = getenv("TERM");

    screen->curses = can_move_cursor(screen) ? newterm_without_handlers(screen->stream) : NULL;
    if (!screen->curses) {
        return tw_host_fail(host, -ENOTTY,
                            "cannot draw on a terminal of type '%s': set TERM to one such as xterm",
                            type ? type : "");
    }
    screen->unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    screen->color = tw_host_query(host, TW_QUERY_COLOR) > 0 && has_colors() && start_color() == OK;
    if (screen->color)
        use_default_colors();
    raw();
    noecho();
    nonl();
    typeahead(-1);
    def_prog_mode();
    screen_reset(screen);
    return 0;
}

void screen_stop(struct screen *screen)
{
    if (!screen->curses)
        return;
    send_string(screen, screen->mouse ? MOUSE_OFF PASTE_OFF : PASTE_OFF);
    endwin();
    delscreen(screen->curses);
    screen->curses = NULL;
    /* Mouse reports that are still unread must not reach the shell. */
    tcsetattr(screen->fd, TCSAFLUSH, &screen->modes);
}

void screen_reset(struct screen *screen)
{
    measure(screen);
    reset_prog_mode();
    resize_term(screen->height, screen->width);
    clearok(curscr, TRUE);
    send_string(screen, screen->mouse ? PASTE_ON MOUSE_ON : PASTE_ON);
}

void screen_send(struct screen *screen, const char *bytes, size_t length)
{
    /* A terminal that has gone is noticed when it is next read. */
    fwrite(bytes, 1, length, screen->stream);
    fflush(screen->stream);
}

/* A colour of the palette, as this terminal numbers the nearest that it has. */
static int terminal_color(int color)
{
    unsigned rgb;

    if (color < 8 || (color < COLORS && COLORS <= 256))
        return color;
    if (color < 16)
        return color - 8;
    rgb = palette_rgb(color);
    if (COLORS > 256)
        return (int)rgb;
    return (rgb & 0x800000 ? COLOR_RED : 0) | (rgb & 0x8000 ? COLOR_GREEN : 0) |
           (rgb & 0x80 ? COLOR_BLUE : 0);
}

void screen_put(const struct screen *screen, int y, int x, const wchar_t *characters,
                struct look look)
{
    /* In the order of the LOOK_* bits. */
    static const attr_t bits[] = {A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE, A_BLINK};
    attr_t attributes = 0;
    cchar_t cell;
    int pair = 0;

    for (size_t i = 0; look.attributes >> i; i++)
        attributes |= look.attributes >> i & 1 ? bits[i] : 0;
    if (screen->color && (look.foreground >= 0 || look.background >= 0))
        pair = alloc_pair(terminal_color(look.foreground), terminal_color(look.background));
    pair = pair < 0 ? 0 : pair;
    if (setcchar(&cell, characters, attributes, 0, &pair) == OK)
        mvadd_wch(y, x, &cell);
}

void screen_blank(struct rect area)
{
    for (int y = area.y; y < area.y + area.height; y++)
        mvhline(y, area.x, ' ', area.width);
}

void screen_begin(struct screen *screen)
{
    erase();
    screen->cursor_y = -1;
}

void screen_show(struct screen *screen)
{
    bool visible = screen->cursor_y >= 0 && move(screen->cursor_y, screen->cursor_x) == OK;

    leaveok(stdscr, !visible);
    if (!visible)
        curs_set(0);
    refresh();
    if (visible)
        curs_set(1);
}
