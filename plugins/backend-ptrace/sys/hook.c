#include "sys/hook.h"

#include <tracewire/sdk/base/buffer.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#define PID_MARK "{{PID}}"

void hook_streams_init(struct hook_streams *streams)
{
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
        streams->fds[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void hook_streams_finish(struct hook_streams *streams)
{
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
        if (streams->fds[fd] > 0)
            close(streams->fds[fd]);
}

/* The command must not inherit this thread's blocked and ignored signals. */
pid_t hook_spawn(const char *command, const struct hook_streams *streams, pid_t target)
{
    struct tw_buffer filled = {0};
    for (const char *mark; (mark = strstr(command, PID_MARK)); command = mark + strlen(PID_MARK))
        tw_buffer_printf(&filled, "%.*s%d", (int)(mark - command), command, target);
    tw_buffer_add(&filled, command, strlen(command) + 1);

    pid_t hook = 0;
    char shell[] = "sh", flag[] = "-c";
    char *argv[] = {shell, flag, filled.data, NULL};
    posix_spawnattr_t attributes;
    int error = filled.failed ? ENOMEM : posix_spawnattr_init(&attributes);
    if (!error) {
        sigset_t signals;
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes, &signals);
        sigfillset(&signals);
        posix_spawnattr_setsigdefault(&attributes, &signals);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
            if (streams->fds[fd] > 0)
                posix_spawn_file_actions_adddup2(&actions, streams->fds[fd], fd);
        error = posix_spawn(&hook, "/bin/sh", &actions, &attributes, argv, environ);
        posix_spawn_file_actions_destroy(&actions);
        posix_spawnattr_destroy(&attributes);
    }
    tw_buffer_finish(&filled);
    return error ? -error : hook;
}
