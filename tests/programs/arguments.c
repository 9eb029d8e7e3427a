/* What was passed, byte for byte. */
#include "exec_cases.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_STRING 131071
#define BAD_POINTER    ((void *)16)
#define HOSTILE        "\xff\xfe\n\x1b[31m\a\r\x7f\xc2\x9b"

/* `count` different strings of `length` bytes each. The process ends before they need freeing. */
static const char **make_list(size_t count, size_t length)
{
    const char **list = calloc(count + 1, sizeof *list + length + 1);
    MUST(list != NULL);
    char *string = (char *)(list + count + 1);
    for (size_t i = 0; i < count; i++, string += length + 1) {
        for (size_t at = (size_t)sprintf(string, "V%zu=", i); at < length; at++)
            string[at] = (char)('a' + (at + i) % 26);
        list[i] = string;
    }
    return list;
}

static void spawn_with_list(size_t count, size_t length, bool as_env)
{
    const char **list = make_list(count, length);
    spawn_noted(TRUE_PROGRAM, as_env ? LIST("true") : list, as_env ? list : LIST("A=1"));
    free(list);
}

static int many_arguments(char **arguments)
{
    (void)arguments;
    spawn_with_list(20000, 12, false);
    return 0;
}

static int long_argument(char **arguments)
{
    (void)arguments;
    spawn_with_list(2, LONGEST_STRING, false);
    return 0;
}

static int huge_environment(char **arguments)
{
    (void)arguments;
    struct rlimit stack; /* a quarter of it is what exec accepts */
    MUST(getrlimit(RLIMIT_STACK, &stack) == 0);
    stack.rlim_cur = 32 << 20;
    MUST(setrlimit(RLIMIT_STACK, &stack) == 0);
    spawn_with_list(40, 100000, true);
    return 0;
}

static int empty_arguments(char **arguments)
{
    (void)arguments;
    spawn_noted(TRUE_PROGRAM, LIST("", "middle", ""), LIST("", "A="));
    spawn_noted(TRUE_PROGRAM, LIST(""), NULL);
    spawn_noted(TRUE_PROGRAM, NULL, LIST("A=1"));
    spawn_noted(TRUE_PROGRAM, NULL, NULL);
    return 0;
}

static int hostile_bytes(char **arguments)
{
    (void)arguments;
    MUST(mkdir("d" HOSTILE, 0777) == 0 && chdir("d" HOSTILE) == 0);
    MUST(symlink(TRUE_PROGRAM, "p" HOSTILE) == 0 && prctl(PR_SET_NAME, HOSTILE "\n") == 0);
    spawn_noted("./p" HOSTILE, LIST(HOSTILE, "'\"\\$`" HOSTILE), LIST(HOSTILE "=" HOSTILE));
    return 0;
}

static int odd_variables(char **arguments)
{
    (void)arguments;
    spawn_noted(TRUE_PROGRAM, LIST("not-true"), LIST("-i=1", "B=1", "bare", "B=2", "=", "A=0"));
    return 0;
}

/* run FILENAME ARGV... */
static int run(char **arguments)
{
    spawn_noted(arguments[0], (const char *const *)arguments + 1, LIST("A=1"));
    return 0;
}

static int failures(char **arguments)
{
    (void)arguments;
    int denied = open("denied", O_WRONLY | O_CREAT, 0644);
    int garbage = open("garbage", O_WRONLY | O_CREAT, 0755);
    MUST(write(garbage, "garbage\n", 8) == 8 && close(garbage) == 0 && close(denied) == 0);
    MUST(exec_noted("/no/such/file", LIST("a", "b"), LIST("A=1")) == -ENOENT);
    MUST(exec_noted("./denied", LIST("c"), LIST("A=2")) == -EACCES);
    MUST(exec_noted("./garbage", LIST("d"), LIST("A=3")) == -ENOEXEC);
    const char **too_long = make_list(1, LONGEST_STRING + 1);
    MUST(exec_noted(TRUE_PROGRAM, too_long, LIST("A=4")) == -E2BIG);
    free(too_long);
    return exec_noted(TRUE_PROGRAM, LIST("e"), LIST("A=5"));
}

/* More than any tracer should read: a million pointers to one long string. */
static int endless_arguments(char **arguments)
{
    (void)arguments;
    enum { COUNT = 1000000 };
    static const char *argv[COUNT + 1];
    const char **strings = make_list(1, 100000);
    for (int i = 0; i < COUNT; i++)
        argv[i] = strings[0];
    MUST(syscall(SYS_execve, TRUE_PROGRAM, argv, LIST("A=1")) < 0 && errno == E2BIG);
    free(strings);
    return 0;
}

/* A page with none after it. Returns its end. */
static char *map_last_page(void)
{
    size_t size = (size_t)getpagesize();
    char *page = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(page != MAP_FAILED && mprotect(page + size, size, PROT_NONE) == 0);
    return page + size;
}

static void must_fault(const void *filename, const void *argv, const void *env)
{
    MUST(syscall(SYS_execve, filename, argv, env) < 0 && errno == EFAULT);
}

static int bad_pointers(char **arguments)
{
    (void)arguments;
    must_fault(TRUE_PROGRAM, LIST("before", BAD_POINTER, "after"), LIST("A=1"));
    must_fault(TRUE_PROGRAM, BAD_POINTER, LIST("A=2"));
    must_fault(TRUE_PROGRAM, LIST("third"), BAD_POINTER);
    must_fault(BAD_POINTER, LIST("fourth"), LIST("A=4"));

    const char **endless_list = (const char **)map_last_page() - 1;
    *endless_list = "only";
    must_fault(TRUE_PROGRAM, endless_list, LIST("A=5"));
    char *endless_string = memset(map_last_page() - 3, 'x', 3);
    must_fault(TRUE_PROGRAM, LIST("sixth", endless_string), LIST("A=6"));
    return 0;
}

static int mapping_edges(char **arguments)
{
    (void)arguments;
    char *filename =
        memcpy(map_last_page() - sizeof TRUE_PROGRAM, TRUE_PROGRAM, sizeof TRUE_PROGRAM);
    const char **argv = (const char **)map_last_page() - 2;
    argv[0] = filename;
    spawn_noted(filename, argv, argv);
    return 0;
}

static const char *map_untouched(const char *name, const char *content)
{
    int fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    MUST(write(fd, content, strlen(content)) > 0);
    const char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    MUST(page != MAP_FAILED);
    return page;
}

static int untouched_pages(char **arguments)
{
    (void)arguments;
    const char *zeros = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ledger_exec(TRUE_PROGRAM, LIST("from a file", ""), LIST("A=untouched"));
    return (int)syscall(SYS_execve, map_untouched("1", TRUE_PROGRAM),
                        LIST(map_untouched("2", "from a file"), zeros),
                        LIST(map_untouched("3", "A=untouched")));
}

static int exec_at(int dirfd, const char *path, int flags)
{
    ledger_note("dirfd", dirfd);
    ledger_exec(path, LIST("at"), LIST("A=1"));
    return (int)syscall(SYS_execveat, dirfd, path, LIST("at"), LIST("A=1"), flags);
}

static int at_directory(char **arguments)
{
    (void)arguments;
    return exec_at(open("/bin", O_PATH | O_CLOEXEC), "true", 0);
}

static int at_memfd(char **arguments)
{
    (void)arguments;
    int fd = memfd_create("payload", MFD_CLOEXEC);
    MUST(sendfile(fd, open(TRUE_PROGRAM, O_RDONLY | O_CLOEXEC), NULL, 1 << 30) > 0);
    return exec_at(fd, "", AT_EMPTY_PATH);
}

#ifdef __x86_64__
static int int_80(char **arguments)
{
    (void)arguments;
    struct low {
        uint32_t argv[3], env[2];
        char filename[16], word[8], variable[8];
    } *low = mmap(NULL, sizeof *low, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    MUST(low != MAP_FAILED);
    *low = (struct low){{(uintptr_t)low->filename, (uintptr_t)low->word},
                        {(uintptr_t)low->variable},
                        TRUE_PROGRAM,
                        "narrow",
                        "A=32"};
    ledger_exec(low->filename, LIST(low->filename, low->word), LIST(low->variable));

    const uint64_t junk = UINT64_C(0xdeadbeef) << 32; /* which this ABI ignores */
    long result = 11;
    __asm__ volatile("int $0x80"
                     : "+a"(result)
                     : "b"(junk | (uintptr_t)low->filename), "c"(junk | (uintptr_t)low->argv),
                       "d"(junk | (uintptr_t)low->env)
                     : "memory");
    return 1;
}
#endif

/* deep-cwd DEPTH: goes down that many folders with names of 200 bytes. */
static int deep_cwd(char **arguments)
{
    char name[201] = {0};
    memset(name, 'd', sizeof name - 1);
    for (long depth = strtol(arguments[0], NULL, 10); depth > 0; depth--)
        MUST(mkdir(name, 0777) == 0 && chdir(name) == 0);
    return exec_noted(TRUE_PROGRAM, LIST("true"), NULL);
}

static int removed_cwd(char **arguments)
{
    (void)arguments;
    MUST(mkdir("gone", 0777) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
    return exec_noted(TRUE_PROGRAM, LIST("true"), NULL);
}

static int descriptors(char **arguments)
{
    (void)arguments;
    int fd = open("data", O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    MUST(write(fd, "12345", 5) == 5 && dup2(fd, 7) == 7 && dup2(fd, 300) == 300);
    MUST(exec_noted("/no/such/file", LIST("missing"), NULL) == -ENOENT);
    return exec_noted(TRUE_PROGRAM, LIST("true"), NULL);
}

/* These are not written down, since that would put a call between them. */
static int changes_between_tries(char **arguments)
{
    (void)arguments;
    MUST(execl("/no/1", "1", NULL) < 0 && execl("/no/2", "2", NULL) < 0 && chdir("/usr") == 0);
    MUST(execl("/no/3", "3", NULL) < 0 && execl("/no/4", "4", NULL) < 0 && dup2(0, 7) == 7);
    MUST(execl("/no/5", "5", NULL) < 0);
    return execl(TRUE_PROGRAM, "true", NULL);
}

const struct exec_case argument_cases[] = {
    {"many-arguments", many_arguments},
    {"long-argument", long_argument},
    {"huge-environment", huge_environment},
    {"empty-arguments", empty_arguments},
    {"hostile-bytes", hostile_bytes},
    {"odd-variables", odd_variables},
    {"run", run},
    {"failures", failures},
    {"endless-arguments", endless_arguments},
    {"bad-pointers", bad_pointers},
    {"mapping-edges", mapping_edges},
    {"untouched-pages", untouched_pages},
    {"at-directory", at_directory},
    {"at-memfd", at_memfd},
#ifdef __x86_64__
    {"int-80", int_80},
#endif
    {"deep-cwd", deep_cwd},
    {"removed-cwd", removed_cwd},
    {"descriptors", descriptors},
    {"changes-between-tries", changes_between_tries},
    {0},
};
