#include "binary/dat/dat_buffers.h"

#include "base/bytes.h"
#include "base/file.h"

#include <errno.h>
#include <stdlib.h>

#define CHUNK_COUNT_SIZE 4
#define CLOCK_TEXT_LIMIT 1024

/* What the CPUs of one instance share. */
struct instance {
    const char *name;
    enum trace_clock clock;
    uint32_t page_size;
    bool compressed;
};

/* `reader` takes the blame if the numbers are impossible. */
static void cpu_add(struct dat_reader *reader, const struct instance *instance, int32_t cpu,
                    uint64_t offset, uint64_t size)
{
    struct dat *dat = reader->dat;

    if (reader->failed || size == 0)
        return;
    struct dat_reader data = dat_reader_at(dat, offset);
    uint32_t chunks = instance->compressed ? dat_take_int(&data, CHUNK_COUNT_SIZE) : 0;

    if (data.failed)
        return;
    if (size > dat->size - data.at) {
        /* Some writers count the chunk count in the size, and others do not. */
        if (!instance->compressed)
            capture_damage(dat->capture, dat->size, "the file is cut short");
        size = dat->size - data.at;
    }
    /* Otherwise a small file could stand for any number of records. */
    dat->data_size += size;
    if (dat->data_size > 2 * dat->size) {
        dat_fail(reader, "the pages of several CPUs overlap");
        return;
    }
    struct cpu_buffer *buffer = capture_add_cpu(dat->capture, instance->name, cpu);

    if (!buffer) {
        if (errno == E2BIG)
            dat_fail(reader, CAPTURE_TOO_MANY_CPUS);
        else
            dat_fail_memory(reader);
        return;
    }
    buffer->clock = instance->clock;
    buffer->layout.page_size = instance->page_size;
    buffer->fd = dat->fd;
    buffer->offset = data.at;
    buffer->end = data.at + size;
    buffer->codec = instance->compressed ? &dat->capture->codec : NULL;
    buffer->chunks_left = chunks;
}

/* Some releases promise a clock and write none, so its absence is no damage. */
static enum trace_clock flyrecord_clock(struct dat_reader reader)
{
    enum trace_clock clock = TRACE_CLOCK_NS;
    uint64_t length = reader.end - reader.at >= 8 ? dat_take_int(&reader, 8) : 0;

    if (length > CLOCK_TEXT_LIMIT || length > reader.end - reader.at)
        return clock;
    char *text = dat_take_text(&reader, length);
    if (text && strchr(text, '['))
        clock = capture_use_clock(reader.dat->capture, text);
    free(text);
    return clock;
}

void dat_add_flyrecord(struct dat_reader *reader, const char *name, bool has_clock)
{
    struct dat *dat = reader->dat;
    struct instance instance = {name, TRACE_CLOCK_NS, dat->page_size, false};

    if (dat->cpu_count > CAPTURE_MAX_CPUS)
        dat_fail(reader, CAPTURE_TOO_MANY_CPUS);
    struct dat_reader table = dat_take_part(reader, UINT64_C(16) * dat->cpu_count);

    if (has_clock)
        instance.clock = flyrecord_clock(*reader);
    for (uint32_t cpu = 0; cpu < dat->cpu_count && !table.failed; cpu++) {
        uint64_t offset = dat_take_int(&table, 8);

        cpu_add(&table, &instance, cpu, offset, dat_take_int(&table, 8));
    }
}

void dat_add_buffer(struct dat_reader *option)
{
    struct capture *capture = option->dat->capture;
    struct dat_reader file = dat_reader_at(option->dat, dat_take_int(option, 8));
    char name[DAT_NAME_SIZE];
    char clock[DAT_NAME_SIZE];
    struct instance instance = {.name = name};

    dat_take_name(option, name);
    dat_take_name(option, clock);
    instance.page_size = dat_take_int(option, 4);
    uint32_t count = dat_take_int(option, 4);

    if (count == 0)
        return;
    const char *problem = page_layout_check_size(&capture->decoder.layout, instance.page_size);

    if (problem)
        dat_fail(option, problem);
    instance.clock = capture_use_clock(capture, clock);
    instance.compressed = dat_take_section_header(&file).compressed;
    for (uint32_t i = 0; i < count && !option->failed && !file.failed; i++) {
        uint32_t cpu = dat_take_int(option, 4);
        uint64_t offset = dat_take_int(option, 8);

        if (cpu > INT32_MAX)
            dat_fail(option, "a CPU has an impossible number");
        cpu_add(option, &instance, cpu, offset, dat_take_int(option, 8));
    }
}

/* Where the CPU whose chunks start at `offset` ends. */
static uint64_t chunks_end(struct dat *dat, uint64_t offset, uint64_t end)
{
    struct dat_reader reader = dat_reader_at(dat, offset);
    uint32_t count = dat_take_int(&reader, CHUNK_COUNT_SIZE);
    struct codec_block block;

    for (offset = reader.at; count > 0; count--) {
        if (codec_read_block(&block, dat->fd, dat->big_endian, offset, end, FILE_TEXT_LIMIT))
            return end;
        offset = block.offset + block.compressed_size;
    }
    return reader.failed ? end : offset;
}

/* The same for plain pages: the next CPU starts where time goes back. */
static uint64_t pages_end(struct dat *dat, uint64_t offset, uint64_t end)
{
    for (uint64_t last = 0; offset < end; offset += dat->page_size) {
        struct dat_reader page = dat_reader_at(dat, offset);

        dat_take_part(&page, dat->capture->decoder.layout.time_offset);
        uint64_t time = dat_take_int(&page, 8);
        if (time < last && !page.failed)
            return offset;
        last = time;
    }
    return end;
}

static void section_recover(struct dat_reader *file, const struct dat_section *section,
                            enum trace_clock clock)
{
    struct dat *dat = file->dat;
    struct capture *capture = dat->capture;
    struct instance instance = {"", clock, dat->page_size, section->compressed};
    uint64_t end = section->start + section->size;
    uint64_t offset = section->start;
    size_t first = capture->cpus.count;

    while (!file->failed) {
        offset += (dat->page_size - offset % dat->page_size) % dat->page_size;
        if (offset >= end)
            break;
        uint64_t next = (instance.compressed ? chunks_end : pages_end)(dat, offset, end);

        cpu_add(file, &instance, -1, offset, next - offset);
        offset = next;
    }
    /* A CPU without pages is left out, so the numbers are certain only if all are there. */
    if (capture->cpus.count - first == dat->cpu_count) {
        for (size_t i = first; i < capture->cpus.count; i++)
            capture->cpus.items[i].cpu = i - first;
    }
}

void dat_recover_buffers(struct dat *dat, uint64_t offset, enum trace_clock clock)
{
    struct dat_reader file = dat_reader_at(dat, offset);

    while (!file.failed && file.at < file.end) {
        struct dat_section section = dat_take_section_header(&file);

        /* A writer that died has not yet filled in the size. */
        if (section.size == 0 || section.size > file.end - file.at)
            section.size = file.end - file.at;
        if (!file.failed && section.id == DAT_BUFFER)
            section_recover(&file, &section, clock);
        dat_take_part(&file, section.size);
    }
}

/* NULL if the file has no page of that instance, whose stats are then of some other trace. */
static struct cpu_stats *stats_of(struct dat *dat, struct span instance, int32_t cpu)
{
    struct capture *capture = dat->capture;
    const char *known = NULL;

    for (size_t i = 0; i < capture->cpus.count; i++) {
        struct cpu_buffer *buffer = &capture->cpus.items[i];
        const char *name = buffer->instance ? buffer->instance : "";

        if (!span_is(instance, name))
            continue;
        if (buffer->cpu == cpu)
            return &buffer->stats;
        known = name;
    }
    struct cpu_buffer *empty = known ? capture_add_cpu(capture, known, cpu) : NULL;

    if (known && !empty && errno == ENOMEM)
        dat->error = -ENOMEM;
    return empty ? &empty->stats : NULL;
}

void dat_add_stats(struct dat *dat, struct span text)
{
    struct span instance = span_of_string("");
    struct cpu_stats *stats = NULL;
    size_t cpus_seen = 0;

    while (!span_empty(text) && cpus_seen <= CAPTURE_MAX_CPUS) {
        struct span line = span_take_line(&text);
        int32_t cpu;

        if (span_take(&line, "Buffer: ")) {
            instance = line;
        } else if (span_take(&line, "CPU: ") && span_take_int(&line, &cpu)) {
            stats = stats_of(dat, instance, cpu);
            cpus_seen++;
        } else if (stats) {
            cpu_stats_parse_line(stats, line);
        }
    }
}
