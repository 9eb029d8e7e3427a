#include "binary/decode/printk.h"

#include "base/bytes.h"
#include "format/directive.h"

#include <inttypes.h>
#include <stdio.h>

struct printk {
    const struct page_layout *layout;
    struct addresses *addresses;
    struct tw_buffer *out;
    struct span arguments;
    size_t used;
    bool failed;
};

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

static void add_text(struct printk *printk, struct directive directive, struct span text)
{
    if (directive.letter != 's')
        directive.precision = AMOUNT_NONE;
    if (!printk->failed)
        directive_add_text(printk->out, &directive, text);
}

static void add_pointer(struct printk *printk, const struct directive *directive)
{
    uint32_t size = printk->layout->long_size;
    char extension = directive->extension[0];
    bool is_symbol = extension && strchr("sSfF", extension);
    char digits[24];

    /* What must be dereferenced, such as %pI4, was turned into text while it was still there. */
    if (!is_symbol && extension && !strchr("xKe", extension)) {
        add_text(printk, *directive, take_string(printk));
        return;
    }
    uint64_t address = take_number(printk, size);
    struct place found =
        is_symbol ? addresses_find(printk->addresses, TABLE_SYMBOLS, address) : (struct place){0};

    if (found.name) {
        place_print(printk->out, found, strchr("SF", extension));
        return;
    }
    snprintf(digits, sizeof(digits), "%s%0*" PRIx64, is_symbol ? "0x" : "",
             is_symbol ? 1 : 2 * (int)size, address);
    add_text(printk, *directive, span_of_string(digits));
}

static void add_conversion(struct printk *printk, struct directive *directive)
{
    if (directive->width == AMOUNT_STAR) {
        directive->width = (int32_t)take_number(printk, 4);
        if (directive->width < 0 && directive->width != INT32_MIN) {
            directive->width = -directive->width;
            directive->left_justified = true;
        }
    }
    if (directive->precision == AMOUNT_STAR)
        directive->precision = (int32_t)take_number(printk, 4);

    if (directive->letter == '%') {
        tw_buffer_add_char(printk->out, '%');
    } else if (directive->letter == 'c') {
        char byte = take_number(printk, 1);

        add_text(printk, *directive, span_of(&byte, 1));
    } else if (directive->letter == 's') {
        add_text(printk, *directive, take_string(printk));
    } else if (directive->letter == 'p') {
        add_pointer(printk, directive);
    } else if (directive_is_integer(directive)) {
        uint32_t size = directive->size ? directive->size : printk->layout->long_size;
        uint64_t bits = take_number(printk, size);

        if (!printk->failed)
            directive_add_integer(printk->out, directive, bits, size);
    } else {
        printk->failed = true;
    }
}

int printk_render(struct tw_buffer *out, const struct page_layout *layout,
                  struct addresses *addresses, const char *format, struct span arguments)
{
    struct printk printk = {
        .layout = layout, .addresses = addresses, .out = out, .arguments = arguments};
    struct span rest = span_of(format, strnlen(format, DIRECTIVE_TEXT_LIMIT));

    while (!span_empty(rest) && !printk.failed) {
        const char *percent = span_find(rest, "%");
        struct directive directive;

        tw_buffer_add(out, rest.at, (percent ? percent : rest.end) - rest.at);
        rest.at = percent ? percent + 1 : rest.end;
        if (directive_take(&rest, &directive))
            add_conversion(&printk, &directive);
        printk.failed |= printk.out->length >= DIRECTIVE_TEXT_LIMIT;
    }
    return printk.failed ? -EBADMSG : 0;
}
