#include "load/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

static int cgroup_open_at(int folder, const char *path)
{
    int fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    struct statfs status;
    if (fstatfs(fd, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC)
        return fd;
    close(fd);
    return -EMEDIUMTYPE;
}

int cgroup_open(const char *path)
{
    int fd = cgroup_open_at(AT_FDCWD, path);
    if (fd >= 0 || !*path)
        return fd;

    int root = cgroup_open_at(AT_FDCWD, "/sys/fs/cgroup");
    if (root < 0)
        root = cgroup_open_at(AT_FDCWD, "/sys/fs/cgroup/unified");
    if (root < 0)
        return fd;
    const char *relative = path + strspn(path, "/");
    int below = cgroup_open_at(root, *relative ? relative : ".");
    close(root);
    return below >= 0 ? below : fd;
}
