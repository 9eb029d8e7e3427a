#include "binary/dat/dat.h"

#include "base/file.h"
#include "binary/dat/dat_buffers.h"

#include <tracewire/sdk/base/buffer.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* What the options say that is of use only once they have all been read. */
struct options {
    uint64_t sections[DAT_MODULES + 1];
    uint64_t next; /* the next section of options */
    struct tw_buffer stats;
    bool has_clock;
    enum trace_clock clock;
    bool has_text;
};

typedef void option_reader(struct options *options, uint16_t id, struct dat_reader *option);

bool dat_has_magic(int fd)
{
    char start[DAT_MAGIC_SIZE];

    return file_read_at(fd, start, sizeof(start), 0) == sizeof(start) &&
           memcmp(start, DAT_MAGIC, sizeof(start)) == 0;
}

/* The parts that both versions have. Version 6 has them in a row, and version 7 in sections. */

static char *take_named_text(struct dat_reader *reader, const char *expected)
{
    struct dat_reader start = *reader;
    char name[DAT_NAME_SIZE];

    dat_take_name(reader, name);
    if (!reader->failed && strcmp(name, expected) != 0) {
        *reader = start;
        dat_fail(reader, "the description of the pages is missing");
    }
    return dat_take_text(reader, dat_take_int(reader, 8));
}

static void read_headers(struct dat_reader *reader)
{
    struct dat_reader start = *reader;
    struct page_layout *layout = &reader->dat->capture->decoder.layout;
    char *page = take_named_text(reader, "header_page");
    char *event = take_named_text(reader, "header_event");
    const char *problem = reader->failed ? NULL : page_layout_parse(layout, page, event);

    if (!problem)
        problem = page_layout_check_size(layout, reader->dat->page_size);
    if (problem && !reader->failed) {
        *reader = start;
        dat_fail(reader, problem);
    }
    layout->big_endian = reader->dat->big_endian;
    free(page);
    free(event);
}

static void read_system(struct dat_reader *reader, const char *system)
{
    struct format_set *formats = &reader->dat->capture->decoder.formats;

    for (uint32_t count = dat_take_int(reader, 4); count > 0 && !reader->failed; count--) {
        uint64_t length = dat_take_int(reader, 8);
        struct dat_reader start = dat_take_part(reader, length);
        struct dat_reader part = start;

        if (length > FORMAT_MAX_BYTES)
            length = FORMAT_MAX_BYTES + 1; /* enough to be refused */
        char *text = dat_take_text(&part, length);
        const char *problem;
        int error = text ? format_set_add(formats, system, text, length, &problem) : 0;

        reader->failed |= part.failed;

        if (error == -ENOMEM)
            dat_fail_memory(reader);
        else if (error < 0)
            dat_fail(&start, problem);
        free(text);
    }
}

static void read_ftrace_formats(struct dat_reader *reader)
{
    read_system(reader, "ftrace");
}

static void read_event_formats(struct dat_reader *reader)
{
    char system[DAT_NAME_SIZE];

    for (uint32_t count = dat_take_int(reader, 4); count > 0 && !reader->failed; count--) {
        dat_take_name(reader, system);
        read_system(reader, system);
    }
}

static void read_task_names(struct dat_reader *reader)
{
    char *text = dat_take_text(reader, dat_take_int(reader, 8));

    if (tasks_parse_names(&reader->dat->capture->decoder.tasks, text) < 0)
        dat_fail_memory(reader);
    free(text);
}

static void read_modules(struct dat_reader *reader)
{
    char *text = dat_take_text(reader, reader->end - reader->at);

    if (text)
        last_boot_parse_modules(&reader->dat->capture->decoder.addresses.last_boot,
                                span_of_string(text));
    free(text);
}

static char *table_read(void *context, enum address_table table)
{
    struct dat *dat = context;
    enum dat_id id = table == TABLE_SYMBOLS ? DAT_KALLSYMS : DAT_PRINTK;

    if (dat->tables[table] == 0)
        return NULL;
    struct dat_reader reader = dat->version == 6
                                   ? dat_reader_at(dat, dat->tables[table])
                                   : dat_reader_of_section(dat, dat->tables[table], id);
    char *text = dat_take_text(&reader, dat_take_int(&reader, 4));

    free(reader.decompressed);
    return text;
}

static bool decoder_is_ready(struct dat_reader *reader)
{
    if (!reader->failed && decoder_prepare(&reader->dat->capture->decoder) < 0)
        dat_fail(reader, "the file has no event formats");
    return !reader->failed;
}

/* Options */

static void read_text_option(struct options *options, uint16_t id, struct dat_reader *option)
{
    struct capture *capture = option->dat->capture;
    char *text = dat_take_text(option, option->end - option->at);

    if (!text)
        return;
    if (id == DAT_CPUSTAT) {
        tw_buffer_add_string(&options->stats, text);
    } else if (id == DAT_UNAME) { /* the machine comes last */
        syscalls_state_machine(&capture->decoder.emitter.syscalls,
                               span_last_word(span_trim(span_of_string(text))));
    } else if (id == DAT_LAST_BOOT) { /* the instance, a colon and its last_boot_info */
        size_t length = strcspn(text, ":");

        if (text[length] &&
            last_boot_parse(&capture->decoder.addresses.last_boot, span_of(text, length),
                            span_of_string(text + length + 1)) < 0)
            dat_fail_memory(option);
    } else if (id == DAT_TRACECLOCK) {
        options->has_clock = true;
        options->clock = capture_use_clock(capture, text);
    } else {
        /* DATE is in microseconds, and makes every time one since 1970. */
        capture->time_offset += (uint64_t)strtoll(text, NULL, 0) * (id == DAT_DATE ? 1000 : 1);
        capture->has_wall_offset |= id == DAT_DATE;
    }
    free(text);
}

static void read_setting(struct options *options, uint16_t id, struct dat_reader *option)
{
    struct dat *dat = option->dat;

    if (id == DAT_DATE || id == DAT_OFFSET || id == DAT_CPUSTAT || id == DAT_TRACECLOCK ||
        id == DAT_UNAME || id == DAT_LAST_BOOT) {
        read_text_option(options, id, option);
    } else if (id == DAT_TSC2NSEC) {
        uint32_t multiplier = dat_take_int(option, 4);
        uint32_t shift = dat_take_int(option, 4);

        if (shift > 32)
            dat_fail(option, "the clock's scale is impossible");
        dat->capture->time_multiplier = option->failed ? 0 : multiplier;
        dat->capture->time_shift = shift;
    } else if (id == DAT_CPUCOUNT && dat->version == 7) {
        dat->cpu_count = dat_take_int(option, 4);
    } else if (id == DAT_BUFFER_TEXT) {
        options->has_text = true;
    } else if ((id >= DAT_HEADERS && id <= DAT_CMDLINES) || id == DAT_MODULES) {
        options->sections[id] = dat_take_int(option, 8);
    }
}

static void read_options(struct options *options, struct dat_reader *reader, option_reader *read)
{
    while (!reader->failed) {
        uint16_t id = dat_take_int(reader, 2);

        if (id == DAT_OPTIONS && reader->dat->version == 6)
            return;
        struct dat_reader option = dat_take_part(reader, dat_take_int(reader, 4));

        if (id == DAT_OPTIONS) {
            options->next = dat_take_int(&option, 8);
            return;
        }
        if (!option.failed)
            read(options, id, &option);
    }
}

/* Version 6 */

static void read_v6_data(struct options *options, struct dat_reader *reader, const char *instance)
{
    struct dat_reader start = *reader;
    char label[DAT_NAME_SIZE];

    dat_take_name(reader, label);
    if (strcmp(label, "flyrecord") == 0)
        dat_add_flyrecord(reader, instance, options->has_clock);
    else if (strcmp(label, "latency  ") == 0)
        options->has_text = true;
    else
        dat_fail(&start, "the list of CPUs is missing");
}

static void read_v6_instance(struct options *options, uint16_t id, struct dat_reader *option)
{
    char name[DAT_NAME_SIZE];

    if (id != DAT_BUFFER)
        return;
    struct dat_reader data = dat_reader_at(option->dat, dat_take_int(option, 8));

    dat_take_name(option, name);
    if (!option->failed)
        read_v6_data(options, &data, name);
}

static void read_v6(struct options *options, struct dat_reader *reader)
{
    struct dat *dat = reader->dat;
    char label[DAT_NAME_SIZE];

    read_headers(reader);
    read_ftrace_formats(reader);
    read_event_formats(reader);
    for (int table = 0; table < ADDRESS_TABLES; table++) {
        dat->tables[table] = reader->at;
        dat_take_part(reader, dat_take_int(reader, 4));
    }
    read_task_names(reader);
    dat->cpu_count = dat_take_int(reader, 4);
    if (!decoder_is_ready(reader))
        return;

    struct dat_reader list = *reader;

    dat_take_name(&list, label);
    bool has_options = strcmp(label, "options  ") == 0;
    if (has_options) {
        *reader = list;
        read_options(options, reader, read_setting);
    }
    read_v6_data(options, reader, "");
    if (has_options)
        read_options(options, &list, read_v6_instance);
}

/* Version 7 */

static void read_v7_instance(struct options *options, uint16_t id, struct dat_reader *option)
{
    (void)options;
    if (id == DAT_BUFFER)
        dat_add_buffer(option);
}

/* Follows the chain of sections. Returns 0, or the offset after the last one if the chain breaks.
 */
static uint64_t read_v7_options(struct options *options, struct dat *dat, uint64_t offset,
                                option_reader *read)
{
    uint64_t sound_end = dat->size;

    for (uint64_t previous = 0; offset != 0; previous = offset, offset = options->next) {
        if (offset <= previous) {
            capture_damage(dat->capture, previous, "the sections of options form a loop");
            return sound_end;
        }
        struct dat_reader reader = dat_reader_of_section(dat, offset, DAT_OPTIONS);

        if (!reader.failed) {
            struct dat_reader file = dat_reader_at(dat, offset);
            struct dat_section section = dat_take_section_header(&file);

            sound_end = section.start + section.size;
        }
        read_options(options, &reader, read);
        free(reader.decompressed);
        if (reader.failed)
            return sound_end;
    }
    return 0;
}

/* Returns whether the section is there and sound. */
static bool read_v7_section(struct options *options, struct dat *dat, enum dat_id id,
                            void (*read)(struct dat_reader *reader))
{
    if (options->sections[id] == 0)
        return false;
    struct dat_reader reader = dat_reader_of_section(dat, options->sections[id], id);

    read(&reader);
    free(reader.decompressed);
    return !reader.failed;
}

static void read_v7(struct options *options, struct dat_reader *reader)
{
    struct dat *dat = reader->dat;
    char name[DAT_NAME_SIZE];

    dat_take_name(reader, name);
    if (reader->failed)
        return;
    dat->error = codec_init(&dat->capture->codec, name);
    if (dat->error == -ENOTSUP)
        tw_host_fail(dat->capture->host, dat->error,
                     "%s: compressed with \"%s\", which is neither zstd nor zlib",
                     dat->capture->path, name);
    if (dat->error < 0)
        return;
    dat_take_name(reader, name); /* the compressor's version */
    uint64_t first = dat_take_int(reader, 8);

    read_v7_options(options, dat, first, read_setting);
    if (!read_v7_section(options, dat, DAT_HEADERS, read_headers))
        dat_fail(reader, "the description of the pages is missing");
    read_v7_section(options, dat, DAT_FTRACE_FORMATS, read_ftrace_formats);
    read_v7_section(options, dat, DAT_EVENT_FORMATS, read_event_formats);
    read_v7_section(options, dat, DAT_CMDLINES, read_task_names);
    read_v7_section(options, dat, DAT_MODULES, read_modules);
    dat->tables[TABLE_SYMBOLS] = options->sections[DAT_KALLSYMS];
    dat->tables[TABLE_STRINGS] = options->sections[DAT_PRINTK];
    if (!decoder_is_ready(reader))
        return;

    uint64_t broken_at = read_v7_options(options, dat, first, read_v7_instance);
    if (broken_at)
        dat_recover_buffers(dat, broken_at, options->clock);
}

static void read_file(struct options *options, struct dat *dat)
{
    struct dat_reader reader = dat_reader_at(dat, DAT_MAGIC_SIZE);
    char version[DAT_NAME_SIZE];

    dat_take_name(&reader, version);
    dat->big_endian = dat_take_int(&reader, 1) != 0;
    dat_take_part(&reader, 1); /* the size of trace-cmd's long, which need not be the kernel's */
    dat->page_size = dat_take_int(&reader, 4);
    if (reader.failed)
        return;
    if (strcmp(version, "6") == 0) {
        dat->version = 6;
        read_v6(options, &reader);
    } else if (strcmp(version, "7") == 0) {
        dat->version = 7;
        read_v7(options, &reader);
    } else {
        dat->error = tw_host_fail(dat->capture->host, -ENOTSUP,
                                  "%s: trace.dat version %.16s is not supported, only 6 and 7 are",
                                  dat->capture->path, version);
    }
}

int dat_init(struct dat *dat, struct capture *capture, int fd)
{
    struct options options = {.clock = TRACE_CLOCK_NS};
    struct stat status;

    if (fstat(fd, &status) < 0)
        return -errno;
    *dat = (struct dat){.capture = capture, .fd = fd, .size = status.st_size};
    capture->decoder.addresses.read = table_read;
    capture->decoder.addresses.context = dat;

    read_file(&options, dat);
    if (options.stats.failed)
        dat->error = -ENOMEM;
    else if (options.stats.length > 0)
        dat_add_stats(dat, span_of(options.stats.data, options.stats.length));
    tw_buffer_finish(&options.stats);

    if (dat->error == 0 && options.has_text)
        return tw_host_fail(capture->host, -ENOTSUP,
                            "%s holds a latency tracer's text instead of pages: pipe "
                            "`trace-cmd report` into `-i -`",
                            capture->path);
    return dat->error;
}
