/* Reading the kernel's memory. What cannot be read gives 0. */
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

#define KERNEL_READ BPF_CORE_READ

static __always_inline __u64 kernel_word(const void *address)
{
    __u64 word;

    bpf_probe_read_kernel(&word, sizeof word, address);
    return word;
}

#endif
