/*
 * A makefile runs commands merely by being read, so -n does not keep the user's tree safe. Landlock
 * forbids every write, and seccomp the calls that change a file without writing it.
 */
#include "rules/sandbox.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_SECONDS 300
#define ERRORS_KEPT        4096

/* The headers of Debian 12 do not have it. Its number is the same on every architecture. */
#define FCHMODAT2 452

#define WRITES                                                                                     \
    (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                               \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | \
     LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |   \
     LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM)

static int forbid_writes(int null_fd)
{
    struct landlock_ruleset_attr rules = {.handled_access_fs = WRITES};
    struct landlock_path_beneath_attr null = {LANDLOCK_ACCESS_FS_WRITE_FILE, null_fd};
    int fd = syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);

    if (fd < 0 || syscall(SYS_landlock_add_rule, fd, LANDLOCK_RULE_PATH_BENEATH, &null, 0) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, fd, 0) < 0)
        return -EOPNOTSUPP;
    return 0;
}

static int forbid_other_changes(void)
{
    static const int calls[] = {
        SCMP_SYS(chmod),          SCMP_SYS(fchmod),
        SCMP_SYS(fchmodat),       FCHMODAT2,
        SCMP_SYS(chown),          SCMP_SYS(fchown),
        SCMP_SYS(lchown),         SCMP_SYS(fchownat),
        SCMP_SYS(utime),          SCMP_SYS(utimes),
        SCMP_SYS(futimesat),      SCMP_SYS(utimensat),
        SCMP_SYS(setxattr),       SCMP_SYS(lsetxattr),
        SCMP_SYS(fsetxattr),      SCMP_SYS(removexattr),
        SCMP_SYS(lremovexattr),   SCMP_SYS(fremovexattr),
        SCMP_SYS(truncate),       SCMP_SYS(socket),
        SCMP_SYS(io_uring_setup),
    };
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int error = filter ? 0 : -ENOMEM;

    for (size_t i = 0; error == 0 && i < TW_COUNT_OF(calls); i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), calls[i], 0);
    return error < 0 ? error : seccomp_load(filter);
}

/* Root does not run the makefile of another user as root. */
static int become_owner(void)
{
    struct stat folder;

    if (stat(".", &folder) < 0)
        return -errno;
    if (geteuid() != 0 || folder.st_uid == 0)
        return 0;
    return setgroups(0, NULL) < 0 || setgid(folder.st_gid) < 0 || setuid(folder.st_uid) < 0 ? -errno
                                                                                            : 0;
}

/* Runs in the child, and returns only if it fails. */
static int enter(const struct sandboxed *command, int output, int errors)
{
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC), error;
    sigset_t none;

    if (null_fd < 0 || dup2(output, STDOUT_FILENO) < 0 || dup2(errors, STDERR_FILENO) < 0 ||
        dup2(null_fd, STDIN_FILENO) < 0 || chdir(command->directory) < 0 ||
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return -errno;
    if ((error = become_owner()) < 0 || (error = forbid_writes(null_fd)) < 0 ||
        (error = forbid_other_changes()) < 0)
        return error;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(TIME_LIMIT_SECONDS);
    execvpe(command->program, (char *const *)command->argv, (char *const *)command->env);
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
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd >= 0)
        read_lines(fd, parse, parser);
}

/* `failure` is shared with the child, which leaves there why it could not exec. */
static int run(const struct sandboxed *command, parse_line *parse, struct parser *parser,
               int errors, int *failure)
{
    int ends[2], status = 0;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    pid_t pid = fork();
    if (pid == 0) {
        *failure = enter(command, ends[1], errors);
        _exit(1);
    }
    if (pid < 0)
        *failure = -errno;
    close(ends[1]);

    int error = read_lines(ends[0], parse, parser);
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        error = WTERMSIG(status) == SIGALRM ? -ETIMEDOUT : -EINTR;
    return *failure < 0 ? *failure : error;
}

int sandbox_run(const struct sandboxed *command, parse_line *parse, struct parser *parser,
                struct tw_buffer *errors)
{
    int fd = memfd_create("errors", MFD_CLOEXEC);
    int *failure =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int error = fd < 0 || failure == MAP_FAILED ? -errno : run(command, parse, parser, fd, failure);
    char *room = tw_buffer_reserve(errors, ERRORS_KEPT);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    ssize_t length =
        room ? pread(fd, room, ERRORS_KEPT, size > ERRORS_KEPT ? size - ERRORS_KEPT : 0) : 0;

    errors->length += length > 0 ? length : 0;
    if (failure != MAP_FAILED)
        munmap(failure, sizeof(int));
    if (fd >= 0)
        close(fd);
    return error;
}
