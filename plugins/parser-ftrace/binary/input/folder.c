#include "binary/input/folder.h"

#include "base/file.h"
#include "command_events.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool has_file(int dir, const char *path)
{
    return faccessat(dir, path, F_OK, AT_EACCESS) == 0;
}

bool tracefs_has_pages(int dir)
{
    int32_t count = tracefs_cpu_count(dir);
    char path[CPU_PATH_SIZE];
    struct stat status;

    if (file_is_in_tracefs(dir))
        return count > 0;
    if (!has_file(dir, "events/header_page") && has_file(dir, "trace"))
        return false;
    if (count > CAPTURE_MAX_CPUS)
        return true; /* and is refused for that */
    for (int32_t cpu = 0; cpu < count; cpu++) {
        if (fstatat(dir, cpu_path(path, cpu, "trace_pipe_raw"), &status, 0) == 0 &&
            status.st_size > 0)
            return true;
    }
    return false;
}

static int tracefs_fail(const struct tracefs *tracefs, int error, const char *file)
{
    return tw_host_fail(tracefs->capture->host, error, "%s: %s: %s", tracefs->capture->path, file,
                        file_strerror(error));
}

static char *optional_read(const struct tracefs *tracefs, const char *path)
{
    return file_read_optional(tracefs->capture->host, tracefs->dir, path);
}

/* A file that the kernel has only at the top. NULL if there is none. */
static char *shared_read(const struct tracefs *tracefs, const char *name)
{
    char path[32];
    char *text = optional_read(tracefs, name);

    if (text || !tracefs->is_instance)
        return text;
    snprintf(path, sizeof(path), "../../%s", name);
    return optional_read(tracefs, path);
}

static char *table_read(void *context, enum address_table table)
{
    const struct tracefs *tracefs = context;

    if (table == TABLE_STRINGS)
        return shared_read(tracefs, "printk_formats");
    return tracefs->live ? optional_read(tracefs, "/proc/kallsyms")
                         : shared_read(tracefs, "kallsyms");
}

static int tasks_read(void *context)
{
    const struct tracefs *tracefs = context;
    struct tasks *tasks = &tracefs->capture->decoder.tasks;
    char *names = shared_read(tracefs, "saved_cmdlines");
    /* The kernel lists the thread groups by walking every possible pid, so only if they are kept.
     */
    char *kept = tracefs->live ? file_read_text(tracefs->dir, "options/record-tgid") : NULL;
    char *groups = !kept || kept[0] == '1' ? shared_read(tracefs, "saved_tgids") : NULL;
    int error = tasks_parse_names(tasks, names);

    if (error == 0)
        error = tasks_parse_groups(tasks, groups);
    free(names);
    free(kept);
    free(groups);
    return error;
}

static void stats_read(void *context, struct cpu_buffer *buffer)
{
    const struct tracefs *tracefs = context;

    tracefs_read_stats(tracefs->capture->host, tracefs->dir, buffer->cpu, &buffer->stats);
}

static bool folder_is_instance(int dir)
{
    struct stat parent;
    struct stat instances;

    return fstatat(dir, "..", &parent, 0) == 0 &&
           fstatat(dir, "../../instances", &instances, 0) == 0 &&
           parent.st_dev == instances.st_dev && parent.st_ino == instances.st_ino;
}

static int last_boot_read(const struct tracefs *tracefs)
{
    struct last_boot *boot = &tracefs->capture->decoder.addresses.last_boot;
    char *info = optional_read(tracefs, "last_boot_info");
    int error = info ? last_boot_parse(boot, span_of_string(""), span_of_string(info)) : 0;
    char *modules =
        boot->instance && tracefs->live ? optional_read(tracefs, "/proc/modules") : NULL;

    if (modules)
        last_boot_parse_modules(boot, span_of_string(modules));
    free(modules);
    free(info);
    return error;
}

int tracefs_init(struct tracefs *tracefs, struct capture *capture, int dir)
{
    *tracefs = (struct tracefs){capture, dir, file_is_in_tracefs(dir), folder_is_instance(dir)};
    capture->decoder.addresses.read = table_read;
    capture->decoder.addresses.context = tracefs;
    capture->refresh_tasks = tracefs->live ? tasks_read : NULL;
    capture->refresh_stats = tracefs->live ? stats_read : NULL;
    capture->context = tracefs;
    capture->has_pid_filter = tracefs_has_pid_filter(dir);
    int error = last_boot_read(tracefs);

    return error < 0 ? error : tasks_read(tracefs);
}

static char *header_read(const struct tracefs *tracefs, const char *formats_dir, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "events/%s", name);
    char *text = file_read_text(tracefs->dir, path);
    if (text || !formats_dir)
        return text;
    snprintf(path, sizeof(path), "%s/events/%s", formats_dir, name);
    if (!has_file(AT_FDCWD, path))
        snprintf(path, sizeof(path), "%s/%s", formats_dir, name);
    return file_read_text(AT_FDCWD, path);
}

static int layout_read(const struct tracefs *tracefs, const char *formats_dir)
{
    struct capture *capture = tracefs->capture;
    char *page = header_read(tracefs, formats_dir, "header_page");

    if (!page)
        return tracefs_fail(tracefs, -errno, "events/header_page");
    char *event = header_read(tracefs, formats_dir, "header_event");
    const char *problem = page_layout_parse(&capture->decoder.layout, page, event);

    free(page);
    free(event);
    capture->decoder.layout.big_endian = BYTE_ORDER == BIG_ENDIAN;
    if (!problem && decoder_prepare(&capture->decoder) < 0)
        problem = "raw pages cannot be read without an event's format file";
    return problem ? tw_host_fail(capture->host, -EINVAL, "%s: %s", capture->path, problem) : 0;
}

static int cpu_add(const struct tracefs *tracefs, int32_t cpu, enum trace_clock clock)
{
    char path[CPU_PATH_SIZE];
    struct stat status;
    int fd = file_open(tracefs->dir, cpu_path(path, cpu, "trace_pipe_raw"));

    /* A CPU that has never been online has a folder, but no buffer. */
    if (fd == -ENODEV || (fd == -ENOENT && tracefs->live))
        return 0;
    if (fd < 0 && fd != -ENOENT)
        return tracefs_fail(tracefs, fd, path);
    struct cpu_buffer *buffer = capture_add_cpu(tracefs->capture, "", cpu);
    if (!buffer) {
        if (fd >= 0)
            close(fd);
        return -ENOMEM;
    }
    buffer->clock = clock;
    buffer->fd = fd;
    buffer->owns_fd = fd >= 0;
    buffer->live = tracefs->live;
    if (fd >= 0 && fstat(fd, &status) == 0)
        buffer->end = status.st_size;
    tracefs_read_stats(tracefs->capture->host, tracefs->dir, cpu, &buffer->stats);
    /* What was lost before an earlier reader came is no part of this trace. */
    if (buffer->live && buffer->stats.read > 0)
        buffer->reported = buffer->stats;
    return 0;
}

/* How many records of known formats the buffer's first pages hold in that byte order. */
static size_t order_score(struct decoder *decoder, const struct cpu_buffer *buffer, bool big_endian)
{
    struct cpu_buffer trial = {.layout = buffer->layout, .fd = buffer->fd, .end = buffer->end};
    size_t score = 0;

    trial.layout.big_endian = decoder->layout.big_endian = big_endian;
    if (trial.end > 4 * (uint64_t)trial.layout.page_size)
        trial.end = 4 * (uint64_t)trial.layout.page_size;
    while (cpu_buffer_advance(&trial, 0) == 0 && trial.has_record)
        score += 1 + 16 * decoder_knows(decoder, &trial.record);
    cpu_buffer_finish(&trial);
    return score;
}

/* No file states the byte order, but pages make sense in only one. */
static void order_detect(struct capture *capture)
{
    size_t big = 0;
    size_t little = 0;

    for (size_t i = 0; i < capture->cpus.count; i++) {
        big += order_score(&capture->decoder, &capture->cpus.items[i], true);
        little += order_score(&capture->decoder, &capture->cpus.items[i], false);
    }
    capture->decoder.layout.big_endian = big > little;
    for (size_t i = 0; i < capture->cpus.count; i++)
        capture->cpus.items[i].layout.big_endian = big > little;
}

static enum trace_clock clock_read(const struct tracefs *tracefs)
{
    struct capture *capture = tracefs->capture;
    char *text = optional_read(tracefs, "trace_clock");
    enum trace_clock clock = capture_use_clock(capture, text ? text : "");

    free(text);
    if (tracefs->live && strcmp(capture->clock, "mono") == 0) {
        capture->has_wall_offset = true;
        capture->wall_offset_ns = tw_clock_wall_offset();
    }
    return clock;
}

int tracefs_add_cpus(struct tracefs *tracefs, const char *formats_dir)
{
    enum trace_clock clock = clock_read(tracefs);
    int32_t count = tracefs_cpu_count(tracefs->dir);

    if (count > CAPTURE_MAX_CPUS)
        return tw_host_fail(tracefs->capture->host, -E2BIG, "%s: " CAPTURE_TOO_MANY_CPUS,
                            tracefs->capture->path);
    int error = layout_read(tracefs, formats_dir);

    for (int32_t cpu = 0; cpu < count && error == 0; cpu++)
        error = cpu_add(tracefs, cpu, clock);
    if (error == 0 && !tracefs->live)
        order_detect(tracefs->capture);
    if (tracefs->live)
        syscalls_state_this_machine(&tracefs->capture->decoder.emitter.syscalls);
    capture_find_machine(tracefs->capture);
    return error;
}
