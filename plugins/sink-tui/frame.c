#include "frame.h"

#include "list/list.h"
#include "screen/pen.h"
#include "state/panes.h"

#include <inttypes.h>

#define HINT_LIMIT 32

struct hints {
    struct hint items[HINT_LIMIT];
    size_t count;
};

static void offer(struct hints *hints, bool applies, enum action action, const char *label)
{
    if (applies && hints->count < HINT_LIMIT)
        hints->items[hints->count++] = (struct hint){action, label};
}

/* The most useful come first, since those that do not fit are left out. */
static void offer_list_keys(const struct tui *tui, struct hints *hints)
{
    const struct terminal *terminals = tui->panes.terminals;
    const struct row *row = store_row(&tui->store, tui->view.selected);
    bool searching = search_is_active(&tui->search), tree = view_is_tree(&tui->view);
    bool exec = row && row->kind == ROW_EXEC;

    offer(hints, true, ACTION_HELP, "Help");
    offer(hints, true, ACTION_QUIT, "Quit");
    offer(hints, terminals, ACTION_SWITCH_PANE, "Terminal");
    offer(hints, terminals && terminals->next, ACTION_NEXT_TERMINAL, "Next terminal");
    offer(hints, tui->control.hits.list.count, ACTION_HITS, "Hits");
    offer(hints, searching, ACTION_NEXT_MATCH, "Next");
    offer(hints, searching, ACTION_PREVIOUS_MATCH, "Previous");
    offer(hints, searching, ACTION_NARROW, tui->view.narrow ? "All rows" : "Only matches");
    offer(hints, searching, ACTION_END_SEARCH, "End search");
    offer(hints, row, ACTION_DETAILS, "Details");
    offer(hints, true, ACTION_SEARCH, "Search");
    offer(hints, true, ACTION_TREE, tui->view.tree ? "List" : "Tree");
    offer(hints, tree, ACTION_FOLD, "Fold");
    offer(hints, exec, ACTION_PARENT, "Parent");
    offer(hints, exec, ACTION_BACKTRACE, "Backtrace");
    offer(hints, row, ACTION_COPY, "Copy");
    offer(hints, row, ACTION_NEXT_FAILURE, "Next failure");
    offer(hints, tui->has_command && !tui->trace_ended, ACTION_BREAKPOINTS, "Breakpoints");
    offer(hints, !tui->trace_ended, ACTION_FOLLOW, "Follow");
    offer(hints, true, ACTION_ENV, "Env");
    offer(hints, true, ACTION_CWD, "Cwd");
    offer(hints, true, ACTION_TIME, "Time");
    offer(hints, true, ACTION_IDS, "Ids");
    offer(hints, tree, ACTION_MISSES, "PATH misses");
    offer(hints, terminals, ACTION_GROW, "Grow");
    offer(hints, terminals, ACTION_SHRINK, "Shrink");
    offer(hints, terminals, ACTION_LAYOUT, "Layout");
}

static void offer_keys(const struct tui *tui, struct hints *hints)
{
    const struct popup_type *popup = popup_top_type(&tui->popups);

    if (popup) {
        for (const struct hint *hint = popup->hints; hint->action; hint++)
            offer(hints, true, hint->action, hint->label);
    } else if (tui->panes.shown && tui->panes.terminal_focused) {
        offer(hints, true, ACTION_SWITCH_PANE, "Events");
        offer(hints, true, ACTION_SEND_SWITCH_KEY, "Send that key");
        offer(hints, true, ACTION_SCROLL_BACK, "Scroll back");
        offer(hints, tui->panes.shown->scrolled, ACTION_SCROLL_FORWARD, "Forward");
        offer(hints, true, ACTION_LAYOUT, "Layout");
    } else {
        offer_list_keys(tui, hints);
    }
}

static void draw_hints(struct tui *tui, struct rect area)
{
    struct pen pen = pen_in(&tui->screen, area);
    struct hints hints = {0};

    offer_keys(tui, &hints);
    for (size_t i = 0; i < hints.count; i++) {
        if (!tui->keymap.keys[hints.items[i].action][0])
            continue;
        tw_buffer_clear(&tui->line);
        tui_add_key(tui, &tui->line, hints.items[i].action, " ");
        tw_buffer_add_string(&tui->line, hints.items[i].label);
        if (pen.column + pen_measure(&tui->screen, &tui->line) > area.width)
            pen_text(&pen, STYLE_TEXT, "\n");
        pen_write(&pen, &tui->line);
        pen.column += 2;
    }
}

/* Such as "3/17". */
static void write_match_count(const struct tui *tui, struct tw_buffer *out)
{
    const struct search *search = &tui->search;
    size_t rank = search_rank(search, tui->view.selected);

    if (search->problem[0])
        markup_add(out, STYLE_FAILURE, search->problem);
    if (!search_is_active(search))
        return;
    markup_style(out, search_count(search) ? STYLE_TITLE : STYLE_WARNING);
    if (search_count(search) && search_match(search, rank) != tui->view.selected)
        tw_buffer_add_char(out, '-');
    else
        tw_buffer_add_uint(out, rank);
    tw_buffer_printf(out, "/%zu%s", search_count(search),
                     search_is_busy(search, &tui->store) ? " so far" : "");
    if (search->undecided)
        markup_printf(out, STYLE_WARNING, ", too slow for %" PRIu64 " rows", search->undecided);
}

static void write_prompt_help(const struct tui *tui, struct tw_buffer *out)
{
    if (tui->notice.length) {
        tw_buffer_add(out, tui->notice.data, tui->notice.length);
    } else if (tui->prompt.type->help) {
        markup_add(out, STYLE_DIM, tui->prompt.type->help);
    } else {
        write_match_count(tui, out);
        tw_buffer_add_string(out, out->length ? "  " : "");
        tui_add_key(tui, out, ACTION_REGEX,
                    tui->search.mode == SEARCH_REGEX ? " Regex  " : " Literal  ");
        tui_add_key(tui, out, ACTION_EXPRESSION,
                    tui->search.mode == SEARCH_EXPRESSION ? " Expression  "
                    : tui->search.expression              ? " Text or expr.  "
                                                          : " Text  ");
        tui_add_key(tui, out, ACTION_CASE,
                    tui->search.match_case ? " Match case  " : " Any case  ");
        markup_add(out, STYLE_KEY, "Enter");
        markup_add(out, STYLE_TEXT, " Done  ");
        markup_add(out, STYLE_KEY, "Esc");
        markup_add(out, STYLE_TEXT, " Cancel");
    }
}

static void write_status(const struct tui *tui, struct tw_buffer *out)
{
    size_t held = tui->control.hits.list.count;

    if (tui->notice.length) {
        tw_buffer_add(out, tui->notice.data, tui->notice.length);
        return;
    }
    if (held) {
        markup_printf(out, STYLE_PAUSED, "%zu held at a breakpoint", held);
        markup_add(out, STYLE_TEXT, ": press ");
        if (tui->panes.terminal_focused)
            tui_add_key(tui, out, ACTION_SWITCH_PANE, ", then ");
        tui_add_key(tui, out, ACTION_HITS, "  ");
    }
    if (tui->search.query.length) {
        markup_add(out, STYLE_KEY, "Search: ");
        markup_style(out, STYLE_TEXT);
        tw_buffer_add(out, tui->search.query.data, tui->search.query.length);
        tw_buffer_add_string(out, "  ");
        write_match_count(tui, out);
    }
}

static void draw_footer(struct tui *tui, struct rect area)
{
    struct pen first = pen_on_line(&tui->screen, area, 0);
    struct pen second = pen_on_line(&tui->screen, area, 1);

    tw_buffer_clear(&tui->line);
    if (tui->prompt.type) {
        prompt_draw(tui, &first);
        write_prompt_help(tui, &tui->line);
        pen_write(&second, &tui->line);
        return;
    }
    write_status(tui, &tui->line);
    pen_write(&first, &tui->line);
    draw_hints(tui, tui->line.length ? second.area : area);
}

static void draw_too_small(struct tui *tui)
{
    struct screen *screen = &tui->screen;
    struct pen pen = pen_in(screen, (struct rect){0, 0, screen->height, screen->width});

    tw_buffer_clear(&tui->line);
    markup_printf(&tui->line, STYLE_WARNING, "Too small: %dx%d. tracewire needs %dx%d.",
                  screen->width, screen->height, MIN_WIDTH, MIN_HEIGHT);
    pen.wrap = true;
    pen_write(&pen, &tui->line);
}

void frame_draw(struct tui *tui)
{
    struct screen *screen = &tui->screen;
    struct rect body = {0, 0, screen->height - FOOTER_HEIGHT, screen->width};

    screen_begin(screen);
    if (panes_fit(screen)) {
        list_draw(tui);
        if (tui->panes.shown)
            panes_draw_terminal(tui);
        if (tui->popups.count)
            popup_draw(tui, body);
        draw_footer(tui, (struct rect){body.height, 0, FOOTER_HEIGHT, screen->width});
    } else {
        draw_too_small(tui);
    }
    screen_show(screen);
}
