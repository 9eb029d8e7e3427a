/* Forks and exits. The pid table is kept right whether or not their records fit in the ring. */
#ifndef EBPF_BPF_PROCESSES_H
#define EBPF_BPF_PROCESSES_H

#include "writer.h"

/* Peak pages by signal_struct, for kernels whose exit tracepoint comes after the memory is gone. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(__u64));
} peaks SEC(".maps");

/* Runs in the parent, before the child can. */
static __always_inline void process_forked(struct task_struct *child)
{
    struct fork_record record;
    __u64 bits = 0;

    if (!shared.enabled || BPF_CORE_READ(child, group_leader) != child)
        return;
    __builtin_memset(&record, 0, sizeof record);
    record.pid = task_tid(child);
    record.ppid = task_pid(task_current());
    if (!record.pid)
        return;
    if (pid_is_followed(record.ppid)) {
        bits = PID_FOLLOWED;
        __sync_fetch_and_add(&shared.followed, 1);
    }
    if (scope_current_pid() && !(BPF_CORE_READ(child, flags) & PF_KTHREAD))
        bits |= PID_REPORTED;
    if (pid_update(record.pid, PID_ALL, bits) & PID_FOLLOWED)
        __sync_fetch_and_add(&shared.followed, -1);
    if (!(bits & PID_REPORTED))
        return;
    record.type = RECORD_FORK;
    record.time_ns = bpf_ktime_get_ns();
    bpf_get_current_comm(record.comm, sizeof record.comm);
    if (ring_send(&record, sizeof record, false))
        __sync_fetch_and_add(&shared.lost_forks, 1);
}

static __always_inline __u64 mm_counter(struct mm_struct *mm, const int index)
{
    struct mm_struct___before_6_2 *old = (void *)mm;
    __s64 pages;

    if (bpf_core_type_exists(struct mm_rss_stat)) {
        pages = kernel_word((void *)&old->rss_stat.count + index * sizeof pages);
    } else {
        struct percpu_counter *counter =
            (void *)&mm->rss_stat + index * bpf_core_type_size(struct percpu_counter);

        pages = BPF_CORE_READ(counter, count);
    }
    return pages > 0 ? pages : 0;
}

/* What /proc calls VmHWM. */
static __always_inline __u64 mm_peak_pages(struct mm_struct *mm)
{
    __u64 peak = BPF_CORE_READ(mm, hiwater_rss);
    __u64 now =
        mm_counter(mm, MM_FILEPAGES) + mm_counter(mm, MM_ANONPAGES) + mm_counter(mm, MM_SHMEMPAGES);

    return now > peak ? now : peak;
}

static __always_inline void process_save_peak(void)
{
    struct task_struct *task = task_current();
    struct signal_struct *signal = BPF_CORE_READ(task, signal);
    __u64 peak = mm_peak_pages(BPF_CORE_READ(task, mm));

    if (pid_update(task_pid(task), 0, 0) & PID_REPORTED)
        bpf_map_update_elem(&peaks, &signal, &peak, BPF_ANY);
}

static __always_inline void exit_fill_peak(struct exit_record *record, struct task_struct *task)
{
    struct signal_struct *signal = BPF_CORE_READ(task, signal);
    struct mm_struct *mm = BPF_CORE_READ(task, mm);
    __u64 *saved = bpf_map_lookup_elem(&peaks, &signal);

    if (mm) {
        record->peak_pages = mm_peak_pages(mm);
    } else if (saved) {
        record->peak_pages = *saved;
    } else {
        record->peak_pages = BPF_CORE_READ(signal, maxrss);
        record->peak_is_bound = true;
    }
    if (saved)
        bpf_map_delete_elem(&peaks, &signal);
}

struct thread_walk {
    struct exit_record *record;
    struct list_head *head;
    struct list_head *node;
};

static long thread_step(__u32 index, struct thread_walk *walk)
{
    struct list_head *node = walk->node;
    struct task_struct *thread;

    node = BPF_CORE_READ(node, next);
    if (!node || node == walk->head)
        return LOOP_BREAK;
    thread = (void *)node - bpf_core_field_offset(struct task_struct, thread_node);
    walk->record->runtime_ns += BPF_CORE_READ(thread, se.sum_exec_runtime);
    walk->record->user_ticks_ns += BPF_CORE_READ(thread, utime);
    walk->record->system_ticks_ns += BPF_CORE_READ(thread, stime);
    walk->node = node;
    return LOOP_CONTINUE;
}

/* The threads that have been released are summed in the signal_struct; the rest are on its list. */
__noinline int exit_fill_times(struct exit_record *record)
{
    struct task_struct *task = task_current();
    struct signal_struct *signal = BPF_CORE_READ(task, signal);
    struct list_head *head = (void *)signal + bpf_core_field_offset(signal->thread_head);
    struct thread_walk walk = {.head = head, .node = head};

    if (!record)
        return 0;
    walk.record = record;
    record->runtime_ns = BPF_CORE_READ(signal, sum_sched_runtime);
    record->user_ticks_ns = BPF_CORE_READ(signal, utime);
    record->system_ticks_ns = BPF_CORE_READ(signal, stime);
    bpf_loop(1 << 16, thread_step, &walk, 0);
    return 0;
}

/* Runs in every thread that ends. */
static __always_inline void thread_exited(void)
{
    struct task_struct *task = task_current();
    struct signal_struct *signal = BPF_CORE_READ(task, signal);
    struct exit_record record = {.type = RECORD_EXIT};
    bool is_last;
    int bits;

    if (BPF_CORE_READ(signal, live.counter) != 0)
        return;
    /* Several threads can find that none is left. The one that takes the bits reports it. */
    record.pid = task_pid(task);
    bits = pid_update(record.pid, PID_FOLLOWED | PID_REPORTED, 0);
    if (bits & PID_REPORTED) {
        record.time_ns = bpf_ktime_get_ns();
        if (BPF_CORE_READ(signal, flags) & SIGNAL_GROUP_EXIT)
            record.wait_status = BPF_CORE_READ(signal, group_exit_code);
        else
            record.wait_status = BPF_CORE_READ(task, group_leader, exit_code);
        exit_fill_times(&record);
        exit_fill_peak(&record, task);
        is_last = (bits & PID_FOLLOWED) && shared.followed == 1;
        if (ring_send(&record, sizeof record, is_last)) {
            pid_update(record.pid, 0, PID_EXIT_LOST);
            __sync_fetch_and_add(&shared.lost_exits, 1);
        }
    }
    /* Last, so that a reader who sees nobody left has every record. */
    if (bits & PID_FOLLOWED)
        __sync_fetch_and_add(&shared.followed, -1);
}

#endif
