/*
 * A makefile runs commands merely by being read, so -n does not keep the user's tree safe. Landlock
 * forbids the writes, and seccomp every call that is not known to be harmless.
 */
#include "answers/build/sandbox.h"

#include "answers/build/sandbox_calls.h"

#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <limits.h>
#include <linux/landlock.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_SECONDS 300
#define MAX_OUTPUT         (2UL << 30)
#define ERRORS_KEPT        4096

#define WRITES                                                                                     \
    (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                               \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | \
     LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |   \
     LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM)

/* The child shares this with its parent. */
struct cell {
    char program[PATH_MAX];
    char variable[PATH_MAX]; /* TMPDIR=... */
    const char *folder;      /* the value of that */
    struct sandbox_calls calls;
    int output, errors;
    int failure; /* why the child could not exec */
};

static int forbid_writes(int null_fd, const char *folder)
{
    struct landlock_ruleset_attr rules = {.handled_access_fs = WRITES};
    struct landlock_path_beneath_attr null = {LANDLOCK_ACCESS_FS_WRITE_FILE, null_fd};
    struct landlock_path_beneath_attr scratch = {
        WRITES & ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK),
        open(folder, O_PATH | O_CLOEXEC)};
    int fd = syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);

    if (fd < 0 || syscall(SYS_landlock_add_rule, fd, LANDLOCK_RULE_PATH_BENEATH, &null, 0) < 0 ||
        syscall(SYS_landlock_add_rule, fd, LANDLOCK_RULE_PATH_BENEATH, &scratch, 0) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, fd, 0) < 0)
        return -EOPNOTSUPP;
    return 0;
}

/* Root does not run the makefile of another user as root. */
static int become_owner(const char *scratch)
{
    struct stat folder;

    if (stat(".", &folder) < 0)
        return -errno;
    if (geteuid() != 0 || folder.st_uid == 0)
        return 0;
    if (chown(scratch, folder.st_uid, folder.st_gid) < 0 || setgroups(0, NULL) < 0 ||
        setgid(folder.st_gid) < 0 || setuid(folder.st_uid) < 0)
        return -errno;
    return 0;
}

/* Runs in the child, and returns only if it fails. */
static int enter(const struct sandboxed *command, struct cell *cell)
{
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC), error;
    sigset_t none;

    if (null_fd < 0 || setsid() < 0 || dup2(cell->output, STDOUT_FILENO) < 0 ||
        dup2(cell->errors, STDERR_FILENO) < 0 || dup2(null_fd, STDIN_FILENO) < 0 ||
        chdir(command->directory) < 0 ||
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return -errno;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_OUTPUT, MAX_OUTPUT});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if ((error = become_owner(cell->folder)) < 0 ||
        (error = forbid_writes(null_fd, cell->folder)) < 0)
        return error;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(TIME_LIMIT_SECONDS);
    if ((error = sandbox_calls_restrict(&cell->calls)) < 0)
        return error;
    command->env[0] = cell->variable;
    execve(cell->program, (char *const *)command->argv, (char *const *)command->env);
    return -errno;
}

/* Takes over the descriptor. */
static int read_lines(int fd, parse_line *parse, struct parser *parser)
{
    FILE *file = fdopen(fd, "r");
    char *line = NULL;
    size_t capacity = 0;

    if (!file) {
        close(fd);
        return -ENOMEM;
    }
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        line[length - (line[length - 1] == '\n')] = '\0';
        parse(parser, line);
    }

    int error = feof(file) ? 0 : -EIO;
    parse(parser, "");
    free(line);
    fclose(file);
    return error;
}

void sandbox_read_file(const char *path, parse_line *parse, struct parser *parser)
{
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0
                 ? open(path, O_RDONLY | O_CLOEXEC)
                 : -1;

    if (fd >= 0)
        read_lines(fd, parse, parser);
}

/* A relative folder in PATH would count from one that the trace chose. */
static int find_program(struct cell *cell, const char *name)
{
    const char *at = getenv("PATH");

    at = at ? at : "/usr/bin:/bin";
    if (strchr(name, '/'))
        return snprintf(cell->program, PATH_MAX, "%s", name) < PATH_MAX ? 0 : -ENAMETOOLONG;
    for (int length; (length = strcspn(at += strspn(at, ":"), ":")); at += length) {
        if (*at == '/' &&
            snprintf(cell->program, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX &&
            access(cell->program, X_OK) == 0)
            return 0;
    }
    return -ENOENT;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static int run(const struct sandboxed *command, struct cell *cell)
{
    siginfo_t end = {0};
    pid_t pid = fork();

    if (pid == 0) {
        cell->failure = enter(command, cell);
        _exit(1);
    }
    if (pid < 0)
        return -errno;
    /* Until it is reaped, no other group can have its number. */
    while (waitid(P_PID, pid, &end, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;
    kill(-pid, SIGKILL);
    waitpid(pid, NULL, 0);
    if (cell->failure < 0)
        return cell->failure;
    if (end.si_code != CLD_EXITED)
        return end.si_status == SIGALRM ? -ETIMEDOUT : -EINTR;
    return end.si_status;
}

static int run_with_scratch(const struct sandboxed *command, struct cell *cell)
{
    const char *temp = getenv("TMPDIR");
    char *folder = cell->variable + strlen("TMPDIR=");

    snprintf(cell->variable, PATH_MAX, "TMPDIR=%s/tracewire-XXXXXX",
             temp && *temp == '/' ? temp : "/tmp");
    if (!(cell->folder = mkdtemp(folder)))
        return -errno;

    int status = run(command, cell);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return status;
}

static void read_errors(int fd, struct tw_buffer *errors)
{
    char *room = tw_buffer_reserve(errors, ERRORS_KEPT);
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t length =
        room ? pread(fd, room, ERRORS_KEPT, size > ERRORS_KEPT ? size - ERRORS_KEPT : 0) : 0;

    errors->length += length > 0 ? length : 0;
    close(fd);
}

int sandbox_run(const struct sandboxed *command, parse_line *parse, struct parser *parser,
                struct tw_buffer *errors)
{
    struct cell *cell =
        mmap(NULL, sizeof(*cell), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (cell == MAP_FAILED)
        return -errno;
    cell->output = memfd_create("output", MFD_CLOEXEC);
    cell->errors = memfd_create("errors", MFD_CLOEXEC);

    int status =
        cell->output < 0 || cell->errors < 0 ? -errno : find_program(cell, command->program);
    if (status == 0)
        status = sandbox_calls_compile(&cell->calls, command->may_fork);
    if (status == 0)
        status = run_with_scratch(command, cell);
    if (cell->errors >= 0)
        read_errors(cell->errors, errors);
    if (cell->output >= 0) {
        lseek(cell->output, 0, status < 0 ? SEEK_END : SEEK_SET);

        int error = read_lines(cell->output, parse, parser);
        status = error < 0 ? error : status;
    }
    munmap(cell, sizeof(*cell));
    return status;
}
