#include "touch/sockets.h"

#include "sys/memory.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A struct mmsghdr is this many pointers long in every ABI, and starts with a struct msghdr. */
#define MESSAGE_WORDS 8

/* Finds the address of message number `index`; it is 0 if there is none. Returns 0 or an error. */
static int find_address(struct tracer *tracer, const struct call *call, unsigned index,
                        uint64_t *address, uint32_t *length)
{
    enum touch_call_kind kind = call->touch->call.kind;
    if (kind != TOUCH_CALL_SENDMSG && kind != TOUCH_CALL_SENDMMSG) {
        unsigned place = kind == TOUCH_CALL_SENDTO ? 4 : 1;
        *address = call->args[place];
        *length = (uint32_t)call->args[place + 1];
        return 0;
    }
    unsigned width = call->abi->pointer_size;
    uint64_t header = call->args[1] + (uint64_t)index * MESSAGE_WORDS * width;
    int error = memory_read_word(tracer->memory, header, width, address);
    return error ? error : memory_read(tracer->memory, header + width, length, sizeof *length);
}

bool sockets_matter(struct tracer *tracer, const struct pending_touch *pending)
{
    const struct call *call = &pending->call;
    enum touch_call_kind kind = pending->kind;
    uint64_t address;
    uint32_t length;
    if (call->type->kind == CALL_SOCKET_ERROR)
        return pending->thread->process->connecting.count && (int)call->args[1] == SOL_SOCKET &&
               (int)call->args[2] == SO_ERROR;
    if (kind == TOUCH_CALL_CONNECT || kind == TOUCH_CALL_BIND)
        return true;
    if (kind < TOUCH_CALL_SENDTO || kind > TOUCH_CALL_SENDMMSG ||
        !(tracer->settings.collected & TW_COLLECTED_NETWORK))
        return false;
    return kind == TOUCH_CALL_SENDMMSG || find_address(tracer, call, 0, &address, &length) < 0 ||
           address;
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

/*
 * Reports the outcome of a connect if it has one. `error` is what the program fetched from its
 * socket, which the tracer cannot do without taking it away. Returns whether to stop watching it.
 */
static bool settle(struct tracer *tracer, pid_t pid, const struct connecting *connecting, int error)
{
    struct stat status;
    union address peer;
    int copy = borrow_descriptor(pid, connecting->fd);
    bool is_open = copy >= 0 && fstat(copy, &status) == 0 && status.st_ino == connecting->inode;
    bool has_outcome =
        is_open && (error || getpeername(copy, &peer.any, &(socklen_t){sizeof peer}) == 0);
    if (copy >= 0)
        close(copy);
    if (has_outcome)
        touches_network(tracer->touches, NETWORK_CONNECT,
                        &(struct network_touch){pid, tracer->now, &connecting->address,
                                                connecting->length, connecting->type,
                                                .result = -error});
    return has_outcome || !is_open;
}

/* Settles the connects on that descriptor, or all for -1. */
static void settle_on(struct tracer *tracer, struct process *process, int fd, int error)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < process->connecting.count; i++) {
        const struct connecting *each = &process->connecting.items[i];
        if ((fd >= 0 && each->fd != fd) || !settle(tracer, process->pid, each, error))
            process->connecting.items[kept++] = *each;
    }
    process->connecting.count = kept;
}

void sockets_report_connected(struct tracer *tracer, struct process *process)
{
    settle_on(tracer, process, -1, 0);
}

static void watch_connect(struct tracer *tracer, const struct thread *thread, int fd,
                          const struct network_touch *touch)
{
    struct process *process = thread->process;
    struct stat status;
    if (look_up_status(tracer_file(tracer, thread, TASK_FOLDER), fd, &status) < 0)
        return;
    struct connecting connecting = {fd, status.st_ino, touch->type, .length = touch->length};
    memcpy(&connecting.address, touch->address, touch->length);
    if (TW_ARRAY_ADD(&process->connecting, connecting) < 0)
        tracer_out_of_memory(tracer);
    settle_on(tracer, process, fd, 0);
}

static void report_message(struct tracer *tracer, struct pending_touch *pending, unsigned index,
                           struct network_touch touch)
{
    const struct call *call = &pending->call;
    enum network_op op = pending->kind == TOUCH_CALL_CONNECT ? NETWORK_CONNECT
                         : pending->kind == TOUCH_CALL_BIND  ? NETWORK_BIND
                                                             : NETWORK_SEND;
    union address address = {0};
    uint64_t place = 0;
    uint32_t length = 0;
    int error = find_address(tracer, call, index, &place, &length);
    if (!error && !place)
        return;
    touch.length = length < sizeof address ? length : sizeof address; /* sendmsg cuts it so */
    if (error || memory_read(tracer->memory, place, &address, touch.length) < 0) {
        if (touch.result != -EFAULT)
            touches_network(tracer->touches, op, &touch);
        return;
    }
    touch.address = &address;
    ask_socket(&touch, op, (int)call->args[0], &address);
    if (address.any.sa_family == AF_UNIX) {
        struct view view = tracer_view(tracer, pending->thread, pending->root_text);
        touch.root = view.root;
        touch.cwd = read_link(view.task, "cwd", pending->path.base);
    }
    touches_network(tracer->touches, op, &touch);
    if (op == NETWORK_CONNECT && touch.result == -EINPROGRESS &&
        (tracer->settings.collected & TW_COLLECTED_NETWORK))
        watch_connect(tracer, pending->thread, (int)call->args[0], &touch);
}

void sockets_report(struct tracer *tracer, struct pending_touch *pending, int result)
{
    const struct call *call = &pending->call;
    struct process *process = pending->thread->process;
    int error;
    if (call->type->kind == CALL_SOCKET_ERROR) {
        if (result == 0 && memory_read(tracer->memory, call->args[3], &error, sizeof error) == 0)
            settle_on(tracer, process, (int)call->args[0], error);
        return;
    }
    unsigned count = pending->kind == TOUCH_CALL_SENDMMSG && result >= 0 ? (unsigned)result : 1;
    for (unsigned i = 0; i < count; i++)
        report_message(tracer, pending, i,
                       (struct network_touch){process->pid, pending->time_ns, .result = result});
}
