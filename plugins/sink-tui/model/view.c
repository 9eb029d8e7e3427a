#include "model/view.h"

bool view_is_narrowed(const struct view *view)
{
    return view->narrow && search_is_active(view->search);
}

bool view_is_tree(const struct view *view)
{
    return view->tree && !view_is_narrowed(view);
}

static row_number tree_next(const struct store *store, row_number number)
{
    const struct row *row = store_row(store, number);

    if (!row)
        return store->roots.first;
    if (row->children.first && !row->folded)
        return row->children.first;
    while (row && !row->next)
        row = store_row(store, row->parent);
    return row ? row->next : 0;
}

static row_number tree_previous(const struct store *store, row_number number)
{
    const struct row *row = store_row(store, number);

    if (row && !row->previous)
        return store_row(store, row->parent) ? row->parent : 0;
    number = row ? row->previous : store->roots.last;
    while ((row = store_row(store, number)) && row->children.last && !row->folded)
        number = row->children.last;
    return number;
}

static bool is_folded_miss(const struct view *view, row_number number)
{
    return number && !view->show_misses && store_row(view->store, number)->is_miss;
}

row_number view_step(const struct view *view, row_number number, int direction)
{
    const struct store *store = view->store;

    if (view_is_narrowed(view)) {
        size_t rank = search_rank(view->search, direction > 0 ? number : number - 1);

        number = search_match(view->search, rank + (direction > 0));
    } else if (view->tree) {
        do
            number = direction > 0 ? tree_next(store, number) : tree_previous(store, number);
        while (is_folded_miss(view, number));
    } else if (number) {
        number += direction;
    } else {
        number = direction > 0 ? store->first : store->end - 1;
    }
    return store_row(store, number) ? number : 0;
}

static row_number walk(const struct view *view, row_number number, int rows)
{
    int direction = rows > 0 ? 1 : -1;

    for (row_number next; rows && (next = view_step(view, number, direction)); rows -= direction)
        number = next;
    return number;
}

/* The row itself if it is shown, or else the one that best stands for it. */
static row_number nearest_shown(const struct view *view, row_number number)
{
    const struct row *row = store_row(view->store, number);

    if (!row)
        return view_step(view, 0, 1);
    if (view_is_narrowed(view)) {
        number = view_step(view, number - 1, 1);
        return number ? number : view_step(view, 0, -1);
    }
    if (!view->tree)
        return number;
    for (row_number above = row->parent; (row = store_row(view->store, above)); above = row->parent)
        number = row->folded ? above : number;
    return is_folded_miss(view, number) ? view_step(view, number, 1) : number;
}

void view_settle(struct view *view)
{
    row_number row, last;
    int count = 1;

    view->selected = nearest_shown(view, view->follow ? view->store->end - 1 : view->selected);
    last = view->top = nearest_shown(view, view->top);
    if (!last)
        return;
    for (; last != view->selected && count < view->height && (row = view_step(view, last, 1));
         count++)
        last = row;
    if (last != view->selected) {
        int above = view->follow ? view->height - 1 : view->height / 2;

        view->top = walk(view, view->selected, -above);
    }
    /* No blank lines below while there are rows above. */
    view->top = walk(view, walk(view, view->top, view->height - 1), 1 - view->height);
}

static bool is_on_page(const struct view *view, row_number number)
{
    row_number row = view->top;

    for (int i = 1; i < view->height && row && row != number; i++)
        row = view_step(view, row, 1);
    return row == number;
}

void view_move(struct view *view, int rows)
{
    view_settle(view);
    view->follow = view->follow && rows > 0;
    view->selected = walk(view, view->selected, rows);
    if (!is_on_page(view, view->selected))
        view->top = walk(view, view->top, rows);
}

void view_scroll(struct view *view, int rows)
{
    view_settle(view);
    view->follow = view->follow && rows > 0;
    view->selected = walk(view, view->selected, rows);
    view->top = walk(view, view->top, rows);
}

void view_select(struct view *view, row_number number)
{
    struct row *row = store_row(view->store, number);

    if (!row)
        return;
    view->follow = false;
    view->selected = number;
    if (search_match(view->search, search_rank(view->search, number)) != number)
        view->narrow = false;
    if (!view_is_tree(view))
        return;
    view->show_misses |= row->is_miss;
    while ((row = store_row(view->store, row->parent)))
        row->folded = false;
}
