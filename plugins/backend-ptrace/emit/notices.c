#include "emit/notices.h"

#include "emit/send.h"
#include "task_path.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MOST_NAMES 5

static void send_warning(struct tracer *tracer, pid_t pid, const char *hidden_by, const char *text)
{
    tracer_begin(tracer, TW_CLASS_EVENT, TW_EVENT_WARNING, pid);
    tw_build_string(tracer->builder, TW_FIELD_MESSAGE, text);
    if (hidden_by)
        tw_build_string(tracer->builder, TW_FIELD_HIDDEN_BY, hidden_by);
    tracer_send(tracer);
}

void notice_warn(struct tracer *tracer, pid_t pid, const char *format, ...)
{
    char text[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    send_warning(tracer, pid, NULL, text);
}

/* What the file would have given an untraced caller; NULL if nothing. */
static const char *privilege_of(int task, int found, const struct stat *status)
{
    struct stat owner; /* a task's folder belongs to its effective user and group */
    if (fstat(task, &owner) < 0)
        return NULL;
    if ((status->st_mode & S_ISUID) && status->st_uid != owner.st_uid)
        return "is setuid";
    if ((status->st_mode & S_ISGID) && (status->st_mode & S_IXGRP) &&
        status->st_gid != owner.st_gid)
        return "is setgid";
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", found);
    if (owner.st_uid != 0 && getxattr(link, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

void notice_lost_privileges(struct tracer *tracer, const struct thread *thread,
                            const char *filename)
{
    int task = tracer_file(tracer, thread, TASK_FOLDER);
    struct stat status;
    int found = task_path_find(task, AT_FDCWD, "/proc/self/exe", &status);
    if (found < 0 && filename)
        found = task_path_find(task, AT_FDCWD, filename, &status);
    if (found < 0)
        return;
    const char *privilege = privilege_of(task, found, &status);
    struct statvfs mount;
    if (privilege && fstatvfs(found, &mount) == 0 && !(mount.f_flag & ST_NOSUID))
        notice_warn(tracer, thread->tid,
                    "%s %s, but runs without that privilege under this tracer (%s)",
                    filename ? filename : "the program", privilege,
                    tracer->settings.reads_everything ? "--seccomp off keeps it"
                                                      : "run tracewire as root, with -u USER");
    close(found);
}

void notice_nested_tracer(struct tracer *tracer, const struct process *process)
{
    if (tracer->warned_of_nesting)
        return;
    tracer->warned_of_nesting = true;
    notice_process(
        tracer, process->pid, NULL,
        " uses ptrace, which fails on a process that tracewire traces (--backend ebpf does "
        "not get in its way)");
}

void name_list_add(struct tracer *tracer, struct name_list *names, pid_t pid)
{
    if (names->count++ >= MOST_NAMES)
        return;
    char comm[PROCFS_COMM_SIZE] = "?";
    int task = procfs_open_task(&tracer->procfs, pid, pid);
    procfs_comm(&tracer->procfs, task, comm);
    procfs_close_task(task);
    size_t length = strlen(names->text);
    snprintf(names->text + length, sizeof names->text - length, "%s%s (pid %d)", length ? ", " : "",
             comm, pid);
}

void name_list_warn(struct tracer *tracer, const struct name_list *names, const char *hidden_by,
                    const char *before, const char *after)
{
    char more[40] = "", text[2 * sizeof names->text];
    if (names->count > MOST_NAMES)
        snprintf(more, sizeof more, " and %zu more", names->count - MOST_NAMES);
    snprintf(text, sizeof text, "%s%s%s%s", before, names->text, more, after);
    if (names->count)
        send_warning(tracer, 0, hidden_by, text);
}

void notice_process(struct tracer *tracer, pid_t pid, const char *hidden_by, const char *after)
{
    struct name_list names = {0};
    name_list_add(tracer, &names, pid);
    name_list_warn(tracer, &names, hidden_by, "", after);
}

void notice_processes(struct tracer *tracer, const char *hidden_by, const char *before,
                      const char *after)
{
    struct name_list names = {0};
    size_t cursor = 0;
    for (const struct process *each; (each = tasks_next_process(&tracer->tasks, &cursor));)
        name_list_add(tracer, &names, each->pid);
    name_list_warn(tracer, &names, hidden_by, before, after);
}
