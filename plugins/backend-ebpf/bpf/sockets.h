/* Reports the calls that give a socket an address. */
#ifndef EBPF_BPF_SOCKETS_H
#define EBPF_BPF_SOCKETS_H

#include "files.h"

#define AF_UNIX     1
#define ENOTSOCK    88
#define EINPROGRESS 115
#define UNREADABLE  1 /* as an address */

enum { TCP_ESTABLISHED = 1, TCP_SYN_SENT, TCP_CLOSE = 7 };

enum { SYS_BIND = 2, SYS_CONNECT = 3, SYS_SENDTO = 11, SYS_SENDMSG = 16, SYS_SENDMMSG = 20 };

/* The words of a struct msghdr, and how many a struct mmsghdr has. */
enum { MSG_NAME_LENGTH = 1, MSG_IOV, MSG_IOV_LENGTH, MMSG_WORDS = 8 };

/* Turns i386's socketcall into the call that it stands for. */
static __always_inline void socketcall_unpack(struct touch *touch)
{
    __u64 call = touch->arguments[1], vector = touch->arguments[2];

    touch->call.kind = call == SYS_BIND       ? TOUCH_CALL_BIND
                       : call == SYS_CONNECT  ? TOUCH_CALL_CONNECT
                       : call == SYS_SENDTO   ? TOUCH_CALL_SENDTO
                       : call == SYS_SENDMSG  ? TOUCH_CALL_SENDMSG
                       : call == SYS_SENDMMSG ? TOUCH_CALL_SENDMMSG
                                              : TOUCH_CALL_NONE;
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
        touch->arguments[i + 1] = touch_user_word(touch, vector, i);
}

/* Spares the ring a stream of datagrams to one peer. The plugin leaves out the other repeats. */
static __always_inline bool datagram_is_repeat(struct touch *touch)
{
    struct task_struct *task = task_current();
    __u64 hash = hash_add(hash_add(0, bpf_get_current_pid_tgid()), KERNEL_READ(task, self_exec_id));
    __u64 last = touch->last_datagram;

    hash += touch->facts.result < 0 ? touch->facts.result : 0;
    for (int i = 0; i < 16; i++)
        hash = hash_add(hash, touch->address[i]);
    touch->last_datagram = hash;
    return hash == last;
}

/* The connects that are under way, by their struct sock. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 4096);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(struct outcome_record));
} connecting SEC(".maps");

/* Two CPUs may come here for one socket. The one that removes it reports it. */
__noinline int outcome_report(__u64 address, int state)
{
    struct outcome_record *found = bpf_map_lookup_elem(&connecting, &address), record;
    struct sock *sock = (struct sock *)address;

    if (!found || state == TCP_SYN_SENT)
        return 0;
    record = *found;
    record.time_ns = clock_now();
    record.result = state == TCP_CLOSE ? -KERNEL_READ(sock, sk_err) : 0;
    /* Without an error, the program gave up and closed it. */
    if (bpf_map_delete_elem(&connecting, &address) || (state == TCP_CLOSE && !record.result))
        return 0;
    if (ring_send(&record, sizeof record, false))
        __sync_fetch_and_add(&shared.lost[LOST_NETWORK], 1);
    return 0;
}

/* The answer may have come already, as it has on loopback. */
static __always_inline void outcome_await(struct touch *touch, struct sock *sock)
{
    struct outcome_record record = {.type = RECORD_OUTCOME, .pid = touch->facts.pid};

    __builtin_memcpy(record.address, touch->address, sizeof record.address);
    if (bpf_map_update_elem(&connecting, &sock, &record, BPF_ANY))
        __sync_fetch_and_add(&shared.lost[LOST_NETWORK], 1);
    outcome_report((__u64)sock, KERNEL_READ(sock, __sk_common.skc_state));
}

__noinline int address_report(struct touch *touch, __u64 address, __u32 length)
{
    struct writer *writer = touch_begin();
    struct socket *socket;
    struct item_head *item;
    struct file *file;
    __u64 size = length;
    bool is_read;

    barrier_var(size);
    if (!touch || !writer || size > sizeof touch->address || touch->facts.result == -EFAULT ||
        touch->facts.result == -EBADF || touch->facts.result == -ENOTSOCK ||
        (!address && touch->call.kind >= TOUCH_CALL_SENDTO))
        return 0;
    file = file_of(touch->arguments[1]);
    __builtin_memset(touch->address, 0, sizeof touch->address);
    is_read = address && !bpf_probe_read_user(touch->address, size, (void *)address);
    if (is_read && touch->call.kind >= TOUCH_CALL_SENDTO && datagram_is_repeat(touch))
        return 0;
    socket = KERNEL_READ(file, private_data);
    touch->facts.flags = KERNEL_READ(socket, type);
    touch->facts.own_port = KERNEL_READ(socket, sk, __sk_common.skc_num);

    item = item_begin(writer);
    bpf_probe_read_kernel(item + 1, sizeof touch->address, touch->address);
    item_end(writer, item, ITEM_ADDRESS, is_read ? ITEM_WHOLE : ITEM_FAULT, size);
    if ((__u16)touch->address[0] == AF_UNIX) {
        path_put_as(writer, ITEM_BASE, path_base(AT_FDCWD));
        root_put(writer);
    }
    if (!touch_end(writer, touch, LOST_NETWORK))
        touch->last_datagram = 0;
    else if (is_read && touch->facts.result == -EINPROGRESS)
        outcome_await(touch, KERNEL_READ(socket, sk));
    return 0;
}

static long message_step(__u32 index, struct touch **context)
{
    struct touch *touch = *context;
    __u64 message = touch->arguments[2] + (__u64)index * MMSG_WORDS * touch->pointer_size;
    __u64 address;

    if (user_pointer_read(&address, message, touch->pointer_size))
        address = UNREADABLE;
    address_report(touch, address, touch_user_word(touch, message, MSG_NAME_LENGTH));
    return LOOP_CONTINUE;
}

static __always_inline void send_call_left(struct touch *touch)
{
    __u32 kind = touch->call.kind;
    int result = touch->facts.result;

    if (!shared.want_datagrams)
        return;
    if (kind == TOUCH_CALL_SENDTO)
        address_report(touch, touch->arguments[5], touch->arguments[6]);
    else
        bpf_loop(kind == TOUCH_CALL_SENDMMSG && result > 0 ? result : 1, message_step, &touch, 0);
}

#endif
