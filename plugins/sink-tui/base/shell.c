#include "base/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Standard output and error are `path`; so is standard input, if `input` is negative. */
static int redirect(posix_spawn_file_actions_t *actions, const char *path, int input)
{
    int error = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, path, O_RDWR, 0);

    if (!error)
        error = posix_spawn_file_actions_adddup2(actions, input < 0 ? STDOUT_FILENO : input,
                                                 STDIN_FILENO);
    return error ? error : posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
}

static int run(const char *command, const char *path, int input, pid_t *child)
{
    const char *argv[] = {"sh", "-c", command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    int error;

    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    error = redirect(&actions, path, input);
    if (!error)
        error = posix_spawn(child, "/bin/sh", &actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

int shell_run_on_terminal(const char *command, int master, pid_t *child)
{
    char path[64];
    int error = ptsname_r(master, path, sizeof(path));

    /* The first terminal that a session's leader opens becomes its controlling one. */
    return error ? -error : run(command, path, -1, child);
}

int shell_run_with_input(const char *command, const struct tw_buffer *input, pid_t *child)
{
    /* Unlike a pipe, a file never makes us wait for its reader. */
    int fd = memfd_create("clipboard", MFD_CLOEXEC), error;
    ssize_t written;

    if (fd < 0)
        return -errno;
    written = pwrite(fd, input->data, input->length, 0);
    if (written == (ssize_t)input->length)
        error = run(command, "/dev/null", fd, child);
    else
        error = written < 0 ? -errno : -ENOSPC;
    close(fd);
    return error;
}

void shell_reap(pid_t *child)
{
    if (*child > 0)
        waitpid(*child, NULL, WNOHANG);
    *child = 0;
}

void shell_continue(int *pidfd)
{
    if (*pidfd < 0)
        return;
    syscall(SYS_pidfd_send_signal, *pidfd, SIGCONT, NULL, 0);
    close(*pidfd);
    *pidfd = -1;
}
