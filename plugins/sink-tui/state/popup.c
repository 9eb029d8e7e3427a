#include "state/popup.h"

#include "screen/pen.h"
#include "state/tui.h"

#include <inttypes.h>

#define WHEEL_LINES    3
#define SCROLL_COLUMNS 16

struct popup *popup_open(struct popups *popups, const struct popup_type *type, row_number row)
{
    if (popups->count == POPUP_DEPTH)
        popup_close(popups);
    popups->stack[popups->count] = (struct popup){.type = type, .row = row};
    return &popups->stack[popups->count++];
}

void popup_close(struct popups *popups)
{
    tw_buffer_finish(&popups->stack[--popups->count].data);
}

void popup_close_all(struct popups *popups)
{
    while (popups->count)
        popup_close(popups);
}

struct popup *popup_top(struct popups *popups)
{
    return popups->count ? &popups->stack[popups->count - 1] : NULL;
}

const struct popup_type *popup_top_type(const struct popups *popups)
{
    return popups->count ? popups->stack[popups->count - 1].type : NULL;
}

/* Where the range is empty, `low` wins. */
static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    value = value > high ? high : value;
    return value < low ? low : value;
}

static struct rect text_area(struct rect box)
{
    return (struct rect){box.y + 1, box.x + 2, box.height - 2, box.width - 4};
}

/* Centres a box for that many lines, and draws it. */
static void draw_box(struct tui *tui, struct popup *popup, struct rect room, int64_t lines)
{
    struct rect *box = &popup->box;
    struct tw_buffer *caption = &tui->piece;

    box->height = popup->type->tall ? room.height : (int)clamp(lines + 2, 3, room.height);
    box->y = room.y + (room.height - box->height) / 2;
    box->x = room.x + (room.width - box->width) / 2;
    popup->top = clamp(popup->top, 0, lines - (box->height - 2));
    pen_box(&tui->screen, *box, STYLE_FOCUS);
    tw_buffer_clear(caption);
    markup_add(caption, STYLE_FOCUS, popup->type->title);
    if (popup->type->write_title)
        popup->type->write_title(tui, popup, caption);
    pen_caption(&tui->screen, *box, 0, false, caption);
}

static void draw_position(struct tui *tui, const struct popup *popup, int64_t lines)
{
    int64_t last = popup->top + popup->box.height - 2;

    tw_buffer_clear(&tui->piece);
    if (popup->top || last < lines)
        markup_printf(&tui->piece, STYLE_DIM, "lines %" PRId64 "-%" PRId64 " of %" PRId64,
                      popup->top + 1, last, lines);
    pen_caption(&tui->screen, popup->box, popup->box.height - 1, true, &tui->piece);
}

static void draw_page(struct tui *tui, struct popup *popup, struct rect room)
{
    struct pen pen = pen_in(&tui->screen, (struct rect){.width = text_area(popup->box).width});
    int lines;

    tw_buffer_clear(&tui->line);
    popup->type->write(tui, popup, &tui->line);
    pen.wrap = true;
    pen_write(&pen, &tui->line);
    lines = pen.line + (pen.column > 0);
    draw_box(tui, popup, room, lines);
    pen = pen_in(&tui->screen, text_area(popup->box));
    pen.wrap = true;
    pen.line = -(int)popup->top;
    pen_write(&pen, &tui->line);
    draw_position(tui, popup, lines);
}

static void draw_menu(struct tui *tui, struct popup *popup, struct rect room)
{
    int64_t count = (int64_t)popup->type->count(tui, popup);
    struct rect area;

    popup->selected = clamp(popup->selected, 0, count - 1);
    popup->top = clamp(popup->top, popup->selected - (room.height - 3), popup->selected);
    draw_box(tui, popup, room, count);
    area = text_area(popup->box);
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_on_line(&tui->screen, area, line);

        if (!count) {
            pen_text(&pen, STYLE_DIM, popup->type->empty);
            break;
        }
        tw_buffer_clear(&tui->line);
        popup->type->write_line(tui, popup, popup->top + line, &tui->line);
        pen.selected = popup->top + line == popup->selected;
        pen_pad(&pen, area.width);
        pen.column = -popup->scrolled;
        pen_text(&pen, STYLE_KEY, pen.selected ? "> " : "  ");
        pen_write(&pen, &tui->line);
    }
    draw_position(tui, popup, count);
}

void popup_draw(struct tui *tui, struct rect room)
{
    struct popup *popup = popup_top(&tui->popups);
    int width = popup->type->width;

    popup->box.width = width && width < room.width ? width : room.width;
    if (popup->type->write)
        draw_page(tui, popup, room);
    else
        draw_menu(tui, popup, room);
}

/* A page's end is known only when it is drawn. */
static void move(struct tui *tui, struct popup *popup, int64_t lines)
{
    if (popup->type->write)
        popup->top = clamp(popup->top + lines, 0, INT32_MAX);
    else
        popup->selected =
            clamp(popup->selected + lines, 0, (int64_t)popup->type->count(tui, popup) - 1);
}

static int lines_moved(const struct popup *popup, enum action action)
{
    int page = popup->box.height > 3 ? popup->box.height - 3 : 1;

    switch (action) {
    case ACTION_UP:
        return -1;
    case ACTION_DOWN:
        return 1;
    case ACTION_PAGE_UP:
        return -page;
    case ACTION_PAGE_DOWN:
        return page;
    case ACTION_HOME:
        return -INT32_MAX;
    case ACTION_END:
        return INT32_MAX;
    default:
        return 0;
    }
}

void popup_act(struct tui *tui, enum action action)
{
    struct popup *popup = popup_top(&tui->popups);

    move(tui, popup, lines_moved(popup, action));
    if (action == ACTION_LEFT && popup->scrolled)
        popup->scrolled -= SCROLL_COLUMNS;
    else if (action == ACTION_RIGHT && popup->scrolled < INT16_MAX)
        popup->scrolled += SCROLL_COLUMNS;
    if (popup->type->act)
        popup->type->act(tui, popup, action);
    if (action == ACTION_CLOSE)
        popup_close(&tui->popups);
}

void popup_mouse(struct tui *tui, const struct key *key)
{
    struct popup *popup = popup_top(&tui->popups);
    int64_t line = popup->top + key->y - popup->box.y - 1;

    if (key->button == BUTTON_WHEEL_UP || key->button == BUTTON_WHEEL_DOWN)
        move(tui, popup, key->button == BUTTON_WHEEL_UP ? -WHEEL_LINES : WHEEL_LINES);
    if (key->button != BUTTON_LEFT)
        return;
    if (!rect_contains(popup->box, key->y, key->x))
        popup_act(tui, ACTION_CLOSE);
    else if (popup->type->write || !rect_contains(rect_inside(popup->box), key->y, key->x))
        return;
    else if (line == popup->selected)
        popup_act(tui, ACTION_ACCEPT);
    else
        move(tui, popup, line - popup->selected);
}
