#include "binary/ring/cpu_buffer.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define READ_SIZE (64U << 10)

void cpu_buffer_finish(struct cpu_buffer *buffer)
{
    if (buffer->owns_fd)
        close(buffer->fd);
    free(buffer->instance);
    free(buffer->pages);
}

static void damage_note(struct cpu_buffer *buffer, uint64_t offset, const char *what)
{
    if (!buffer->damage.what)
        buffer->damage = (struct damage){what, offset};
    buffer->has_gap = buffer->gap.damaged = true;
}

/* A place inside a compressed chunk has no offset of its own. */
static uint64_t offset_of(const struct cpu_buffer *buffer, const char *at)
{
    return buffer->pages_offset + (buffer->codec ? 0 : at - buffer->pages);
}

void cpu_buffer_reject(struct cpu_buffer *buffer, const char *what)
{
    damage_note(buffer, offset_of(buffer, buffer->record.data), what);
}

static int pages_reserve(struct cpu_buffer *buffer, size_t size)
{
    if (size <= buffer->capacity)
        return 0;
    free(buffer->pages);
    buffer->pages = malloc(size);
    buffer->capacity = buffer->pages ? size : 0;
    return buffer->pages ? 0 : -ENOMEM;
}

void cpu_buffer_read_ahead(struct cpu_buffer *buffer, struct read_ahead *ahead)
{
    struct chunk_range range = {buffer->fd, buffer->layout.big_endian, buffer->offset, buffer->end,
                                buffer->chunks_left};

    buffer->coming = ahead && buffer->codec ? read_ahead_add(ahead, range) : NULL;
}

/* Each fetch returns the number of bytes that are now in `pages`, or a negative errno. */

static int64_t fetch_plain(struct cpu_buffer *buffer)
{
    uint32_t page_size = buffer->layout.page_size;
    uint64_t want = page_size < READ_SIZE ? READ_SIZE - READ_SIZE % page_size : page_size;

    if (want > buffer->end - buffer->offset)
        want = buffer->end - buffer->offset;
    if (pages_reserve(buffer, want) < 0)
        return -ENOMEM;
    int64_t got = file_read_at(buffer->fd, buffer->pages, want, buffer->offset);
    if (got < 0)
        return got;
    buffer->offset += got;
    if ((uint64_t)got < want) {
        damage_note(buffer, buffer->offset, "the file is cut short");
        buffer->end = buffer->offset;
    }
    return got;
}

static int64_t fetch_chunk(struct cpu_buffer *buffer, uint32_t limit)
{
    struct codec_block block;
    char *decompressed = buffer->coming ? chunk_queue_take(buffer->coming, &block) : NULL;

    if (decompressed) {
        free(buffer->pages);
        buffer->pages = decompressed;
        buffer->capacity = block.size;
        buffer->chunks_left--;
        buffer->offset = block.offset + block.compressed_size;
        return block.size;
    }
    while (buffer->chunks_left > 0) {
        const char *what = codec_read_block(&block, buffer->fd, buffer->layout.big_endian,
                                            buffer->offset, buffer->end, limit);

        buffer->pages_offset = buffer->offset;
        if (what) {
            damage_note(buffer, buffer->offset, what);
            buffer->chunks_left = 0;
            break;
        }
        buffer->chunks_left--;
        buffer->offset = block.offset + block.compressed_size;
        if (block.size == 0)
            continue;
        if (pages_reserve(buffer, block.size) < 0)
            return -ENOMEM;
        what = codec_decompress(buffer->codec, buffer->fd, &block, buffer->pages);
        if (!what)
            return block.size;
        damage_note(buffer, buffer->pages_offset, what);
    }
    return 0;
}

static int64_t fetch_live(struct cpu_buffer *buffer)
{
    if (buffer->records_read >= buffer->record_limit)
        return 0;
    if (pages_reserve(buffer, buffer->layout.page_size) < 0)
        return -ENOMEM;
    ssize_t got = TEMP_FAILURE_RETRY(read(buffer->fd, buffer->pages, buffer->layout.page_size));
    if (got < 0)
        return errno == EAGAIN || errno == ENODEV ? 0 : -errno; /* ENODEV: the CPU is offline */
    buffer->offset += got;
    return got;
}

int cpu_buffer_turn_page(struct cpu_buffer *buffer, uint32_t chunk_limit)
{
    struct page *page = &buffer->page;

    if (page->damage)
        damage_note(buffer, offset_of(buffer, page->start + page->at), page->damage);
    *page = (struct page){0};

    if (buffer->next_page == buffer->length) {
        buffer->pages_offset = buffer->offset;
        int64_t got = buffer->live    ? fetch_live(buffer)
                      : buffer->codec ? fetch_chunk(buffer, chunk_limit)
                                      : fetch_plain(buffer);
        if (got <= 0)
            return got;
        buffer->length = got;
        buffer->next_page = 0;
    }
    size_t length = buffer->length - buffer->next_page;
    if (length > buffer->layout.page_size)
        length = buffer->layout.page_size;
    page_init(page, &buffer->layout, buffer->pages + buffer->next_page, length);
    buffer->next_page += length;

    buffer->busy |= page->end > length / 2;
    buffer->has_gap |= page->lost != 0;
    if (page->lost > INT64_MAX - buffer->gap.overwritten)
        buffer->gap.uncounted = true;
    else
        buffer->gap.overwritten += page->lost;
    return 1;
}

uint64_t cpu_buffer_last_time(const struct cpu_buffer *buffer)
{
    struct page rest = buffer->page;
    struct record record;
    uint64_t last = buffer->record.time;

    while (page_next(&rest, &buffer->layout, &record))
        last = record.time > last ? record.time : last;
    return last;
}
