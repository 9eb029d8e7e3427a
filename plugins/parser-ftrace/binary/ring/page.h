/* The pages of the kernel's ring buffer, and the records in them. */
#ifndef FTRACE_BINARY_RING_PAGE_H
#define FTRACE_BINARY_RING_PAGE_H

#include "base/bytes.h"
#include "base/limit.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel cannot count the bytes of a larger page. */
#define PAGE_SIZE_LIMIT_MIB 1
#define PAGE_SIZE_LIMIT     MIB(PAGE_SIZE_LIMIT_MIB)

struct page_layout {
    bool big_endian;

    /* From header_page. */
    uint32_t time_offset;
    uint32_t commit_offset;
    uint32_t long_size; /* of the commit field, and so of the kernel's long */
    uint32_t data_offset;
    uint32_t page_size;

    /* From header_event. */
    uint32_t type_bits;
    uint32_t max_data_type;
    uint32_t padding_type;
    uint32_t extend_type;
    uint32_t stamp_type;
};

/*
 * Fills in all but the byte order from the text of the two files. `header_event` may be NULL, as no
 * kernel has yet changed it. Returns NULL, or what is wrong.
 */
const char *page_layout_parse(struct page_layout *layout, const char *header_page,
                              const char *header_event);

/* Returns NULL if pages of that size can have this layout, or else what is wrong. */
const char *page_layout_check_size(const struct page_layout *layout, uint64_t page_size);

struct record {
    const char *data;
    uint32_t size;
    uint64_t time;
};

#define PAGE_LOST_UNKNOWN UINT64_MAX

/* A position in one page. All zeros is a page with nothing left. */
struct page {
    const char *start;
    uint32_t at;
    uint32_t end;
    uint64_t time;
    uint64_t lost;      /* records overwritten just before this page, or PAGE_LOST_UNKNOWN */
    const char *damage; /* once page_next has returned false: NULL, or what is wrong at `at` */
};

/* `length` is the page's size, or less if the file ends inside it. */
void page_init(struct page *page, const struct page_layout *layout, const char *start,
               size_t length);

#define PAGE_WORD 4U

/* A record's header is a pair of bit fields, whose order follows the byte order. */
static inline uint32_t page_read_header(const struct page_layout *layout, const char *at,
                                        uint32_t *delta)
{
    uint32_t header = bytes_load32(at, layout->big_endian);
    unsigned delta_bits = 32 - layout->type_bits;

    *delta = layout->big_endian ? header & ((1U << delta_bits) - 1) : header >> layout->type_bits;
    return layout->big_endian ? header >> delta_bits : header & ((1U << layout->type_bits) - 1);
}

/* Gives the next data record, which points into the page. */
bool page_next_of_any_type(struct page *page, const struct page_layout *layout,
                           struct record *record);

/* The same, with a short way for the usual record, whose type is its length in words. */
static inline bool page_next(struct page *page, const struct page_layout *layout,
                             struct record *record)
{
    uint32_t delta = 0;
    uint32_t words = page->at + PAGE_WORD <= page->end
                         ? page_read_header(layout, page->start + page->at, &delta)
                         : 0;
    uint32_t next = page->at + PAGE_WORD + words * PAGE_WORD;

    if (words == 0 || words > layout->max_data_type || words == layout->padding_type ||
        next > page->end)
        return page_next_of_any_type(page, layout, record);
    page->time += delta;
    *record = (struct record){page->start + page->at + PAGE_WORD, words * PAGE_WORD, page->time};
    page->at = next;
    return true;
}

#endif
