/*
 * Which rows the list shows, in what order, and which is selected. It only ever steps from one row
 * to the next, so no order has to be rebuilt when events arrive.
 */
#ifndef TUI_VIEW_H
#define TUI_VIEW_H

#include "model/search.h"
#include "model/store.h"

struct view {
    const struct store *store;
    const struct search *search;
    bool tree, narrow, show_misses, follow;
    row_number selected, top;
    int height; /* rows that fit */
};

/* Whether only matches are listed, and whether a tree is. Narrowing wins. */
bool view_is_narrowed(const struct view *view);
bool view_is_tree(const struct view *view);

/* The row shown after (1) or before (-1) another, or 0. From 0, the first or last row. */
row_number view_step(const struct view *view, row_number number, int direction);

/* Moves the selection by that many rows, as far as they go. */
void view_move(struct view *view, int rows);

/* Moves the page, and the selection with it. */
void view_scroll(struct view *view, int rows);

/* Selects a row, and undoes whatever hides it. */
void view_select(struct view *view, row_number number);

/* Brings the selection and the page up to date with the store, the search and the height. */
void view_settle(struct view *view);

#endif
