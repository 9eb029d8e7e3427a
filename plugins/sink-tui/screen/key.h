/* Keys and mouse reports: decoding them from a terminal's bytes, and their names. */
#ifndef TUI_KEY_H
#define TUI_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A key's code is a character or one of these, or-ed with its modifiers. */
enum {
    KEYCODE_UNKNOWN = 0x110000,
    KEYCODE_ENTER, /* from here to Page Down, in the order of libvterm's VTermKey */
    KEYCODE_TAB,
    KEYCODE_BACKSPACE,
    KEYCODE_ESCAPE,
    KEYCODE_UP,
    KEYCODE_DOWN,
    KEYCODE_LEFT,
    KEYCODE_RIGHT,
    KEYCODE_INSERT,
    KEYCODE_DELETE,
    KEYCODE_HOME,
    KEYCODE_END,
    KEYCODE_PAGE_UP,
    KEYCODE_PAGE_DOWN,
    KEYCODE_F1,
    KEYCODE_F12 = KEYCODE_F1 + 11,
    KEYCODE_PASTE_BEGIN,
    KEYCODE_PASTE_END,
    KEYCODE_MOUSE,
};

#define KEYCODE_MASK       0xffffffU
#define KEYCODE_MODS_SHIFT 24 /* the modifiers are in xterm's order, which is libvterm's too */
#define KEYCODE_SHIFT      (1U << KEYCODE_MODS_SHIFT)
#define KEYCODE_ALT        (2U << KEYCODE_MODS_SHIFT)
#define KEYCODE_CTRL       (4U << KEYCODE_MODS_SHIFT)

enum { BUTTON_LEFT = 1, BUTTON_WHEEL_UP = 4, BUTTON_WHEEL_DOWN = 5 };

struct key {
    uint32_t code;
    const char *bytes; /* as they were typed */
    size_t length;
    int button, y, x; /* of KEYCODE_MOUSE */
    bool released, dragged;
};

/*
 * Decodes the key at the start of some bytes. Returns false if more may yet belong to it, which
 * never happens when `final` says that no more are coming.
 */
bool key_decode(const char *bytes, size_t length, bool final, struct key *key);

/* The code of a name such as "q", "pgdn" or "ctrl+s"; 0 if no terminal sends such a key. */
uint32_t key_parse(const char *name, size_t length);

#define KEY_LABEL_SIZE 32

/* How help shows a key, such as "Ctrl+S". Returns `label`. */
const char *key_label(uint32_t code, char label[KEY_LABEL_SIZE]);

#endif
