#include "task_path.h"

#include "lexical_path.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int find_at(int folder, const char *path, int flags)
{
    int fd = openat(folder, path, O_PATH | O_CLOEXEC | flags);
    return fd < 0 ? -errno : fd;
}

/* Only openat2 keeps an absolute symbolic link inside the task's root. */
static int find_in_root(int root, const char *path, int flags)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (fd >= 0)
        return fd;
    if (errno == ENOENT || errno == ENOTDIR || errno == EACCES)
        return -errno;
    path += strspn(path, "/");
    return find_at(root, *path ? path : ".", flags);
}

/* For a path that begins at its reader's own folder in /proc, the rest of it; else NULL. */
static const char *within_own_task(const char *path)
{
    if (strncmp(path, "/dev/fd/", 8) == 0)
        return path + 5;
    if (strcmp(path, "/dev/stdin") == 0)
        return "fd/0";
    if (strcmp(path, "/dev/stdout") == 0)
        return "fd/1";
    if (strcmp(path, "/dev/stderr") == 0)
        return "fd/2";
    if (strncmp(path, "/proc/self/", 11) == 0)
        return path + 11;
    if (strncmp(path, "/proc/thread-self/", 18) == 0)
        return path + 18;
    return NULL;
}

int task_path_descriptor(const char *path)
{
    const char *own = within_own_task(path);
    char *end;
    long fd = own && strncmp(own, "fd/", 3) == 0 ? strtol(own + 3, &end, 10) : -1;
    return fd >= 0 && fd <= INT_MAX && !*end && end > own + 3 ? (int)fd : -1;
}

int task_path_locate(int task, int dirfd, const char *path, bool follow)
{
    if (task < 0)
        return task;
    int flags = follow ? 0 : O_NOFOLLOW;
    const char *own = within_own_task(path);
    if (own)
        return find_at(task, own, flags);

    char start[32];
    if (*path == '/' || dirfd == AT_FDCWD)
        snprintf(start, sizeof start, "%s", *path == '/' ? "root" : "cwd");
    else
        snprintf(start, sizeof start, "fd/%d", dirfd);
    int folder = find_at(task, start, 0);
    if (folder < 0 || !*path)
        return folder;
    int fd = *path == '/' ? find_in_root(folder, path, flags) : find_at(folder, path, flags);
    close(folder);
    return fd;
}

int task_path_find(int task, int dirfd, const char *path, struct stat *status)
{
    int fd = task_path_locate(task, dirfd, path, true);
    if (fd >= 0 && fstat(fd, status) < 0) {
        int error = -errno;
        close(fd);
        return error;
    }
    return fd;
}

int task_path_open(int found)
{
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", found);
    /* O_NONBLOCK: never wait for the holder of a lease. */
    int fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd < 0 ? -errno : fd;
}

const char *task_path_add_last(struct tw_buffer *real, const char *name)
{
    size_t end = strlen(name);

    while (end > 0 && name[end - 1] == '/')
        end--;
    const char *slash = memrchr(name, '/', end);
    size_t start = slash ? (size_t)(slash + 1 - name) : 0;
    if (real->length > 1)
        tw_buffer_add_char(real, '/');
    tw_buffer_add(real, name + start, end - start);

    const char *path = tw_buffer_string(real);
    return real->failed ? NULL : path;
}

const char *task_path_real(struct tw_buffer *out, const char *base, const char *name, bool follow)
{
    char resolved[PATH_MAX];

    if (!lexical_path(out, NULL, base, name) || !*name || strncmp(out->data, "/proc/", 6) == 0 ||
        strncmp(out->data, "/dev/", 5) == 0)
        return NULL;
    tw_buffer_clear(out);
    tw_buffer_printf(out, "%s/%s", *name == '/' ? "" : base, name);
    tw_buffer_string(out);
    if (out->failed || !realpath(follow ? out->data : dirname(out->data), resolved))
        return NULL;
    tw_buffer_clear(out);
    tw_buffer_add_string(out, resolved);
    return follow ? tw_buffer_string(out) : task_path_add_last(out, name);
}
