#include "load/settings.h"

#include "bpf/records.h"
#include "touches.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RING_SIZE_MIN (16 * 1024) /* a chunk must fit */
#define RING_SIZE_MAX (1024 * 1024 * 1024)

const char *syscall_hooks_name(enum syscall_hooks hooks)
{
    static const char *const names[] = {"auto", "fentry", "tracepoint", "raw", "none"};

    return names[hooks];
}

static int uid_read(struct settings *settings, struct tw_host *host)
{
    const char *user = tw_host_option_string(host, "uid");
    if (!user)
        return 0;

    settings->by_uid = true;
    if (*user && !user[strspn(user, "0123456789")]) {
        unsigned long long number = strtoull(user, NULL, 10);
        if (number >= (uid_t)-1)
            return tw_host_fail_option(host, "uid", "%s is too large for a uid", user);
        settings->uid = (uid_t)number;
        return 0;
    }
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return tw_host_fail_option(host, "uid", "there is no user named '%s'", user);
    settings->uid = entry->pw_uid;
    return 0;
}

static int pid_read(struct settings *settings, struct tw_host *host)
{
    if (!tw_host_option(host, "pid"))
        return 0;

    int64_t pid = tw_host_option_int(host, "pid");
    if (pid < 1 || pid >= PID_LIMIT)
        return tw_host_fail_option(host, "pid", "a pid is from 1 to %d", PID_LIMIT - 1);
    if (tw_host_query(host, TW_QUERY_HAS_COMMAND) && !tw_host_option_int(host, "system-wide"))
        return tw_host_fail_option(
            host, "pid", "add --system-wide to trace that process while the command runs");
    settings->pid = (pid_t)pid;
    return 0;
}

static int ring_size_read(struct settings *settings, struct tw_host *host)
{
    int64_t size = tw_host_option_int(host, "ring-size");
    if (size < 1 || size > RING_SIZE_MAX)
        return tw_host_fail_option(host, "ring-size", "the ring takes from 1 byte to 1G");

    /* Touches get half of it, and one of them can take several chunks. */
    settings->ring_size = settings->collected ? 4 * RING_SIZE_MIN : RING_SIZE_MIN;
    while (settings->ring_size < size || settings->ring_size < sysconf(_SC_PAGESIZE))
        settings->ring_size *= 2;
    return 0;
}

static int hooks_read(struct settings *settings, struct tw_host *host)
{
    const char *word = tw_host_option_string(host, "hooks");

    for (enum syscall_hooks hooks = HOOKS_AUTO; hooks < HOOKS_NONE; hooks++) {
        if (strcmp(word, syscall_hooks_name(hooks)) == 0)
            settings->hooks = hooks;
    }
    if (tw_host_option_int(host, "failures"))
        return 0;
    if (settings->hooks != HOOKS_AUTO)
        return tw_host_fail_option(host, "hooks", "--no-failures attaches no syscall hooks");
    settings->hooks = HOOKS_NONE;
    return 0;
}

int settings_read(struct settings *settings, struct tw_host *host)
{
    *settings = (struct settings){
        .cgroup = tw_host_option_string(host, "cgroup"),
        .collected = touches_wanted(host),
        .verbose = tw_host_option_int(host, "verbose"),
    };
    int error = uid_read(settings, host);
    if (!error)
        error = pid_read(settings, host);
    if (!error)
        error = ring_size_read(settings, host);
    if (!error)
        error = hooks_read(settings, host);
    if (error)
        return error;

    bool has_command = tw_host_query(host, TW_QUERY_HAS_COMMAND);
    bool is_narrowed = settings->by_uid || settings->cgroup;
    bool system_wide = tw_host_option_int(host, "system-wide") || (is_narrowed && !has_command);
    if (!has_command && !system_wide && !settings->pid)
        return tw_host_fail(host, -EINVAL,
                            "nothing to trace: give a command after --, --system-wide or --pid");
    settings->everyone = system_wide && !settings->pid;
    return 0;
}
