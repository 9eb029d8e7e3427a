#include "runtime/io/privileges.h"

#include <tracewire/sdk/base/clock.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE (10 * TW_SECOND)

static void clear_own_capabilities(int signal_number)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    int saved = errno;

    (void)signal_number;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_capset, &header, none);
    errno = saved;
}

static bool has_capabilities(pid_t thread)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, thread};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {{0}};

    return syscall(SYS_capget, &header, data) == 0 && (data[0].permitted || data[1].permitted);
}

/* Signals each thread, or only those that still have capabilities. Returns how many have. */
static int signal_threads(int signal_number, bool all)
{
    DIR *threads = opendir("/proc/self/task");
    const struct dirent *entry;
    int count = 0;

    if (!threads)
        return -errno;
    while ((entry = readdir(threads))) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        bool is_privileged = thread > 0 && has_capabilities(thread);

        if (is_privileged || (all && thread > 0))
            tgkill(getpid(), thread, signal_number);
        count += is_privileged;
    }
    closedir(threads);
    return count;
}

/*
 * Leaving root takes the capabilities of every thread with it. But a process that was given them as
 * another user, as a service is, keeps them, and only a thread itself can give up its own.
 */
int privileges_drop(const struct user *user, int wake_signal)
{
    const struct timespec pause = tw_clock_to_timespec(TW_MILLISECOND);
    int64_t deadline = tw_clock_now() + PATIENCE;
    int result = user_become(user);

    if (result || user->uid == 0)
        return result;
    sigaction(wake_signal, &(struct sigaction){.sa_handler = clear_own_capabilities}, NULL);
    for (bool all = true; (result = signal_threads(wake_signal, all)) > 0; all = false) {
        if (tw_clock_now() > deadline)
            return -ETIMEDOUT;
        nanosleep(&pause, NULL);
    }
    return result;
}

int privileges_check_folder(const struct user *user, const char *path)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    int status = 0;
    pid_t pid;

    snprintf(folder, sizeof(folder), "%.*s.", slash ? (int)(slash - path + 1) : 0, path);
    pid = fork();
    /* If it cannot become the user, that is reported when it matters. */
    if (pid == 0)
        _exit(user_become(user) == 0 && access(folder, R_OK | W_OK | X_OK) < 0 ? errno : 0);
    if (pid < 0)
        return -errno;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return -WEXITSTATUS(status);
}
