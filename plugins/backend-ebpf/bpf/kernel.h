/*
 * The few kernel fields that the programs read. No layout here is real: libbpf finds each field by
 * name in the running kernel's BTF. A type ending in ___X is another kernel's form of the same
 * type.
 */
#ifndef EBPF_BPF_KERNEL_H
#define EBPF_BPF_KERNEL_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PF_KTHREAD            0x00200000
#define SIGNAL_GROUP_EXIT     0x4
#define SIGKILL_MASK          (1UL << 8)
#define NSFS_MAGIC            0x6e736673
#define ERESTARTSYS           512
#define ERESTARTNOINTR        513
#define ERESTART_RESTARTBLOCK 516
#define NS_PER_SECOND         1000000000LL
#define MAX_ARG_STRLEN        (128 * 1024) /* with 4 KiB pages */

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    int counter;
} atomic_t;

typedef struct {
    long counter;
} atomic_long_t;

typedef struct {
    unsigned long sig[1];
} sigset_t;

typedef struct {
    __u32 val;
} kuid_t;

typedef struct {
    __u32 val;
} kgid_t;

struct list_head {
    struct list_head *next;
};

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

/* Files */

struct super_block {
    __u32 s_dev;
    unsigned long s_magic;
};

struct inode___before_6_7 {
    struct timespec64 i_mtime;
};

struct inode___before_6_11 {
    struct timespec64 __i_mtime;
};

struct inode {
    unsigned short i_mode;
    unsigned int i_nlink;
    __s64 i_mtime_sec;
    __u32 i_mtime_nsec;
    char *i_link;
    unsigned long i_ino;
    void *i_private;
};

struct qstr {
    __u32 len;
    const unsigned char *name;
};

struct hlist_bl_node {
    struct hlist_bl_node **pprev;
};

struct dentry_operations {
    void *d_dname;
};

enum dentry_flags { DCACHE_MOUNTED = 0x10000 };

struct hlist_head {
    struct hlist_node *first;
};

struct hlist_node {
    struct hlist_node *next;
};

struct dentry___before_6_8 {
    struct list_head d_child;
    struct list_head d_subdirs;
};

struct dentry {
    struct hlist_node d_sib;
    struct hlist_head d_children;
    unsigned int d_flags;
    struct hlist_bl_node d_hash;
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
    struct dentry_operations *d_op;
    struct super_block *d_sb;
};

struct vfsmount {
    struct dentry *mnt_root;
    struct super_block *mnt_sb;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    struct list_head mnt_mounts;
    struct list_head mnt_child;
    struct mnt_namespace *mnt_ns;
    int mnt_id;
};

struct mnt_namespace {
    struct mount *root;
    __u64 event;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    unsigned int f_flags;
    unsigned int f_mode;
    void *private_data;
    long long f_pos;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
    unsigned long *close_on_exec;
    unsigned long *open_fds;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root;
    struct path pwd;
};

/* Sockets */

struct sock_common {
    __u16 skc_num;
    unsigned char skc_state;
};

struct sock {
    struct sock_common __sk_common;
    int sk_err;
};

struct socket {
    short type;
    struct sock *sk;
};

/* Namespaces and cgroups */

struct proc_ns_operations {
    const char *name;
};

struct ns_common {
    struct proc_ns_operations *ops;
};

struct kernfs_node {
    struct kernfs_node *__parent;
    const char *name;
};

struct kernfs_node___before_6_15 {
    struct kernfs_node *parent;
};

struct cgroup {
    struct kernfs_node *kn;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
};

enum cgroup_subsys_id { pids_cgrp_id };

struct css_set {
    struct cgroup_subsys_state *subsys[1];
    struct cgroup *dfl_cgrp;
};

struct cgroup_namespace {
    struct css_set *root_cset;
};

struct timens_offsets {
    struct timespec64 monotonic;
};

struct time_namespace {
    struct timens_offsets offsets;
};

struct nsproxy {
    struct time_namespace *time_ns;
    struct cgroup_namespace *cgroup_ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

/* Memory */

enum { MM_FILEPAGES, MM_ANONPAGES, MM_SWAPENTS, MM_SHMEMPAGES };

struct percpu_counter {
    __s64 count;
};

struct mm_struct {
    unsigned long task_size;
    unsigned long hiwater_rss;
    unsigned long arg_start, arg_end, env_start, env_end;
    struct percpu_counter rss_stat[4];
    struct file *exe_file;
};

struct mm_rss_stat {
    atomic_long_t count[4];
};

struct mm_struct___before_6_2 {
    struct mm_rss_stat rss_stat;
};

/* Tasks */

struct group_info {
    int ngroups;
    kgid_t gid[1];
};

struct cred {
    kuid_t uid, euid, suid, fsuid;
    kgid_t gid, egid, sgid, fsgid;
    struct group_info *group_info;
};

struct tty_driver {
    int major, minor_start;
};

struct tty_struct {
    struct tty_driver *driver;
    int index;
};

struct signal_struct {
    struct tty_struct *tty;
    atomic_t live;
    struct list_head thread_head;
    int group_exit_code;
    unsigned int flags;
    __u64 utime, stime;
    unsigned long long sum_sched_runtime;
    unsigned long maxrss;
};

struct sigpending {
    sigset_t signal;
};

struct rq {
    __u64 clock;
    __u64 clock_task;
};

struct cfs_rq {
    struct rq *rq;
};

struct sched_entity {
    __u64 exec_start;
    __u64 sum_exec_runtime;
    struct cfs_rq *cfs_rq;
};

struct thread_info {
    unsigned long flags;
    __u32 status;
};

struct task_struct {
    struct thread_info thread_info;
    unsigned int flags;
    struct sched_entity se;
    struct mm_struct *mm;
    int exit_code;
    unsigned in_execve : 1;
    int pid, tgid;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct list_head thread_node;
    __u64 utime, stime;
    struct cred *real_cred;
    kuid_t loginuid;
    __u64 start_time;
    __u64 self_exec_id;
    char comm[16];
    struct fs_struct *fs;
    struct files_struct *files;
    struct nsproxy *nsproxy;
    struct signal_struct *signal;
    struct sigpending pending;
    struct css_set *cgroups;
};

struct linux_binprm {
    int envc;
    const char *filename;
    const char *interp;
    const char *fdpath;
};

struct pt_regs {
#ifdef __TARGET_ARCH_x86
    unsigned long ax, bx, cx, dx, si, di, bp, r8, r9, r10, orig_ax;
#else
    __u64 regs[31];
    __u64 orig_x0;
    __s32 syscallno;
#endif
};

#pragma clang attribute pop

#endif
