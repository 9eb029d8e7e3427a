#include "format/directive.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <stdio.h>

static int32_t amount_take(struct span *text, int32_t fallback)
{
    if (span_take(text, "*"))
        return AMOUNT_STAR;
    span_take_int(text, &fallback);
    return fallback;
}

static uint32_t size_take(struct span *text)
{
    if (span_take(text, "ll") || span_take(text, "L") || span_take(text, "j"))
        return 8;
    if (span_take(text, "l") || span_take(text, "z") || span_take(text, "Z") ||
        span_take(text, "t"))
        return 0;
    return span_take(text, "hh") ? 1 : span_take(text, "h") ? 2 : 4;
}

bool directive_take(struct span *text, struct directive *directive)
{
    *directive = (struct directive){0};
    for (; span_starts_any(*text, "-+ #0"); text->at++) {
        directive->left_justified |= *text->at == '-';
        directive->zero_padded |= *text->at == '0';
        directive->alternate |= *text->at == '#';
        if (*text->at == '+' || (*text->at == ' ' && !directive->sign))
            directive->sign = *text->at;
    }
    directive->width = amount_take(text, AMOUNT_NONE);
    directive->precision = span_take(text, ".") ? amount_take(text, 0) : AMOUNT_NONE;
    directive->size = size_take(text);
    if (span_empty(*text))
        return false;
    directive->letter = *text->at++;
    /* The kernel takes every letter and digit after %p as part of it. */
    for (size_t i = 0; directive->letter == 'p' && !span_empty(*text) &&
                       (is_letter(*text->at) || is_digit(*text->at));
         i++, text->at++) {
        if (i + 1 < sizeof(directive->extension))
            directive->extension[i] = *text->at;
    }
    return true;
}

bool directive_is_integer(const struct directive *directive)
{
    return directive->letter && strchr("diuoxX", directive->letter);
}

static size_t shortfall(int64_t wanted, size_t length)
{
    wanted = wanted < DIRECTIVE_TEXT_LIMIT ? wanted : DIRECTIVE_TEXT_LIMIT;
    return wanted > (int64_t)length ? (size_t)wanted - length : 0;
}

static void add_padded(struct tw_buffer *out, const struct directive *directive, const char *prefix,
                       size_t zeros, struct span text)
{
    size_t spaces = shortfall(directive->width, strlen(prefix) + zeros + span_length(text));

    tw_buffer_add_repeated(out, ' ', directive->left_justified ? 0 : spaces);
    tw_buffer_add_string(out, prefix);
    tw_buffer_add_repeated(out, '0', zeros);
    tw_buffer_add(out, text.at, span_length(text));
    tw_buffer_add_repeated(out, ' ', directive->left_justified ? spaces : 0);
}

void directive_add_integer(struct tw_buffer *out, const struct directive *directive, uint64_t bits,
                           uint32_t size)
{
    bool is_signed = directive->letter == 'd' || directive->letter == 'i';
    uint64_t value = bytes_extend(bits, size, is_signed);
    char sign[2] = {is_signed ? directive->sign : '\0'};
    const char *prefix = sign;
    char digits[24];

    if (is_signed && (int64_t)value < 0) {
        value = -value;
        prefix = "-";
    }
    if (directive->letter == 'x') {
        snprintf(digits, sizeof(digits), "%" PRIx64, value);
        prefix = directive->alternate ? "0x" : "";
    } else if (directive->letter == 'X') {
        snprintf(digits, sizeof(digits), "%" PRIX64, value);
        prefix = directive->alternate ? "0X" : "";
    } else if (directive->letter == 'o') {
        snprintf(digits, sizeof(digits), "%" PRIo64, value);
        prefix = directive->alternate && value ? "0" : "";
    } else {
        snprintf(digits, sizeof(digits), "%" PRIu64, value);
    }
    size_t zeros = shortfall(directive->precision, strlen(digits));

    if (directive->zero_padded && !directive->left_justified)
        zeros += shortfall(directive->width, strlen(prefix) + zeros + strlen(digits));
    add_padded(out, directive, prefix, zeros, span_of_string(digits));
}

void directive_add_text(struct tw_buffer *out, const struct directive *directive, struct span text)
{
    if (directive->precision >= 0 && (size_t)directive->precision < span_length(text))
        text.end = text.at + directive->precision;
    add_padded(out, directive, "", 0, text);
}
