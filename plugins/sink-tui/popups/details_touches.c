/* The tabs of what a program touched: its files and connections, and its output. */
#include "popups/popups.h"

#include <tracewire/sdk/exec/collected.h>

#include <inttypes.h>

static bool was_collected(const struct tui *tui, const struct row *row, const char *kind)
{
    const struct tw_message *begin = tui_source_begin(tui, row->source);

    return begin && tw_source_collected(begin, kind);
}

/* Says why a tab is empty. */
static void write_none(const struct tui *tui, const struct row *row, const char *kind,
                       const char *none, struct tw_buffer *out)
{
    if (was_collected(tui, row, kind))
        markup_add(out, STYLE_DIM, none);
    else
        markup_printf(out, STYLE_WARNING, "This was not recorded. Trace with %s to see it.",
                      tw_collect_flag(kind));
}

void details_write_files(struct tui *tui, row_number number, struct tw_buffer *out)
{
    static const char *const titles[] = {
        [TOUCH_NETWORK] = "Network",
        [TOUCH_DENIED] = "Refused",
        [TOUCH_CHANGED] = "Changed",
        [TOUCH_READ] = "Read",
        [TOUCH_MISSING] = "Looked for and not found",
        [TOUCH_SEEN] = "Listed or probed",
    };
    const struct row *row = store_row(&tui->store, number);

    for (enum touch_group group = 0; group < TW_COUNT_OF(titles); group++) {
        uint32_t count;

        tw_buffer_clear(&tui->piece);
        count = store_touches(&tui->store, number, group, &tui->piece);
        if (count && out->length)
            tw_buffer_add_char(out, '\n');
        if (count)
            markup_printf(out, STYLE_TITLE, "%s (%" PRIu32 ")\n", titles[group], count);
        tw_buffer_add(out, tui->piece.data, tui->piece.length);
        out->failed |= tui->piece.failed;
    }
    if (row->touch_count > TOUCH_LIMIT)
        markup_printf(out, STYLE_WARNING, "\n%" PRIu32 " more were not kept",
                      row->touch_count - TOUCH_LIMIT);
    if (!out->length)
        write_none(tui, row, TW_EVENT_FILE, "It touched no file.", out);
}

void details_write_errors(struct tui *tui, row_number number, struct tw_buffer *out)
{
    const struct row *row = store_row(&tui->store, number);
    bool has_ended = row->replaced || row->result < 0 || row->state > PROCESS_PAUSED;

    if (store_touches(&tui->store, number, TOUCH_STDERR, out) == 0)
        write_none(
            tui, row, TW_EVENT_STDERR,
            has_ended ? "It had no error output." : "It is shown once the program has ended.", out);
    tw_buffer_clear(&tui->piece);
    if (store_touches(&tui->store, number, TOUCH_STDOUT, &tui->piece) == 0)
        return;
    markup_add(out, STYLE_TITLE, "\nStandard output\n");
    tw_buffer_add(out, tui->piece.data, tui->piece.length);
    out->failed |= tui->piece.failed;
}
