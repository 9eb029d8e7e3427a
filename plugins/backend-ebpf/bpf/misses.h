/*
 * A short way to report a lookup that found nothing, as most of a build's file calls do: one record
 * with one joined path. Whatever that cannot say goes the long way, through files.h.
 */
#ifndef EBPF_BPF_MISSES_H
#define EBPF_BPF_MISSES_H

#include "touch.h"

struct folder_walk {
    struct lookup *lookup;
    __u64 top; /* of the mount where the walk stands */
};

static __always_inline bool place_is_own_root(const struct place *place)
{
    return place->dentry == shared.root_dentry && place->mount == shared.root_mount;
}

/* One read costs much less than one for each field. Only the name and the links are valid. */
static __always_inline struct dentry *dentry_view(struct lookup *lookup, __u64 address)
{
    __u32 hash = bpf_core_field_offset(struct dentry, d_hash.pprev);
    __u32 parent = bpf_core_field_offset(struct dentry, d_parent);
    __u32 name = bpf_core_field_offset(struct dentry, d_name.name);
    __u32 last = hash > parent ? hash : parent;

    bpf_probe_read_kernel(lookup->dentry_bytes, (last > name ? last : name) + sizeof(void *),
                          (void *)address);
    return (struct dentry *)lookup->dentry_bytes;
}

/* Puts the name of the folder where the walk stands before the path, and goes to its parent. */
static long folder_step(__u32 index, struct folder_walk *walk)
{
    struct lookup *lookup = walk->lookup;
    struct place *place = &lookup->found;
    struct dentry *folder;
    __u64 length, at;

    if (place->dentry == walk->top) {
        struct mount *mount = mount_of((struct vfsmount *)place->mount);
        struct mount *outer = KERNEL_READ(mount, mnt_parent);

        place->dentry = (__u64)KERNEL_READ(mount, mnt_mountpoint);
        place->mount = (__u64)outer + bpf_core_field_offset(struct mount, mnt);
        walk->top = (__u64)KERNEL_READ(outer, mnt.mnt_root);
        return outer == mount || place_is_own_root(place) ? LOOP_BREAK : LOOP_CONTINUE;
    }
    folder = dentry_view(lookup, place->dentry);
    length = folder->d_name.len;
    if (!folder->d_hash.pprev || length >= NAME_SIZE ||
        length + 1 + sizeof(struct miss_record) > lookup->at)
        return LOOP_BREAK;
    lookup->at -= length + 1;
    at = lookup->at & (PATH_MAX - 1);
    /* Keeps the mask below, since Linux 6.12 has lost track of the check above by now. */
    barrier_var(length);
    if (bpf_probe_read_kernel(&lookup->path[at + 1], length & (NAME_SIZE - 1), folder->d_name.name))
        return LOOP_BREAK;
    lookup->path[at] = '/';
    place->dentry = (__u64)folder->d_parent;
    return place_is_own_root(place) ? LOOP_BREAK : LOOP_CONTINUE;
}

/* Puts the folder that `dirfd` stands for before the name. Returns whether all of it is there. */
static __always_inline bool base_prepend(struct lookup *lookup, int dirfd)
{
    struct folder_walk walk = {.lookup = lookup};
    struct fs_struct *fs = task_typed()->fs;
    struct vfsmount *mount;

    lookup->path[--lookup->at & (PATH_MAX - 1)] = '/';
    if (dirfd == AT_FDCWD) {
        lookup->found = (struct place){(__u64)fs->pwd.mnt, (__u64)fs->pwd.dentry};
        walk.top = (__u64)fs->pwd.mnt->mnt_root;
    } else {
        bpf_probe_read_kernel(&lookup->found, sizeof lookup->found, (void *)path_base(dirfd));
        mount = (struct vfsmount *)lookup->found.mount;
        walk.top = (__u64)KERNEL_READ(mount, mnt_root);
    }
    if (!place_is_own_root(&lookup->found))
        bpf_loop(LOOKUP_STEPS, folder_step, &walk, 0);
    return place_is_own_root(&lookup->found);
}

/* Reports the caller's string at `name` as missing. Returns false if it must go the long way. */
__noinline int miss_report(struct touch *touch, int dirfd, __u64 name)
{
    struct miss_record *record;
    struct lookup *lookup;
    __u64 at, size;
    long length;

    if (!touch || !root_is_own())
        return false;
    lookup = &touch->lookup;
    lookup->at = PATH_MAX;
    length = user_string_read(&lookup->path[PATH_MAX], PATH_MAX - 1, name);
    if (length <= 0 || (lookup->path[PATH_MAX] != '/' && !base_prepend(lookup, dirfd)))
        return false;

    at = (lookup->at - sizeof *record) & (PATH_MAX - 1);
    record = (struct miss_record *)&lookup->path[at];
    record->type = RECORD_MISS;
    record->kind = touch->call.kind;
    record->flags = touch->facts.flags;
    record->pid = touch->facts.pid;
    record->time_ns = clock_now();
    size = PATH_MAX - at + length + 1;
    barrier_var(size);
    if (size > PATH_MAX)
        return false;
    if (ring_send(record, size, false))
        __sync_fetch_and_add(&shared.lost[LOST_FILES], 1);
    return true;
}

#endif
