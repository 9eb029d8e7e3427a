#include "list/list.h"
#include "popups/popups.h"
#include "state/row_text.h"

#define SCROLL_COLUMNS 16
#define WHEEL_ROWS     3

static void restart_search(struct tui *tui)
{
    search_restart(&tui->search, row_text_parts(tui));
    tui->search_origin = 0;
}

static void search_changed(struct tui *tui, const char *text)
{
    tw_buffer_clear(&tui->search.query);
    tw_buffer_add_string(&tui->search.query, text);
    restart_search(tui);
    if (search_is_active(&tui->search))
        tui->search_origin = tui->view.follow ? tui->store.first : tui->view.selected;
}

static void end_search(struct tui *tui)
{
    search_changed(tui, "");
    tui->view.narrow = false;
}

static void search_act(struct tui *tui, enum action action)
{
    enum search_mode mode = action == ACTION_REGEX ? SEARCH_REGEX : SEARCH_EXPRESSION;

    if (action != ACTION_CASE)
        tui->search.mode = tui->search.mode == mode ? SEARCH_LITERAL : mode;
    tui->search.match_case ^= action == ACTION_CASE;
    search_changed(tui, tw_buffer_string(&tui->prompt.text));
}

static const struct prompt_type search_prompt = {
    .label = "Search",
    .changed = search_changed,
    .cancel = end_search,
    .act = search_act,
};

int list_advance_search(struct tui *tui)
{
    struct search *search = &tui->search;
    int error = search_advance(search, &tui->store);
    row_number match;

    if (!tui->search_origin)
        return error;
    match = search_match(search, search_rank(search, tui->search_origin - 1) + 1);
    if (!match && search_is_busy(search, &tui->store))
        return error;
    view_select(&tui->view, match ? match : search_match(search, 1));
    tui->search_origin = 0;
    return error;
}

static void select_match(struct tui *tui, int direction)
{
    const struct search *search = &tui->search;
    row_number from = tui->view.selected;
    size_t count = search_count(search);
    size_t rank = direction > 0 ? search_rank(search, from) + 1 : search_rank(search, from - 1);

    if (!count)
        tui_notice(tui, STYLE_WARNING,
                   search_is_active(search) ? "Nothing matches" : "There is no search");
    view_select(&tui->view, search_match(search, rank > count ? 1 : rank ? rank : count));
}

static void toggle_narrow(struct tui *tui)
{
    if (search_is_active(&tui->search))
        tui->view.narrow = !tui->view.narrow;
    else
        tui_notice(tui, STYLE_WARNING, "There is no search");
}

/* Of a process's rows, only its last program's counts: that is the one that failed. */
static bool is_failure(const struct row *row)
{
    if (row->kind != ROW_EXEC)
        return row->kind == ROW_ERROR;
    if (row->result < 0)
        return !row->is_miss;
    return !row->replaced &&
           (row->state == PROCESS_KILLED || (row->state == PROCESS_EXITED && row->code));
}

static void select_next_failure(struct tui *tui)
{
    const struct store *store = &tui->store;
    row_number number = tui->view.selected;

    for (uint64_t left = store->end - store->first; left; left--) {
        number = number >= store->first && number + 1 < store->end ? number + 1 : store->first;
        if (is_failure(store_row(store, number))) {
            view_select(&tui->view, number);
            return;
        }
    }
    tui_notice(tui, STYLE_TEXT, "Nothing has failed");
}

/* On a leaf, it folds the branch that the leaf is in. */
static void toggle_fold(struct tui *tui)
{
    struct row *row = store_row(&tui->store, tui->view.selected);

    if (!view_is_tree(&tui->view))
        return;
    if (row && !row->children.first)
        row = store_row(&tui->store, row->parent);
    if (row)
        row->folded = !row->folded;
    tui->view.follow = false;
}

static void toggle_column(struct tui *tui, bool *shown)
{
    *shown = !*shown;
    restart_search(tui);
}

static bool navigate(struct tui *tui, enum action action)
{
    struct view *view = &tui->view;
    struct columns *columns = &tui->columns;

    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        view_move(view, action == ACTION_UP ? -1 : 1);
        break;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        view_scroll(view, action == ACTION_PAGE_UP ? -view->height : view->height);
        break;
    case ACTION_HOME:
        columns->scrolled = 0;
        view_select(view, view_step(view, 0, 1));
        break;
    case ACTION_END:
        view->selected = view_step(view, 0, -1);
        break;
    case ACTION_LEFT:
        columns->scrolled -= columns->scrolled ? SCROLL_COLUMNS : 0;
        break;
    case ACTION_RIGHT:
        columns->scrolled += columns->cut ? SCROLL_COLUMNS : 0;
        break;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        select_match(tui, action == ACTION_NEXT_MATCH ? 1 : -1);
        break;
    case ACTION_PARENT:
        tui_select_parent(tui, view->selected);
        break;
    case ACTION_NEXT_FAILURE:
        select_next_failure(tui);
        break;
    default:
        return false;
    }
    tui->search_origin = 0;
    return true;
}

static bool change_view(struct tui *tui, enum action action)
{
    struct view *view = &tui->view;

    if (action == ACTION_FOLLOW)
        view->follow = !view->follow;
    else if (action == ACTION_TREE)
        view->tree = !view->tree;
    else if (action == ACTION_FOLD)
        toggle_fold(tui);
    else if (action == ACTION_MISSES)
        view->show_misses = !view->show_misses;
    else if (action == ACTION_NARROW)
        toggle_narrow(tui);
    else if (action == ACTION_TIME)
        tui->columns.time = !tui->columns.time;
    else if (action == ACTION_IDS)
        tui->columns.ids = !tui->columns.ids;
    else if (action == ACTION_ENV)
        toggle_column(tui, &tui->columns.env);
    else if (action == ACTION_CWD)
        toggle_column(tui, &tui->columns.cwd);
    else if (action == ACTION_END_SEARCH)
        end_search(tui);
    else
        return false;
    return true;
}

void list_act(struct tui *tui, enum action action)
{
    row_number selected;

    view_settle(&tui->view);
    selected = tui->view.selected;
    if (navigate(tui, action) || change_view(tui, action))
        return;
    if (action == ACTION_SEARCH)
        prompt_open(tui, &search_prompt, "");
    else if (action == ACTION_HELP)
        help_open(tui);
    else if (action == ACTION_BREAKPOINTS)
        breakpoints_open(tui);
    else if (action == ACTION_HITS)
        hits_open(tui);
    else if (action == ACTION_QUIT)
        quit_begin(tui);
    else if (action == ACTION_DETAILS && selected)
        details_open(tui, selected);
    else if (action == ACTION_BACKTRACE && selected)
        backtrace_open(tui, selected);
    else if (action == ACTION_COPY && selected)
        copy_open(tui, selected);
}

void list_mouse(struct tui *tui, const struct key *key)
{
    struct rect area = rect_inside(tui->panes.list);
    struct view *view = &tui->view;
    row_number number = store_row(&tui->store, view->top) ? view->top : 0;
    bool was_focused = !tui->panes.terminal_focused;

    if (key->button == BUTTON_WHEEL_UP || key->button == BUTTON_WHEEL_DOWN)
        view_scroll(view, key->button == BUTTON_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
    if (key->button != BUTTON_LEFT)
        return;
    tui->panes.terminal_focused = false;
    if (!rect_contains(area, key->y, key->x))
        return;
    for (int y = area.y; y < key->y && number; y++)
        number = view_step(view, number, 1);
    if (number && number == view->selected && was_focused)
        details_open(tui, number);
    else
        view_select(view, number);
}
