#include "screen/pen.h"

#include <tracewire/sdk/text/text.h>

#define LONGEST_KEPT_WORD 40 /* a longer one is broken where the line ends */

static struct look pen_look(const struct pen *pen)
{
    const struct look *looks = pen->screen->theme.looks;
    struct look look = looks[pen->style], selected = looks[STYLE_SELECTED];

    if (!pen->selected || pen->style == STYLE_MATCH)
        return look;
    /* Reversed, every colour would become a background of its own. */
    if (selected.foreground == LOOK_DEFAULT_COLOR && !(selected.attributes & LOOK_REVERSE))
        selected.foreground = look.foreground;
    selected.attributes |= look.attributes & LOOK_UNDERLINE;
    return selected;
}

static void break_line(struct pen *pen)
{
    pen->line++;
    pen->column = pen->indent;
}

static void put_cell(struct pen *pen, wchar_t character, int width)
{
    if (pen->wrap && pen->column + width > pen->area.width)
        break_line(pen);
    if (pen->column + width > pen->area.width)
        pen->cut = true;
    else if (pen->column >= 0 && pen->line >= 0 && pen->line < pen->area.height)
        screen_put(pen->screen, pen->area.y + pen->line, pen->area.x + pen->column,
                   (wchar_t[]){character, 0}, pen_look(pen));
    pen->column += width;
}

/* What takes no column in this locale, whether unprintable or invisible, is spelled out. */
static void put_character(struct pen *pen, uint32_t code)
{
    int width = code >= ' ' && code <= '~' ? 1 : wcwidth((wchar_t)code);
    char spelled[16];

    if (width > 0) {
        put_cell(pen, (wchar_t)code, width);
        return;
    }
    snprintf(spelled, sizeof(spelled), code > 0xffff ? "\\U%08x" : "\\u%04x", code);
    for (const char *at = spelled; *at; at++)
        put_cell(pen, (wchar_t)*at, 1);
}

/* Whether the word after a space would be broken here, though it is short. */
static bool next_word_overflows(const struct pen *pen, const char *at, const char *end)
{
    int width = 0;

    for (; at < end && *at != ' ' && *at != '\n' && width <= LONGEST_KEPT_WORD; at++)
        width += *at == MARKUP_TAG ? -1 : (*at & 0xc0) != 0x80;
    return width && width <= LONGEST_KEPT_WORD && pen->column + width >= pen->area.width;
}

static void write_bytes(struct pen *pen, const char *at, const char *end)
{
    for (size_t size; at < end && !pen->cut; at += size) {
        uint32_t code = '?';

        size = 1;
        if (*at == MARKUP_TAG) {
            pen->style = markup_tag_style(at);
            size = MARKUP_TAG_SIZE;
        } else if (*at == MARKUP_INDENT) {
            pen->indent = pen->column < pen->area.width / 2 ? pen->column : 0;
        } else if (*at == '\n') {
            pen->indent = 0;
            break_line(pen);
        } else if (*at == ' ' && pen->wrap && next_word_overflows(pen, at + 1, end)) {
            break_line(pen);
        } else {
            size = tw_text_decode(at, end - at, &code);
            put_character(pen, size ? code : '?');
            size += !size;
        }
    }
}

void pen_write(struct pen *pen, const struct tw_buffer *markup)
{
    pen->style = STYLE_TEXT;
    if (markup->failed)
        pen_text(pen, STYLE_UNREADABLE, "<out of memory>");
    else if (markup->length)
        write_bytes(pen, markup->data, markup->data + markup->length);
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
    pen->style = style;
    write_bytes(pen, text, text + strlen(text));
}

void pen_pad(struct pen *pen, int column)
{
    pen->style = STYLE_TEXT;
    while (pen->column < column && pen->column < pen->area.width)
        put_cell(pen, L' ', 1);
}

int pen_measure(struct screen *screen, const struct tw_buffer *markup)
{
    struct pen pen = pen_in(screen, (struct rect){.width = screen->width});

    pen_write(&pen, markup);
    return pen.column;
}

void pen_box(struct screen *screen, struct rect area, enum style style)
{
    static const char *const unicode[][3] = {{"╭", "─", "╮"}, {"│", " ", "│"}, {"╰", "─", "╯"}};
    static const char *const ascii[][3] = {{"+", "-", "+"}, {"|", " ", "|"}, {"+", "-", "+"}};

    screen_blank(area);
    for (int line = 0; line < area.height; line++) {
        int band = (line > 0) + (line == area.height - 1);
        const char *const *glyphs = screen->unicode ? unicode[band] : ascii[band];
        struct pen pen = pen_on_line(screen, area, line);

        pen_text(&pen, style, glyphs[0]);
        while (band != 1 && pen.column < area.width - 1)
            pen_text(&pen, style, glyphs[1]);
        pen.column = area.width - 1;
        pen_text(&pen, style, glyphs[2]);
    }
}

void pen_caption(struct screen *screen, struct rect box, int line, bool right,
                 const struct tw_buffer *markup)
{
    struct pen pen = pen_in(screen, (struct rect){box.y + line, box.x + 2, 1, box.width - 4});
    int spare = pen.area.width - pen_measure(screen, markup) - 2;

    if (!markup->length)
        return;
    pen.column = right && spare > 0 ? spare : 0;
    pen_text(&pen, STYLE_TEXT, " ");
    pen_write(&pen, markup);
    pen_text(&pen, STYLE_TEXT, " ");
}
