/* The root and the mounts of a process that does not share tracewire's. */
#ifndef EBPF_BPF_MOUNTS_H
#define EBPF_BPF_MOUNTS_H

#include "name_cache.h"

#define MOUNT_STEPS 200000 /* two for each mount that the kernel allows by default */

/* By pid: a hash of the process and of the state of the mounts that were last sent for it. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u64));
} sent_mounts SEC(".maps");

/* Adds the process's root, unless that is tracewire's. */
__noinline int root_put(struct writer *writer)
{
    struct fs_struct *fs = task_typed()->fs;

    if (!root_is_own()) {
        item_put_mark(writer, ITEM_ROOT, ITEM_WHOLE);
        dentry_put(writer, kernel_word(&fs->root.mnt), kernel_word(&fs->root.dentry));
    }
    return 0;
}

struct mount_walk {
    struct writer *writer;
    struct mount *mount;
};

static __always_inline void mount_put(struct writer *writer, struct mount *mount)
{
    __u64 top = (__u64)KERNEL_READ(mount, mnt.mnt_root);
    struct mount_facts facts = {
        .id = KERNEL_READ(mount, mnt_id),
        .parent_id = KERNEL_READ(mount, mnt_parent, mnt_id),
        .device = KERNEL_READ(mount, mnt.mnt_sb, s_dev),
    };

    item_put_struct(writer, ITEM_MOUNT, &facts);
    dentry_put(writer, 0, top);
    dentry_put(writer, (__u64)mount + bpf_core_field_offset(mount->mnt), top);
}

/* The cursor is in the list of the mount's children, or 0 before the mount itself has been added.
 */
static long mount_tree_step(__u32 index, struct mount_walk *walk)
{
    struct mount *mount = walk->mount;
    __u64 head = (__u64)mount + bpf_core_field_offset(mount->mnt_mounts);
    __u64 next = kernel_word((void *)(walk->writer->cursor ? walk->writer->cursor : head));

    if (!walk->writer->cursor)
        mount_put(walk->writer, mount);
    if (next != head) {
        walk->mount = (void *)next - bpf_core_field_offset(struct mount, mnt_child);
        walk->writer->cursor = 0;
    } else {
        walk->mount = KERNEL_READ(mount, mnt_parent);
        walk->writer->cursor = (__u64)mount + bpf_core_field_offset(mount->mnt_child);
    }
    return !next || walk->mount == mount || walk->writer->failed ? LOOP_BREAK : LOOP_CONTINUE;
}

/*
 * Sends the process's mounts if they have changed, since it may be gone before /proc can be asked.
 * Those of tracewire's own namespace are sent as none.
 */
__noinline int mounts_report(int pid, __u32 slot)
{
    struct mnt_namespace *namespace = mounts_of_root();
    struct task_struct *task = task_current();
    struct mount_walk walk = {.mount = KERNEL_READ(namespace, root)};
    __u64 state = hash_add(hash_add(KERNEL_READ(task, group_leader, start_time), (__u64) namespace),
                           KERNEL_READ(namespace, event));
    __u64 *sent = bpf_map_lookup_elem(&sent_mounts, &pid);

    if ((sent && *sent == state) || !(walk.writer = writer_begin(RECORD_MOUNTS, slot)))
        return 0;
    walk.writer->cursor = 0;
    item_put_struct(walk.writer, ITEM_PID, &pid);
    if (namespace && (__u64) namespace != shared.mount_namespace)
        bpf_loop(MOUNT_STEPS, mount_tree_step, &walk, 0);
    writer_end(walk.writer, LOST_FILES);
    if (!walk.writer->failed)
        bpf_map_update_elem(&sent_mounts, &pid, &state, BPF_ANY);
    return 0;
}

static __always_inline void mounts_update(int pid, __u32 slot)
{
    if (shared.want_files && !root_is_own())
        mounts_report(pid, slot);
}

#endif
