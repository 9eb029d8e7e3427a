/*
 * Reading the kernel's memory. What cannot be read gives 0.
 *
 * A helper can do that on any kernel. With DIRECT_READS it is a plain load, which Linux allows from
 * 6.17. That runs several times faster, and leaves the verifier less to check.
 */
#ifndef EBPF_BPF_READS_H
#define EBPF_BPF_READS_H

#include "kernel.h"
#include "records.h"

static __always_inline struct task_struct *task_current(void)
{
    return (struct task_struct *)bpf_get_current_task();
}

/* The same, as a pointer whose fields can be loaded without a helper on any kernel. */
static __always_inline struct task_struct *task_typed(void)
{
    return bpf_get_current_task_btf();
}

#ifdef DIRECT_READS

/* The same address, as one that may be loaded from. It may not be passed to a function. */
static __always_inline void *kernel_view(const void *address)
{
    return ((void *(*)(const void *, __u32))CAST_PLACEHOLDER)(address, 0);
}

#define READ_1(pointer, field)                                                                     \
    ({                                                                                             \
        __auto_type from = (pointer);                                                              \
        ((typeof(from))kernel_view(from))->field;                                                  \
    })
#define READ_2(pointer, field, ...)     READ_1(READ_1(pointer, field), __VA_ARGS__)
#define READ_3(pointer, field, ...)     READ_2(READ_1(pointer, field), __VA_ARGS__)
#define READ_4(pointer, field, ...)     READ_3(READ_1(pointer, field), __VA_ARGS__)
#define READ_5(pointer, field, ...)     READ_4(READ_1(pointer, field), __VA_ARGS__)
#define READ_FOR(a, b, c, d, e, f, ...) f

/* KERNEL_READ(pointer, a, b) is pointer->a->b. */
#define KERNEL_READ(pointer, ...)                                                                  \
    READ_FOR(__VA_ARGS__, READ_5, READ_4, READ_3, READ_2, READ_1)(pointer, __VA_ARGS__)

static __always_inline __u64 kernel_word(const void *address)
{
    return *(__u64 *)kernel_view(address);
}

#else

#define KERNEL_READ BPF_CORE_READ

static __always_inline __u64 kernel_word(const void *address)
{
    __u64 word;

    bpf_probe_read_kernel(&word, sizeof word, address);
    return word;
}

#endif
#endif
