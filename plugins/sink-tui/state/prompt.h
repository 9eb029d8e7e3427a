/* One line of text that the user edits, above the keys. */
#ifndef TUI_PROMPT_H
#define TUI_PROMPT_H

#include "screen/key.h"
#include "screen/keymap.h"
#include "screen/pen.h"

#include <tracewire/sdk/base/buffer.h>

struct tui;

/* Any callback may be NULL. The prompt is closed before accept or cancel is called. */
struct prompt_type {
    const char *label;
    const char *help; /* shown below it; NULL for the search, which shows its own state */
    void (*changed)(struct tui *tui, const char *text);
    void (*accept)(struct tui *tui, const char *text);
    void (*cancel)(struct tui *tui);
    void (*act)(struct tui *tui, enum action action);
};

struct prompt {
    const struct prompt_type *type; /* NULL while it is closed */
    struct tw_buffer text;          /* UTF-8, without controls; it outlasts the prompt */
    size_t cursor;
};

/* With a NULL text, it has what was typed last. */
void prompt_open(struct tui *tui, const struct prompt_type *type, const char *text);

void prompt_key(struct tui *tui, const struct key *key);

/* Draws it on the pen's line, and places the screen's cursor. */
void prompt_draw(struct tui *tui, struct pen *pen);

#endif
