#include "proc_fields.h"

#include <tracewire/names.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *field_reason(int error)
{
    const char *name = strerrorname_np(-error);
    return name ? name : "unknown error";
}

void field_build_error(struct tw_builder *builder, const char *key, int error)
{
    tw_build_error(builder, key, field_reason(error));
}

int proc_build_link(struct tw_builder *builder, const char *key, int task, const char *name)
{
    char target[PATH_MAX]; /* the kernel refuses a longer one rather than cut it */
    ssize_t length = task < 0 ? -1 : readlinkat(task, name, target, sizeof target);
    if (length < 0) {
        int error = task < 0 ? task : -errno;
        field_build_error(builder, key, error);
        return error;
    }
    tw_build_bytes(builder, key, target, (size_t)length);
    if ((size_t)length == sizeof target)
        tw_build_mark(builder, TW_PARTIAL, "ENAMETOOLONG");
    return 0;
}

void proc_build_comm(struct tw_builder *builder, struct procfs *procfs, int file)
{
    ssize_t length = procfs_read_file(procfs, file);
    if (length <= 0)
        field_build_error(builder, TW_FIELD_COMM, length ? (int)length : -ENODATA);
    else
        tw_build_bytes(builder, TW_FIELD_COMM, procfs->text, (size_t)length - 1);
}

void proc_build_cgroup(struct tw_builder *builder, struct procfs *procfs, int task)
{
    ssize_t length = procfs_read(procfs, task, "cgroup");
    if (length < 0) {
        field_build_error(builder, TW_FIELD_CGROUP, (int)length);
        return;
    }
    /* Under cgroup v1, every task is at the root of the unified hierarchy, if there is one. */
    const char *path = procfs_field(procfs, "0:"), *v1 = strstr(procfs->text, ":pids:");
    if (v1 && (!path || path[1] == '\n'))
        path = v1 + strlen(":pids:");
    if (path)
        tw_build_bytes(builder, TW_FIELD_CGROUP, path, strcspn(path, "\n"));
}

struct fd_walk {
    struct tw_builder *builder;
    struct procfs *procfs;
    int task;
    pid_t tid; /* 0 if it is not known */
};

static void build_fdinfo_number(const struct fd_walk *walk, const char *key, const char *line,
                                int base, int read_error)
{
    int64_t number;
    if (!read_error && procfs_number(walk->procfs, line, base, &number))
        tw_build_int(walk->builder, key, number);
    else
        field_build_error(walk->builder, key, read_error ? read_error : -ENODATA);
}

static void build_inode(const struct fd_walk *walk, const char *link, int read_error)
{
    int64_t inode;
    struct stat status;
    if (!read_error && procfs_number(walk->procfs, "ino", 10, &inode))
        tw_build_uint(walk->builder, TW_FIELD_INODE, (uint64_t)inode);
    else if (fstatat(walk->task, link, &status, 0) == 0) /* before Linux 5.14 */
        tw_build_uint(walk->builder, TW_FIELD_INODE, status.st_ino);
    else
        field_build_error(walk->builder, TW_FIELD_INODE, -errno);
}

/* The kernel takes long to make an entry in /proc for a new process, and it has ours already. */
static void build_fd_path(const struct fd_walk *walk, int fd, const char *link)
{
    static const char *const ours[] = {"self/fd/0", "self/fd/1", "self/fd/2"};
    if (walk->tid && fd <= STDERR_FILENO &&
        syscall(SYS_kcmp, getpid(), walk->tid, KCMP_FILE, fd, fd) == 0)
        proc_build_link(walk->builder, TW_FIELD_PATH, walk->procfs->fd, ours[fd]);
    else
        proc_build_link(walk->builder, TW_FIELD_PATH, walk->task, link);
}

static void build_fd(void *context, const char *name, int fd)
{
    const struct fd_walk *walk = context;
    char path[32];
    snprintf(path, sizeof path, "fdinfo/%s", name);
    ssize_t length = procfs_read(walk->procfs, walk->task, path);
    int error = length < 0 ? (int)length : 0;
    int64_t flags;
    if (error == -ENOENT) /* closed since it was listed */
        return;
    if (!error && procfs_number(walk->procfs, "flags", 8, &flags) && (flags & O_CLOEXEC))
        return;

    snprintf(path, sizeof path, "fd/%s", name);
    tw_build_map(walk->builder, NULL);
    tw_build_int(walk->builder, TW_FIELD_FD, fd);
    build_fd_path(walk, fd, path);
    build_fdinfo_number(walk, TW_FIELD_FLAGS, "flags", 8, error);
    build_fdinfo_number(walk, TW_FIELD_OFFSET, "pos", 10, error);
    build_inode(walk, path, error);
    build_fdinfo_number(walk, TW_FIELD_MOUNT_ID, "mnt_id", 10, error);
    tw_build_close(walk->builder);
}

/* The list is opened at the first descriptor, so that a folder that cannot be read gives none. */
struct fd_list {
    struct fd_walk walk;
    bool open;
};

static void add_fd(void *context, const char *name, int fd)
{
    struct fd_list *list = context;
    if (!list->open)
        tw_build_list(list->walk.builder, TW_FIELD_FDS);
    list->open = true;
    build_fd(&list->walk, name, fd);
}

void proc_build_fds(struct tw_builder *builder, struct procfs *procfs, int task)
{
    proc_build_child_fds(builder, procfs, task, 0);
}

void proc_build_child_fds(struct tw_builder *builder, struct procfs *procfs, int task, pid_t tid)
{
    struct fd_list list = {{builder, procfs, task, tid}, false};
    int error = procfs_each_number(task, "fdinfo", add_fd, &list);
    if (error && !list.open) {
        field_build_error(builder, TW_FIELD_FDS, error);
        return;
    }
    if (!list.open)
        tw_build_list(builder, TW_FIELD_FDS);
    tw_build_close(builder);
    if (error)
        tw_build_mark(builder, TW_PARTIAL, field_reason(error));
}

/* Adds the numbers on the rest of a line: up to four under `keys`, or all of them to a list. */
static void build_ids(struct tw_builder *builder, const char *line, const char *const keys[4])
{
    for (int i = 0; !keys || i < 4; i++) {
        line += strspn(line, " \t");
        if (*line < '0' || *line > '9')
            return;
        char *end;
        tw_build_uint(builder, keys ? keys[i] : NULL, strtoull(line, &end, 10));
        line = end;
    }
}

static void build_cred(struct tw_builder *builder, const struct procfs *procfs)
{
    static const char *const uid_keys[] = {"uid", "euid", "suid", "fsuid"};
    static const char *const gid_keys[] = {"gid", "egid", "sgid", "fsgid"};
    const char *uids = procfs_field(procfs, "Uid");
    const char *gids = procfs_field(procfs, "Gid");
    const char *groups = procfs_field(procfs, "Groups");
    if (!uids || !gids || !groups) {
        field_build_error(builder, TW_FIELD_CRED, -ENODATA);
        return;
    }
    tw_build_map(builder, TW_FIELD_CRED);
    build_ids(builder, uids, uid_keys);
    build_ids(builder, gids, gid_keys);
    tw_build_list(builder, "groups");
    build_ids(builder, groups, NULL);
    tw_build_close(builder);
    tw_build_close(builder);
}

void proc_build_identity(struct tw_builder *builder, struct procfs *procfs, int file)
{
    ssize_t length = procfs_read_file(procfs, file);
    int64_t ppid;
    if (length < 0 || !procfs_number(procfs, "PPid", 10, &ppid)) {
        int error = length < 0 ? (int)length : -ENODATA;
        field_build_error(builder, TW_FIELD_CRED, error);
        field_build_error(builder, TW_FIELD_PPID, error);
        return;
    }
    build_cred(builder, procfs);
    tw_build_int(builder, TW_FIELD_PPID, procfs_local_pid(procfs, (pid_t)ppid));
}
