#include "input.h"

#include "list/list.h"
#include "state/panes.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* A paste whose end got lost must not swallow keys for ever. */
#define PASTE_PATIENCE_NS (3 * TW_SECOND)

static void take_mouse(struct tui *tui, const struct key *key)
{
    struct panes *panes = &tui->panes;
    struct rect area = rect_inside(panes->terminal);
    bool pressed = !key->released && !key->dragged;

    if (tui->prompt.type || !panes_fit(&tui->screen))
        return;
    if (tui->popups.count) {
        if (pressed)
            popup_mouse(tui, key);
    } else if (rect_contains(panes->list, key->y, key->x)) {
        if (pressed)
            list_mouse(tui, key);
    } else if (panes->shown && rect_contains(area, key->y, key->x)) {
        panes->terminal_focused |= pressed && key->button == BUTTON_LEFT;
        terminal_send_mouse(panes->shown, key, area);
    }
}

static void take_key(struct tui *tui, const struct key *key)
{
    enum context context = tui_context(tui);
    enum action action = ACTION_NONE;

    /* Pasted text is never taken for commands. */
    if (key->code == KEYCODE_PASTE_BEGIN || key->code == KEYCODE_PASTE_END)
        tui->pasting = key->code == KEYCODE_PASTE_BEGIN;
    if (!tui->pasting)
        action = keymap_find(&tui->keymap, context, key->code);
    if (!key->released)
        tw_buffer_clear(&tui->notice);
    if ((key->code & KEYCODE_MASK) == KEYCODE_MOUSE)
        take_mouse(tui, key);
    else if (context == CONTEXT_PROMPT)
        prompt_key(tui, key);
    else if (context == CONTEXT_TERMINAL && !action)
        panes_key(tui, key);
    else if (action && tui->popups.count)
        popup_act(tui, action);
    else if (action && !panes_act(tui, action))
        list_act(tui, action);
    tui->dirty = true;
    tui->drawn_ns = 0;
}

static void take_typed(struct tui *tui, bool final)
{
    size_t at = 0;
    struct key key;

    for (;
         at < tui->typed_length && key_decode(tui->typed + at, tui->typed_length - at, final, &key);
         at += key.length)
        take_key(tui, &key);
    tui->typed_length -= at;
    memmove(tui->typed, tui->typed + at, tui->typed_length);
}

int input_read(struct tui *tui)
{
    ssize_t count = read(tui->screen.fd, tui->typed + tui->typed_length,
                         sizeof(tui->typed) - tui->typed_length);

    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return 0;
    if (count <= 0)
        return tw_host_fail(tui->host, -EIO, "the terminal has hung up");
    if (tw_clock_now() - tui->typed_ns > PASTE_PATIENCE_NS)
        tui->pasting = false;
    tui->typed_length += count;
    tui->typed_ns = tw_clock_now();
    take_typed(tui, false);
    return 0;
}

void input_expire(struct tui *tui, int64_t now_ns)
{
    struct pollfd more = {.fd = tui->screen.fd, .events = POLLIN};

    /* The rest may have come while we were busy. */
    if (tui->typed_length && now_ns - tui->typed_ns >= ESCAPE_PATIENCE_NS && poll(&more, 1, 0) < 1)
        take_typed(tui, true);
}
