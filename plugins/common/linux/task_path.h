/* Finding the file that a path means to another task, whose root and cwd may not be ours. */
#ifndef LINUX_TASK_PATH_H
#define LINUX_TASK_PATH_H

#include <tracewire/sdk/base/buffer.h>

#include <stdbool.h>
#include <sys/stat.h>

/*
 * Resolves `path` as that task of procfs.h would against its `dirfd`, which may be AT_FDCWD; an
 * empty path is `dirfd` itself. Returns an O_PATH descriptor, so a device or a FIFO is never
 * opened, and fills `status`; or a negative errno.
 */
int task_path_find(int task, int dirfd, const char *path, struct stat *status);

/* The same without the status, and with the choice of following a symbolic link at the end. */
int task_path_locate(int task, int dirfd, const char *path, bool follow);

/*
 * Where a name leads now, for a task with our own root and mounts. Without `follow`, only its
 * folder need exist. NULL if that is not known, as for the links of /proc, which would lead to our
 * files.
 */
const char *task_path_real(struct tw_buffer *out, const char *base, const char *name, bool follow);

/* Adds the last part of `name` to the folder in `real`. NULL without memory. */
const char *task_path_add_last(struct tw_buffer *real, const char *name);

/* The descriptor that a path such as /dev/stderr or /proc/self/fd/2 stands for; else -1. */
int task_path_descriptor(const char *path);

/* Opens what task_path_find found for reading. Returns a descriptor or a negative errno. */
int task_path_open(int found);

#endif
