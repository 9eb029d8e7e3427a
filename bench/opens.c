/* opens PROGRAMS COUNT: runs that many programs in turn, each of which looks for COUNT new names.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int look_for_names(long count)
{
    for (long i = 0; i < count; i++) {
        char name[64];

        snprintf(name, sizeof(name), "include/header-%d-%ld.h", getpid(), i);
        if (open(name, O_RDONLY) >= 0)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    char none[] = "0";

    if (argc != 3)
        return 2;
    long programs = strtol(argv[1], NULL, 10);
    if (programs == 0)
        return look_for_names(strtol(argv[2], NULL, 10));
    argv[1] = none;
    for (long i = 0; i < programs; i++) {
        pid_t pid;
        int status;

        if (posix_spawn(&pid, argv[0], NULL, NULL, argv, environ) != 0 ||
            waitpid(pid, &status, 0) != pid || status != 0)
            return 1;
    }
    return 0;
}
