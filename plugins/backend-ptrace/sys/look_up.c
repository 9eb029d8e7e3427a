#include "sys/look_up.h"

#include "task_path.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED " (deleted)"

const char *read_link(int folder, const char *name, char out[PATH_MAX])
{
    ssize_t length = folder < 0 ? -1 : readlinkat(folder, name, out, PATH_MAX);
    if (length <= 0 || length == PATH_MAX)
        return NULL;
    out[length] = '\0';
    return out;
}

void look_up_base(const struct view *view, struct path_argument *path)
{
    char link[24] = "cwd";
    if (!path->file.name || *path->file.name == '/')
        return;
    if (path->dirfd != AT_FDCWD)
        snprintf(link, sizeof link, "fd/%d", path->dirfd);
    path->file.base = read_link(view->task, link, path->base);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The path from the task's root, with the name as it was passed; NULL if there is none. */
static const char *from_root(const struct view *view, const struct file_name *file,
                             char out[PATH_MAX])
{
    const char *base = file->base;
    if (*file->name == '/')
        return file->name;
    if (!base || *base != '/' || !*file->name || strstr(base, DELETED))
        return NULL;
    if (view->root) {
        if (!starts_with(base, view->root))
            return NULL;
        base += strlen(view->root);
        if (*base && *base != '/')
            return NULL;
    }
    if (strlen(base) + 1 + strlen(file->name) >= PATH_MAX)
        return NULL;
    stpcpy(stpcpy(stpcpy(out, base), "/"), file->name);
    return out;
}

static int find_here(const char *path, bool follow, uint64_t restrictions)
{
    struct open_how how = {
        .flags = O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW),
        .resolve = restrictions,
    };
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    return fd < 0 ? -errno : fd;
}

static bool is_absence(int error)
{
    return error == -ENOENT || error == -ENOTDIR;
}

static void note_status(struct path_argument *path)
{
    struct timespec time = path->status.st_mtim;
    path->file.before = FILE_PRESENT;
    path->file.mode = path->status.st_mode;
    path->file.mtime_ns = tw_clock_from_timespec(time);
}

/* The kernel's own files have rules for opening that their modes do not show. */
static bool is_kernel_file(const char *path)
{
    return starts_with(path, "/proc/") || starts_with(path, "/sys/");
}

bool look_up(const struct view *view, struct path_argument *path, bool follow, int access)
{
    struct file_name *file = &path->file;
    char joined[PATH_MAX], link[32];
    if (!file->name)
        return false;
    const char *whole = from_root(view, file, joined);

    /*
     * A symbolic link may lead to /proc/self, which is not the same for the tracer. It cannot do
     * that without crossing into another mount.
     */
    int found = view->is_ours && whole ? find_here(whole, follow, RESOLVE_NO_SYMLINKS) : -EXDEV;
    bool has_links = found < 0;
    if (found == -ELOOP)
        found = find_here(whole, follow, RESOLVE_NO_XDEV);
    bool certain = found >= 0 || is_absence(found);
    if (!certain) {
        /* Only a path from the root keeps absolute links inside the task's root. */
        const char *name = whole && !view->is_ours ? whole : file->name;
        found = task_path_locate(view->task, path->dirfd, name, follow);
        has_links = true;
    }
    if (found < 0) {
        file->before = is_absence(found) ? FILE_ABSENT : FILE_UNKNOWN;
        return certain;
    }

    if (fstat(found, &path->status) == 0)
        note_status(path);
    if (has_links) {
        snprintf(link, sizeof link, "self/fd/%d", found);
        file->real = read_link(view->proc, link, path->real);
    }
    certain =
        certain && file->before == FILE_PRESENT && !is_kernel_file(whole) &&
        (!access || syscall(SYS_faccessat2, found, "", access, AT_EMPTY_PATH | AT_EACCESS) == 0);
    close(found);
    return certain;
}

int look_up_descriptor(const struct view *view, struct path_argument *path, int fd)
{
    char link[24];
    snprintf(link, sizeof link, "fd/%d", fd);
    path->file.real = read_link(view->task, link, path->real);
    /* Asking a file system for fresh attributes could mean waiting for a FUSE server that is itself
     * traced. */
    if (fstatat(view->task, link, &path->status, AT_STATX_DONT_SYNC) < 0)
        return -errno;
    note_status(path);
    return 0;
}
