/* A copy of tracefs with raw pages. The input is its files, in the order below. */
#include "fuzz.h"

#include "base/span.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEPARATOR    "\n--\n"
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static const char *const folders[] = {
    "events",  "events/ftrace", "events/ftrace/a", "events/ftrace/b",
    "per_cpu", "per_cpu/cpu0",  "per_cpu/cpu1",
};

static const char *const files[] = {
    "events/header_page",
    "events/header_event",
    "events/ftrace/a/format",
    "events/ftrace/b/format",
    "kallsyms",
    "printk_formats",
    "saved_cmdlines",
    "saved_tgids",
    "trace_clock",
    "per_cpu/cpu0/stats",
    "per_cpu/cpu0/trace_pipe_raw",
    "per_cpu/cpu1/trace_pipe_raw",
};

static void file_write(int dir, const char *name, struct span content)
{
    int fd = openat(dir, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0 || write(fd, content.at, span_length(content)) != (ssize_t)span_length(content))
        abort();
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = "/dev/shm/tracewire-fuzz-XXXXXX";
    struct span rest = span_of((const char *)data, size);
    int dir = mkdtemp(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (dir < 0)
        abort();
    for (size_t i = 0; i < COUNT(folders); i++)
        mkdirat(dir, folders[i], 0700);
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *separator = span_find(rest, SEPARATOR);
        struct span content = {rest.at, separator ? separator : rest.end};

        file_write(dir, files[i], content);
        rest.at = content.end;
        span_take(&rest, SEPARATOR);
    }

    fuzz_run_parser(tw_plugin_entry(0), path, NULL);

    for (size_t i = 0; i < COUNT(files); i++)
        unlinkat(dir, files[i], 0);
    for (size_t i = COUNT(folders); i-- > 0;)
        unlinkat(dir, folders[i], AT_REMOVEDIR);
    close(dir);
    rmdir(path);
    return 0;
}
