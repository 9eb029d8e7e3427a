/* The state of the interface, which its parts share. Each has a header of its own for its calls. */
#ifndef TUI_TUI_H
#define TUI_TUI_H

#include "model/view.h"
#include "pty/terminal.h"
#include "screen/keymap.h"
#include "screen/screen.h"
#include "state/control.h"
#include "state/popup.h"
#include "state/prompt.h"
#include "waiting/waiting.h"

#include <tracewire/sdk/exec/env_diff.h>

#include <locale.h>

struct source {
    const struct tw_message *begin; /* its TW_STREAM_SOURCE */
    bool is_live;
    bool ended;
};

struct panes {
    struct rect list, terminal;
    bool automatic, stacked; /* the layout; while it is automatic, the screen's width chooses */
    int list_percent;
    struct terminal *terminals, *shown; /* the command's is first, if it has one */
    bool terminal_focused;
    int slave; /* the command's, kept open since a program may close it and open /dev/tty later */
};

struct columns {
    bool ids, time, cwd, env;
    int id_width, pid_width, comm_width; /* the widest so far */
    int scrolled;
    bool cut; /* some row on the page goes past the right edge */
};

/* What the process in the details waits for, which is read again while it is shown. */
struct watched {
    int32_t pid;
    int64_t stale_ns; /* when it is to be read again */
    bool is_shown;    /* in the last frame */
    bool is_alive;
    struct wait wait;
};

struct tui {
    struct tw_host *host;
    locale_t locale;
    struct screen screen;
    struct keymap keymap;
    struct panes panes;
    struct columns columns;
    struct popups popups;
    struct prompt prompt;
    struct tw_buffer notice; /* markup, shown until the next key */

    TW_ARRAY(struct source) sources;
    struct store store;
    struct search search;
    row_number search_origin; /* while not 0, the first match from here on is yet to be selected */
    struct view view;
    struct control control;
    struct watched watched;

    bool has_command, trace_ended, quitting;
    int quit_signal;
    struct tw_buffer outcome; /* markup: how the trace ended */

    bool dirty;
    int64_t drawn_ns;
    char typed[4096]; /* the start of a key whose end has not arrived */
    size_t typed_length;
    int64_t typed_ns;
    bool pasting;
    pid_t copier;

    /* Scratch space. */
    struct tw_buffer parts[PART_COUNT], line, piece;
    struct tw_env_diff env_diff;
};

/* NULL for a source that has not begun. */
struct source *tui_source(const struct tui *tui, uint32_t number);

/* The TW_STREAM_SOURCE message of a source, and one of its fields; NULL if there is none. */
const struct tw_message *tui_source_begin(const struct tui *tui, uint32_t number);
const struct tw_value *tui_source_field(const struct tui *tui, uint32_t number, const char *key);

/* Shows a line above the keys. What is formatted into it gets escaped. */
void tui_notice(struct tui *tui, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Selects a row's parent exec. Returns 0, or -ENOENT after telling the user why it cannot. */
int tui_select_parent(struct tui *tui, row_number number);

/* Where keys go now. */
enum context tui_context(const struct tui *tui);

/* Adds the label of an action's first key, and then text. */
void tui_add_key(const struct tui *tui, struct tw_buffer *out, enum action action,
                 const char *text);

#endif
