#include "list/list.h"
#include "screen/pen.h"
#include "state/row_text.h"

#include <inttypes.h>

#define GUIDE_LIMIT      12 /* levels of the tree that are drawn */
#define COMM_WIDTH_LIMIT 15

static void draw_guides(struct tui *tui, struct pen *pen, const struct row *row)
{
    const struct screen *screen = &tui->screen;
    const struct row *path[GUIDE_LIMIT], *above = row;
    int depth = 0;

    for (; depth < GUIDE_LIMIT && store_row(&tui->store, above->parent); depth++) {
        path[depth] = above;
        above = store_row(&tui->store, above->parent);
    }
    if (above->link != TW_LINK_NONE)
        pen_text(pen, STYLE_DIM, pen_glyph(screen, "…", "~"));
    while (depth-- > 1)
        pen_text(pen, STYLE_DIM, path[depth]->next ? pen_glyph(screen, "│ ", "| ") : "  ");
    if (above != row)
        pen_text(pen, STYLE_DIM,
                 row->next ? pen_glyph(screen, "├ ", "|-") : pen_glyph(screen, "└ ", "`-"));
    if (row->folded && row->children.first)
        pen_text(pen, STYLE_KEY, "[+] ");
}

static void draw_part(struct tui *tui, struct pen *pen, row_number number, enum part part)
{
    tw_buffer_clear(&tui->piece);
    tw_buffer_clear(&tui->line);
    store_markup(&tui->store, number, part, &tui->piece);
    search_highlight(&tui->search, &tui->piece, &tui->line);
    pen_write(pen, &tui->line);
}

/* What scrolls sideways. */
static void draw_body(struct tui *tui, struct pen *pen, row_number number)
{
    const struct row *row = store_row(&tui->store, number);
    unsigned parts = row_text_parts(tui);
    int start = pen->column;

    draw_part(tui, pen, number, PART_COMM);
    pen_pad(pen, start + tui->columns.comm_width);
    pen_text(pen, STYLE_TEXT, " ");
    if (view_is_tree(&tui->view))
        draw_guides(tui, pen, row);
    for (enum part part = PART_CWD; part < PART_COMMAND; part++) {
        if (parts & 1U << part && row->parts[part]) {
            draw_part(tui, pen, number, part);
            pen_text(pen, STYLE_TEXT, " ");
        }
    }
    draw_part(tui, pen, number, PART_COMMAND);
    if (row->misses && view_is_tree(&tui->view) && !tui->view.show_misses) {
        tw_buffer_clear(&tui->line);
        markup_printf(&tui->line, STYLE_DIM, "  (%u PATH miss%s)", row->misses,
                      row->misses == 1 ? "" : "es");
        pen_write(pen, &tui->line);
    }
}

static void draw_row(struct tui *tui, struct pen pen, row_number number)
{
    bool selected = number == tui->view.selected;

    pen.selected = selected && !tui->panes.terminal_focused;
    pen_text(&pen, STYLE_KEY, selected ? ">" : " ");
    tw_buffer_clear(&tui->line);
    row_text_head(tui, number, &tui->line);
    pen_write(&pen, &tui->line);
    if (pen.cut)
        return;
    pen.area.x += pen.column;
    pen.area.width -= pen.column;
    pen.column = 0;
    pen_pad(&pen, pen.selected ? pen.area.width : 0);
    pen.column = -tui->columns.scrolled;
    draw_body(tui, &pen, number);
    if (!pen.cut)
        return;
    tui->columns.cut = true;
    pen.cut = false;
    pen.column = pen.area.width++; /* on the border, so that it hides nothing */
    pen.selected = false;
    pen_text(&pen, STYLE_DIM, pen_glyph(&tui->screen, "…", ">"));
}

static void widen_columns(struct tui *tui, row_number number)
{
    struct columns *columns = &tui->columns;
    int width = snprintf(NULL, 0, "%d", store_row(&tui->store, number)->pid);

    if (width > columns->pid_width)
        columns->pid_width = width;
    width = snprintf(NULL, 0, "#%" PRIu64, store_row(&tui->store, number)->id);
    if (width > columns->id_width)
        columns->id_width = width;
    tw_buffer_clear(&tui->piece);
    store_markup(&tui->store, number, PART_COMM, &tui->piece);
    width = pen_measure(&tui->screen, &tui->piece);
    if (width > columns->comm_width && width <= COMM_WIDTH_LIMIT)
        columns->comm_width = width;
}

static void draw_captions(struct tui *tui, struct rect box)
{
    const struct store *store = &tui->store;
    const struct view *view = &tui->view;
    const struct row *selected = store_row(store, view->selected);
    struct tw_buffer *line = &tui->line;

    tw_buffer_clear(line);
    markup_add(line, tui->panes.terminal_focused ? STYLE_TITLE : STYLE_FOCUS, "Events");
    markup_printf(line, STYLE_TEXT, " %" PRIu64 " of %" PRIu64, view->selected, store->end - 1);
    if (store->first > 1)
        markup_printf(line, STYLE_WARNING, ", %" PRIu64 " evicted", store->first - 1);
    markup_printf(line, STYLE_DIM, "%s%s%s", view_is_tree(view) ? " [tree]" : "",
                  view_is_narrowed(view) ? " [matches]" : "", view->follow ? " [follow]" : "");
    pen_caption(&tui->screen, box, 0, false, line);
    tw_buffer_clear(line);
    if (selected && selected->has_id)
        markup_printf(line, STYLE_DIM, "#%" PRIu64, selected->id);
    pen_caption(&tui->screen, box, box.height - 1, false, line);
    pen_caption(&tui->screen, box, box.height - 1, true, &tui->outcome);
}

void list_draw(struct tui *tui)
{
    struct rect box = tui->panes.list, area = rect_inside(box);
    struct view *view = &tui->view;
    row_number number;

    view_settle(view);
    pen_box(&tui->screen, box, tui->panes.terminal_focused ? STYLE_BORDER : STYLE_FOCUS);
    draw_captions(tui, box);
    number = view->top;
    for (int line = 0; line < area.height && number; line++, number = view_step(view, number, 1))
        widen_columns(tui, number);
    tui->columns.cut = false;
    number = view->top;
    for (int line = 0; line < area.height && number; line++, number = view_step(view, number, 1))
        draw_row(tui, pen_on_line(&tui->screen, area, line), number);
    if (!view->top) {
        struct pen pen = pen_in(&tui->screen, area);

        pen_text(&pen, STYLE_DIM, view_is_narrowed(view) ? " No match" : " No events");
    }
}
