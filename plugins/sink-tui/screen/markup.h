/*
 * Styled text in a buffer: UTF-8 in which a tag changes the style. Traced bytes enter it only
 * escaped, so they can hold neither a tag nor a line break.
 */
#ifndef TUI_MARKUP_H
#define TUI_MARKUP_H

#include "screen/theme.h"

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/value.h>

/* A tag is this byte and one that stands for the style. */
#define MARKUP_TAG      '\1'
#define MARKUP_TAG_SIZE 2

/* Takes no room. The rest of a wrapped line is indented to here. */
#define MARKUP_INDENT '\t'

static inline void markup_style(struct tw_buffer *out, enum style style)
{
    char tag[MARKUP_TAG_SIZE] = {MARKUP_TAG, (char)('A' + style)};

    tw_buffer_add(out, tag, sizeof(tag));
}

static inline enum style markup_tag_style(const char *tag)
{
    return tag[1] - 'A';
}

/* Adds text of our own. */
static inline void markup_add(struct tw_buffer *out, enum style style, const char *text)
{
    markup_style(out, style);
    tw_buffer_add_string(out, text);
}

#define markup_printf(out, style, ...)                                                             \
    (markup_style(out, style), tw_buffer_printf(out, __VA_ARGS__))

/*
 * Add a prefix and a value: as a shell word, or as prose. Both are in `style` only if the value is
 * whole, and say what is wrong with it if not.
 */
void markup_word(struct tw_buffer *out, enum style style, const char *prefix,
                 const struct tw_value *value);
void markup_prose(struct tw_buffer *out, enum style style, const char *prefix,
                  const struct tw_value *value);

/* Adds a prefix and what is wrong with a value; nothing if it is whole. */
void markup_state(struct tw_buffer *out, const char *prefix, const struct tw_value *value);

/* The length of a tag and of the text up to the next. */
size_t markup_piece_length(const char *markup, size_t length);

/* Appends the text alone. */
void markup_strip(const struct tw_buffer *markup, struct tw_buffer *out);

#endif
