#include "state/prompt.h"

#include "state/tui.h"

#include <tracewire/sdk/text/text.h>

#define TEXT_LIMIT 4096

static void report_change(struct tui *tui)
{
    if (tui->prompt.type->changed)
        tui->prompt.type->changed(tui, tw_buffer_string(&tui->prompt.text));
}

void prompt_open(struct tui *tui, const struct prompt_type *type, const char *text)
{
    struct prompt *prompt = &tui->prompt;

    if (text) {
        tw_buffer_clear(&prompt->text);
        tw_text_escape(&prompt->text, text, strlen(text));
    }
    prompt->type = type;
    prompt->cursor = prompt->text.length;
    report_change(tui);
}

/* The start of the character before (-1) or after (1) a place. */
static size_t step(const struct tw_buffer *text, size_t at, int direction)
{
    if (at == (direction < 0 ? 0 : text->length))
        return at;
    do
        at += direction;
    while (at && at < text->length && (text->data[at] & 0xc0) == 0x80);
    return at;
}

static size_t word_start(const struct tw_buffer *text, size_t at)
{
    while (at && text->data[at - 1] == ' ')
        at--;
    while (at && text->data[at - 1] != ' ')
        at--;
    return at;
}

static void replace(struct tui *tui, size_t from, size_t to, const char *bytes, size_t length)
{
    struct tw_buffer *text = &tui->prompt.text;

    if ((length && text->length >= TEXT_LIMIT) || !tw_buffer_reserve(text, length))
        return;
    memmove(text->data + from + length, text->data + to, text->length - to);
    memcpy(text->data + from, bytes, length);
    text->length += length - (to - from);
    tui->prompt.cursor = from + length;
    report_change(tui);
}

static void edit(struct tui *tui, const struct key *key)
{
    struct prompt *prompt = &tui->prompt;
    const struct tw_buffer *text = &prompt->text;
    uint32_t code = key->code;
    size_t at = prompt->cursor;

    if (code == KEYCODE_LEFT || code == KEYCODE_RIGHT)
        prompt->cursor = step(text, at, code == KEYCODE_LEFT ? -1 : 1);
    else if (code == KEYCODE_HOME || code == (KEYCODE_CTRL | 'a'))
        prompt->cursor = 0;
    else if (code == KEYCODE_END || code == (KEYCODE_CTRL | 'e'))
        prompt->cursor = text->length;
    else if (code == KEYCODE_BACKSPACE)
        replace(tui, step(text, at, -1), at, "", 0);
    else if (code == KEYCODE_DELETE)
        replace(tui, at, step(text, at, 1), "", 0);
    else if (code == (KEYCODE_CTRL | 'w'))
        replace(tui, word_start(text, at), at, "", 0);
    else if (code == (KEYCODE_CTRL | 'u'))
        replace(tui, 0, at, "", 0);
    else if (code == (KEYCODE_CTRL | 'k'))
        replace(tui, at, text->length, "", 0);
    else if (code < KEYCODE_UNKNOWN && tw_text_is_utf8(key->bytes, key->length))
        replace(tui, at, at, key->bytes, key->length);
}

void prompt_key(struct tui *tui, const struct key *key)
{
    const struct prompt_type *type = tui->prompt.type;
    enum action action = keymap_find(&tui->keymap, CONTEXT_PROMPT, key->code);

    if (tui->pasting) {
        if (key->code < KEYCODE_UNKNOWN)
            edit(tui, key);
    } else if (action && type->act) {
        type->act(tui, action);
    } else if (key->code == KEYCODE_ENTER) {
        tui->prompt.type = NULL;
        if (type->accept)
            type->accept(tui, tw_buffer_string(&tui->prompt.text));
    } else if (key->code == KEYCODE_ESCAPE || key->code == (KEYCODE_CTRL | 'c')) {
        tui->prompt.type = NULL;
        if (type->cancel)
            type->cancel(tui);
    } else {
        edit(tui, key);
    }
}

void prompt_draw(struct tui *tui, struct pen *pen)
{
    const struct prompt *prompt = &tui->prompt;
    struct pen ruler = pen_in(pen->screen, (struct rect){.width = INT16_MAX});
    struct tw_buffer before = {.data = prompt->text.data, .length = prompt->cursor};

    pen_text(pen, STYLE_KEY, prompt->type->label);
    pen_text(pen, STYLE_KEY, ": ");
    pen->area.x += pen->column;
    pen->area.width -= pen->column;
    pen_write(&ruler, &before);
    pen->column = ruler.column < pen->area.width ? 0 : pen->area.width - 1 - ruler.column;
    pen->screen->cursor_y = pen->area.y;
    pen->screen->cursor_x = pen->area.x + pen->column + ruler.column;
    pen_write(pen, &prompt->text);
}
