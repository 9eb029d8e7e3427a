#include "holders.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

struct scan {
    struct holders *holders;
    pid_t process;
};

void holders_finish(struct holders *holders)
{
    tw_intern_finish(&holders->names);
    TW_ARRAY_FINISH(&holders->last_by_name);
    TW_ARRAY_FINISH(&holders->files);
}

/* It goes by the link's text, since a stat could itself hang on a file server. */
static void add_file(void *context, const char *entry, int fd)
{
    struct scan *scan = context;
    struct holders *holders = scan->holders;
    char link[64], text[PATH_MAX];

    snprintf(link, sizeof(link), "%d/fd/%s", scan->process, entry);

    ssize_t length = readlinkat(holders->procfs->fd, link, text, sizeof(text));
    uint32_t name = length > 0 ? tw_intern_add(&holders->names, text, length) : 0;

    while (holders->last_by_name.count <= name) {
        if (TW_ARRAY_ADD(&holders->last_by_name, 0) < 0)
            return;
    }

    struct open_file file = {scan->process, fd, holders->last_by_name.items[name]};
    if (name && TW_ARRAY_ADD(&holders->files, file) == 0)
        holders->last_by_name.items[name] = holders->files.count;
}

static void add_process(void *holders, const char *entry, int process)
{
    struct scan scan = {holders, process};
    char folder[32];

    snprintf(folder, sizeof(folder), "%s/fd", entry);
    procfs_each_number(scan.holders->procfs->fd, folder, add_file, &scan);
}

static bool holds(struct procfs *procfs, const struct open_file *file, enum hold hold)
{
    char name[64];
    int64_t flags;

    snprintf(name, sizeof(name), "%d/fdinfo/%d", file->process, file->fd);
    if (procfs_read(procfs, procfs->fd, name) < 0 || !procfs_number(procfs, "flags", 8, &flags))
        return false;
    if (hold == HOLDS_LOCK)
        return procfs_field(procfs, "lock");
    return (flags & O_ACCMODE) != (hold == HOLDS_READ_END ? O_WRONLY : O_RDONLY);
}

pid_t holders_find(struct holders *holders, const char *name, enum hold hold, pid_t waiter)
{
    pid_t found = 0;

    if (!holders->is_read)
        procfs_each_number(holders->procfs->fd, ".", add_process, holders);
    holders->is_read = true;

    uint32_t number = tw_intern_find(&holders->names, name, strlen(name));
    uint32_t at = number < holders->last_by_name.count ? holders->last_by_name.items[number] : 0;

    for (; at && (!found || hold == HOLDS_LOCK); at = holders->files.items[at - 1].previous) {
        const struct open_file *file = &holders->files.items[at - 1];
        pid_t pid = holds(holders->procfs, file, hold)
                        ? procfs_local_pid(holders->procfs, file->process)
                        : 0;

        if (pid && pid != waiter)
            found = pid;
    }
    return found;
}
