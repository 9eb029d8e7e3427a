#include "sys/task_files.h"

#include <errno.h>
#include <sys/resource.h>

/* A slot has up to three descriptors, and most of the limit is left to others. */
#define LIMIT_PER_SLOT 16

static struct task_slot *slot_for(struct task_files *files, pid_t tid)
{
    if (!files->slot_count) {
        struct rlimit limit;
        rlim_t room = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / LIMIT_PER_SLOT : 0;
        files->slot_count = room >= TASK_FILE_SLOTS ? TASK_FILE_SLOTS : room >= 8 ? room : 1;
    }
    return &files->slots[(unsigned)tid % files->slot_count];
}

static void slot_assign(struct task_slot *slot, pid_t tid)
{
    for (int file = 0; file < TASK_FILE_COUNT; file++) {
        if (slot->tid)
            procfs_close_task(slot->fds[file]);
        slot->fds[file] = -EBADF;
    }
    slot->tid = tid;
}

int task_files_get(struct task_files *files, struct procfs *procfs, pid_t pid, pid_t tid,
                   enum task_file file)
{
    static const char *const names[] = {[TASK_COMM] = "comm", [TASK_STATUS] = "status"};
    struct task_slot *slot = slot_for(files, tid);
    int *fds = slot->fds;
    if (slot->tid != tid)
        slot_assign(slot, tid);
    if (fds[TASK_FOLDER] < 0)
        fds[TASK_FOLDER] = procfs_open_task(procfs, pid, tid);
    if (file != TASK_FOLDER && fds[file] < 0)
        fds[file] = procfs_open_file(fds[TASK_FOLDER], names[file]);
    return fds[file];
}

void task_files_forget(struct task_files *files, pid_t tid)
{
    struct task_slot *slot = slot_for(files, tid);
    if (slot->tid == tid)
        slot_assign(slot, 0);
}

void task_files_finish(struct task_files *files)
{
    for (unsigned i = 0; i < files->slot_count; i++)
        slot_assign(&files->slots[i], 0);
}
