#include "command_events.h"

#include "proc_fields.h"
#include "touches.h"

#include <tracewire/sdk/base/clock.h>

#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void backend_build_wait_status(struct tw_builder *builder, int wait_status)
{
    if (WIFSIGNALED(wait_status))
        tw_build_int(builder, TW_FIELD_SIGNAL, WTERMSIG(wait_status));
    else
        tw_build_int(builder, TW_FIELD_EXIT_CODE, WEXITSTATUS(wait_status));
}

/* Its name under /dev. Pseudo-terminals are the usual ones, and the only ones not in sysfs. */
static void build_tty(struct tw_builder *builder, dev_t tty)
{
    char name[64], target[PATH_MAX];
    ssize_t length;

    if (major(tty) == UNIX98_PTY_SLAVE_MAJOR) {
        snprintf(name, sizeof name, "pts/%u", minor(tty));
        tw_build_string(builder, TW_FIELD_TTY, name);
        return;
    }
    snprintf(name, sizeof name, "/sys/dev/char/%u:%u", major(tty), minor(tty));
    length = readlink(name, target, sizeof target - 1);
    target[length > 0 ? length : 0] = '\0';
    tw_build_string(builder, TW_FIELD_TTY, basename(length > 0 ? target : name));
}

void backend_build_login(struct tw_builder *builder, int64_t loginuid, dev_t tty)
{
    if (loginuid == (uid_t)-1)
        tw_build_null(builder, TW_FIELD_LOGINUID);
    else if (loginuid >= 0)
        tw_build_int(builder, TW_FIELD_LOGINUID, loginuid);
    if (tty)
        build_tty(builder, tty);
    else
        tw_build_null(builder, TW_FIELD_TTY);
}

static void build_collected(struct tw_builder *builder, unsigned bits)
{
    if (!bits)
        return;
    tw_build_list(builder, TW_FIELD_COLLECTED);
    for (const struct tw_collectable *row = tw_collectables(); row->name; row++) {
        if (bits & row->bit)
            tw_build_string(builder, NULL, row->name);
    }
    tw_build_close(builder);
}

static void build_strings(struct tw_builder *builder, const char *key, const char *const *strings)
{
    tw_build_list(builder, key);
    for (; strings && *strings; strings++)
        tw_build_string(builder, NULL, *strings);
    tw_build_close(builder);
}

/* File events give real paths, and a report must place those on another machine too. */
static void build_real_folders(struct tw_builder *builder)
{
    static const char *const names[] = {"HOME", "TMPDIR", "PWD"};
    bool is_open = false;

    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        const char *named = getenv(names[i]);
        char *real = named ? realpath(named, NULL) : NULL;

        if (real && strcmp(real, named) != 0) {
            if (!is_open)
                tw_build_map(builder, "real_folders");
            is_open = true;
            tw_build_string(builder, names[i], real);
        }
        free(real);
    }
    if (is_open)
        tw_build_close(builder);
}

/* The soft limits, of which an unlimited one is left out. */
static void build_limits(struct tw_builder *builder, struct procfs *procfs, int task, pid_t pid)
{
    static const struct {
        const char *name;
        int resource;
    } rows[] = {
        {"as", RLIMIT_AS},         {"core", RLIMIT_CORE},   {"cpu", RLIMIT_CPU},
        {"data", RLIMIT_DATA},     {"fsize", RLIMIT_FSIZE}, {"memlock", RLIMIT_MEMLOCK},
        {"nofile", RLIMIT_NOFILE}, {"nproc", RLIMIT_NPROC}, {"stack", RLIMIT_STACK},
    };
    struct rlimit limit;
    int64_t mask;

    if (procfs_read(procfs, task, "status") > 0 && procfs_number(procfs, "Umask", 8, &mask))
        tw_build_int(builder, TW_FIELD_UMASK, mask);
    if (prlimit(pid, RLIMIT_AS, NULL, &limit) < 0)
        return;
    tw_build_map(builder, TW_FIELD_LIMITS);
    for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
        if (prlimit(pid, rows[i].resource, NULL, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
            tw_build_uint(builder, rows[i].name, limit.rlim_cur);
    }
    tw_build_close(builder);
}

void backend_build_source(struct tw_host *host, struct tw_builder *builder, struct procfs *procfs)
{
    pid_t pid = tw_source_command_pid(host);
    struct utsname machine;

    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_SOURCE);
    tw_build_string(builder, TW_FIELD_CLOCK, "monotonic");
    tw_build_int(builder, TW_FIELD_WALL_OFFSET_NS, tw_clock_wall_offset());
    build_collected(builder, touches_wanted(host));
    /* Builds write it into their outputs, where diff can then tell it from other bytes. */
    if ((touches_wanted(host) & TW_COLLECTED_CONTENT) && uname(&machine) == 0)
        tw_build_string(builder, TW_FIELD_HOSTNAME, machine.nodename);
    if (pid) {
        int task = procfs_open_task(procfs, pid, pid);
        proc_build_link(builder, TW_FIELD_CWD, task, "cwd");
        build_strings(builder, TW_FIELD_ENV, (const char *const *)environ);
        build_real_folders(builder);
        proc_build_fds(builder, procfs, task);
        build_limits(builder, procfs, task, pid);
        procfs_close_task(task);
    }
}

void backend_send_spawn(struct tw_host *host, struct tw_builder *builder)
{
    pid_t pid = tw_source_command_pid(host);

    if (!pid)
        return;

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_TRACEE_SPAWN);
    tw_build_time(builder, tw_clock_now());
    tw_build_pid(builder, pid);
    build_strings(builder, TW_FIELD_ARGV, tw_source_command_argv(host));
    tw_source_send(host, tw_build_finish(builder));
}

void backend_send_start(struct tw_host *host, struct tw_builder *builder, struct procfs *procfs)
{
    backend_build_source(host, builder, procfs);
    tw_source_send(host, tw_build_finish(builder));
    backend_send_spawn(host, builder);
}

void backend_send_command_exit(struct tw_host *host, struct tw_builder *builder, int64_t time_ns,
                               int wait_status)
{
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_TRACEE_EXIT);
    tw_build_time(builder, time_ns);
    tw_build_pid(builder, tw_source_command_pid(host));
    backend_build_wait_status(builder, wait_status);
    tw_source_send(host, tw_build_finish(builder));
}
