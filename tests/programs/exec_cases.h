/* exec-cases LEDGER CASE [ARGUMENT...]: makes awkward execs, and writes down what it passed. */
#ifndef EXEC_CASES_H
#define EXEC_CASES_H

#include <errno.h>
#include <stdbool.h>
#include <sys/types.h>

#define TRUE_PROGRAM "/bin/true"

/* The exit status of a case that this machine cannot do. */
#define UNSUPPORTED 77

/* A list for exec, whose prototype leaves out a const. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Ends the program with status 99 unless the condition holds. */
#define MUST(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *text, const char *file, int line);

/* A case gets the arguments after its name, and returns the exit status. */
struct exec_case {
    const char *name;
    int (*run)(char **arguments);
};

/* Each ends in a row of zeros. */
extern const struct exec_case argument_cases[];
extern const struct exec_case process_cases[];
extern const struct exec_case behaviour_cases[];
extern const struct exec_case fast_open_cases[];
extern const struct exec_case file_cases[];
extern const struct exec_case socket_cases[];

/* The ledger has one JSON object a line, with strings in hex. Any process may add to it. */
void ledger_open(const char *path);
void ledger_note(const char *key, long value);
void ledger_exec(const char *filename, const char *const *argv, const char *const *env);

/* Writes the exec down and makes it. If that fails, writes down the result too and returns it. */
int exec_noted(const char *filename, const char *const *argv, const char *const *env);

/* The same in a child, which is waited for. */
void spawn_noted(const char *filename, const char *const *argv, const char *const *env);

/* Returns the child's wait status. */
int reap(pid_t pid);

#endif
