#include "procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_entry(int parent, const char *name, int flags)
{
    if (parent < 0)
        return parent;
    int fd = openat(parent, name, flags | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* The NSpid line of a status file gives a task's number in each namespace, outermost first. */
static pid_t status_pid_at(const struct procfs *procfs, int depth)
{
    const char *at = procfs_field(procfs, "NSpid");
    for (int level = 0; at && *at != '\n'; level++) {
        char *end;
        pid_t pid = (pid_t)strtol(at, &end, 10);
        if (level == depth)
            return pid;
        at = end == at ? NULL : end;
    }
    return 0;
}

void procfs_init(struct procfs *procfs)
{
    *procfs = (struct procfs){.fd = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC)};
    if (procfs->fd < 0)
        procfs->fd = -errno;
    ssize_t length = procfs_read(procfs, procfs->fd, "self/status");
    if (length < 0) {
        procfs_close_task(procfs->fd);
        procfs->fd = (int)length;
        return;
    }
    while (status_pid_at(procfs, procfs->depth + 1))
        procfs->depth++;
}

void procfs_finish(struct procfs *procfs)
{
    procfs_close_task(procfs->fd);
    free(procfs->text);
    *procfs = (struct procfs){.fd = -EBADF};
}

static int open_number(const struct procfs *procfs, pid_t number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    return open_entry(procfs->fd, name, O_PATH | O_DIRECTORY);
}

/* The fdinfo of a pidfd gives the pid as that mount of /proc numbers it. */
static int open_outer_process(struct procfs *procfs, pid_t pid)
{
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return -errno;
    char name[32];
    snprintf(name, sizeof name, "self/fdinfo/%d", pidfd);
    ssize_t length = procfs_read(procfs, procfs->fd, name);
    close(pidfd);
    if (length < 0)
        return (int)length;
    int64_t outer;
    if (!procfs_number(procfs, "Pid", 10, &outer) || outer <= 0)
        return -ESRCH;
    return open_number(procfs, (pid_t)outer);
}

struct thread_search {
    struct procfs *procfs;
    pid_t tid;
    pid_t outer_tid;
};

static void match_thread(void *context, const char *name, int number)
{
    (void)name;
    struct thread_search *search = context;
    if (!search->outer_tid && procfs_local_pid(search->procfs, number) == search->tid)
        search->outer_tid = number;
}

int procfs_open_task(struct procfs *procfs, pid_t pid, pid_t tid)
{
    if (procfs->depth == 0)
        return open_number(procfs, tid);
    int process = open_outer_process(procfs, pid);
    if (process < 0 || tid == pid)
        return process;
    struct thread_search search = {.procfs = procfs, .tid = tid};
    procfs_each_number(process, "task", match_thread, &search);
    close(process);
    return search.outer_tid ? open_number(procfs, search.outer_tid) : -ESRCH;
}

void procfs_close_task(int task)
{
    if (task >= 0)
        close(task);
}

ssize_t procfs_read_file(struct procfs *procfs, int file)
{
    if (file < 0)
        return file;
    size_t length = 0;
    for (;;) {
        if (procfs->capacity - length < 2) {
            size_t capacity = procfs->capacity ? procfs->capacity * 2 : 4096;
            char *text = realloc(procfs->text, capacity);
            if (!text)
                return -ENOMEM;
            procfs->text = text;
            procfs->capacity = capacity;
        }
        size_t room = procfs->capacity - length - 1;
        ssize_t count = pread(file, procfs->text + length, room, (off_t)length);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return -errno;
        length += (size_t)count;
        /* These files are made in one piece, so a short read is the end. */
        if ((size_t)count < room) {
            procfs->text[length] = '\0';
            return (ssize_t)length;
        }
    }
}

int procfs_open_file(int task, const char *name)
{
    return open_entry(task, name, O_RDONLY);
}

ssize_t procfs_read(struct procfs *procfs, int task, const char *name)
{
    int file = procfs_open_file(task, name);
    ssize_t length = procfs_read_file(procfs, file);
    if (file >= 0)
        close(file);
    return length;
}

const char *procfs_field(const struct procfs *procfs, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = procfs->text; line && *line;) {
        if (*line == *key && strncmp(line, key, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
        const char *end = strchr(line, '\n');
        line = end ? end + 1 : NULL;
    }
    return NULL;
}

const char *procfs_stat_field(const char *text, enum procfs_stat field)
{
    /* The second field is the name, which is in brackets and may hold anything. */
    const char *at = strrchr(text, ')');
    for (int number = 2; at && number < (int)field; number++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
}

bool procfs_number(const struct procfs *procfs, const char *key, int base, int64_t *number)
{
    const char *field = procfs_field(procfs, key);
    if (!field)
        return false;
    char *end;
    *number = *field == '-' ? strtoll(field, &end, base) : (int64_t)strtoull(field, &end, base);
    return end != field;
}

int procfs_comm(struct procfs *procfs, int task, char comm[PROCFS_COMM_SIZE])
{
    ssize_t length = procfs_read(procfs, task, "comm");
    if (length <= 0)
        return length < 0 ? (int)length : -ENODATA;
    size_t kept = length > PROCFS_COMM_SIZE ? PROCFS_COMM_SIZE - 1 : (size_t)length - 1;
    memcpy(comm, procfs->text, kept);
    comm[kept] = '\0';
    return 0;
}

pid_t procfs_local_pid(struct procfs *procfs, pid_t pid)
{
    if (procfs->depth == 0 || pid <= 0)
        return pid;
    char name[32];
    snprintf(name, sizeof name, "%d/status", pid);
    return procfs_read(procfs, procfs->fd, name) < 0 ? 0 : status_pid_at(procfs, procfs->depth);
}

struct thread_walk {
    struct procfs *procfs;
    void (*visit)(void *context, pid_t tid);
    void *context;
};

static void visit_thread(void *context, const char *name, int number)
{
    (void)name;
    struct thread_walk *walk = context;
    pid_t tid = procfs_local_pid(walk->procfs, number);
    if (tid)
        walk->visit(walk->context, tid);
}

int procfs_each_thread(struct procfs *procfs, int task, void (*visit)(void *context, pid_t tid),
                       void *context)
{
    struct thread_walk walk = {procfs, visit, context};
    return procfs_each_number(task, "task", visit_thread, &walk);
}

int procfs_each_number(int task, const char *folder,
                       void (*visit)(void *context, const char *name, int number), void *context)
{
    int fd = open_entry(task, folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    _Alignas(struct dirent64) char entries[4096];
    ssize_t length;
    while ((length = getdents64(fd, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
                visit(context, entry->d_name, (int)strtol(entry->d_name, NULL, 10));
            at += entry->d_reclen;
        }
    }
    int error = length < 0 ? -errno : 0;
    close(fd);
    return error;
}
