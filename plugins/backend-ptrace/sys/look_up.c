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

static int find_at(int folder, const char *path, bool follow, uint64_t restrictions)
{
    struct open_how how = {
        .flags = O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW),
        .resolve = restrictions,
    };
    int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    return fd < 0 ? -errno : fd;
}

static bool is_absence(int error)
{
    return error == -ENOENT || error == -ENOTDIR;
}

/* Only a path from the task's root keeps absolute links inside that root and its mounts. */
static int find_isolated(const struct view *view, const struct path_argument *path, bool follow)
{
    const struct file_name *file = &path->file;
    int folder = task_path_locate(view->task, path->dirfd, "", true);
    int found = folder < 0 ? folder : find_at(folder, file->name, follow, RESOLVE_BENEATH);
    if (folder >= 0)
        close(folder);
    if (found >= 0 || is_absence(found))
        return found;
    char whole[2 * PATH_MAX];
    size_t root = view->root ? strlen(view->root) : 0;
    if (!file->base || (root && strncmp(file->base, view->root, root) != 0))
        return -EXDEV;
    snprintf(whole, sizeof whole, "/%s/%s", file->base + root, file->name);
    return task_path_locate(view->task, AT_FDCWD, whole, follow);
}

void path_note_status(struct path_argument *path)
{
    path->file.before = FILE_PRESENT;
    path->file.mode = path->status.st_mode;
    path->file.mtime_ns = tw_clock_from_timespec(path->status.st_mtim);
}

void look_up(const struct view *view, struct path_argument *path, bool follow)
{
    struct file_name *file = &path->file;
    if (!file->name)
        return;
    /* Most paths have no link in them, and need nothing from the task's folder in /proc. */
    int found = *file->name == '/' && !view->isolated
                    ? find_at(AT_FDCWD, file->name, follow, RESOLVE_NO_SYMLINKS)
                    : -EXDEV;
    bool is_plain = found >= 0 || is_absence(found);
    if (!is_plain && view->isolated && *file->name && *file->name != '/')
        found = find_isolated(view, path, follow);
    else if (!is_plain)
        found = task_path_locate(view->task, path->dirfd, file->name, follow);
    file->before = is_absence(found) ? FILE_ABSENT : FILE_UNKNOWN;
    if (found < 0)
        return;

    char link[32];
    snprintf(link, sizeof link, "self/fd/%d", found);
    if (fstat(found, &path->status) == 0)
        path_note_status(path);
    if (!is_plain)
        file->real = read_link(view->proc, link, path->real);
    close(found);
}

int look_up_status(int task, int fd, struct stat *status)
{
    char link[24];
    snprintf(link, sizeof link, "fd/%d", fd);
    /* Fresh attributes could mean waiting for a FUSE server that is itself traced. */
    return fstatat(task, link, status, AT_STATX_DONT_SYNC) < 0 ? -errno : 0;
}

int look_up_descriptor(const struct view *view, struct path_argument *path, int fd)
{
    char link[24];
    snprintf(link, sizeof link, "fd/%d", fd);
    path->file.real = read_link(view->task, link, path->real);
    int error = look_up_status(view->task, fd, &path->status);
    if (!error)
        path_note_status(path);

    struct statx extended;
    if (view->isolated &&
        statx(view->task, link, AT_STATX_DONT_SYNC, STATX_MNT_ID, &extended) == 0 &&
        (extended.stx_mask & STATX_MNT_ID))
        path->file.mount_id = (int)extended.stx_mnt_id;
    return error;
}
