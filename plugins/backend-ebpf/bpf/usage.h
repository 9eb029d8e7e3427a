/* An ending process's own CPU time and peak memory. */
#ifndef EBPF_BPF_USAGE_H
#define EBPF_BPF_USAGE_H

#include "scope.h"

#define LONGEST_TICK_NS 10000000

/* Peak pages by signal_struct, for kernels whose exit tracepoint comes after the memory is gone. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(__u64));
} peaks SEC(".maps");

static __always_inline __u64 mm_counter(struct mm_struct *mm, const int index)
{
    struct mm_struct___before_6_2 *old = (void *)mm;
    __s64 pages;

    if (bpf_core_type_exists(struct mm_rss_stat)) {
        pages = kernel_word((void *)&old->rss_stat.count + index * sizeof pages);
    } else {
        struct percpu_counter *counter =
            (void *)&mm->rss_stat + index * bpf_core_type_size(struct percpu_counter);

        pages = KERNEL_READ(counter, count);
    }
    return pages > 0 ? pages : 0;
}

/* What /proc calls VmHWM. */
static __always_inline __u64 mm_peak_pages(struct mm_struct *mm)
{
    __u64 peak = KERNEL_READ(mm, hiwater_rss);
    __u64 now =
        mm_counter(mm, MM_FILEPAGES) + mm_counter(mm, MM_ANONPAGES) + mm_counter(mm, MM_SHMEMPAGES);

    return now > peak ? now : peak;
}

static __always_inline void process_save_peak(void)
{
    struct task_struct *task = task_current();
    struct signal_struct *signal = KERNEL_READ(task, signal);
    __u64 peak = mm_peak_pages(KERNEL_READ(task, mm));

    if (pid_update(task_pid(task), 0, 0) & PID_REPORTED)
        bpf_map_update_elem(&peaks, &signal, &peak, BPF_ANY);
}

static __always_inline void exit_fill_peak(struct exit_record *record, struct task_struct *task)
{
    struct signal_struct *signal = KERNEL_READ(task, signal);
    struct mm_struct *mm = KERNEL_READ(task, mm);
    __u64 *saved = bpf_map_lookup_elem(&peaks, &signal);

    if (mm) {
        record->peak_pages = mm_peak_pages(mm);
    } else if (saved) {
        record->peak_pages = *saved;
    } else {
        record->peak_pages = KERNEL_READ(signal, maxrss);
        record->peak_is_bound = true;
    }
    if (saved)
        bpf_map_delete_elem(&peaks, &signal);
}

/* NULL on a kernel without CONFIG_FAIR_GROUP_SCHED. */
static __always_inline struct rq *task_run_queue(struct task_struct *task)
{
    return bpf_core_field_exists(task->se.cfs_rq) ? KERNEL_READ(task, se.cfs_rq, rq) : NULL;
}

/* No helper reads the scheduler's clock, but it has just been stored when a new task is queued. */
static __always_inline void scheduler_clock_calibrate(struct task_struct *queued)
{
    struct rq *queue = task_run_queue(queued);

    if (queue)
        shared.scheduler_offset_ns = bpf_ktime_get_ns() - KERNEL_READ(queue, clock);
}

/* The time run since the scheduler last counted, which for a short process is most of its life. */
static __always_inline __u64 task_uncounted_ns(struct task_struct *task)
{
    struct rq *queue = task_run_queue(task);
    __s64 time;

    if (!queue || !shared.scheduler_offset_ns)
        return 0;
    time = KERNEL_READ(queue, clock_task) - KERNEL_READ(task, se.exec_start);
    time += bpf_ktime_get_ns() - shared.scheduler_offset_ns - KERNEL_READ(queue, clock);
    /* The two clocks drift apart while nothing forks. */
    return time > 0 && time <= LONGEST_TICK_NS ? time : 0;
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

    node = KERNEL_READ(node, next);
    if (!node || node == walk->head)
        return LOOP_BREAK;
    thread = (void *)node - bpf_core_field_offset(struct task_struct, thread_node);
    walk->record->runtime_ns += KERNEL_READ(thread, se.sum_exec_runtime);
    walk->record->user_ticks_ns += KERNEL_READ(thread, utime);
    walk->record->system_ticks_ns += KERNEL_READ(thread, stime);
    walk->node = node;
    return LOOP_CONTINUE;
}

/* The threads that have been released are summed in the signal_struct; the rest are on its list. */
__noinline int exit_fill_times(struct exit_record *record)
{
    struct task_struct *task = task_current();
    struct signal_struct *signal = KERNEL_READ(task, signal);
    struct list_head *head = (void *)signal + bpf_core_field_offset(signal->thread_head);
    struct thread_walk walk = {.head = head, .node = head};

    if (!record)
        return 0;
    walk.record = record;
    record->runtime_ns = KERNEL_READ(signal, sum_sched_runtime);
    record->user_ticks_ns = KERNEL_READ(signal, utime);
    record->system_ticks_ns = KERNEL_READ(signal, stime);
    bpf_loop(1 << 16, thread_step, &walk, 0);
    record->runtime_ns += task_uncounted_ns(task);
    return 0;
}

#endif
