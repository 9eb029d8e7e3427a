#include "text/payload/template_cut.h"

#include "text/payload/pairs.h"

/* Bounds the backtracking, in bytes looked at for each byte of payload. */
#define EFFORT_PER_BYTE 64

struct matcher {
    const struct line_template *template;
    const char *end;
    bool lenient;
    ptrdiff_t effort;
    struct span texts[PRINT_FMT_MAX_CONVERSIONS];
};

static bool match_from(struct matcher *matcher, size_t index, const char *at);

/* An editor may have removed the blanks at the end of a line. */
static inline bool literal_take(struct span *text, struct span literal)
{
    size_t length = span_length(literal);

    if (span_length(*text) < length) {
        length = span_length(*text);
        if (span_length(span_trim_end(literal)) > length)
            return false;
    }
    if (memcmp(text->at, literal.at, length) != 0)
        return false;
    text->at += length;
    return true;
}

/* Where the number that starts the text ends; NULL if there is none. */
static const char *number_end(const struct piece *piece, struct span text)
{
    const char *digits;

    if (span_length(text) > piece->max_length)
        text.end = text.at + piece->max_length;
    if (piece->padded)
        span_take_spaces(&text);
    if (piece->kind == PIECE_HEX)
        span_take(&text, "0x");
    else if (!span_take(&text, "-"))
        span_take(&text, "+");
    digits = text.at;
    while (text.at < text.end &&
           (is_digit(*text.at) ||
            (piece->kind == PIECE_HEX && (*text.at | 0x20) >= 'a' && (*text.at | 0x20) <= 'f')))
        text.at++;
    return text.at > digits ? text.at : NULL;
}

/* The furthest that a piece of text can reach. */
static const char *text_limit(const struct piece *piece, struct span text)
{
    const char *equals;

    if (piece->kind == PIECE_TEXT && span_length(text) > piece->max_length)
        return text.at + piece->max_length;
    if (piece->ends_at_key)
        return pair_find_next(text);
    equals = piece->kind == PIECE_TEXT ? NULL : memchr(text.at, '=', span_length(text));
    return equals ? equals : text.end;
}

static bool match_last_text(struct matcher *matcher, size_t index, struct span text,
                            const char *limit)
{
    struct span tail = matcher->template->tail;

    if (!span_empty(tail) || text.end > limit) {
        tail = span_trim_end(tail);
        text = span_trim_end(text);
        if (span_length(text) < span_length(tail))
            return false;
        text.end -= span_length(tail);
        if (text.end > limit || memcmp(text.end, tail.at, span_length(tail)) != 0)
            return false;
    }
    matcher->texts[index] = text;
    return true;
}

static bool match_text(struct matcher *matcher, size_t index, struct span text)
{
    const struct piece *piece = &matcher->template->pieces[index];
    const char *limit = text_limit(piece, text);
    const char *start = text.at;

    matcher->effort -= piece->kind == PIECE_TEXT && !piece->ends_at_key ? 0 : limit - start;
    if (index + 1 == matcher->template->piece_count)
        return match_last_text(matcher, index, text, limit);
    if (piece->padded)
        span_take_spaces(&text);
    for (const char *at = text.at; at <= limit && matcher->effort > 0; at++) {
        struct span next = piece[1].literal;
        const char *from = at;

        if (!span_empty(next)) {
            at = memchr(from, *next.at, (size_t)(limit - from));
            at = at ? at : limit;
        }
        matcher->effort -= at - from + 1;
        /* The padding of "%-8s %s" is not the start of the next piece. */
        if (piece->padded && span_is(next, " ") && span_starts((struct span){at, text.end}, "  "))
            continue;
        matcher->texts[index] = (struct span){start, at};
        if (match_from(matcher, index + 1, at))
            return true;
    }
    return false;
}

static bool match_from(struct matcher *matcher, size_t index, const char *at)
{
    const struct line_template *template = matcher->template;
    struct span text = {at, matcher->end};

    for (; index < template->piece_count; index++) {
        const struct piece *piece = &template->pieces[index];
        const char *end;

        if (!literal_take(&text, piece->literal))
            return false;
        if (piece->kind == PIECE_CHARACTER)
            end = span_empty(text) ? text.at : text.at + 1;
        else if (piece->kind == PIECE_TEXT || matcher->lenient)
            return match_text(matcher, index, text);
        else
            end = number_end(piece, text);
        if (!end)
            return false;
        matcher->effort -= end - text.at;
        matcher->texts[index] = (struct span){text.at, end};
        text.at = end;
    }
    return literal_take(&text, span_trim_end(template->tail)) && span_empty(span_trim_end(text));
}

bool template_cut(const struct line_template *template, struct span payload, bool lenient,
                  struct cut *cut)
{
    struct matcher matcher;

    span_take_spaces(&payload);
    matcher.template = template;
    matcher.end = payload.end;
    matcher.lenient = lenient;
    matcher.effort = EFFORT_PER_BYTE * (ptrdiff_t)(span_length(payload) + template->piece_count);
    if (!match_from(&matcher, 0, payload.at))
        return false;

    cut_reset(cut, template->format);
    for (size_t i = 0; i < template->binding_count; i++) {
        const struct binding *binding = &template->bindings[i];
        struct span text = {matcher.texts[binding->first].at, matcher.texts[binding->last].end};
        enum value_style style = binding->style;

        if (template->pieces[binding->first].padded)
            text = span_trim(text);
        else if (text.end == payload.end && style != STYLE_STRING)
            text = span_trim_end(text); /* a terminal's padding, in pasted text */
        if (binding->or_zero && span_is(text, "0"))
            style = STYLE_SYMBOLIC;
        if (binding->has_hex_prefix && text.at - payload.at >= 2 && text.at[-1] == 'x')
            text.at -= 2;
        if (binding->is_element)
            cut_add_element(cut, binding->field, text, style);
        else if (binding->field)
            cut_add(cut, binding->field, text, style);
        else if (!span_empty(text) || binding->key[0] != '_')
            cut_add_undeclared(cut, span_of_string(binding->key), text);
        if (binding->label_of)
            cut->slots[binding->label_of - template->format->fields].label = text;
    }
    return true;
}
