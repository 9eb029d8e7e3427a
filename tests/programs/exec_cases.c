#include "exec_cases.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void give_up(const char *text, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s (%s)\n", file, line, text, strerror(errno));
    _exit(99);
}

int reap(pid_t pid)
{
    int status = 0;
    MUST(pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, __WALL)) == pid);
    return status;
}

int exec_noted(const char *filename, const char *const *argv, const char *const *env)
{
    /* The C library declares that these are never NULL, and some cases need them to be. */
    int (*volatile call)(const char *, char *const *, char *const *) = execve;
    ledger_exec(filename, argv, env);
    call(filename, (char *const *)argv, (char *const *)env);
    int result = -errno;
    ledger_note("result", result);
    return result;
}

void spawn_noted(const char *filename, const char *const *argv, const char *const *env)
{
    pid_t pid = fork();
    if (pid == 0) {
        exec_noted(filename, argv, env);
        _exit(0);
    }
    MUST(reap(pid) == 0);
}

int main(int argc, char **argv)
{
    const struct exec_case *const tables[] = {
        argument_cases,  process_cases, behaviour_cases, file_cases, socket_cases,
        fast_open_cases, NULL};
    for (int table = 0; argc > 2 && tables[table]; table++) {
        for (const struct exec_case *each = tables[table]; each->name; each++) {
            if (strcmp(each->name, argv[2]) == 0) {
                ledger_open(argv[1]);
                return each->run(argv + 3);
            }
        }
    }
    fputs("usage: exec-cases LEDGER CASE [ARGUMENT...]\n", stderr);
    return 2;
}
