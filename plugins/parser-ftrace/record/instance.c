#include "record/instance.h"

#include "base/file.h"
#include "base/span.h"
#include "record/remover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "tracewire-"
#define TAG_DIGITS  16

static int folder_open(int dir, const char *path)
{
    int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 ? -errno : fd;
}

/* A mount that is attached nowhere, so nobody else sees it, and it goes with its descriptor. */
static int root_mount(void)
{
    int context = fsopen("tracefs", FSOPEN_CLOEXEC);
    int root = -1;

    if (context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        root = fsmount(context, FSMOUNT_CLOEXEC, 0);
    if (root < 0)
        root = -errno;
    if (context >= 0)
        close(context);
    return root;
}

static int root_open(void)
{
    int root = folder_open(AT_FDCWD, "/sys/kernel/tracing");

    if (root >= 0 && file_is_in_tracefs(root))
        return root;
    if (root >= 0)
        close(root);
    return root_mount();
}

/*
 * Only a run that was killed together with its remover leaves an instance. The kernel refuses to
 * remove one that is being read, which protects those of other pid namespaces.
 */
static void leftovers_remove(int parent)
{
    struct dirent **entries;
    int count = scandirat(parent, ".", &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        struct span name = span_of_string(entries[i]->d_name);
        uint64_t tag;
        int32_t pid;

        if (span_take(&name, NAME_PREFIX) && span_take_int(&name, &pid) && span_take(&name, "-") &&
            span_length(name) == TAG_DIGITS && span_take_number(&name, 16, &tag) &&
            span_empty(name) && kill(pid, 0) < 0 && errno == ESRCH)
            unlinkat(parent, entries[i]->d_name, AT_REMOVEDIR);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

static int instance_fail(const struct instance *instance, int error, const char *what)
{
    const char *hint = error == -EPERM || error == -EACCES ? " (this needs root)"
                       : error == -ENOSYS                  ? " (mount it on /sys/kernel/tracing)"
                                                           : "";

    return tw_host_fail(instance->host, error, "cannot record kernel events: %s: %s%s", what,
                        strerror(-error), hint);
}

int instance_init(struct instance *instance)
{
    uint64_t tag;

    instance->root = root_open();
    instance->parent =
        instance->root < 0 ? instance->root : folder_open(instance->root, "instances");
    if (instance->parent < 0)
        return instance_fail(instance, instance->parent, "cannot open tracefs");
    leftovers_remove(instance->parent);

    if (getrandom(&tag, sizeof(tag), 0) < 0)
        return instance_fail(instance, -errno, "cannot name an instance");
    snprintf(instance->name, sizeof(instance->name), NAME_PREFIX "%d-%0*" PRIx64, getpid(),
             TAG_DIGITS, tag);
    instance->remover = remover_start(instance->parent, instance->name);
    if (instance->remover < 0)
        return instance_fail(instance, instance->remover, "cannot start a process");

    instance->dir = mkdirat(instance->parent, instance->name, 0700) < 0
                        ? -errno
                        : folder_open(instance->parent, instance->name);
    if (instance->dir < 0)
        return instance_fail(instance, instance->dir, "cannot make a tracefs instance");
    return 0;
}

int instance_set(const struct instance *instance, const char *file, const char *text)
{
    int error = file_write_text(instance->dir, file, text);
    char what[256];

    if (error == 0)
        return 0;
    snprintf(what, sizeof(what), "the kernel refuses \"%s\" for %s", text, file);
    return instance_fail(instance, error, what);
}

void instance_finish(struct instance *instance)
{
    bool gone = true;

    if (instance->dir >= 0) {
        close(instance->dir);
        gone = unlinkat(instance->parent, instance->name, AT_REMOVEDIR) == 0 || errno == ENOENT;
    }
    /* If someone else has one of its files open, the remover waits for them. */
    if (instance->remover >= 0)
        remover_release(instance->remover, gone);
    if (instance->parent >= 0)
        close(instance->parent);
    if (instance->root >= 0)
        close(instance->root);
    *instance = INSTANCE_NONE(instance->host);
}
