/* storm COUNT [WORKERS]: spawns /bin/true that many times in all, one at a time in each worker. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn_serially(long count)
{
    char program[] = "/bin/true";
    char *argv[] = {program, NULL};

    for (long i = 0; i < count; i++) {
        pid_t pid;
        int status;

        if (posix_spawn(&pid, program, NULL, NULL, argv, environ) != 0 ||
            waitpid(pid, &status, 0) != pid || status != 0)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 2000;
    long workers = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    int failed = 0, status;

    if (workers <= 1)
        return spawn_serially(count);
    for (long i = 0; i < workers; i++) {
        pid_t pid = fork();

        if (pid == 0)
            _exit(spawn_serially((count + i) / workers));
        failed |= pid < 0;
    }
    while (wait(&status) > 0)
        failed |= status != 0;
    return failed;
}
