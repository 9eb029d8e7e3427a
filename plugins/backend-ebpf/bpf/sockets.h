/* Reports the calls that give a socket an address. */
#ifndef EBPF_BPF_SOCKETS_H
#define EBPF_BPF_SOCKETS_H

#include "files.h"

#define AF_UNIX 1

enum { SYS_BIND = 2, SYS_CONNECT = 3, SYS_SENDTO = 11, SYS_SENDMSG = 16, SYS_SENDMMSG = 20 };

/* The words of a struct msghdr, and how many a struct mmsghdr has. */
enum { MSG_NAME, MSG_NAME_LENGTH, MSG_IOV, MSG_IOV_LENGTH, MMSG_WORDS = 8 };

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

__noinline int address_report(struct touch *touch, __u64 address, __u32 length)
{
    struct writer *writer = touch_begin();
    struct socket *socket;
    struct item_head *item;
    struct file *file;
    __u64 size = length;

    barrier_var(size);
    if (!touch || !writer || !address || size > sizeof touch->address)
        return 0;
    file = file_of(touch->arguments[1]);
    __builtin_memset(touch->address, 0, sizeof touch->address);
    if ((KERNEL_READ(file, f_inode, i_mode) & S_IFMT) != S_IFSOCK ||
        bpf_probe_read_user(touch->address, size, (void *)address) ||
        (touch->call.kind >= TOUCH_CALL_SENDTO && datagram_is_repeat(touch)))
        return 0;
    socket = KERNEL_READ(file, private_data);
    touch->facts.flags = KERNEL_READ(socket, type);
    touch->facts.own_port = KERNEL_READ(socket, sk, __sk_common.skc_num);

    item = item_begin(writer);
    bpf_probe_read_kernel(item + 1, sizeof touch->address, touch->address);
    item_end(writer, item, ITEM_ADDRESS, ITEM_WHOLE, size);
    if ((__u16)touch->address[0] == AF_UNIX) {
        path_put_as(writer, ITEM_BASE, path_base(AT_FDCWD));
        touch_put_root(writer);
    }
    if (!touch_end(writer, touch, LOST_NETWORK))
        touch->last_datagram = 0;
    return 0;
}

static long message_step(__u32 index, struct touch **context)
{
    struct touch *touch = *context;
    __u64 message = touch->arguments[2] + (__u64)index * MMSG_WORDS * touch->pointer_size;

    address_report(touch, touch_user_word(touch, message, MSG_NAME),
                   touch_user_word(touch, message, MSG_NAME_LENGTH));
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
