#include "io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPEN_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)

int output_file_borrow(struct output_file *file, int fd)
{
    *file = (struct output_file){.fd = fd};
    return fstat(fd, &file->status) < 0 ? -errno : 0;
}

/* Names such as /dev/stderr and /dev/fd/3 stand for a stream that is not ours to empty. */
static bool names_a_stream(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/self/fd/", 14) == 0;
}

static int open_replacement(struct output_file *file, bool exists)
{
    file->target = exists ? realpath(file->path, NULL) : strdup(file->path);
    if (!file->target || asprintf(&file->temporary, "%s.XXXXXX", file->target) < 0) {
        file->temporary = NULL;
        return -errno;
    }
    file->fd = mkostemp(file->temporary, O_CLOEXEC);
    if (file->fd < 0 || (!exists && fstat(file->fd, &file->status) < 0))
        return -errno;
    return 0;
}

int output_file_open(struct output_file *file, const char *path, bool replace_atomically)
{
    bool exists;

    *file = (struct output_file){.path = path, .fd = -1};
    exists = stat(path, &file->status) == 0;
    if (replace_atomically && !names_a_stream(path) && (!exists || S_ISREG(file->status.st_mode)))
        return open_replacement(file, exists);

    file->fd = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    file->created = file->fd >= 0;
    if (file->fd < 0 && errno == EEXIST)
        file->fd = open(path, OPEN_FLAGS | O_CREAT | (names_a_stream(path) ? O_APPEND : 0), 0600);
    return file->fd < 0 || fstat(file->fd, &file->status) < 0 ? -errno : 0;
}

/* A link that the user planted must not win them a file of root's. */
static bool may_give_away(const struct output_file *file)
{
    struct stat named;

    return file->created || file->temporary ||
           (lstat(file->path, &named) == 0 && named.st_ino == file->status.st_ino &&
            named.st_dev == file->status.st_dev && named.st_nlink == 1);
}

int output_file_claim(struct output_file *file, const struct user *owner)
{
    if (!file->path || !S_ISREG(file->status.st_mode) || names_a_stream(file->path))
        return 0;
    if (owner && may_give_away(file) && fchown(file->fd, owner->uid, owner->gid) < 0)
        return -errno;
    /* This fails on another user's file and on some file systems, where nothing more can be done.
     */
    fchmod(file->fd, 0600);
    if (!file->created && !file->temporary && ftruncate(file->fd, 0) < 0)
        return -errno;
    file->created = false;
    return 0;
}

int output_file_commit(struct output_file *file)
{
    int result = 0;

    if (file->temporary && fsync(file->fd) < 0)
        result = -errno;
    if (file->path && close(file->fd) < 0 && !result)
        result = -errno;
    file->fd = -1;
    if (file->temporary && !result && rename(file->temporary, file->target) < 0)
        result = -errno;
    if (file->temporary && result)
        unlink(file->temporary);
    output_file_discard(file);
    return result;
}

void output_file_discard(struct output_file *file)
{
    if (file->path && file->fd >= 0) {
        close(file->fd);
        if (file->temporary || file->created)
            unlink(file->temporary ? file->temporary : file->path);
    }
    free(file->temporary);
    free(file->target);
    *file = (struct output_file){.fd = -1};
}
