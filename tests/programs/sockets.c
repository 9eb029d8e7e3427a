/* Sockets, on loopback only, and error output. */
#include "exec_cases.h"

#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netpacket/packet.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t length;
};

/* Binds a new socket to a free port of loopback, which is written down. */
static int bind_loopback(int family, int type, struct endpoint *at)
{
    *at = (struct endpoint){.length = family == AF_INET ? sizeof at->v4 : sizeof at->v6};
    at->any.sa_family = (sa_family_t)family;
    if (family == AF_INET)
        at->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    else
        at->v6.sin6_addr = in6addr_loopback;
    int fd = socket(family, type, 0);
    if (fd < 0 || bind(fd, &at->any, at->length) < 0)
        exit(UNSUPPORTED);
    MUST(getsockname(fd, &at->any, &at->length) == 0);
    ledger_note("port", ntohs(at->v4.sin_port));
    return fd;
}

static int connect_to(const struct endpoint *at, int type)
{
    return connect(socket(at->any.sa_family, type, 0), &at->any, at->length) < 0 ? errno : 0;
}

static int outcome_of(int fd, const struct endpoint *at)
{
    int error = 0;
    MUST(connect(fd, &at->any, at->length) < 0 && errno == EINPROGRESS);
    MUST(poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) == 1);
    MUST(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) == 0);
    return error;
}

static int family_of(const char *version)
{
    return strcmp(version, "6") == 0 ? AF_INET6 : AF_INET;
}

/* streams 4|6 */
static int streams(char **arguments)
{
    struct endpoint first, second, deaf, also_deaf;
    int family = family_of(arguments[0]);
    MUST(listen(bind_loopback(family, SOCK_STREAM, &first), 8) == 0);
    MUST(listen(bind_loopback(family, SOCK_STREAM, &second), 8) == 0);
    bind_loopback(family, SOCK_STREAM, &deaf);
    bind_loopback(family, SOCK_STREAM, &also_deaf);
    MUST(connect_to(&first, SOCK_STREAM) == 0);
    MUST(connect_to(&first, SOCK_STREAM) == 0); /* a repeat */
    MUST(connect_to(&second, SOCK_STREAM | SOCK_NONBLOCK) == EINPROGRESS);
    MUST(connect_to(&deaf, SOCK_STREAM) == ECONNREFUSED);
    MUST(outcome_of(socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0), &also_deaf) == ECONNREFUSED);
    return 0;
}

static void await_call(pid_t pid, long number)
{
    char path[64], text[512];
    snprintf(path, sizeof path, "/proc/%d/syscall", pid);
    for (bool is_asleep = false; !is_asleep; usleep(1000)) {
        FILE *call = fopen(path, "r");
        MUST(call && fgets(text, sizeof text, call) && fclose(call) == 0);
        if (*text == 'r' || strtol(text, NULL, 10) != number)
            continue;
        char name[64];
        snprintf(name, sizeof name, "/proc/%d/stat", pid);
        FILE *state = fopen(name, "r");
        MUST(state && fgets(text, sizeof text, state) && fclose(state) == 0);
        is_asleep = strstr(text, ") S ");
    }
}

/* A listener with a full queue does not answer. One connect times out, and one is killed. */
static int slow_streams(char **arguments)
{
    (void)arguments;
    struct endpoint full;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    int listener = bind_loopback(AF_INET, SOCK_STREAM, &full);
    MUST(listen(listener, 0) == 0 && connect_to(&full, SOCK_STREAM) == 0);
    MUST(poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1) == 1);
    MUST(setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){50}, sizeof(int)) == 0);
    MUST(outcome_of(fd, &full) == ETIMEDOUT);

    pid_t pid = fork();
    if (pid == 0)
        _exit(connect_to(&full, SOCK_STREAM));
    await_call(pid, SYS_connect);
    MUST(kill(pid, SIGKILL) == 0 && waitpid(pid, NULL, 0) == pid);
    return 0;
}

static int secretive(char **arguments)
{
    (void)arguments;
    struct endpoint at;
    MUST(listen(bind_loopback(AF_INET, SOCK_STREAM, &at), 1) == 0);
    MUST(prctl(PR_SET_DUMPABLE, 0) == 0 && setuid(65534) == 0);
    return connect_to(&at, SOCK_STREAM);
}

/* With no protocol, it receives nothing. */
static int packet_socket(char **arguments)
{
    (void)arguments;
    struct sockaddr_ll at = {.sll_family = AF_PACKET, .sll_ifindex = (int)if_nametoindex("lo")};
    int fd = socket(AF_PACKET, SOCK_DGRAM, 0);
    return fd < 0 || bind(fd, (struct sockaddr *)&at, sizeof at) < 0 ? UNSUPPORTED : 0;
}

/* datagrams 4|6 */
static int datagrams(char **arguments)
{
    struct endpoint peers[4];
    struct mmsghdr messages[4] = {0};
    char byte = 'x';
    struct iovec data = {&byte, 1};
    for (int i = 0; i < 4; i++) {
        bind_loopback(family_of(arguments[0]), SOCK_DGRAM, &peers[i]);
        messages[i].msg_hdr = (struct msghdr){.msg_name = &peers[i],
                                              .msg_namelen = peers[i].length,
                                              .msg_iov = &data,
                                              .msg_iovlen = 1};
    }
    int fd = socket(family_of(arguments[0]), SOCK_DGRAM, 0);
    for (int i = 0; i < 3; i++)
        MUST(sendto(fd, &byte, 1, 0, &peers[0].any, peers[0].length) == 1);
    MUST(sendmsg(fd, &messages[1].msg_hdr, 0) == 1);
    MUST(sendmmsg(fd, messages + 1, 3, 0) == 3);
    return 0;
}

static struct endpoint local_address(const char *name)
{
    struct endpoint at = {.local.sun_family = AF_UNIX};
    at.length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name));
    memcpy(at.local.sun_path, name, strlen(name));
    if (*name == '@')
        at.local.sun_path[0] = '\0';
    return at;
}

/* unix NAME...: listens at each and connects. A name that starts with @ is abstract. */
static int local_sockets(char **arguments)
{
    for (; *arguments; arguments++) {
        struct endpoint at = local_address(*arguments);
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        MUST(bind(fd, &at.any, at.length) == 0 && listen(fd, 1) == 0);
        MUST(connect_to(&at, SOCK_STREAM) == 0);
    }
    return 0;
}

/* contact NAME: the status is the errno of connecting. */
static int contact(char **arguments)
{
    struct endpoint at = local_address(arguments[0]);
    return connect_to(&at, SOCK_STREAM);
}

static int complain(char **arguments)
{
    (void)arguments;
    char two[] = "two ", three[] = "three\x1b[2J\xff\n";
    struct iovec pieces[] = {{two, strlen(two)}, {NULL, 0}, {three, strlen(three)}};
    MUST(write(STDERR_FILENO, "one ", 4) == 4);
    MUST(write(STDOUT_FILENO, "no error\n", 9) == 9);
    MUST(syscall(SYS_write, STDERR_FILENO, 16, 4) < 0);
    MUST(writev(STDERR_FILENO, pieces, 3) > 0);
    return 0;
}

/* The kernel takes only part of this write, and none of the next. */
static int short_write(char **arguments)
{
    (void)arguments;
    static char bytes[1 << 20];
    int ends[2];
    memset(bytes, 'x', sizeof bytes);
    MUST(pipe2(ends, O_NONBLOCK) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    ledger_note("written", write(STDERR_FILENO, bytes, sizeof bytes));
    return write(STDERR_FILENO, "refused", 7) >= 0;
}

const struct exec_case socket_cases[] = {
    {"streams", streams},         {"slow-streams", slow_streams},
    {"secretive", secretive},     {"packet-socket", packet_socket},
    {"datagrams", datagrams},     {"unix", local_sockets},
    {"contact", contact},         {"complain", complain},
    {"short-write", short_write}, {0},
};
