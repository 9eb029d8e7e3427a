#include "surroundings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SMALL_FILE_BYTES 1024

static void folder_cut_last(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        slash[slash == path] = '\0';
    else
        memcpy(path, ".", sizeof("."));
}

/* The kernel knows the path even of standard input, and per_cpu/cpuN/ has no events of its own. */
static void find_in_tracefs(struct surroundings *around, int fd)
{
    char link[32];
    ssize_t length;
    char *per_cpu;

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    length = readlink(link, around->folder, sizeof(around->folder) - 1);
    if (length > 0) {
        around->folder[length] = '\0';
        if (!around->is_folder)
            folder_cut_last(around->folder);
    }
    per_cpu = strstr(around->folder, "/per_cpu/cpu");
    if (per_cpu && !around->is_folder)
        *per_cpu = '\0';
}

void surroundings_find(struct surroundings *around, struct tw_host *host)
{
    struct tw_input *input = tw_source_input(host);
    const char *path = tw_input_path(input);
    int fd = tw_input_fd(input);
    struct statfs filesystem;
    struct stat status;

    *around = (struct surroundings){.host = host};
    around->is_folder = fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    around->is_live =
        fd >= 0 && fstatfs(fd, &filesystem) == 0 && filesystem.f_type == TRACEFS_MAGIC;
    if (strcmp(path, "-") != 0) {
        snprintf(around->folder, sizeof(around->folder), "%s", path);
        if (!around->is_folder)
            folder_cut_last(around->folder);
    }
    if (around->is_live)
        find_in_tracefs(around, fd);
}

static bool path_join(char path[PATH_MAX], const char *folder, const char *name)
{
    const char *slash = span_ends(span_of_string(folder), "/") ? "" : "/";

    return *folder && snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX;
}

int surroundings_open(const struct surroundings *around, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    int fd;

    if (!path_join(path, around->folder, name))
        return -ENOENT;
    fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return -errno;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        return fd;
    close(fd);
    return -ENOENT;
}

int surroundings_load_formats(const struct surroundings *around, const char *chosen,
                              struct format_set *formats)
{
    char path[PATH_MAX];
    int result = -ENOENT;

    if (path_join(path, chosen ? chosen : around->folder, "events"))
        result = format_set_load(formats, around->host, AT_FDCWD, path);
    if (result == -ENOENT || result == -ENOTDIR)
        result = chosen ? format_set_load(formats, around->host, AT_FDCWD, chosen) : 0;
    if (result < 0)
        return tw_host_fail(around->host, result, "cannot read the formats in %s: %s",
                            chosen ? chosen : path, strerror(-result));
    if (chosen && formats->count == 0)
        return tw_host_fail(around->host, -ENOENT,
                            "%s holds no SYSTEM/EVENT/format that can be used", chosen);
    return 0;
}

/* Returns whether there is such a file. */
static bool small_file_read(const struct surroundings *around, const char *name,
                            char buffer[SMALL_FILE_BYTES], struct span *text)
{
    int fd = surroundings_open(around, name);
    ssize_t length;

    if (fd < 0)
        return false;
    length = TEMP_FAILURE_RETRY(read(fd, buffer, SMALL_FILE_BYTES));
    close(fd);
    *text = span_of(buffer, length > 0 ? (size_t)length : 0);
    return true;
}

int surroundings_send_source(const struct surroundings *around, struct emitter *emitter)
{
    char buffer[SMALL_FILE_BYTES];
    struct span clock;

    tw_build_begin(emitter->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE);
    if (small_file_read(around, "trace_clock", buffer, &clock) &&
        (clock.at = span_find(clock, "[")) && span_take(&clock, "[") &&
        (clock.end = span_find(clock, "]"))) {
        if (span_is(clock, "mono"))
            clock = span_of_string("monotonic");
        tw_build_bytes(emitter->builder, TW_FIELD_CLOCK, clock.at, span_length(clock));
    }
    return tw_source_send(around->host, tw_build_finish(emitter->builder));
}

static int stats_send_dropped(struct emitter *emitter, struct span stats, int32_t cpu)
{
    struct trace_header where = TRACE_HEADER_UNKNOWN;
    int result = 0;

    where.cpu = cpu;
    while (result == 0 && !span_empty(stats)) {
        struct span line = span_take_line(&stats);
        const char *reason = span_take(&line, "dropped events: ")   ? "the trace buffer was full"
                             : span_take(&line, "commit overrun: ") ? "interrupts filled the buffer"
                                                                    : NULL;
        uint64_t count;

        if (reason && span_take_number(&line, 10, &count) && count > 0 && count <= INT64_MAX)
            result = emitter_send_loss(emitter, (int64_t)count, reason, &where);
    }
    return result;
}

int surroundings_send_dropped(const struct surroundings *around, struct emitter *emitter)
{
    char buffer[SMALL_FILE_BYTES];
    char name[sizeof("per_cpu/cpu2147483647/stats") + 1];
    struct span stats;
    int result = 0;

    for (int32_t cpu = 0; result == 0; cpu++) {
        snprintf(name, sizeof(name), "per_cpu/cpu%d/stats", cpu);
        if (!small_file_read(around, name, buffer, &stats))
            break;
        result = stats_send_dropped(emitter, stats, cpu);
    }
    return result;
}
