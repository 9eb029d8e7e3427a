/* What the user can ask for, and the keys that ask for it. */
#ifndef TUI_KEYMAP_H
#define TUI_KEYMAP_H

#include <tracewire/plugin.h>

#include <stdbool.h>
#include <stdint.h>

/* Where keys go. A key means one thing in each context. */
enum context {
    CONTEXT_LIST = 1 << 0,
    CONTEXT_TERMINAL = 1 << 1,
    CONTEXT_PROMPT = 1 << 2,
    CONTEXT_POPUP = 1 << 3, /* any popup that has no keys of its own */
    CONTEXT_DETAILS = 1 << 4,
    CONTEXT_COPY = 1 << 5,
    CONTEXT_BREAKPOINTS = 1 << 6,
    CONTEXT_HITS = 1 << 7,
    CONTEXT_QUIT = 1 << 8,
    CONTEXT_CONFIRM = 1 << 9,
};

enum action {
    ACTION_NONE,
#define ACTION(id, name, contexts, keys, help) ACTION_##id,
#include "screen/actions.def"
#undef ACTION
    ACTION_COUNT
};

#define KEYS_PER_ACTION 4

struct keymap {
    uint32_t keys[ACTION_COUNT][KEYS_PER_ACTION]; /* 0 where there is none */
};

/* Binds the defaults, then the "keys" option. Returns 0, or the result of tw_host_fail_option. */
int keymap_init(struct keymap *keymap, struct tw_host *host);

enum action keymap_find(const struct keymap *keymap, enum context context, uint32_t code);

/* An action's name in the "keys" option, and what it does. */
const char *action_name(enum action action);
const char *action_help(enum action action);

#endif
