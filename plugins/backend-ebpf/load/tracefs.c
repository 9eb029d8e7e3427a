#include "load/tracefs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

static int tracefs_mount_detached(void)
{
    int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -errno;

    int root = -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    if (root < 0)
        root = -errno;
    close(context);
    return root;
}

int tracefs_open(void)
{
    int root = open("/sys/kernel/tracing", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root >= 0) {
        struct statfs status;
        if (fstatfs(root, &status) == 0 && status.f_type == TRACEFS_MAGIC)
            return root;
        close(root);
    }
    return tracefs_mount_detached();
}

int tracefs_open_syscall_event(int tracefs, const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "events/syscalls/%s/id", name);
    int fd = openat(tracefs, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    char id[32] = "";
    int error = read(fd, id, sizeof id - 1) < 0 ? -errno : 0;
    close(fd);
    if (error)
        return error;

    struct perf_event_attr attributes = {
        .type = PERF_TYPE_TRACEPOINT,
        .size = sizeof attributes,
        .config = strtoull(id, NULL, 10),
        .disabled = 1,
    };
    /* A program attached to one CPU's event runs on all of them. */
    fd = syscall(SYS_perf_event_open, &attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int tracefs_event_attach(int event, int program)
{
    return ioctl(event, PERF_EVENT_IOC_SET_BPF, program) < 0 ? -errno : 0;
}

/*
 * The last reference to an event waits out several RCU grace periods, which can take longer than
 * the traced command did. One that a map holds is dropped by a kernel worker instead.
 */
void tracefs_event_close(int event)
{
    int key = 0;
    int map =
        bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof key, sizeof event, 1, NULL);

    if (map >= 0)
        bpf_map_update_elem(map, &key, &event, BPF_ANY);
    close(event);
    if (map >= 0)
        close(map);
}
