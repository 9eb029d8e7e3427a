/* Reports what is written to descriptor 2: of each call, as much as a program's event can keep. */
#ifndef EBPF_BPF_STDERR_H
#define EBPF_BPF_STDERR_H

#include "sockets.h"

#define IOV_MAX 1024

/* How many bytes of a process's error output were lost since its last record, by pid. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u64));
} stderr_gaps SEC(".maps");

/* A shell carries out `echo >&2` by making descriptor 1 a copy of 2 for the moment. */
static __always_inline void dup_call_left(const struct touch *touch)
{
    if (touch->facts.result == 1 && (int)touch->arguments[1] != 1)
        pid_update(touch->facts.pid, PID_OUT_IS_ERROR,
                   (int)touch->arguments[1] == 2 ? PID_OUT_IS_ERROR : 0);
}

static __always_inline bool fd_is_stderr(int fd, int pid)
{
    return fd == 2 ||
           (fd == 1 && (pid_update(pid, 0, 0) & PID_OUT_IS_ERROR) && file_of(1) == file_of(2));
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
    head = clamp(STDERR_BYTES - done, 0, size);
    tail = clamp(total - STDERR_BYTES - done, head, size);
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
    struct writer *writer = touch_begin();
    struct iov_walk walk;
    __u64 *gap, lost = 0;
    __u32 kind, pid;

    if (!touch || !writer || touch->facts.result <= 0)
        return 0;
    kind = touch->call.kind;
    pid = touch->facts.pid;
    if (!fd_is_stderr(touch_argument(touch, touch->call.to_dirfd ? touch->call.to_dirfd : 1), pid))
        return 0;
    if (shared.lost[LOST_STDERR] && (gap = bpf_map_lookup_elem(&stderr_gaps, &pid))) {
        lost = *gap;
        bpf_map_delete_elem(&stderr_gaps, &pid);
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
    if (!touch_end(writer, touch, LOST_STDERR))
        bpf_map_update_elem(&stderr_gaps, &pid, &lost, BPF_ANY);
    return 0;
}

#endif
