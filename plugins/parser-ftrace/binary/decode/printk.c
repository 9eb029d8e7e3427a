#include "binary/decode/printk.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <stdio.h>

/* The kernel cuts a line well before this. */
#define TEXT_LIMIT 16384

#define AMOUNT_NONE (-1)
#define AMOUNT_STAR (-2)

/* One conversion, such as %-8lu or %pS. */
struct directive {
    struct span flags;
    int32_t width; /* or one of the two above, as is the precision */
    int32_t precision;
    struct span length; /* such as "ll" */
    char letter;
    char extension; /* the first letter after %p, or 0 */
};

struct printk {
    const struct page_layout *layout;
    struct addresses *addresses;
    struct tw_buffer *out;
    struct span arguments;
    size_t used;
    bool failed;
};

static struct span take_any_of(struct span *format, const char *set)
{
    const char *start = format->at;

    while (format->at < format->end && *format->at && strchr(set, *format->at))
        format->at++;
    return (struct span){start, format->at};
}

static int32_t take_amount(struct span *format, int32_t fallback)
{
    if (span_take(format, "*"))
        return AMOUNT_STAR;
    span_take_int(format, &fallback);
    return fallback;
}

/* Takes the text up to the next conversion and, returning true, that too. */
static bool directive_take(struct span *format, struct span *literal, struct directive *directive)
{
    const char *percent = span_find(*format, "%");

    *literal = (struct span){format->at, percent ? percent : format->end};
    format->at = percent ? percent + 1 : format->end;
    directive->flags = take_any_of(format, "-+ #0");
    directive->width = take_amount(format, AMOUNT_NONE);
    directive->precision = span_take(format, ".") ? take_amount(format, 0) : AMOUNT_NONE;
    directive->length = take_any_of(format, "hlLzZt");
    if (span_empty(*format))
        return false;
    directive->letter = *format->at++;
    directive->extension = '\0';
    while (directive->letter == 'p' && format->at < format->end &&
           (is_letter(*format->at) || is_digit(*format->at))) {
        if (!directive->extension)
            directive->extension = *format->at;
        format->at++;
    }
    return true;
}

/* A number is aligned to its size, but to no more than four bytes. */
static uint64_t take_number(struct printk *printk, size_t size)
{
    size_t alignment = size < 4 ? size : 4;
    size_t at = (printk->used + alignment - 1) / alignment * alignment;

    printk->failed |= at + size > span_length(printk->arguments);
    if (printk->failed)
        return 0;
    printk->used = at + size;
    return bytes_load(printk->arguments.at + at, size, printk->layout->big_endian);
}

static struct span take_string(struct printk *printk)
{
    const char *start = printk->arguments.at + printk->used;
    size_t room = printk->arguments.end - start;
    size_t length = strnlen(start, room);

    printk->failed |= length == room;
    printk->used += length + (length < room);
    return span_of(start, length);
}

static bool has_flag(const struct directive *directive, char flag)
{
    return memchr(directive->flags.at, flag, span_length(directive->flags)) != NULL;
}

static size_t shortfall(int64_t wanted, size_t length)
{
    wanted = wanted < TEXT_LIMIT ? wanted : TEXT_LIMIT;
    return wanted > (int64_t)length ? (size_t)wanted - length : 0;
}

static void add_padded(struct printk *printk, const struct directive *directive, const char *prefix,
                       size_t zeros, struct span text)
{
    size_t spaces = shortfall(directive->width, strlen(prefix) + zeros + span_length(text));
    bool left = has_flag(directive, '-');

    if (printk->failed)
        return;
    tw_buffer_add_repeated(printk->out, ' ', left ? 0 : spaces);
    tw_buffer_add_string(printk->out, prefix);
    tw_buffer_add_repeated(printk->out, '0', zeros);
    tw_buffer_add(printk->out, text.at, span_length(text));
    tw_buffer_add_repeated(printk->out, ' ', left ? spaces : 0);
}

static size_t integer_size(const struct printk *printk, struct span length)
{
    if (span_empty(length))
        return 4;
    if (*length.at == 'h')
        return span_is(length, "hh") ? 1 : 2;
    return span_is(length, "ll") || span_is(length, "L") ? 8 : printk->layout->long_size;
}

static void add_integer(struct printk *printk, const struct directive *directive)
{
    size_t size = integer_size(printk, directive->length);
    uint64_t value = take_number(printk, size);
    bool alternate = has_flag(directive, '#');
    const char *prefix = "";
    char digits[24];

    if (directive->letter == 'd' || directive->letter == 'i') {
        bool negative = bytes_sign_extend(value, size) < 0;

        value = negative ? -(uint64_t)bytes_sign_extend(value, size) : value;
        prefix = negative                   ? "-"
                 : has_flag(directive, '+') ? "+"
                 : has_flag(directive, ' ') ? " "
                                            : "";
    }
    if (directive->letter == 'x') {
        snprintf(digits, sizeof(digits), "%" PRIx64, value);
        prefix = alternate ? "0x" : "";
    } else if (directive->letter == 'X') {
        snprintf(digits, sizeof(digits), "%" PRIX64, value);
        prefix = alternate ? "0X" : "";
    } else if (directive->letter == 'o') {
        snprintf(digits, sizeof(digits), "%" PRIo64, value);
        prefix = alternate && value ? "0" : "";
    } else {
        snprintf(digits, sizeof(digits), "%" PRIu64, value);
    }
    size_t zeros = shortfall(directive->precision, strlen(digits));

    if (has_flag(directive, '0') && !has_flag(directive, '-'))
        zeros += shortfall(directive->width, strlen(prefix) + zeros + strlen(digits));
    add_padded(printk, directive, prefix, zeros, span_of_string(digits));
}

static void add_string(struct printk *printk, const struct directive *directive)
{
    struct span text = take_string(printk);

    if (directive->precision >= 0 && (size_t)directive->precision < span_length(text))
        text.end = text.at + directive->precision;
    add_padded(printk, directive, "", 0, text);
}

static void add_pointer(struct printk *printk, const struct directive *directive)
{
    uint32_t size = printk->layout->long_size;
    bool is_symbol = directive->extension && strchr("sSfF", directive->extension);
    char digits[24];

    /* What must be dereferenced, such as %pI4, was turned into text while it was still there. */
    if (!is_symbol && directive->extension && !strchr("xKe", directive->extension)) {
        add_padded(printk, directive, "", 0, take_string(printk));
        return;
    }
    uint64_t address = take_number(printk, size);
    const struct address_name *found =
        is_symbol ? addresses_find(printk->addresses, TABLE_SYMBOLS, address) : NULL;

    if (found) {
        address_name_print(printk->out, found, address, strchr("SF", directive->extension));
        return;
    }
    snprintf(digits, sizeof(digits), "%0*" PRIx64, is_symbol ? 1 : 2 * (int)size, address);
    add_padded(printk, directive, is_symbol ? "0x" : "", 0, span_of_string(digits));
}

static void add_conversion(struct printk *printk, struct directive *directive)
{
    if (directive->width == AMOUNT_STAR) {
        directive->width = (int32_t)take_number(printk, 4);
        if (directive->width < 0 && directive->width != INT32_MIN) {
            directive->width = -directive->width;
            directive->flags = span_of_string("-");
        }
    }
    if (directive->precision == AMOUNT_STAR)
        directive->precision = (int32_t)take_number(printk, 4);

    if (directive->letter == '%') {
        tw_buffer_add_char(printk->out, '%');
    } else if (directive->letter == 'c') {
        char byte = take_number(printk, 1);

        add_padded(printk, directive, "", 0, span_of(&byte, 1));
    } else if (directive->letter == 's') {
        add_string(printk, directive);
    } else if (directive->letter == 'p') {
        add_pointer(printk, directive);
    } else if (strchr("diuoxX", directive->letter)) {
        add_integer(printk, directive);
    } else {
        printk->failed = true;
    }
}

int printk_render(struct tw_buffer *out, const struct page_layout *layout,
                  struct addresses *addresses, const char *format, struct span arguments)
{
    struct printk printk = {
        .layout = layout, .addresses = addresses, .out = out, .arguments = arguments};
    struct span rest = span_of(format, strnlen(format, TEXT_LIMIT));

    while (!span_empty(rest) && !printk.failed) {
        struct directive directive;
        struct span literal;
        bool found = directive_take(&rest, &literal, &directive);

        tw_buffer_add(printk.out, literal.at, span_length(literal));
        if (found)
            add_conversion(&printk, &directive);
        printk.failed |= printk.out->length >= TEXT_LIMIT;
    }
    return printk.failed ? -EBADMSG : 0;
}
