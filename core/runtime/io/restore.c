#include "runtime/io/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int create_with_folders(const char *path, mode_t mode)
{
    char folder[PATH_MAX];
    int fd;

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
        mkdir(folder, 0777);
    }
    fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fd < 0 ? -errno : fd;
}

/* A link that the user planted must not win them a file in a folder of root's. */
static int create_as(const struct user *owner, const char *path, mode_t mode)
{
    gid_t gid = setfsgid(owner ? owner->gid : getegid());
    uid_t uid = setfsuid(owner ? owner->uid : geteuid());
    int fd = create_with_folders(path, mode);

    setfsuid(uid);
    setfsgid(gid);
    return fd;
}

int restore_file(int fd, const char *path, const struct user *owner)
{
    struct stat status;
    ssize_t count = 1;
    char link[32];
    int from, to;

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (fstat(fd, &status) < 0 || (from = open(link, O_RDONLY | O_CLOEXEC)) < 0)
        return -errno;
    to = create_as(owner, path, status.st_mode & 0777);
    while (to >= 0 && count > 0)
        count = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, 1 << 30));
    if (count < 0) {
        int error = errno;

        close(to);
        to = -error;
    }
    close(from);
    return to;
}
