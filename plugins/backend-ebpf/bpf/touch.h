/* The call that a touch program is looking at, and the start and end of its record. */
#ifndef EBPF_BPF_TOUCH_H
#define EBPF_BPF_TOUCH_H

#include "lookup.h"
#include "mounts.h"
#include "syscall.h"

#define SLOT_TOUCH 5

struct touch {
    struct touch_facts facts;
    struct touch_call call;
    __u32 pointer_size;
    __u64 arguments[8];  /* by their numbers in a touch_call, so the first is always 0 */
    __u64 last_datagram; /* a hash of its sender and peer */
    __u64 address[16];   /* a struct sockaddr_storage */
    struct lookup lookup;
};

/* One for the program at the start of calls, and one for that at their end. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 2);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct touch));
} touches SEC(".maps");

/* What the current call is, if it is a wanted one; else NULL. This runs on every system call. */
static __always_inline const struct touch_call *touch_call_find(int number)
{
    __u64 abi = syscall_is_compat() ? ABI_COMPAT : syscall_is_x32(number) ? ABI_X32 : ABI_NATIVE;
    __u64 index = syscall_index(number);

    barrier_var(index);
    if (index >= SYSCALL_LIMIT || !shared.touch_calls[abi][index].kind)
        return NULL;
    return &shared.touch_calls[abi][index];
}

static __always_inline void touch_read(struct touch *touch, const struct touch_call *call)
{
    struct pt_regs *registers = registers_current();
    bool is_compat = syscall_is_compat();

    touch->call = *call;
    touch->pointer_size = is_compat || syscall_is_x32(syscall_number(registers)) ? 4 : 8;
    syscall_arguments(registers, is_compat, &touch->arguments[1]);
    for (int i = 1; is_compat && i <= SYSCALL_ARGUMENTS; i++)
        touch->arguments[i] &= 0xffffffff;
    __builtin_memset(&touch->facts, 0, sizeof touch->facts);
}

static __always_inline __u64 touch_argument(const struct touch *touch, __u32 number)
{
    return touch->arguments[number & 7];
}

/* Word `index` of one of the caller's structs of pointers and sizes; 0 if it cannot be read. */
static __always_inline __u64 touch_user_word(const struct touch *touch, __u64 address, __u64 index)
{
    __u64 word;

    user_pointer_read(&word, address + index * touch->pointer_size, touch->pointer_size);
    return word;
}

static __always_inline struct writer *touch_begin(void)
{
    return writer_begin(RECORD_TOUCH, SLOT_TOUCH);
}

/* Sends the record, or counts it as that enum lost_kind. Returns whether it was sent. */
__noinline int touch_end(struct writer *writer, struct touch *touch, __u32 lost_kind)
{
    if (!writer || !touch || lost_kind >= LOST_KINDS)
        return false;
    touch->facts.kind = touch->call.kind;
    touch->facts.time_ns = clock_now();
    item_put_struct(writer, ITEM_TOUCH, &touch->facts);
    writer_end(writer, lost_kind);
    return !writer->failed;
}

#endif
