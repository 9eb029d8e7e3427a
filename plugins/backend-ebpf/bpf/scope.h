/* Which processes are traced, and what tracewire calls them. */
#ifndef EBPF_BPF_SCOPE_H
#define EBPF_BPF_SCOPE_H

#include "reads.h"

struct shared shared;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct pid_table));
} pids SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} cgroup SEC(".maps");

/* What CLOCK_MONOTONIC says to tracewire. */
static __always_inline __u64 clock_now(void)
{
    return bpf_ktime_get_ns() + shared.clock_offset_ns;
}

static __always_inline struct upid *upid_at(struct pid *pid, __u32 level)
{
    return (void *)pid + bpf_core_field_offset(pid->numbers) +
           level * bpf_core_type_size(struct upid);
}

/* A thread's id in tracewire's pid namespace; 0 if it has none there. */
static __noinline int task_tid(struct task_struct *task)
{
    struct pid *pid = KERNEL_READ(task, thread_pid);
    struct upid *upid = upid_at(pid, shared.pid_level);

    if (KERNEL_READ(pid, level) < shared.pid_level ||
        (__u64)KERNEL_READ(upid, ns) != shared.pid_namespace)
        return 0;
    return KERNEL_READ(upid, nr);
}

static __always_inline int task_pid(struct task_struct *task)
{
    return task_tid(KERNEL_READ(task, group_leader));
}

static __always_inline __u64 *pid_word(__u32 pid)
{
    __u32 zero = 0;
    struct pid_table *table = bpf_map_lookup_elem(&pids, &zero);
    __u64 index = pid / PIDS_PER_WORD;

    /* Keeps the compiler from checking one register and using another. */
    barrier_var(index);
    return table && index < PID_WORDS ? &table->words[index] : NULL;
}

/* Changes a pid's PID_* bits, and returns what they were. */
__noinline int pid_update(__u32 pid, __u64 clear, __u64 set)
{
    __u64 *word = pid_word(pid);
    __u64 old;

    if (!word)
        return 0;
    old = clear ? __sync_fetch_and_and(word, ~(clear << PID_SHIFT(pid))) : *word;
    if (set)
        __sync_fetch_and_or(word, set << PID_SHIFT(pid));
    return old >> PID_SHIFT(pid) & PID_ALL;
}

static __always_inline __u64 pid_bits(__u32 pid)
{
    __u64 *word = pid_word(pid);

    return word ? *word >> PID_SHIFT(pid) : 0;
}

/* The current process's pid if what it does now is to be reported; else 0. */
static __always_inline int scope_test_current(void)
{
    int pid;

    if (!shared.enabled || (shared.by_uid && (__u32)bpf_get_current_uid_gid() != shared.uid))
        return 0;
    if (shared.by_cgroup && bpf_current_task_under_cgroup(&cgroup, 0) != 1)
        return 0;
    pid = shared.pid_level == 0 ? task_typed()->tgid : task_pid(task_current());
    return shared.everyone || (pid_bits(pid) & PID_FOLLOWED) ? pid : 0;
}

__noinline int scope_current_pid(void)
{
    return scope_test_current();
}

static __always_inline struct mount *mount_of(struct vfsmount *vfsmount)
{
    return (void *)vfsmount - bpf_core_field_offset(struct mount, mnt);
}

/* The mount namespace that the current task's root is in. */
static __always_inline struct mnt_namespace *mounts_of_root(void)
{
    struct task_struct *task = task_current();
    struct mount *mount = mount_of(KERNEL_READ(task, fs, root.mnt));

    return KERNEL_READ(mount, mnt_ns);
}

/* Whether the process's root is tracewire's. */
static __always_inline bool root_is_own(void)
{
    struct fs_struct *fs = task_typed()->fs;

    return (__u64)fs->root.dentry == shared.root_dentry && (__u64)fs->root.mnt == shared.root_mount;
}

/* NULL on a kernel without that controller. */
static __always_inline struct kernfs_node *pids_cgroup(struct css_set *cgroups)
{
    struct cgroup_subsys_state *state = NULL;

    if (bpf_core_enum_value_exists(enum cgroup_subsys_id, pids_cgrp_id))
        bpf_probe_read_kernel(&state, sizeof(state),
                              &cgroups->subsys[0] +
                                  bpf_core_enum_value(enum cgroup_subsys_id, pids_cgrp_id));
    return KERNEL_READ(state, cgroup, kn);
}

/* Takes the current task's view of pids, paths, cgroups and time as the one to report. */
static __always_inline void scope_adopt_view(void)
{
    struct task_struct *task = task_current();
    struct pid *pid = KERNEL_READ(task, thread_pid);
    struct upid *upid;

    shared.pid_level = KERNEL_READ(pid, level);
    upid = upid_at(pid, shared.pid_level);
    shared.pid_namespace = (__u64)KERNEL_READ(upid, ns);
    shared.own_pid = task_pid(task);
    shared.root_dentry = (__u64)KERNEL_READ(task, fs, root.dentry);
    shared.root_mount = (__u64)KERNEL_READ(task, fs, root.mnt);
    shared.mount_namespace = (__u64)mounts_of_root();
    shared.root_cgroup = (__u64)KERNEL_READ(task, nsproxy, cgroup_ns, root_cset, dfl_cgrp, kn);
    shared.root_pids_cgroup = (__u64)pids_cgroup(KERNEL_READ(task, nsproxy, cgroup_ns, root_cset));
    if (bpf_core_type_exists(struct time_namespace)) {
        struct time_namespace *time = KERNEL_READ(task, nsproxy, time_ns);

        shared.clock_offset_ns = KERNEL_READ(time, offsets.monotonic.tv_sec) * NS_PER_SECOND +
                                 KERNEL_READ(time, offsets.monotonic.tv_nsec);
    }
}

#endif
