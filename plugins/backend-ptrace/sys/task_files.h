/*
 * Keeps open the files in /proc that are read at several stops of one thread. Opening one costs
 * more than reading it, and can be done while the thread runs.
 */
#ifndef PTRACE_TASK_FILES_H
#define PTRACE_TASK_FILES_H

#include "procfs.h"

#define TASK_FILE_SLOTS 64

enum task_file { TASK_FOLDER, TASK_COMM, TASK_STATUS, TASK_FILE_COUNT };

struct task_files {
    unsigned slot_count; /* 0 until the first use */
    struct task_slot {
        pid_t tid;                /* 0 in a free slot */
        int fds[TASK_FILE_COUNT]; /* a negative errno for one that is not open */
    } slots[TASK_FILE_SLOTS];
};

/* A descriptor, good until the next call here for another thread, or a negative errno. */
int task_files_get(struct task_files *files, struct procfs *procfs, pid_t pid, pid_t tid,
                   enum task_file file);

/* Must be called before the id can come to mean another thread. */
void task_files_forget(struct task_files *files, pid_t tid);

void task_files_finish(struct task_files *files);

#endif
