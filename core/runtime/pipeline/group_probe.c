#include "runtime/pipeline/group_probe.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "signal-probe"

/* Whoever signals tracewire by its name or its arguments must not hit the probe as well. */
static void change_name(void)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    char chunk[4096];
    size_t length = 0;

    prctl(PR_SET_NAME, NAME);
    for (ssize_t count; fd >= 0 && (count = read(fd, chunk, sizeof(chunk))) > 0; length += count) {
        /* Under a loader or an emulator the command line is not our argv. */
        if (memcmp(program_invocation_name + length, chunk, count) != 0)
            return;
    }
    memset(program_invocation_name, 0, length);
    if (length >= sizeof(NAME))
        memcpy(program_invocation_name, NAME, sizeof(NAME));
}

static _Noreturn void answer(int socket)
{
    /* The kernel signals a group's members one by one, and we may have been first. */
    const struct timespec patience = tw_clock_to_timespec(10 * TW_MILLISECOND);
    int signal_number;

    change_name();
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    while (read(STDIN_FILENO, &signal_number, sizeof(signal_number)) == sizeof(signal_number)) {
        sigset_t set;
        bool saw;

        sigemptyset(&set);
        sigaddset(&set, signal_number);
        saw = TEMP_FAILURE_RETRY(sigtimedwait(&set, NULL, &patience)) == signal_number;
        send(STDIN_FILENO, &saw, sizeof(saw), MSG_NOSIGNAL);
    }
    _exit(0);
}

void group_probe_start(struct group_probe *probe)
{
    const struct timeval timeout = {.tv_sec = 2};
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    pid = fork();
    if (pid == 0) {
        close(ends[0]);
        answer(ends[1]);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return;
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    *probe = (struct group_probe){pid, ends[0]};
}

bool group_probe_saw(struct group_probe *probe, int signal_number, bool guess)
{
    bool saw;

    if (!probe->pid)
        return guess;
    if (send(probe->socket, &signal_number, sizeof(signal_number), MSG_NOSIGNAL) > 0 &&
        TEMP_FAILURE_RETRY(recv(probe->socket, &saw, sizeof(saw), 0)) == sizeof(saw))
        return saw;
    group_probe_stop(probe);
    return guess;
}

void group_probe_stop(struct group_probe *probe)
{
    if (!probe->pid)
        return;
    close(probe->socket);
    kill(probe->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(probe->pid, NULL, 0));
    probe->pid = 0;
}
