#include "runtime/pipeline/command.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND  127

enum step {
    STEP_SETUP,
    STEP_TERMINAL,
    STEP_USER,
    STEP_CWD,
    STEP_ENV,
    STEP_FIND,
    STEP_EXEC,
    STEP_PARKED
};

/* From the child: a source's setup result, that it is parked, or the errno of the step that failed.
 */
struct report {
    int step;
    int value;
    size_t source; /* with STEP_SETUP */
};

void hold_standard_descriptors(void)
{
    for (int fd = 0; fd < 3; fd++) {
        /* The wrong direction, so that using it fails as it would have. */
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    }
}

static int status_for(enum step step, int error)
{
    if (step != STEP_FIND && step != STEP_EXEC)
        return TW_EXIT_FAILURE;
    return error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void tell(int gate, enum step step, int value)
{
    send(gate, &(struct report){.step = step, .value = value}, sizeof(struct report), MSG_NOSIGNAL);
}

static _Noreturn void give_up(int gate, enum step step, int error)
{
    tell(gate, step, error);
    _exit(status_for(step, error));
}

/* The errno that exec would give for the file's type and mode. */
static int check_program(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return eaccess(path, X_OK) < 0 ? errno : 0;
}

/* Searching ahead of the exec lets the trace start with the command rather than with our misses. */
int command_find_program(const char *name, char path[PATH_MAX])
{
    const char *folders = getenv("PATH");
    int error = ENOENT;

    if (!*name || strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) >= PATH_MAX ? ENAMETOOLONG
                                                                : check_program(path);
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");

        if (snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? folders : ".", name) <
            PATH_MAX) {
            if (check_program(path) == 0)
                return 0;
            if (check_program(path) == EACCES && access(path, F_OK) == 0)
                error = EACCES;
        }
        folders += length;
        if (!*folders)
            return error;
    }
}

static int take_terminal(int terminal)
{
    if (setsid() < 0 || (ioctl(terminal, TIOCSCTTY, 0) < 0 && errno != ENOTTY))
        return -1;
    for (int fd = 0; fd < 3; fd++) {
        if (dup2(terminal, fd) < 0)
            return -1;
    }
    return 0;
}

static void set_up_sources(int gate, const struct tw_pipeline *pipeline, bool holding_tracees)
{
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        const struct tw_host *source = pipeline->sources.items[i];
        const struct tw_plugin *plugin = source->plugin;

        if (plugin->setup_command &&
            holding_tracees == !!(plugin->flags & TW_SOURCE_HOLDS_TRACEES)) {
            struct report report = {STEP_SETUP, plugin->setup_command(source->instance), i};

            send(gate, &report, sizeof(report), MSG_NOSIGNAL);
        }
    }
}

static _Noreturn void run_child(int gate, int terminal, const struct tw_pipeline *pipeline,
                                const struct inheritance *inheritance)
{
    uid_t own_uid = geteuid();
    char path[PATH_MAX], go;
    int error;

    if (terminal >= 0 && take_terminal(terminal) < 0)
        give_up(gate, STEP_TERMINAL, errno);
    set_up_sources(gate, pipeline, false);
    if (pipeline->user_name && (error = user_borrow(&pipeline->user)))
        give_up(gate, STEP_USER, -error);
    if (pipeline->cwd && chdir(pipeline->cwd) < 0)
        give_up(gate, STEP_CWD, errno);
    for (size_t i = 0; i < pipeline->command_env.count; i++) {
        char *entry = pipeline->command_env.items[i];

        if (strchr(entry, '=') ? putenv(entry) : unsetenv(entry))
            give_up(gate, STEP_ENV, errno);
    }
    error = command_find_program(pipeline->command.items[0], path);
    if (error)
        give_up(gate, STEP_FIND, error);

    /* A tracer's seccomp filter would make the search above fail, since it has not attached yet. */
    if (pipeline->user_name && seteuid(own_uid) < 0)
        give_up(gate, STEP_USER, errno);
    set_up_sources(gate, pipeline, true);
    if (pipeline->user_name && (error = user_become(&pipeline->user)))
        give_up(gate, STEP_USER, -error);

    tell(gate, STEP_PARKED, 0);
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(TW_EXIT_FAILURE);
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    execvp(path, pipeline->command.items); /* for its fallback to sh: the path has a slash */
    give_up(gate, STEP_EXEC, errno);
}

static int explain(struct tw_pipeline *pipeline, struct report report)
{
    const char *name = pipeline->command.items[0], *cause = strerror(report.value);
    struct error *error = &pipeline->error;

    if (report.step == STEP_TERMINAL)
        error_set(error, 0, "cannot give the command its terminal: %s", cause);
    else if (report.step == STEP_USER)
        error_set(error, 0, "cannot run the command as %s: %s%s", pipeline->user_name, cause,
                  geteuid() ? "; only root can do that" : "");
    else if (report.step == STEP_CWD)
        error_set(error, 0, "cannot run the command in %s: %s", pipeline->cwd, cause);
    else if (report.step == STEP_FIND && report.value == ENOENT && !strchr(name, '/'))
        error_set(error, 0, "%s: command not found", name);
    else if (report.step == STEP_EXEC && report.value == ENOENT)
        error_set(error, 0, "cannot run %s: its interpreter or loader does not exist", name);
    else if (report.step == STEP_SETUP)
        error_set(error, 0, "cannot start %s: %s", name, cause);
    else
        error_set(error, 0, "cannot run %s: %s", name, cause);
    return status_for(report.step, report.value);
}

static int await_parking(struct command *command, struct tw_pipeline *pipeline)
{
    struct report report;

    for (;;) {
        if (TEMP_FAILURE_RETRY(recv(command->gate, &report, sizeof(report), 0)) != sizeof(report)) {
            report = (struct report){.step = STEP_SETUP, .value = ESRCH};
            break;
        }
        if (report.step != STEP_SETUP)
            break;
        command->setup_results[report.source] = report.value;
    }
    if (report.step == STEP_PARKED)
        return 0;
    waitpid(command->pid, NULL, 0);
    command->pid = 0;
    return explain(pipeline, report);
}

int command_spawn(struct command *command, struct tw_pipeline *pipeline,
                  const struct inheritance *inheritance)
{
    int ends[2], error;
    pid_t pid;

    command->setup_results = calloc(pipeline->sources.count, sizeof(*command->setup_results));
    if (!command->setup_results || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return explain(pipeline, (struct report){.step = STEP_SETUP, .value = errno});
    pid = fork();
    error = errno;
    if (pid == 0) {
        close(ends[0]);
        run_child(ends[1], command->terminal, pipeline, inheritance);
    }
    close(ends[1]);
    command->gate = ends[0];
    command->has_own_session = command->terminal >= 0;
    if (command->terminal >= 0)
        close(command->terminal);
    command->terminal = -1;
    if (pid < 0)
        return explain(pipeline, (struct report){.step = STEP_SETUP, .value = error});
    command->pid = pid;
    return await_parking(command, pipeline);
}

/* Every descriptor that tracewire opens is close-on-exec. */
static bool is_inherited_pipe(int fd)
{
    struct stat status;

    return fcntl(fd, F_GETFD) == 0 && fstat(fd, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
           (fd < STDERR_FILENO || (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY);
}

void command_close_pipes(bool keeps_standard_output)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    DIR *descriptors = null < 0 ? NULL : opendir("/proc/self/fd");
    const struct dirent *entry;

    while (descriptors && (entry = readdir(descriptors))) {
        int fd = entry->d_name[0] == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);

        if (fd != STDERR_FILENO && !(fd == STDOUT_FILENO && keeps_standard_output) &&
            is_inherited_pipe(fd))
            dup2(null, fd);
    }
    if (descriptors)
        closedir(descriptors);
    if (null >= 0)
        close(null);
}

void command_release(struct command *command)
{
    if (command->pid)
        send(command->gate, "", 1, MSG_NOSIGNAL);
}

enum exec_state command_exec_state(const struct command *command)
{
    struct report report;
    ssize_t size = recv(command->gate, &report, sizeof(report), MSG_DONTWAIT | MSG_PEEK);

    /* An exec that works closes the other end. */
    return size > 0          ? EXEC_FAILED
           : size == 0       ? EXEC_DONE
           : errno == EAGAIN ? EXEC_PENDING
                             : EXEC_FAILED;
}

bool command_exec_failed(struct command *command, struct tw_pipeline *pipeline)
{
    struct report report;

    if (!command->pid ||
        recv(command->gate, &report, sizeof(report), MSG_DONTWAIT) != sizeof(report))
        return false;
    explain(pipeline, report);
    return true;
}

void command_finish(struct command *command)
{
    if (command->gate >= 0)
        close(command->gate);
    if (command->terminal >= 0)
        close(command->terminal);
    free(command->setup_results);
    command->gate = command->terminal = -1;
    command->setup_results = NULL;
}
