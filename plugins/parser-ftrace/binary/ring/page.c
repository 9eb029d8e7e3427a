#include "binary/ring/page.h"

#include <stdlib.h>

#define COMMIT_LOST        (UINT32_C(1) << 31)
#define COMMIT_LOST_STORED (UINT32_C(1) << 30)

/* The first number after `label` on the line that holds `line_key`, or else `fallback`. */
static uint32_t header_number(const char *text, const char *line_key, const char *label,
                              uint32_t fallback)
{
    const char *line = text ? strstr(text, line_key) : NULL;
    const char *at = line ? memmem(line, strcspn(line, "\n"), label, strlen(label)) : NULL;

    if (!at)
        return fallback;
    unsigned long number = strtoul(at + strlen(label), NULL, 10);
    return number > PAGE_SIZE_LIMIT ? PAGE_SIZE_LIMIT + 1 : number;
}

const char *page_layout_parse(struct page_layout *layout, const char *header_page,
                              const char *header_event)
{
    layout->time_offset = header_number(header_page, " timestamp;", "offset:", PAGE_SIZE_LIMIT);
    layout->commit_offset = header_number(header_page, " commit;", "offset:", PAGE_SIZE_LIMIT);
    layout->long_size = header_number(header_page, " commit;", "size:", 0);
    layout->data_offset = header_number(header_page, " data;", "offset:", 0);
    layout->page_size = layout->data_offset + header_number(header_page, " data;", "size:", 0);
    if ((layout->long_size != 4 && layout->long_size != 8) ||
        layout->time_offset + sizeof(uint64_t) > layout->data_offset ||
        layout->commit_offset + layout->long_size > layout->data_offset)
        return "header_page does not describe a page with a timestamp, a commit and data";

    layout->type_bits = header_number(header_event, "type_len ", ":", 5);
    layout->max_data_type = header_number(header_event, "data max", "==", 28);
    layout->padding_type = header_number(header_event, "padding", "==", 29);
    layout->extend_type = header_number(header_event, "time_extend", "==", 30);
    layout->stamp_type = header_number(header_event, "time_stamp", "==", 31);
    if (layout->type_bits < 2 || layout->type_bits > 16 ||
        layout->type_bits + header_number(header_event, "time_delta", ":", 27) != 32 ||
        layout->max_data_type >> layout->type_bits)
        return "header_event does not describe a 32-bit header with a type and a time";
    return page_layout_check_size(layout, layout->page_size);
}

const char *page_layout_check_size(const struct page_layout *layout, uint64_t page_size)
{
    if (page_size > PAGE_SIZE_LIMIT)
        return "the page size is over " LIMIT_MIB_TEXT(PAGE_SIZE_LIMIT_MIB);
    return page_size > layout->data_offset ? NULL : "the page size leaves no room for records";
}

void page_init(struct page *page, const struct page_layout *layout, const char *start,
               size_t length)
{
    *page = (struct page){.start = start};
    if (length < layout->data_offset) {
        page->damage = "a page is cut short";
        return;
    }
    /* A 64-bit kernel sign-extends the flags, so the upper half says nothing. */
    uint32_t commit =
        bytes_load(start + layout->commit_offset, layout->long_size, layout->big_endian);
    uint32_t used = commit & ~(COMMIT_LOST | COMMIT_LOST_STORED);

    if (used > layout->page_size - layout->data_offset) {
        page->at = page->end = layout->commit_offset;
        page->damage = "a page claims more data than it can hold";
        return;
    }
    page->time = bytes_load(start + layout->time_offset, sizeof(uint64_t), layout->big_endian);
    page->at = layout->data_offset;
    page->end = layout->data_offset + used;
    if (commit & COMMIT_LOST) {
        bool stored = (commit & COMMIT_LOST_STORED) && page->end + layout->long_size <= length;

        page->lost = stored ? bytes_load(start + page->end, layout->long_size, layout->big_endian)
                            : PAGE_LOST_UNKNOWN;
    }
    if (length < layout->page_size)
        page->damage = "a page is cut short";
    if (page->end > length)
        page->end = length;
}

static bool page_fail(struct page *page, const char *damage)
{
    if (!page->damage)
        page->damage = damage;
    page->end = page->at;
    return false;
}

/* An absolute time has no room for the clock's top bits, so they carry over from the last time. */
static uint64_t time_restore(uint64_t stamp, uint64_t last, unsigned bits)
{
    uint64_t top = last >> bits << bits;

    if (top == 0)
        return stamp;
    stamp |= top;
    return stamp < last ? stamp + (UINT64_C(1) << bits) : stamp;
}

bool page_next_of_any_type(struct page *page, const struct page_layout *layout,
                           struct record *record)
{
    const unsigned delta_bits = 32 - layout->type_bits;
    const bool big = layout->big_endian;

    while (page->at < page->end) {
        const char *at = page->start + page->at;
        uint32_t left = page->end - page->at;

        if (left < PAGE_WORD)
            return page_fail(page, "a record runs past the end of its page");

        uint32_t delta;
        uint32_t type = page_read_header(layout, at, &delta);

        if (type == layout->padding_type && delta == 0)
            break;
        if (left < 2 * PAGE_WORD)
            return page_fail(page, "a record runs past the end of its page");

        uint64_t word = bytes_load32(at + PAGE_WORD, big);
        uint64_t length = 2 * PAGE_WORD;

        if (type >= 1 && type <= layout->max_data_type)
            length = PAGE_WORD + type * PAGE_WORD;
        else if (type == 0 || type == layout->padding_type)
            length = PAGE_WORD + (word + PAGE_WORD - 1) / PAGE_WORD * PAGE_WORD;
        else if (type == layout->extend_type)
            page->time += word << delta_bits | delta;
        else if (type == layout->stamp_type)
            page->time = time_restore(word << delta_bits | delta, page->time, 32 + delta_bits);
        else
            return page_fail(page, "a record has an unknown type");

        if (length < 2 * PAGE_WORD)
            return page_fail(page, "a record has no length");
        if (length > left)
            return page_fail(page, "a record runs past the end of its page");
        page->at += length;

        /*
         * Padding is a discarded record. The writer took the next record's delta from its time, so
         * it counts, although the kernel's own reader leaves it out.
         */
        if (type == layout->padding_type)
            page->time += delta;
        if (type <= layout->max_data_type) {
            uint32_t skip = type == 0 ? 2 * PAGE_WORD : PAGE_WORD;

            page->time += delta;
            *record = (struct record){at + skip, length - skip, page->time};
            return true;
        }
    }
    page->at = page->end;
    return false;
}
