/* Reports standard and error output: of each call, as much as a program's event can keep. */
#ifndef EBPF_BPF_OUTPUT_H
#define EBPF_BPF_OUTPUT_H

#include "sockets.h"

#define IOV_MAX 1024

/* How many bytes of a process's output were lost since its last record, by GAP_KEY. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u64));
} output_gaps SEC(".maps");

#define F_DUPFD         0
#define F_DUPFD_CLOEXEC 1030

__noinline int dup_call_left(struct touch *touch)
{
    struct writer *writer = touch_begin();

    if (!touch || !writer || touch->facts.result < 0 ||
        (touch->call.kind == TOUCH_CALL_FCNTL && (int)touch->arguments[2] != F_DUPFD &&
         (int)touch->arguments[2] != F_DUPFD_CLOEXEC))
        return 0;
    if (touch->facts.result == 1)
        pid_update(touch->facts.pid, 0, PID_OUT_MOVED);
    touch->call.kind = TOUCH_CALL_DUP;
    touch->facts.fd = touch->arguments[1];
    touch_end(writer, touch, shared.want_stderr ? LOST_STDERR : LOST_STDOUT);
    return 0;
}

__noinline __u64 inode_address(int fd)
{
    struct file *file = file_of(fd);

    return (__u64)KERNEL_READ(file, f_inode);
}

/* Notes which streams a write may belong to, and returns whether one of them is wanted. */
static __always_inline bool write_is_wanted(struct touch_facts *facts)
{
    __u64 inode = inode_address(facts->fd);

    facts->flags = (facts->fd == 1 || inode == inode_address(1) ? SAME_AS_1 : 0) |
                   (facts->fd == 2 || inode == inode_address(2) ? SAME_AS_2 : 0);
    if (shared.want_stdout && facts->fd != 2 && (facts->flags & SAME_AS_1))
        return true;
    return shared.want_stderr && (facts->flags & SAME_AS_2) &&
           (facts->fd != 1 || (pid_update(facts->pid, 0, 0) & PID_OUT_MOVED));
}

static __always_inline void skipped_put(struct writer *writer, __u64 length)
{
    if (length)
        item_put_struct(writer, ITEM_SKIPPED, &length);
}

static __always_inline __u64 clamp(__s64 value, __s64 low, __s64 high)
{
    return value < low ? low : value > high ? high : value;
}

/* Adds a buffer, of which only what falls in the start or the end of the whole write is copied. */
__noinline int text_put(struct writer *writer, __u64 address, __u64 size, __u64 total)
{
    __s64 done, head, tail;

    if (!writer)
        return 0;
    done = writer->written;
    size = size < total - done ? size : total - done;
    head = clamp(OUTPUT_BYTES - done, 0, size);
    tail = clamp(total - OUTPUT_BYTES - done, head, size);
    if (head)
        item_put_range(writer, ITEM_TEXT, address, address + head, true);
    skipped_put(writer, tail - head);
    if (tail < size)
        item_put_range(writer, ITEM_TEXT, address + tail, address + size, true);
    writer->written += size;
    return 0;
}

struct iov_walk {
    struct writer *writer;
    struct touch *touch;
    __u64 vector;
};

static long iov_step(__u32 index, struct iov_walk *walk)
{
    struct touch *touch = walk->touch;

    text_put(walk->writer, touch_user_word(touch, walk->vector, index * 2),
             touch_user_word(touch, walk->vector, index * 2 + 1), touch->facts.result);
    return walk->writer->written < touch->facts.result ? LOOP_CONTINUE : LOOP_BREAK;
}

__noinline int write_call_left(struct touch *touch)
{
    struct writer *writer = writer_begin(RECORD_OUTPUT, SLOT_TOUCH);
    struct iov_walk walk;
    __u64 *gap, lost = 0;
    __u32 kind, key, lost_kind;

    if (!touch || !writer || touch->facts.result <= 0)
        return 0;
    kind = touch->call.kind;
    touch->facts.fd = touch_argument(touch, touch->call.to_dirfd ? touch->call.to_dirfd : 1);
    if (!write_is_wanted(&touch->facts))
        return 0;
    lost_kind = touch->facts.fd == 2 || !shared.want_stdout ? LOST_STDERR : LOST_STDOUT;
    key = GAP_KEY(touch->facts.pid, lost_kind == LOST_STDERR);
    if (shared.lost[lost_kind] && (gap = bpf_map_lookup_elem(&output_gaps, &key))) {
        lost = *gap;
        bpf_map_delete_elem(&output_gaps, &key);
    }
    skipped_put(writer, lost);

    writer->written = 0;
    walk = (struct iov_walk){writer, touch, touch->arguments[2]};
    if (kind == TOUCH_CALL_SENDMSG)
        walk.vector = touch_user_word(touch, walk.vector, MSG_IOV);
    if (kind == TOUCH_CALL_WRITE || kind == TOUCH_CALL_SENDTO)
        text_put(writer, touch->arguments[2], touch->facts.result, touch->facts.result);
    else if (kind != TOUCH_CALL_TRANSFER)
        bpf_loop(IOV_MAX, iov_step, &walk, 0);
    skipped_put(writer, touch->facts.result - writer->written);

    touch->call.kind = TOUCH_CALL_WRITE;
    lost += touch->facts.result;
    if (!touch_end(writer, touch, lost_kind))
        bpf_map_update_elem(&output_gaps, &key, &lost, BPF_ANY);
    return 0;
}

#endif
