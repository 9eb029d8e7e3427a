#include "runtime/io/output_file.h"

#include "runtime/io/restore.h"

#include <tracewire/sdk/base/clock.h>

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

bool output_file_names_a_stream(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/self/fd/", 14) == 0;
}

static int open_replacement(struct output_file *file)
{
    file->target = file->existed ? realpath(file->path, NULL) : strdup(file->path);
    if (!file->target || asprintf(&file->temporary, "%s.XXXXXX", file->target) < 0) {
        file->temporary = NULL;
        return -errno;
    }
    file->fd = mkostemp(file->temporary, O_CLOEXEC);
    if (file->fd < 0 || (!file->existed && fstat(file->fd, &file->status) < 0))
        return -errno;
    return 0;
}

static bool is_own_file(const struct output_file *file)
{
    return file->path && S_ISREG(file->status.st_mode) && !output_file_names_a_stream(file->path);
}

/* A file system without locks is let be. */
static int lock(struct output_file *file)
{
    if (fcntl(file->fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 ||
        (errno != EAGAIN && errno != EACCES))
        return 0;
    file->created = false; /* it is the other run's now */
    return -EBUSY;
}

bool output_file_is_in_use(int fd)
{
    struct flock range = {.l_type = F_RDLCK};

    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

int output_file_open(struct output_file *file, const char *path, const struct user *owner,
                     unsigned how)
{
    *file = (struct output_file){.path = path, .owner = owner, .how = how, .fd = -1};
    file->existed = stat(path, &file->status) == 0;
    if ((how & OUTPUT_MAY_LACK_READER) && file->existed && S_ISFIFO(file->status.st_mode) &&
        !output_file_names_a_stream(path))
        return 0;
    if ((how & OUTPUT_REPLACES) && !output_file_names_a_stream(path) &&
        (!file->existed || S_ISREG(file->status.st_mode)))
        return open_replacement(file);

    file->fd = open(path, OPEN_FLAGS | O_CREAT | O_EXCL | O_APPEND, 0600);
    file->created = file->fd >= 0;
    if (file->fd < 0 && errno == EEXIST && !(how & OUTPUT_IS_NEW))
        file->fd =
            open(path, OPEN_FLAGS | O_CREAT | (S_ISBLK(file->status.st_mode) ? 0 : O_APPEND), 0600);
    if (file->fd < 0 || fstat(file->fd, &file->status) < 0)
        return -errno;
    return is_own_file(file) ? lock(file) : 0;
}

bool output_file_would_be_emptied(const struct output_file *file)
{
    return is_own_file(file) && file->existed && !file->temporary;
}

/* A link that the user planted must not win them a file of root's. */
static bool may_give_away(const struct output_file *file)
{
    struct stat named;

    return file->created || file->temporary ||
           (lstat(file->path, &named) == 0 && named.st_ino == file->status.st_ino &&
            named.st_dev == file->status.st_dev && named.st_nlink == 1);
}

/* A replacement stands in for the old file, so those who could read that can read it. */
static void inherit_access(const struct output_file *file)
{
    bool same_group = file->owner ? file->owner->gid == file->status.st_gid
                                  : fchown(file->fd, geteuid() ? (uid_t)-1 : file->status.st_uid,
                                           file->status.st_gid) == 0;
    mode_t mode = file->status.st_mode & 0777;

    /* Another group gets no more than everybody had. */
    fchmod(file->fd, same_group ? mode : mode & (0707 | mode << 3));
}

int output_file_make_private(const struct output_file *file)
{
    const struct user *owner = file->owner;

    if (!is_own_file(file))
        return 0;
    if (owner && may_give_away(file) && fchown(file->fd, owner->uid, owner->gid) < 0)
        return -errno;
    /* Changing the mode fails on another user's file and on some file systems. That is let be. */
    if (file->temporary && file->existed)
        inherit_access(file);
    else
        fchmod(file->fd, 0600);
    return 0;
}

static int await_reader(struct output_file *file, struct stall *stall)
{
    stall->since = tw_clock_now();
    do
        file->fd = open(file->path, OPEN_FLAGS);
    while (file->fd < 0 && errno == EINTR && !stall->give_up);
    stall->since = 0;
    return file->fd >= 0 ? 0 : errno == EINTR ? -ETIMEDOUT : -errno;
}

int output_file_claim(struct output_file *file, struct stall *stall)
{
    int result = file->fd < 0 ? await_reader(file, stall) : output_file_make_private(file);

    if (result)
        return result;
    if (is_own_file(file) && !file->created && !file->temporary && !(file->how & OUTPUT_APPENDS) &&
        ftruncate(file->fd, 0) < 0)
        return -errno;
    file->created = false;
    return 0;
}

static bool is_open_as(int fd, const struct stat *file)
{
    struct stat status;

    return fstat(fd, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

/* Gives the file a name again if it has lost that, as to `make clean`. */
static int verify(struct output_file *file, uint64_t size)
{
    const char *name = file->temporary ? file->temporary : file->path;
    bool is_guarded = file->how & OUTPUT_IS_GUARDED;
    struct stat own, named;
    int fd;

    if (!is_own_file(file) || fstat(file->fd, &own) < 0)
        return 0;
    if (is_guarded && (uint64_t)own.st_size != size && !is_open_as(STDOUT_FILENO, &own) &&
        !is_open_as(STDERR_FILENO, &own))
        return -ESTALE;
    if (own.st_nlink && !is_guarded)
        return 0;
    if (stat(name, &named) == 0)
        return named.st_dev == own.st_dev && named.st_ino == own.st_ino ? 0 : -ESTALE;
    fd = errno == ENOENT ? restore_file(file->fd, name, file->owner) : -errno;
    if (fd < 0)
        return fd;
    close(file->fd);
    file->fd = fd;
    return 0;
}

int output_file_commit(struct output_file *file, uint64_t size)
{
    int result = verify(file, size);

    if (!result && file->temporary && fsync(file->fd) < 0)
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
