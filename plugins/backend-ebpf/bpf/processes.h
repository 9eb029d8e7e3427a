/* Forks and exits. The pid table is kept right whether or not their records fit in the ring. */
#ifndef EBPF_BPF_PROCESSES_H
#define EBPF_BPF_PROCESSES_H

#include "usage.h"
#include "writer.h"

/* Runs in the parent, before the child can. */
static __always_inline void process_forked(struct task_struct *child)
{
    struct fork_record record;
    __u64 bits;

    if (!shared.enabled || KERNEL_READ(child, group_leader) != child)
        return;
    __builtin_memset(&record, 0, sizeof record);
    record.pid = task_tid(child);
    record.ppid = task_pid(task_current());
    if (!record.pid)
        return;
    bits = pid_update(record.ppid, 0, 0) & (PID_FOLLOWED | PID_OUT_MOVED);
    if (bits & PID_FOLLOWED)
        __sync_fetch_and_add(&shared.followed, 1);
    if (scope_current_pid() && !(KERNEL_READ(child, flags) & PF_KTHREAD))
        bits |= PID_REPORTED;
    if (pid_update(record.pid, PID_ALL, bits) & PID_FOLLOWED)
        __sync_fetch_and_add(&shared.followed, -1);
    if (!(bits & PID_REPORTED))
        return;
    record.type = RECORD_FORK;
    record.time_ns = clock_now();
    bpf_get_current_comm(record.comm, sizeof record.comm);
    if (ring_send(&record, sizeof record, false))
        __sync_fetch_and_add(&shared.lost[LOST_FORKS], 1);
}

/* Runs in every thread that ends. */
static __always_inline void thread_exited(void)
{
    struct task_struct *task = task_current();
    struct signal_struct *signal = KERNEL_READ(task, signal);
    struct exit_record record = {.type = RECORD_EXIT};
    bool is_last;
    int bits;

    if (KERNEL_READ(signal, live.counter) != 0)
        return;
    /* Several threads can find that none is left. The one that takes the bits reports it. */
    record.pid = task_pid(task);
    bits = pid_update(record.pid, PID_FOLLOWED | PID_REPORTED, 0);
    if (bits & PID_REPORTED) {
        record.time_ns = clock_now();
        if (KERNEL_READ(signal, flags) & SIGNAL_GROUP_EXIT)
            record.wait_status = KERNEL_READ(signal, group_exit_code);
        else
            record.wait_status = KERNEL_READ(task, group_leader, exit_code);
        exit_fill_times(&record);
        exit_fill_peak(&record, task);
        is_last = (bits & PID_FOLLOWED) && shared.followed == 1;
        if (ring_send(&record, sizeof record, is_last)) {
            pid_update(record.pid, 0, PID_EXIT_LOST);
            __sync_fetch_and_add(&shared.lost[LOST_EXITS], 1);
        }
    }
    /* Last, so that a reader who sees nobody left has every record. */
    if (bits & PID_FOLLOWED)
        __sync_fetch_and_add(&shared.followed, -1);
}

#endif
