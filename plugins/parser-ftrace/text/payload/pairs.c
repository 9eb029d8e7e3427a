#include "text/payload/pairs.h"

#define MAX_PAIRS 128

struct pair {
    struct span key;
    struct span value;
};

static bool key_take(struct span *text, struct span *key)
{
    *key = span_take_word(text);
    return !span_empty(*key) && !is_digit(*key->at) && span_length(*key) <= CUT_MAX_KEY &&
           span_take(text, "=");
}

const char *pair_find_next(struct span text)
{
    for (const char *at = text.at; (at = memchr(at, '=', (size_t)(text.end - at))); at++) {
        struct span key = span_last_word((struct span){text.at, at});

        if (key.at > text.at && key.at[-1] == ' ' && !span_empty(key) && !is_digit(*key.at) &&
            span_length(key) <= CUT_MAX_KEY)
            return key.at - 1;
    }
    return text.end;
}

static size_t pairs_find(const struct pair *pairs, size_t count, struct span key)
{
    size_t i = 0;

    while (i < count && (span_length(pairs[i].key) != span_length(key) ||
                         memcmp(pairs[i].key.at, key.at, span_length(key)) != 0))
        i++;
    return i;
}

/* A key that comes twice was once part of a string, and goes back into it. */
static size_t pairs_split(struct span text, struct pair *pairs)
{
    size_t count = 0;
    struct pair pair;

    while (key_take(&text, &pair.key)) {
        size_t earlier = pairs_find(pairs, count, pair.key);

        pair.value = (struct span){text.at, pair_find_next(text)};
        text.at = pair.value.end;
        span_take(&text, " ");
        if (earlier > 0 && earlier + 1 == count) {
            pairs[earlier - 1].value.end = pairs[earlier].value.end;
            pairs[earlier] = pair;
        } else if (earlier < count || count == MAX_PAIRS) {
            pairs[count - 1].value.end = pair.value.end;
        } else {
            pairs[count++] = pair;
        }
    }
    return count;
}

static void pair_bind(const struct pair *pair, const struct line_template *printed, struct cut *cut)
{
    const struct binding *usual = printed ? template_find_key(printed, pair->key) : NULL;
    const struct format_field *field = usual ? usual->field : NULL;
    struct span value = pair->value;

    span_take_suffix(&value, " ==>");
    if (!field && cut->format)
        field = format_find_field(cut->format, pair->key);
    if (!field || cut_has(cut, field))
        cut_add_extra(cut, pair->key, value);
    else if (field->is_text)
        cut_add(cut, field, value, STYLE_STRING);
    else
        cut_add(cut, field, span_trim(value), usual ? usual->style : STYLE_DECIMAL);
}

bool pairs_cut(const struct event_format *format, const struct line_template *printed,
               struct span payload, struct cut *cut)
{
    struct pair pairs[MAX_PAIRS];
    struct span lead = payload = span_trim(payload);
    struct span key;
    size_t count;

    lead.end = key_take(&lead, &key) ? payload.at : pair_find_next(payload);
    lead.at = payload.at;
    payload.at = lead.end;
    span_take(&payload, " ");

    cut_reset(cut, format);
    if (!span_empty(lead))
        cut_add_undeclared(cut, span_of_string(CUT_TEXT_KEY), lead);
    count = pairs_split(payload, pairs);
    for (size_t i = 0; i < count; i++)
        pair_bind(&pairs[i], printed, cut);
    return span_empty(lead);
}
