#include "touch/sockets.h"

#include "sys/memory.h"
#include "touch/prediction.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A struct mmsghdr is this many pointers long in every ABI, and starts with a struct msghdr. */
#define MESSAGE_WORDS 8

/* Where message number `index` of the call has its address; 0 if it has none. */
static uint64_t find_address(struct tracer *tracer, const struct call *call, unsigned index,
                             uint32_t *length)
{
    enum touch_call_kind kind = call->touch->call.kind;
    if (kind != TOUCH_CALL_SENDMSG && kind != TOUCH_CALL_SENDMMSG) {
        unsigned place = kind == TOUCH_CALL_SENDTO ? 4 : 1;
        *length = (uint32_t)call->args[place + 1];
        return call->args[place];
    }
    unsigned width = call->abi->pointer_size;
    uint64_t header = call->args[1] + (uint64_t)index * MESSAGE_WORDS * width, address;
    if (memory_read_word(tracer->lane->memory, header, width, &address) < 0 ||
        memory_read(tracer->lane->memory, header + width, length, sizeof *length) < 0)
        return 0;
    return address;
}

bool sockets_has_address(struct tracer *tracer, const struct call *call)
{
    uint32_t length;
    return call->touch->call.kind == TOUCH_CALL_SENDMMSG || find_address(tracer, call, 0, &length);
}

/* A copy of one of the process's descriptors, or -1. */
static int borrow_descriptor(pid_t pid, int fd)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process < 0)
        return -1;
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return copy;
}

union address {
    struct sockaddr_storage storage;
    struct sockaddr any;
    struct sockaddr_in v4; /* IPv6 has its port in the same place */
};

/* Asks the socket for its type and, after a bind to port 0, for the port that it was given. */
static void ask_socket(struct network_touch *touch, enum network_op op, int fd,
                       union address *address)
{
    int copy = borrow_descriptor(touch->pid, fd);
    if (copy < 0)
        return;
    getsockopt(copy, SOL_SOCKET, SO_TYPE, &touch->type, &(socklen_t){sizeof touch->type});
    bool is_inet = address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
    union address bound = {0};
    if (op == NETWORK_BIND && is_inet && touch->result == 0 &&
        getsockname(copy, &bound.any, &(socklen_t){sizeof bound}) == 0)
        address->v4.sin_port = bound.v4.sin_port;
    close(copy);
}

void sockets_report(struct tracer *tracer, struct thread *thread, struct pending_touch *pending,
                    int result)
{
    const struct call *call = &pending->call;
    enum touch_call_kind kind = call->touch->call.kind;
    enum network_op op = kind == TOUCH_CALL_CONNECT ? NETWORK_CONNECT
                         : kind == TOUCH_CALL_BIND  ? NETWORK_BIND
                                                    : NETWORK_SEND;
    unsigned count = kind == TOUCH_CALL_SENDMMSG && result >= 0 ? (unsigned)result : 1;
    union address address;
    struct network_touch touch = {thread->process->pid, pending->time_ns, &address,
                                  .result = result};

    for (unsigned i = 0; i < count; i++) {
        uint32_t length = 0;
        uint64_t place = find_address(tracer, call, i, &length);
        address = (union address){0};
        if (!place || length > sizeof address ||
            memory_read(tracer->lane->memory, place, &address, length) < 0)
            continue;
        touch.length = length;
        if (!touch.type)
            ask_socket(&touch, op, (int)call->args[0], &address);
        if (address.any.sa_family == AF_UNIX) {
            struct view view = prediction_view(tracer, thread, pending->root_text);
            touch.root = view.root;
            touch.cwd = read_link(view.task, "cwd", pending->path.base);
        }
        touches_network(tracer->touches, op, &touch);
    }
}
