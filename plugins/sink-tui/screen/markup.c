#include "screen/markup.h"

#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/text.h>

static enum style style_of(const struct tw_value *value, enum style whole)
{
    switch (tw_value_state(value)) {
    case TW_OK:
        return whole;
    case TW_PARTIAL:
        return STYLE_PARTIAL;
    case TW_ERROR:
        return STYLE_UNREADABLE;
    default:
        return STYLE_DIM;
    }
}

/* A whole value shares a piece with its prefix. A flawed one's underline stays off the spaces. */
static void begin_value(struct tw_buffer *out, enum style style, const char *prefix,
                        const struct tw_value *value)
{
    markup_add(out, style, prefix);
    if (tw_value_state(value) != TW_OK)
        markup_style(out, style_of(value, style));
}

void markup_word(struct tw_buffer *out, enum style style, const char *prefix,
                 const struct tw_value *value)
{
    begin_value(out, style, prefix, value);
    tw_describe_value(out, value);
}

void markup_prose(struct tw_buffer *out, enum style style, const char *prefix,
                  const struct tw_value *value)
{
    const char *data;
    size_t length;

    begin_value(out, style, prefix, value);
    if (tw_value_text(value, &data, &length) <= TW_REDACTED) {
        tw_text_escape(out, data, length);
        tw_describe_flaw(out, value);
    } else {
        tw_describe_value(out, value);
    }
}

void markup_state(struct tw_buffer *out, const char *prefix, const struct tw_value *value)
{
    if (tw_value_state(value) == TW_OK)
        return;
    begin_value(out, STYLE_TEXT, prefix, value);
    tw_describe_state(out, value);
}

size_t markup_piece_length(const char *markup, size_t length)
{
    const char *next = memchr(markup + 1, MARKUP_TAG, length - 1);

    return next ? (size_t)(next - markup) : length;
}

void markup_strip(const struct tw_buffer *markup, struct tw_buffer *out)
{
    out->failed |= markup->failed;
    for (size_t at = 0, length; at < markup->length; at += length) {
        size_t tag = markup->data[at] == MARKUP_TAG ? MARKUP_TAG_SIZE : 0;

        length = markup_piece_length(markup->data + at, markup->length - at);
        tw_buffer_add(out, markup->data + at + tag, length - tag);
    }
}
