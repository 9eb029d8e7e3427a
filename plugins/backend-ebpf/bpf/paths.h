/* Paths, descriptors and the cgroup, as /proc would show them to tracewire. */
#ifndef EBPF_BPF_PATHS_H
#define EBPF_BPF_PATHS_H

#include "writer.h"

/* Twice what a path of PATH_MAX bytes can have. */
#define PATH_DEPTH_LIMIT 4096

struct path_walk {
    struct writer *writer;
    struct dentry *dentry;
    struct vfsmount *vfsmount;
    struct dentry *top; /* of that mount */
};

static long path_step(__u32 index, struct path_walk *walk)
{
    struct dentry *dentry = walk->dentry;
    struct vfsmount *vfsmount = walk->vfsmount;
    struct dentry *parent;

    if ((__u64)dentry == shared.root_dentry && (__u64)vfsmount == shared.root_mount)
        return LOOP_BREAK;
    if (dentry == walk->top) {
        struct mount *mount = mount_of(vfsmount);
        struct mount *outer = KERNEL_READ(mount, mnt_parent);

        walk->dentry = KERNEL_READ(mount, mnt_mountpoint);
        walk->vfsmount = (void *)outer + bpf_core_field_offset(struct mount, mnt);
        walk->top = KERNEL_READ(outer, mnt.mnt_root);
        return outer == mount ? LOOP_BREAK : LOOP_CONTINUE;
    }
    parent = KERNEL_READ(dentry, d_parent);
    if (parent == dentry)
        return LOOP_BREAK;
    item_put_kernel_string(walk->writer, ITEM_STRING, (__u64)KERNEL_READ(dentry, d_name.name));
    walk->dentry = parent;
    return LOOP_CONTINUE;
}

/* A pipe, a socket, a memfd and the like. The plugin spells the name as the file system does. */
static __always_inline void pseudo_put(struct writer *writer, struct dentry *dentry)
{
    struct inode *inode = KERNEL_READ(dentry, d_inode);
    struct pseudo_facts facts = {
        .magic = KERNEL_READ(dentry, d_sb, s_magic),
        .inode = KERNEL_READ(inode, i_ino),
    };
    const void *name = KERNEL_READ(dentry, d_name.name);

    if (facts.magic == NSFS_MAGIC) {
        struct ns_common *namespace = KERNEL_READ(inode, i_private);

        name = KERNEL_READ(namespace, ops, name);
    }
    item_put_kernel_string(writer, ITEM_STRING, (__u64)name);
    item_put_struct(writer, ITEM_END_PSEUDO, &facts);
}

/* Follows the kernel's d_path. */
__noinline int dentry_put(struct writer *writer, __u64 mount_address, __u64 dentry_address)
{
    struct dentry *dentry = (struct dentry *)dentry_address;
    struct vfsmount *vfsmount = (struct vfsmount *)mount_address;
    struct dentry_operations *operations = KERNEL_READ(dentry, d_op);
    bool is_root = KERNEL_READ(dentry, d_parent) == dentry;
    struct path_walk walk = {.dentry = dentry, .vfsmount = vfsmount};
    __u32 end = ITEM_END;
    long depth;

    if (!writer)
        return 0;
    if (!dentry)
        return item_put_mark(writer, ITEM_END, ITEM_FAULT);
    walk.top = KERNEL_READ(vfsmount, mnt_root);
    if (operations && KERNEL_READ(operations, d_dname) && (!is_root || dentry != walk.top)) {
        pseudo_put(writer, dentry);
        return 0;
    }
    if (!is_root && !KERNEL_READ(dentry, d_hash.pprev))
        end = ITEM_END_DELETED;
    walk.writer = writer;
    depth = bpf_loop(PATH_DEPTH_LIMIT, path_step, &walk, 0);
    return item_put_mark(writer, end, depth < PATH_DEPTH_LIMIT ? ITEM_WHOLE : ITEM_CUT);
}

/* The same, for the struct path at that address. */
static __always_inline void path_put(struct writer *writer, __u64 address)
{
    struct path *path = (struct path *)address;

    dentry_put(writer, (__u64)KERNEL_READ(path, mnt), (__u64)KERNEL_READ(path, dentry));
}

/* The same, after an item that says what the path is. */
static __always_inline void path_put_as(struct writer *writer, __u32 tag, __u64 address)
{
    item_put_mark(writer, tag, ITEM_WHOLE);
    path_put(writer, address);
}

static __always_inline void file_put_path(struct writer *writer, struct file *file)
{
    path_put(writer, (__u64)file + bpf_core_field_offset(file->f_path));
}

struct fd_walk {
    struct writer *writer;
    struct file **files;
    unsigned long *open;
    unsigned long *close_on_exec;
    __u64 count;
};

static __always_inline void fd_put(struct writer *writer, int fd, struct file *file)
{
    struct mount *mount = mount_of(KERNEL_READ(file, f_path.mnt));
    struct fd_facts facts;

    __builtin_memset(&facts, 0, sizeof facts);
    facts.offset = KERNEL_READ(file, f_pos);
    facts.inode = KERNEL_READ(file, f_inode, i_ino);
    facts.fd = fd;
    facts.flags = KERNEL_READ(file, f_flags);
    facts.mount_id = KERNEL_READ(mount, mnt_id);
    item_put_struct(writer, ITEM_FD, &facts);
    file_put_path(writer, file);
}

static long fd_step(__u32 index, struct fd_walk *walk)
{
    struct writer *writer = walk->writer;
    __u64 fd = writer->cursor;
    struct file *file;
    __u64 inherited;

    if (fd >= walk->count || writer->failed)
        return LOOP_BREAK;
    inherited = kernel_word(walk->open + fd / 64) & ~kernel_word(walk->close_on_exec + fd / 64);
    inherited >>= fd % 64;
    writer->cursor = !inherited ? (fd | 63) + 1 : fd + (inherited & 0xff ? 1 : 8);
    if (!(inherited & 1))
        return LOOP_CONTINUE;
    file = (struct file *)kernel_word(walk->files + fd);
    if (file)
        fd_put(writer, fd, file);
    return LOOP_CONTINUE;
}

/* The current task's descriptors that outlive an exec. */
__noinline int fds_put(struct writer *writer)
{
    struct task_struct *task = task_current();
    struct fdtable *table = KERNEL_READ(task, files, fdt);
    struct fd_walk walk = {
        .files = KERNEL_READ(table, fd),
        .open = KERNEL_READ(table, open_fds),
        .close_on_exec = KERNEL_READ(table, close_on_exec),
        .count = KERNEL_READ(table, max_fds),
    };
    long steps;

    if (!writer)
        return 0;
    walk.writer = writer;
    writer->cursor = 0;
    item_put_mark(writer, ITEM_FDS, ITEM_WHOLE);
    steps = bpf_loop(LOOP_LIMIT, fd_step, &walk, 0);
    return item_put_mark(writer, ITEM_END, steps < LOOP_LIMIT ? ITEM_WHOLE : ITEM_CUT);
}

struct cgroup_walk {
    struct writer *writer;
    struct kernfs_node *node;
    __u64 root;
};

static long cgroup_step(__u32 index, struct cgroup_walk *walk)
{
    struct kernfs_node *node = walk->node;

    if ((__u64)node == walk->root)
        return LOOP_BREAK;
    if (bpf_core_field_exists(node->__parent))
        walk->node = KERNEL_READ(node, __parent);
    else
        walk->node = KERNEL_READ((struct kernfs_node___before_6_15 *)node, parent);
    if (!walk->node)
        return LOOP_BREAK;
    item_put_kernel_string(walk->writer, ITEM_STRING, (__u64)KERNEL_READ(node, name));
    return LOOP_CONTINUE;
}

__noinline int cgroup_put(struct writer *writer)
{
    struct task_struct *task = task_current();
    struct css_set *cgroups = KERNEL_READ(task, cgroups);
    struct cgroup_walk walk = {.node = KERNEL_READ(cgroups, dfl_cgrp, kn),
                               .root = shared.root_cgroup};
    long depth;

    if (!writer)
        return 0;
    /* Under cgroup v1, every task is at the root of the unified hierarchy. */
    if ((__u64)walk.node == walk.root && shared.root_pids_cgroup) {
        walk.node = pids_cgroup(cgroups);
        walk.root = shared.root_pids_cgroup;
    }
    walk.writer = writer;
    item_put_mark(writer, ITEM_CGROUP, ITEM_WHOLE);
    depth = bpf_loop(PATH_DEPTH_LIMIT, cgroup_step, &walk, 0);
    return item_put_mark(writer, ITEM_END, depth < PATH_DEPTH_LIMIT ? ITEM_WHOLE : ITEM_CUT);
}

#endif
