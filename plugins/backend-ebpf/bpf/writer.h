/*
 * The ring, and the writer that cuts an exec or a touch into chunks for it.
 *
 * Functions that are not static are verified once each, not once for every call, which is what
 * keeps loading quick. The verifier then makes them check their pointers, and kernel addresses pass
 * as integers.
 */
#ifndef EBPF_BPF_WRITER_H
#define EBPF_BPF_WRITER_H

#include "scope.h"

#define PIECE_SIZE 4096 /* the most in one item */
#define CHUNK_FULL 8192 /* no item starts beyond this */

/* The most that bpf_loop takes. */
#define LOOP_LIMIT (1 << 23)

enum { LOOP_CONTINUE, LOOP_BREAK };

struct writer {
    __u64 length;
    __u64 failed;
    __s64 budget;  /* how many more of the caller's bytes may be copied */
    __u64 written; /* how much of a write of output has been added */
    /* Of a loop. On the stack, Linux 6.1 would take its first value for a constant. */
    __u64 cursor;
    struct exec_facts facts;
    struct chunk_head head;
    __u8 items[CHUNK_FULL + sizeof(struct item_head) + PIECE_SIZE + 1];
};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

/* A program may be preempted, but never runs twice at once on a CPU, so each has its own slot. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, WRITERS_PER_CPU);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct writer));
} writers SEC(".maps");

/* A wake-up costs the traced process more than the record does, so a busy reader polls instead. */
static __always_inline long ring_send(void *record, __u64 size, bool is_urgent)
{
    __u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
    __u64 room = *(__u32 *)record == RECORD_OUTPUT ? shared.touch_bytes / 2 : shared.touch_bytes;
    bool wake = is_urgent || used >= shared.wake_bytes;

    /* Output leaves room for other touches, and those for forks, execs and exits. */
    if (*(__u32 *)record >= RECORD_MOUNTS && used + size > room)
        return -1;
    if (shared.reader_asleep) {
        shared.reader_asleep = false;
        wake = true;
    }
    return bpf_ringbuf_output(&ring, record, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline struct writer *writer_begin(enum record_type type, __u32 slot)
{
    struct writer *writer = bpf_map_lookup_elem(&writers, &slot);

    if (!writer)
        return NULL;
    writer->length = 0;
    writer->failed = false;
    writer->head.type = type;
    writer->head.writer = bpf_get_smp_processor_id() * WRITERS_PER_CPU + slot;
    writer->head.is_first = true;
    writer->head.is_last = false;
    if (type == RECORD_EXEC)
        __builtin_memset(&writer->facts, 0, sizeof writer->facts);
    return writer;
}

__noinline int writer_flush(struct writer *writer)
{
    __u64 length;

    if (!writer)
        return 0;
    length = writer->length;
    if (writer->failed || length > sizeof writer->items ||
        ring_send(&writer->head, sizeof writer->head + length, false))
        writer->failed = true;
    writer->head.is_first = false;
    writer->length = 0;
    return 0;
}

static __always_inline void writer_end(struct writer *writer, enum lost_kind kind)
{
    writer->head.is_last = true;
    writer_flush(writer);
    if (writer->failed)
        __sync_fetch_and_add(&shared.lost[kind], 1);
}

/* Where the next item goes, with room for PIECE_SIZE + 1 bytes after it. */
static __always_inline struct item_head *item_begin(struct writer *writer)
{
    /* Linux 6.19 and 7.0 refuse a loop's step in which one branch has set r0 and the other not. */
    asm volatile("r0 = 0" ::: "r0");
    if (writer->length >= CHUNK_FULL)
        writer_flush(writer);
    return (struct item_head *)&writer->items[writer->length & (CHUNK_FULL - 1)];
}

static __always_inline void item_end(struct writer *writer, struct item_head *item, __u8 tag,
                                     __u8 state, __u64 length)
{
    item->tag = tag;
    item->state = state;
    item->length = length;
    writer->length += sizeof *item + length;
}

/* An item with no bytes. */
__noinline int item_put_mark(struct writer *writer, __u32 tag, __u32 state)
{
    if (writer)
        item_end(writer, item_begin(writer), tag, state, 0);
    return 0;
}

#define item_put_struct(writer, tag, value)                                                        \
    do {                                                                                           \
        struct item_head *item = item_begin(writer);                                               \
        bpf_probe_read_kernel(item + 1, sizeof *(value), value);                                   \
        item_end(writer, item, tag, ITEM_WHOLE, sizeof *(value));                                  \
    } while (0)

/* Takes up to PIECE_SIZE bytes, which is more than the kernel allows in a path. */
__noinline int item_put_kernel_string(struct writer *writer, __u32 tag, __u64 address)
{
    struct item_head *item;
    long size;

    if (!writer)
        return 0;
    item = item_begin(writer);
    size = bpf_probe_read_kernel_str(item + 1, PIECE_SIZE + 1, (void *)address);
    if (size > 0)
        item_end(writer, item, tag, size > PIECE_SIZE ? ITEM_CUT : ITEM_WHOLE, size - 1);
    else
        item_end(writer, item, tag, ITEM_FAULT, 0);
    return 0;
}

struct copy {
    struct writer *writer;
    __u64 address;
    __u64 end;
    __u32 tag;
    __u32 is_user;
};

/* The bytes from an address to the next boundary at which a mapping could end. */
static __always_inline __u64 piece_size(__u64 address)
{
    return PIECE_SIZE - (address & (PIECE_SIZE - 1));
}

static long range_step(__u32 index, struct copy *copy)
{
    struct item_head *item = item_begin(copy->writer);
    __u64 size = piece_size(copy->address);
    bool is_last = size >= copy->end - copy->address;
    long error;

    if (is_last)
        size = copy->end - copy->address;
    barrier_var(size);
    if (size > PIECE_SIZE)
        return LOOP_BREAK;
    if (copy->is_user)
        error = bpf_probe_read_user(item + 1, size, (void *)copy->address);
    else
        error = bpf_probe_read_kernel(item + 1, size, (void *)copy->address);
    if (error) {
        item_end(copy->writer, item, copy->tag, ITEM_FAULT, 0);
        return LOOP_BREAK;
    }
    item_end(copy->writer, item, copy->tag, is_last ? ITEM_WHOLE : ITEM_CONTINUES, size);
    copy->address += size;
    return is_last || copy->writer->failed ? LOOP_BREAK : LOOP_CONTINUE;
}

__noinline int item_put_range(struct writer *writer, __u32 tag, __u64 start, __u64 end,
                              __u32 is_user)
{
    struct copy copy = {.address = start, .end = end, .tag = tag, .is_user = is_user};

    if (!writer)
        return 0;
    copy.writer = writer;
    bpf_loop(LOOP_LIMIT, range_step, &copy, 0);
    return 0;
}

/* Reads at most `limit` bytes and a NUL. Returns the length, or a negative errno. */
static __always_inline long user_string_read(void *out, __u32 limit, __u64 address)
{
    long size = bpf_probe_read_user_str(out, limit + 1, (void *)address);

    /* The size includes the NUL, except that older kernels give 0 for an empty string. */
    return size > 0 ? size - 1 : size;
}

static long string_step(__u32 index, struct copy *copy)
{
    struct writer *writer = copy->writer;
    struct item_head *item = item_begin(writer);
    long size = user_string_read(item + 1, PIECE_SIZE, copy->address);
    __u8 state = ITEM_WHOLE;

    if (size < 0) {
        /* It has no end before an unreadable page, but may have a start. */
        size = piece_size(copy->address);
        if (bpf_probe_read_user(item + 1, size, (void *)copy->address))
            size = 0;
        state = ITEM_FAULT;
    } else if (size == PIECE_SIZE) {
        state = writer->budget > size ? ITEM_CONTINUES : ITEM_CUT;
    }
    item_end(writer, item, copy->tag, state, size);
    writer->budget -= size;
    copy->address += size;
    return state == ITEM_CONTINUES && !writer->failed ? LOOP_CONTINUE : LOOP_BREAK;
}

__noinline int item_put_user_string(struct writer *writer, __u32 tag, __u64 address)
{
    struct copy copy = {.address = address, .tag = tag};

    if (!writer)
        return 0;
    copy.writer = writer;
    bpf_loop(LOOP_LIMIT, string_step, &copy, 0);
    return 0;
}

#endif
