#include "record/remover.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define RETRY_LIMIT_MS 1000

static void close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
    for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd >= first; fd--)
        close(fd);
}

/* Returns the number of bytes read: 0 once the other end is closed. */
static ssize_t socket_wait(int socket_fd)
{
    char byte;

    return TEMP_FAILURE_RETRY(read(socket_fd, &byte, 1));
}

/* It must outlive whatever is aimed at tracewire's group or name, and hold no pipe open. */
static _Noreturn void remover_run(int socket_fd, int instances_dir, const char *name)
{
    char switch_path[PATH_MAX];
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "tw-cleanup");
    if (fchdir(instances_dir) < 0 || dup2(socket_fd, STDIN_FILENO) < 0)
        _exit(1);
    close_from(STDIN_FILENO + 1);
    if (send(STDIN_FILENO, "", 1, MSG_NOSIGNAL) == 1)
        socket_wait(STDIN_FILENO);

    /* The instance is busy until the last of its files is closed, by whoever has one open. */
    snprintf(switch_path, sizeof(switch_path), "%s/tracing_on", name);
    for (int delay = 1; rmdir(name) < 0 && errno == EBUSY;) {
        file_write_text(AT_FDCWD, switch_path, "0");
        poll(NULL, 0, delay);
        delay = delay < RETRY_LIMIT_MS ? 2 * delay : delay;
    }
    _exit(0);
}

int remover_start(int instances_dir, const char *name)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    /* Forked twice, so that it is no child for a backend to wait for. */
    pid_t middle = fork();
    int error = middle < 0 ? -errno : -EAGAIN;

    if (middle == 0) {
        if (fork() == 0)
            remover_run(ends[1], instances_dir, name);
        _exit(0);
    }
    close(ends[1]);
    if (middle > 0)
        TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    if (socket_wait(ends[0]) == 1)
        return ends[0];
    close(ends[0]);
    return error;
}

void remover_release(int socket_fd, bool wait)
{
    shutdown(socket_fd, SHUT_WR);
    if (wait)
        socket_wait(socket_fd);
    close(socket_fd);
}
