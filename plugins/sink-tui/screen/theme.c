#include "screen/theme.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define CUBE_START 16  /* 6 x 6 x 6 colours */
#define GREY_START 232 /* 24 greys */

static const struct {
    const char *name, *look;
} styles[STYLE_COUNT] = {
    [STYLE_TEXT] = {"text", ""},
    [STYLE_DIM] = {"dim", "dim"},
    [STYLE_BORDER] = {"border", "dim"},
    [STYLE_FOCUS] = {"focus", "bold cyan"},
    [STYLE_TITLE] = {"title", "bold"},
    [STYLE_KEY] = {"key", "bold cyan"},
    [STYLE_SELECTED] = {"selected", "reverse"},
    [STYLE_MATCH] = {"match", "underline black on yellow"},
    [STYLE_SUCCESS] = {"success", "green"},
    [STYLE_FAILURE] = {"failure", "bold red"},
    [STYLE_WARNING] = {"warning", "yellow"},
    [STYLE_RUNNING] = {"running", "bright-blue"},
    [STYLE_PAUSED] = {"paused", "bold magenta"},
    [STYLE_COMM] = {"comm", "cyan"},
    [STYLE_PROGRAM] = {"program", "bold"},
    [STYLE_CWD] = {"cwd", "magenta"},
    [STYLE_ADDED] = {"added", "green"},
    [STYLE_REMOVED] = {"removed", "red"},
    [STYLE_CHANGED] = {"changed", "yellow"},
    [STYLE_PARTIAL] = {"partial", "underline yellow"},
    [STYLE_UNREADABLE] = {"unreadable", "reverse red"},
};

static const char *const color_names[] = {"black",   "red",  "green", "yellow", "blue",
                                          "magenta", "cyan", "white", NULL};

/* In the order of the LOOK_* bits. */
static const char *const attribute_names[] = {"bold",    "dim",   "italic", "underline",
                                              "reverse", "blink", NULL};

short palette_nearest(unsigned rgb)
{
    int red = rgb >> 16 & 0xff, green = rgb >> 8 & 0xff, blue = rgb & 0xff;
    int cube = 0;

    if (abs(red - green) < 10 && abs(green - blue) < 10 && green > 3 && green < 243)
        return GREY_START + (green - 3) / 10;
    for (int shift = 16; shift >= 0; shift -= 8) {
        int level = rgb >> shift & 0xff;

        cube = cube * 6 + (level < 48 ? 0 : level < 115 ? 1 : (level - 35) / 40);
    }
    return CUBE_START + cube;
}

unsigned palette_rgb(int color)
{
    unsigned rgb = 0;

    if (color >= GREY_START)
        return (8 + 10 * (color - GREY_START)) * 0x010101U;
    for (int weight = 36; weight; weight /= 6) {
        int step = (color - CUBE_START) / weight % 6;

        rgb = rgb << 8 | (step ? 55 + 40 * step : 0);
    }
    return rgb;
}

static bool word_equals(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && !memcmp(word, name, length);
}

static int find_name(const char *const *names, const char *word, size_t length)
{
    for (int i = 0; names[i]; i++) {
        if (word_equals(word, length, names[i]))
            return i;
    }
    return -1;
}

static bool parse_color(const char *word, size_t length, short *color)
{
    size_t bright = strncmp(word, "bright-", 7) == 0 ? 7 : 0;
    int named = find_name(color_names, word + bright, length - bright);

    if (named >= 0)
        *color = named + (bright ? 8 : 0);
    else if (word_equals(word, length, "default"))
        *color = LOOK_DEFAULT_COLOR;
    else if (word[0] == '#' && length == 7 && strspn(word + 1, "0123456789abcdefABCDEF") == 6)
        *color = palette_nearest(strtoul(word + 1, NULL, 16));
    else if (length <= 3 && strspn(word, "0123456789") == length)
        *color = (short)strtoul(word, NULL, 10);
    else
        return false;
    return *color < 256;
}

/* Returns NULL, or the word that makes no sense. */
static const char *parse_look(const char *text, struct look *look)
{
    const char *on = NULL;

    *look = (struct look){LOOK_DEFAULT_COLOR, LOOK_DEFAULT_COLOR, 0};
    while (*(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        int attribute = find_name(attribute_names, text, length);

        if (!on && attribute >= 0)
            look->attributes |= 1U << attribute;
        else if (!on && word_equals(text, length, "on"))
            on = text;
        else if (parse_color(text, length, on ? &look->background : &look->foreground))
            on = NULL;
        else
            return text;
        text += length;
    }
    return on;
}

static int fail_unknown(struct tw_host *host, const char *name)
{
    const char *names[STYLE_COUNT + 1] = {NULL}, *nearest;

    for (enum style style = 0; style < STYLE_COUNT; style++)
        names[style] = styles[style].name;
    nearest = tw_nearest_name(name, names);
    if (nearest)
        return tw_host_fail_option(host, "theme", "unknown style '%s'; did you mean '%s'?", name,
                                   nearest);
    return tw_host_fail_option(host, "theme", "unknown style '%s'", name);
}

int theme_init(struct theme *theme, struct tw_host *host)
{
    const struct tw_value *item = tw_value_first(tw_host_option(host, "theme"));

    for (enum style style = 0; style < STYLE_COUNT; style++)
        parse_look(styles[style].look, &theme->looks[style]);
    for (; item; item = tw_value_next(item)) {
        const char *name = tw_value_key(item, NULL), *text = "", *mistake;
        enum style style = 0;

        while (style < STYLE_COUNT && strcmp(styles[style].name, name) != 0)
            style++;
        if (style == STYLE_COUNT)
            return fail_unknown(host, name);
        tw_value_bytes(item, &text, NULL);
        mistake = parse_look(text, &theme->looks[style]);
        if (mistake)
            return tw_host_fail_option(host, "theme",
                                       "%s: '%.*s' does not fit a look such as 'bold red on 236'",
                                       name, (int)strcspn(mistake, " "), mistake);
    }
    return 0;
}
