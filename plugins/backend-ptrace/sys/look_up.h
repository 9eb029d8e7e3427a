/* Finding out what a tracee's path leads to, without opening the file or changing anything. */
#ifndef PTRACE_LOOK_UP_H
#define PTRACE_LOOK_UP_H

#include "procfs.h"
#include "touches.h"

#include <limits.h>
#include <sys/stat.h>

/* One path of a call. */
struct path_argument {
    struct file_name file; /* its strings are those below */
    int dirfd;
    struct stat status; /* with FILE_PRESENT */
    char name[PATH_MAX], base[PATH_MAX], real[PATH_MAX];
};

/* How a task sees the file system. */
struct view {
    int proc;         /* /proc */
    int task;         /* its folder there */
    const char *root; /* NULL if that is the tracer's */
    bool isolated;    /* its root or its mounts may differ from the tracer's */
};

/* One of the links in a folder of /proc; NULL if it cannot be read. */
const char *read_link(int folder, const char *name, char out[PATH_MAX]);

/* Fills in `file.base`, if the name is relative. */
void look_up_base(const struct view *view, struct path_argument *path);

/* Fills in `file` with what is at the path now. */
void look_up(const struct view *view, struct path_argument *path, bool follow);

/* The same for what one of the task's descriptors has open. Returns 0 or a negative errno. */
int look_up_descriptor(const struct view *view, struct path_argument *path, int fd);

/* The status of that alone. */
int look_up_status(int task, int fd, struct stat *status);

/* Fills in `file` from `status`. */
void path_note_status(struct path_argument *path);

#endif
