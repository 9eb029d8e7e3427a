#include "hook.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PID_MARK "{{PID}}"

static char *fill_in_pid(const char *command, pid_t pid)
{
    char *filled = NULL;
    size_t length;
    FILE *stream = open_memstream(&filled, &length);
    if (!stream)
        return NULL;
    for (const char *mark; (mark = strstr(command, PID_MARK)); command = mark + strlen(PID_MARK))
        fprintf(stream, "%.*s%d", (int)(mark - command), command, pid);
    fputs(command, stream);
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed) {
        free(filled);
        return NULL;
    }
    return filled;
}

/* The command must not inherit this thread's blocked and ignored signals. */
int hook_spawn(const char *command, pid_t target, pid_t *hook)
{
    char shell[] = "sh", flag[] = "-c";
    char *argv[] = {shell, flag, fill_in_pid(command, target), NULL};
    posix_spawnattr_t attributes;
    int error = argv[2] ? posix_spawnattr_init(&attributes) : ENOMEM;
    if (!error) {
        sigset_t signals;
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes, &signals);
        sigfillset(&signals);
        posix_spawnattr_setsigdefault(&attributes, &signals);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
        error = posix_spawn(hook, "/bin/sh", NULL, &attributes, argv, environ);
        posix_spawnattr_destroy(&attributes);
    }
    free(argv[2]);
    return error;
}
