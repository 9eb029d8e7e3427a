/* An exec shows what a program was given. Only /proc shows whether it has closed that since. */
#include "leaks.h"

#include "procfs.h"

#include <tracewire/sdk/base/hash.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

struct visit {
    struct open_files *open;
    int task;
    uint32_t process;
    uint32_t files;
    bool out_of_memory;
};

static void add_file(void *context, const char *name, int number)
{
    struct visit *visit = context;
    struct statx status;
    char path[32];

    (void)name;
    snprintf(path, sizeof(path), "fd/%d", number);
    /* Without the flag, a file on a dead server would stall the trace. */
    if (statx(visit->task, path, AT_STATX_DONT_SYNC, STATX_INO, &status) < 0)
        return;
    visit->files++;
    if (tw_idmap_put(&visit->open->files, tw_hash_add(visit->process, status.stx_ino), 1) < 0)
        visit->out_of_memory = true;
}

int open_files_read(struct open_files *open, const struct tw_exec_tree *tree)
{
    struct visit visit = {.open = open};
    struct procfs procfs;
    size_t cursor = 0;

    procfs_init(&procfs);
    while ((visit.process = tw_idmap_next(&tree->process_by_pid, &cursor, NULL))) {
        int32_t pid = tree->processes.items[visit.process].pid;

        visit.task = procfs_open_task(&procfs, pid, pid);
        visit.files = 0;
        /* One that shows no file at all has most likely ended since, which proves nothing. */
        if (procfs_each_number(visit.task, "fd", add_file, &visit) == 0 && visit.files > 0 &&
            tw_idmap_put(&open->looked_at, visit.process, 1) < 0)
            visit.out_of_memory = true;
        procfs_close_task(visit.task);
    }
    procfs_finish(&procfs);
    return visit.out_of_memory ? -ENOMEM : 0;
}

void open_files_finish(struct open_files *open)
{
    tw_idmap_finish(&open->looked_at);
    tw_idmap_finish(&open->files);
}

int open_files_has(const struct open_files *open, uint32_t process, struct tw_exec_fd fd)
{
    if (!fd.inode || !tw_idmap_get(&open->looked_at, process))
        return -1;
    return tw_idmap_get(&open->files, tw_hash_add(process, fd.inode)) != 0;
}
