/* The chain of execs from the root to a row. The popup's data is their numbers, innermost first. */
#include "popups/popups.h"
#include "state/row_text.h"

static size_t chain_length(const struct popup *popup)
{
    return popup->data.length / sizeof(row_number);
}

static row_number chain_row(const struct popup *popup, size_t index)
{
    row_number number;

    memcpy(&number, popup->data.data + popup->data.length - (index + 1) * sizeof(number),
           sizeof(number));
    return number;
}

static size_t backtrace_count(const struct tui *tui, const struct popup *popup)
{
    (void)tui;
    return chain_length(popup);
}

static void backtrace_write_line(struct tui *tui, const struct popup *popup, size_t index,
                                 struct tw_buffer *out)
{
    row_number number = chain_row(popup, index);
    const struct row *row = store_row(&tui->store, number);

    if (!row) {
        markup_add(out, STYLE_WARNING, "Incomplete: earlier execs were evicted or never seen");
        return;
    }
    markup_add(out, STYLE_TITLE,
               row->link == TW_LINK_SPAWN    ? "S "
               : row->link == TW_LINK_BECOME ? "B "
                                             : "  ");
    row_text_head(tui, number, out);
    store_markup(&tui->store, number, PART_COMMAND, out);
}

static void backtrace_write_title(struct tui *tui, const struct popup *popup, struct tw_buffer *out)
{
    (void)tui;
    (void)popup;
    markup_add(out, STYLE_DIM, " (S spawned, B became)");
}

static void backtrace_act(struct tui *tui, struct popup *popup, enum action action)
{
    if (action != ACTION_ACCEPT || !chain_length(popup))
        return;
    view_select(&tui->view, chain_row(popup, popup->selected));
    popup_close(&tui->popups);
}

void backtrace_open(struct tui *tui, row_number number)
{
    static const struct hint hints[] = {{ACTION_CLOSE, "Close"}, {ACTION_ACCEPT, "Go to it"}, {0}};
    static const struct popup_type type = {
        .context = CONTEXT_POPUP,
        .title = "Backtrace",
        .hints = hints,
        .count = backtrace_count,
        .write_line = backtrace_write_line,
        .empty = "Out of memory",
        .write_title = backtrace_write_title,
        .act = backtrace_act,
    };
    const struct row *row = store_row(&tui->store, number);
    struct popup *popup;

    if (row->kind != ROW_EXEC) {
        tui_notice(tui, STYLE_WARNING, "Only an exec has a backtrace");
        return;
    }
    popup = popup_open(&tui->popups, &type, number);
    tw_buffer_add(&popup->data, &number, sizeof(number));
    for (; row && row->link != TW_LINK_NONE; row = store_row(&tui->store, row->parent))
        tw_buffer_add(&popup->data, &row->parent, sizeof(row->parent));
    if (popup->data.failed)
        tw_buffer_clear(&popup->data);
    popup->selected = (int64_t)chain_length(popup) - 1;
}
