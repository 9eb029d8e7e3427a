/* Boxes over the panes: either a page of wrapped text, or a menu of lines with one selected. */
#ifndef TUI_POPUP_H
#define TUI_POPUP_H

#include "model/store.h"
#include "screen/key.h"
#include "screen/keymap.h"
#include "screen/screen.h"

struct tui;
struct popup;

/* A key that the footer shows. A list of them ends with ACTION_NONE. */
struct hint {
    enum action action;
    const char *label;
};

struct popup_type {
    enum context context;
    const char *title;
    int width; /* at most; 0 for as wide as fits */
    bool tall; /* it keeps its size, whatever is in it */
    const struct hint *hints;

    /* A page. */
    void (*write)(struct tui *tui, struct popup *popup, struct tw_buffer *out);

    /* A menu. */
    size_t (*count)(const struct tui *tui, const struct popup *popup);
    void (*write_line)(struct tui *tui, const struct popup *popup, size_t index,
                       struct tw_buffer *out);
    const char *empty;

    /* These may be NULL. Act gets what the popup does not handle itself, and sees ACTION_CLOSE. */
    void (*write_title)(struct tui *tui, const struct popup *popup, struct tw_buffer *out);
    void (*act)(struct tui *tui, struct popup *popup, enum action action);
};

struct popup {
    const struct popup_type *type;
    struct rect box;
    int64_t top, selected;
    int scrolled;

    /* For its type to use. */
    row_number row;
    int64_t subject;
    int tab;
    bool against_parent;
    struct tw_buffer data;
};

#define POPUP_DEPTH 4

/* Only the top one is seen. */
struct popups {
    struct popup stack[POPUP_DEPTH];
    int count;
};

struct popup *popup_open(struct popups *popups, const struct popup_type *type, row_number row);
void popup_close(struct popups *popups);
void popup_close_all(struct popups *popups);

/* NULL if none is open. */
struct popup *popup_top(struct popups *popups);
const struct popup_type *popup_top_type(const struct popups *popups);

/* For the top one, which must exist. */
void popup_draw(struct tui *tui, struct rect room);
void popup_act(struct tui *tui, enum action action);
void popup_mouse(struct tui *tui, const struct key *key);

#endif
