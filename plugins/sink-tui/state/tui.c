#include "state/tui.h"

#include "screen/markup.h"

#include <tracewire/sdk/text/text.h>

#include <errno.h>
#include <stdarg.h>

struct source *tui_source(const struct tui *tui, uint32_t number)
{
    for (uint32_t i = tui->sources.count; i > 0; i--) {
        if (tw_message_source(tui->sources.items[i - 1].begin) == number)
            return &tui->sources.items[i - 1];
    }
    return NULL;
}

const struct tw_message *tui_source_begin(const struct tui *tui, uint32_t number)
{
    const struct source *source = tui_source(tui, number);

    return source ? source->begin : NULL;
}

const struct tw_value *tui_source_field(const struct tui *tui, uint32_t number, const char *key)
{
    const struct tw_message *begin = tui_source_begin(tui, number);

    return begin ? tw_message_get(begin, key) : NULL;
}

void tui_notice(struct tui *tui, enum style style, const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    tw_buffer_clear(&tui->notice);
    markup_style(&tui->notice, style);
    tw_text_escape(&tui->notice, text, strlen(text));
    tui->dirty = true;
}

enum context tui_context(const struct tui *tui)
{
    const struct popup_type *popup = popup_top_type(&tui->popups);

    if (tui->prompt.type)
        return CONTEXT_PROMPT;
    if (popup)
        return popup->context;
    return tui->panes.terminal_focused ? CONTEXT_TERMINAL : CONTEXT_LIST;
}

void tui_add_key(const struct tui *tui, struct tw_buffer *out, enum action action, const char *text)
{
    uint32_t code = tui->keymap.keys[action][0];
    char label[KEY_LABEL_SIZE];

    markup_add(out, STYLE_KEY, code ? key_label(code, label) : "(no key)");
    markup_add(out, STYLE_TEXT, text);
}

int tui_select_parent(struct tui *tui, row_number number)
{
    const struct row *row = store_row(&tui->store, number);

    if (!row || row->link == TW_LINK_NONE) {
        tui_notice(tui, STYLE_WARNING, "This event has no parent exec");
        return -ENOENT;
    }
    if (!store_row(&tui->store, row->parent)) {
        tui_notice(tui, STYLE_WARNING, "Its parent exec was evicted, or is not in this trace");
        return -ENOENT;
    }
    view_select(&tui->view, row->parent);
    return 0;
}
