#include "binary/decode/last_boot.h"

#include <stdio.h>

/* The kernel itself keeps no more modules. */
#define MAX_PARTS 1024

static int line_parse(struct last_boot *boot, struct span line)
{
    struct boot_part part = {0};

    if (span_take(&line, "text delta:")) {
        line = span_trim(line);
        bool negative = span_take(&line, "-");

        boot->has_delta = span_take_number(&line, 10, &boot->delta);
        boot->delta = negative ? -boot->delta : boot->delta;
        return 0;
    }
    if (!span_take_number(&line, 16, &part.then) || !span_starts_any(line, " \t") ||
        boot->parts.count == MAX_PARTS)
        return 0;
    line = span_trim(line);
    if (!span_is(line, "[kernel]"))
        snprintf(part.name, sizeof(part.name), "%.*s", (int)span_length(line), line.at);
    return TW_ARRAY_ADD(&boot->parts, part);
}

int last_boot_parse(struct last_boot *boot, struct span instance, struct span text)
{
    int error = 0;

    if (boot->instance)
        return 0;
    while (error == 0 && !span_empty(text))
        error = line_parse(boot, span_take_line(&text));
    if (error < 0 || (boot->parts.count == 0 && boot->delta == 0))
        return error;
    boot->instance = strndup(instance.at, span_length(instance));
    return boot->instance ? 0 : -ENOMEM;
}

/* Each line is like "bfq 98304 1 - Live 0xffffffffc008b000". */
void last_boot_parse_modules(struct last_boot *boot, struct span text)
{
    while (!span_empty(text)) {
        struct span line = span_take_line(&text);
        struct span name = span_take_word(&line);
        struct span address = {span_find(line, " 0x"), line.end};
        uint64_t size;

        if (span_empty(name) || !address.at || !span_take(&line, " ") ||
            !span_take_number(&line, 10, &size))
            continue;
        span_take(&address, " 0x");
        for (size_t i = 0; i < boot->parts.count; i++) {
            struct boot_part *part = &boot->parts.items[i];

            if (span_is(name, part->name) && span_take_number(&address, 16, &part->now))
                part->size = size;
        }
    }
}

void last_boot_finish(struct last_boot *boot)
{
    free(boot->instance);
    TW_ARRAY_FINISH(&boot->parts);
}

uint64_t last_boot_translate(const struct last_boot *boot, uint64_t address, uint64_t kernel_now)
{
    const struct boot_part *found = NULL;

    if (boot->has_delta)
        return address + boot->delta;
    for (size_t i = 0; i < boot->parts.count; i++) {
        const struct boot_part *part = &boot->parts.items[i];

        if (part->then <= address && (!found || part->then > found->then))
            found = part;
    }
    if (!found || (*found->name && address - found->then >= found->size))
        return 0;
    uint64_t start = *found->name ? found->now : kernel_now;

    return start ? start + (address - found->then) : 0;
}
