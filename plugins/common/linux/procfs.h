/* Reading /proc, with pids as this process sees them even if /proc is an outer namespace's. */
#ifndef LINUX_PROCFS_H
#define LINUX_PROCFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct procfs {
    int fd;     /* /proc, or a negative errno */
    int depth;  /* how many pid namespaces ours lies below that of /proc */
    char *text; /* the last file read, with a NUL after it */
    size_t capacity;
};

/* Never fails: without a usable /proc, every later call does. */
void procfs_init(struct procfs *procfs);
void procfs_finish(struct procfs *procfs);

/*
 * Opens the folder of thread `tid` of process `pid`. Returns a descriptor or a negative errno. Both
 * do as a `task` for every function that takes one, which then reports that error.
 */
int procfs_open_task(struct procfs *procfs, pid_t pid, pid_t tid);
void procfs_close_task(int task);

/* Reads a file of the task into procfs->text. Returns its length or a negative errno. */
ssize_t procfs_read(struct procfs *procfs, int task, const char *name);

/* The same in two steps, for a file that is read more than once. `file` may be the error. */
int procfs_open_file(int task, const char *name);
ssize_t procfs_read_file(struct procfs *procfs, int file);

/* What follows "KEY:" and its blanks at the start of a line of procfs->text; NULL without one. */
const char *procfs_field(const struct procfs *procfs, const char *key);

/* The same as a number in that base. */
bool procfs_number(const struct procfs *procfs, const char *key, int base, int64_t *number);

/* Fields of a task's stat file, by their numbers in proc(5). */
enum procfs_stat { PROCFS_STAT_STATE = 3, PROCFS_STAT_TTY = 7 };

/* Where that field starts in the text of such a file; NULL without one. */
const char *procfs_stat_field(const char *text, enum procfs_stat field);

/* The longest name of a task, with its NUL. */
#define PROCFS_COMM_SIZE 64

/* Returns 0 or a negative errno. */
int procfs_comm(struct procfs *procfs, int task, char comm[PROCFS_COMM_SIZE]);

/* Our number for a pid that /proc gave: 0 if our namespace has none. Overwrites procfs->text. */
pid_t procfs_local_pid(struct procfs *procfs, pid_t pid);

/* Calls `visit` for each thread of the task's process. Returns 0 or a negative errno. */
int procfs_each_thread(struct procfs *procfs, int task, void (*visit)(void *context, pid_t tid),
                       void *context);

/* Calls `visit` for each entry of one of the task's folders that is a number, in rising order. */
int procfs_each_number(int task, const char *folder,
                       void (*visit)(void *context, const char *name, int number), void *context);

#endif
