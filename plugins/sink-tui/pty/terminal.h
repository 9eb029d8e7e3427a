/* A pseudo-terminal, and the emulator that keeps what its programs have drawn. */
#ifndef TUI_TERMINAL_H
#define TUI_TERMINAL_H

#include "pty/sanitizer.h"
#include "screen/key.h"
#include "screen/screen.h"

#include <sys/types.h>
#include <vterm.h>

/* The TERM that describes the emulator. */
#define TERMINAL_TYPE "xterm-256color"

struct terminal {
    struct terminal *next;
    int fd;     /* the master */
    bool ended; /* every program has closed it */
    int height, width;
    VTerm *emulator;
    struct sanitizer sanitizer;
    struct tw_buffer filtered;
    struct tw_buffer input; /* typed, and not yet taken by the program */
    bool cursor_visible, alternate_screen, wants_mouse;

    struct saved_line **history; /* a ring of the lines that scrolled off the top */
    size_t history_limit, history_start, history_count;
    size_t scrolled; /* how far back the user is looking */

    /* For the command of a hit. */
    struct tw_buffer title;
    pid_t child;
    int target; /* a pidfd of the process that was left stopped for it; -1 if none */
};

/* NULL with errno set. The terminal starts with those modes. */
struct terminal *terminal_create(struct rect size, size_t history_limit,
                                 const struct termios *modes);
void terminal_destroy(struct terminal *terminal);

/* The programs' side, close-on-exec; or -1 with errno set. */
int terminal_open_slave(const struct terminal *terminal);

/* Reads some output and writes pending input, without blocking. */
void terminal_pump(struct terminal *terminal);

/* The poll(2) events that terminal_pump is waiting for. */
int terminal_events(const struct terminal *terminal);

/* Takes bytes as if a program had written them. */
void terminal_feed(struct terminal *terminal, const char *bytes, size_t length);

void terminal_resize(struct terminal *terminal, struct rect size);
void terminal_send_key(struct terminal *terminal, const struct key *key);

/* Sends a key that was not typed. */
void terminal_send_code(struct terminal *terminal, uint32_t code);

/* The wheel scrolls, unless the program has asked for the mouse. */
void terminal_send_mouse(struct terminal *terminal, const struct key *key, struct rect area);

/* Looks that many lines further back, or forward if negative. */
void terminal_scroll(struct terminal *terminal, int lines);

/* The area must be blank. */
void terminal_draw(const struct terminal *terminal, struct screen *screen, struct rect area,
                   bool focused);

#endif
