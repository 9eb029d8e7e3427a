/* One CPU's records in order, from a file, from compressed chunks or from the running kernel. */
#ifndef FTRACE_BINARY_RING_CPU_BUFFER_H
#define FTRACE_BINARY_RING_CPU_BUFFER_H

#include "base/trace_header.h"
#include "binary/ring/page.h"
#include "binary/ring/read_ahead.h"
#include "tracefs/per_cpu.h"

struct damage {
    const char *what; /* NULL if there is none */
    uint64_t offset;
};

struct cpu_buffer {
    /* Set by whoever adds it. */
    int32_t cpu;    /* -1 if unknown */
    char *instance; /* NULL for the top one */
    enum trace_clock clock;
    struct page_layout layout;
    int fd;
    bool owns_fd;
    bool live;
    uint64_t offset; /* what is left of the file */
    uint64_t end;
    struct codec *codec; /* NULL unless the pages are in compressed chunks */
    uint32_t chunks_left;
    struct cpu_stats stats;

    /* The pages in memory. */
    struct chunk_queue *coming; /* NULL unless another thread decompresses them */
    char *pages;
    size_t capacity;
    size_t length;
    size_t next_page;
    uint64_t pages_offset;
    struct page page;

    /* What cpu_buffer_advance found. The reader clears the gap once it has reported it. */
    bool has_record;
    struct record record;
    bool has_gap;
    struct {
        uint64_t overwritten;
        bool uncounted;
        bool damaged;
    } gap;
    struct damage damage; /* the first */

    struct cpu_stats reported; /* the part of stats that has been sent as loss */
    uint64_t sole_gap;         /* the size of the only gap that no page counts; 0 if unknown */
    uint64_t records_read;
    uint64_t record_limit; /* a live buffer fetches no page once it has read that many */
    bool busy;             /* set whenever a live page is well filled */
};

void cpu_buffer_finish(struct cpu_buffer *buffer);

/* Leaves the decompressing of its chunks to `ahead`. With NULL, it takes that work back. */
void cpu_buffer_read_ahead(struct cpu_buffer *buffer, struct read_ahead *ahead);

/* Moves to the next page. Returns 1, 0 if there is none, or a negative errno. */
int cpu_buffer_turn_page(struct cpu_buffer *buffer, uint32_t chunk_limit);

/*
 * Moves to the next record and sets has_record. A live buffer that had none may have one later. A
 * compressed chunk may decompress to `chunk_limit` bytes. Returns 0 or a negative errno.
 */
static inline int cpu_buffer_advance(struct cpu_buffer *buffer, uint32_t chunk_limit)
{
    while (!page_next(&buffer->page, &buffer->layout, &buffer->record)) {
        int result = cpu_buffer_turn_page(buffer, chunk_limit);

        if (result <= 0) {
            buffer->has_record = false;
            return result;
        }
    }
    buffer->has_record = true;
    buffer->records_read++;
    return 0;
}

/* Notes that the current record is damaged. */
void cpu_buffer_reject(struct cpu_buffer *buffer, const char *what);

/* The time of the last record in memory. Only with has_record. */
uint64_t cpu_buffer_last_time(const struct cpu_buffer *buffer);

#endif
