#include "tracefs/surroundings.h"

#include "base/file.h"
#include "tracefs/per_cpu.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/kernel/trace_event.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void folder_cut_last(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        slash[slash == path] = '\0';
    else
        memcpy(path, ".", sizeof("."));
}

/*
 * The kernel knows the path even of standard input. But that of a file in another mount namespace,
 * reached through /proc/PID/root, leads elsewhere in ours.
 */
static void folder_from_descriptor(struct surroundings *around, int fd)
{
    char link[32], path[sizeof(around->folder)] = "";
    struct stat opened, named;

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof(path) - 1) > 0 && fstat(fd, &opened) == 0 &&
        stat(path, &named) == 0 && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino)
        memcpy(around->folder, path, sizeof(path));
}

/* The text of one CPU, in per_cpu/cpuN, has no events of its own. */
static void folder_leave_cpu(struct surroundings *around)
{
    struct span folder = span_of_string(around->folder);
    struct span name = span_last_word(folder);
    int32_t cpu;

    folder.end = name.at;
    if (span_take(&name, "cpu") && span_take_int(&name, &cpu) && span_ends(folder, "per_cpu/")) {
        around->only_cpu = cpu;
        folder_cut_last(around->folder);
        folder_cut_last(around->folder);
    }
}

void surroundings_find(struct surroundings *around, struct tw_host *host)
{
    struct tw_input *input = tw_source_input(host);
    const char *path = tw_input_path(input);
    int fd = tw_input_fd(input);
    struct stat status;

    *around = (struct surroundings){.host = host, .only_cpu = -1};
    around->is_folder = fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    if (strcmp(path, "-") != 0)
        snprintf(around->folder, sizeof(around->folder), "%s", path);
    around->is_live = fd >= 0 && file_is_in_tracefs(fd);
    if (around->is_live)
        folder_from_descriptor(around, fd);
    if (around->folder[0] && !around->is_folder) {
        folder_cut_last(around->folder);
        folder_leave_cpu(around);
    }
}

static bool path_join(char path[PATH_MAX], const char *folder, const char *name)
{
    const char *slash = span_ends(span_of_string(folder), "/") ? "" : "/";

    return *folder && snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX;
}

/* Tells the core what else is read, so that it lets no output replace it. */
static int surroundings_declare(const struct surroundings *around, const char *chosen)
{
    static const char *const names[] = {
        "events", "per_cpu",  "trace_clock", /* and only in an input that is a folder: */
        "trace",  "kallsyms", "printk_formats", "saved_cmdlines", "saved_tgids", "last_boot_info",
    };
    size_t count = around->is_live ? 0 : around->is_folder ? TW_COUNT_OF(names) : 3;
    char path[PATH_MAX];
    int result = 0;

    for (size_t i = 0; result == 0 && i < count; i++) {
        if (path_join(path, around->folder, names[i]))
            result = tw_source_reads(around->host, path);
    }
    if (result == 0 && chosen && path_join(path, chosen, "events"))
        result = tw_source_reads(around->host, access(path, F_OK) == 0 ? path : chosen);
    return result;
}

int surroundings_load_formats(const struct surroundings *around, const char *chosen,
                              struct format_set *formats)
{
    char path[PATH_MAX];
    int result = surroundings_declare(around, chosen);

    if (result < 0)
        return result;
    result = -ENOENT;
    if (path_join(path, chosen ? chosen : around->folder, "events"))
        result = format_set_load(formats, around->host, AT_FDCWD, path);
    if (result == -ENOENT || result == -ENOTDIR)
        result = chosen ? format_set_load(formats, around->host, AT_FDCWD, chosen) : 0;
    if (result < 0)
        return tw_host_fail(around->host, result, "cannot read the formats in %s: %s",
                            chosen ? chosen : path, strerror(-result));
    if (chosen && formats->all.count == 0)
        return tw_host_fail(around->host, -ENOENT,
                            "%s holds no SYSTEM/EVENT/format that can be used", chosen);
    return 0;
}

int surroundings_send_source(const struct surroundings *around, struct emitter *emitter)
{
    char path[PATH_MAX];
    char *clocks = path_join(path, around->folder, "trace_clock")
                       ? file_read_optional(around->host, AT_FDCWD, path)
                       : NULL;
    char *chosen = clocks ? strchr(clocks, '[') : NULL;

    tw_build_begin(emitter->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE);
    if (chosen) {
        chosen++;
        chosen[strcspn(chosen, "]")] = '\0';
        tw_build_string(emitter->builder, TW_FIELD_CLOCK,
                        strcmp(chosen, "mono") == 0 ? "monotonic" : chosen);
    }
    free(clocks);

    int dir = open(around->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir >= 0 && tracefs_has_pid_filter(dir))
        tw_build_bool(emitter->builder, TW_TRACE_PID_FILTER, true);
    if (dir >= 0)
        close(dir);
    return tw_source_send(around->host, tw_build_finish(emitter->builder));
}

static int count_send(struct emitter *emitter, uint64_t count, const char *reason, int32_t cpu)
{
    struct trace_header where = TRACE_HEADER_UNKNOWN;

    where.cpu = cpu;
    return count > 0 ? emitter_send_loss(emitter, (int64_t)count, reason, &where) : 0;
}

int surroundings_send_dropped(const struct surroundings *around, struct emitter *emitter)
{
    int fd = open(around->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int32_t count = fd >= 0 ? tracefs_cpu_count(fd) : 0;
    int result = 0;

    for (int32_t cpu = 0; result == 0 && cpu < count; cpu++) {
        struct cpu_stats stats = {0};

        if (around->only_cpu >= 0 && cpu != around->only_cpu)
            continue;
        tracefs_read_stats(around->host, fd, cpu, &stats);
        result = count_send(emitter, stats.dropped, "the trace buffer was full", cpu);
        if (result == 0)
            result =
                count_send(emitter, stats.nested, "nested events filled the trace buffer", cpu);
    }
    if (fd >= 0)
        close(fd);
    return result;
}
