#include "sys/anchor.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_anchor(pid_t group, int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    pid_t child = fork();
    if (child != 0) {
        close(socket);
        _exit(waitpid(child, NULL, 0) < 0);
    }
    char byte = 0;
    setpgid(0, group);
    send(socket, &byte, 1, MSG_NOSIGNAL);
    recv(socket, &byte, 1, 0);
    /* If it exited as a member, the kernel would send SIGHUP to the group that it orphaned. */
    _exit(setpgid(0, 0) < 0);
}

void anchor_init(struct anchor *anchor, pid_t member)
{
    *anchor = (struct anchor){0};
    int ends[2];
    pid_t group = getpgid(member);
    if (group <= 0 || getsid(member) != getsid(0) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    pid_t parent = fork();
    if (parent == 0) {
        close(ends[0]);
        run_anchor(group, ends[1]);
    }
    close(ends[1]);
    char byte;
    TEMP_FAILURE_RETRY(recv(ends[0], &byte, 1, 0));
    if (parent > 0)
        *anchor = (struct anchor){parent, ends[0]};
    else
        close(ends[0]);
}

void anchor_finish(struct anchor *anchor)
{
    if (!anchor->parent)
        return;
    shutdown(anchor->socket, SHUT_RDWR);
    close(anchor->socket);
    TEMP_FAILURE_RETRY(waitpid(anchor->parent, NULL, 0));
    *anchor = (struct anchor){0};
}
