/* chatter ROUNDS: two processes pass a byte to and fro, with a few cheap calls in between. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    int there[2];
    int back[2];
    char byte = 0;

    if (pipe(there) < 0 || pipe(back) < 0)
        return 1;
    pid_t child = fork();
    int in = child == 0 ? there[0] : back[0];
    int out = child == 0 ? back[1] : there[1];

    for (long i = 0; child >= 0 && i < rounds; i++) {
        if ((child > 0 && write(out, &byte, 1) != 1) || read(in, &byte, 1) != 1 ||
            (child == 0 && write(out, &byte, 1) != 1))
            return 1;
        /* One event in a hundred is thus the exit of a call that failed. */
        if (i % 12 == 0)
            close(-1);
        else
            getppid();
    }
    return child < 0 || (child > 0 && wait(NULL) != child);
}
