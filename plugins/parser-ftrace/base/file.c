#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define READ_SIZE (16U << 10)

int file_open(int dir, const char *path)
{
    struct stat status;

    /* Checked first, as merely opening a device that a copy links to can have an effect. */
    if (fstatat(dir, path, &status, 0) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    int fd = openat(dir, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int file_read(int dir, const char *path, size_t limit, struct tw_buffer *text)
{
    int fd = file_open(dir, path);
    struct stat status;
    ssize_t got = 1;

    if (fd < 0)
        return fd;
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit)
        got = -EFBIG;
    while (got > 0) {
        char *room = tw_buffer_reserve(text, READ_SIZE);

        got = room ? TEMP_FAILURE_RETRY(read(fd, room, READ_SIZE)) : -1;
        if (got < 0)
            got = room ? -errno : -ENOMEM;
        else if ((text->length += got) > limit)
            got = -EFBIG;
    }
    close(fd);
    return (int)got;
}

char *file_read_text(int dir, const char *path)
{
    struct tw_buffer text = {0};
    int error = file_read(dir, path, FILE_TEXT_LIMIT, &text);

    if (error == 0) {
        tw_buffer_string(&text); /* for its NUL, which the last read left room for */
        return text.data;
    }
    tw_buffer_finish(&text);
    errno = -error;
    return NULL;
}

char *file_read_optional(struct tw_host *host, int dir, const char *path)
{
    char *text = file_read_text(dir, path);

    /* ENODEV: the file is of a CPU that has never been online. */
    if (!text && errno != ENOENT && errno != ENOTDIR && errno != ENODEV)
        tw_source_notice(host, TW_EVENT_WARNING, 0, "%s is left out: %s", path,
                         file_strerror(-errno));
    return text;
}

const char *file_strerror(int error)
{
    if (error == -EFBIG)
        return "it is over " LIMIT_MIB_TEXT(FILE_TEXT_LIMIT_MIB);
    return error == -EINVAL ? "not a regular file" : strerror(-error);
}

int64_t file_read_at(int fd, void *buffer, size_t length, uint64_t offset)
{
    size_t done = 0;

    while (done < length && offset <= INT64_MAX - length) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(fd, (char *)buffer + done, length - done, (off_t)(offset + done)));

        if (got < 0)
            return -errno;
        if (got == 0)
            break;
        done += got;
    }
    return done;
}

int file_write_text(int dir, const char *path, const char *text)
{
    /* Without O_APPEND or O_TRUNC, a list such as set_event is added to. */
    int fd = openat(dir, path, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        return -errno;
    int error = TEMP_FAILURE_RETRY(write(fd, text, strlen(text))) < 0 ? -errno : 0;
    close(fd);
    return error;
}

int file_create_unlinked(const char *folder)
{
    char *path;

    if (asprintf(&path, "%s/tracewire-XXXXXX", folder) < 0)
        return -ENOMEM;
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fd = -errno;
    else
        unlink(path);
    free(path);
    return fd;
}

bool file_is_in_tracefs(int fd)
{
    struct statfs system;

    return fstatfs(fd, &system) == 0 &&
           (system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC);
}
