/*
 * Looks a path up in the kernel's cache of names, as the current task would. No tracepoint shows a
 * file before a call truncates, replaces or removes it, so this is how its old state is learnt. It
 * reads no disk: what is not in the cache stays unknown.
 *
 * From touch_exit down to child_matches, the calls use all eight frames that Linux 6.1 allows.
 */
#ifndef EBPF_BPF_LOOKUP_H
#define EBPF_BPF_LOOKUP_H

#include "name_cache.h"

#define AT_FDCWD    (-100)
#define S_IFMT      0170000
#define S_IFDIR     0040000
#define S_IFREG     0100000
#define S_IFLNK     0120000
#define S_IFSOCK    0140000
#define TMPFS_MAGIC 0x01021994

#define PATH_MAX        4096
#define LINK_TEXT_SIZE  256
#define LINK_LIMIT      40 /* the kernel's */
#define LOOKUP_STEPS    4096
#define LOOKUP_PATH_END (2 * PATH_MAX)

/* Laid out as the kernel's struct path. */
struct place {
    __u64 mount;
    __u64 dentry;
};

/* What to do about the last name of a path. */
enum lookup_end { END_AT_FOLDER, END_AT_LINK, END_FOLLOW };

struct lookup {
    struct place root;
    struct place folder; /* that has the last name; all zeros if the walk did not get there */
    struct place found;  /* where the walk stands; at its end, the file if `state` is present */
    struct file_state state;
    __u64 cursor; /* in the list of mounts that is being searched */
    __u32 end;    /* enum lookup_end */
    __u32 links;
    __u32 at; /* what is left of `path`. A link's text is put before it. */
    struct child_search search;
    __u64 dentry_bytes[64]; /* more than a dentry has in any configuration */
    char link_text[LINK_TEXT_SIZE];
    char path[LOOKUP_PATH_END + LINK_TEXT_SIZE];
};

/* The address of a descriptor's struct file; 0 for a bad one. */
__noinline __u64 file_address(int fd)
{
    struct task_struct *task = task_current();
    struct fdtable *table = KERNEL_READ(task, files, fdt);

    if ((__u32)fd >= KERNEL_READ(table, max_fds))
        return 0;
    return kernel_word(KERNEL_READ(table, fd) + fd);
}

static __always_inline struct file *file_of(int fd)
{
    return (struct file *)file_address(fd);
}

/* The address of the struct path that a relative name starts from; 0 for a bad descriptor. */
__noinline __u64 path_base(int dirfd)
{
    struct task_struct *task = task_current();
    struct file *file;

    if (dirfd == AT_FDCWD)
        return (__u64)KERNEL_READ(task, fs) + bpf_core_field_offset(struct fs_struct, pwd);
    file = file_of(dirfd);
    return file ? (__u64)file + bpf_core_field_offset(file->f_path) : 0;
}

__noinline int inode_read(struct file_state *state, __u64 address)
{
    struct inode *inode = (struct inode *)address;
    struct inode___before_6_11 *middle = (void *)address;
    struct inode___before_6_7 *old = (void *)address;
    __s64 seconds, nanoseconds;

    if (!state)
        return 0;
    if (bpf_core_field_exists(inode->i_mtime_sec)) {
        seconds = KERNEL_READ(inode, i_mtime_sec);
        nanoseconds = KERNEL_READ(inode, i_mtime_nsec);
    } else if (bpf_core_field_exists(middle->__i_mtime)) {
        seconds = KERNEL_READ(middle, __i_mtime.tv_sec);
        nanoseconds = KERNEL_READ(middle, __i_mtime.tv_nsec);
    } else {
        seconds = KERNEL_READ(old, i_mtime.tv_sec);
        nanoseconds = KERNEL_READ(old, i_mtime.tv_nsec);
    }
    state->presence = inode ? STATE_PRESENT : STATE_ABSENT;
    state->mtime_ns = seconds * NS_PER_SECOND + nanoseconds;
    state->mode = KERNEL_READ(inode, i_mode);
    state->links = KERNEL_READ(inode, i_nlink);
    return 0;
}

static __always_inline bool dentry_is_mounted_on(__u64 address)
{
    struct dentry *dentry = (struct dentry *)address;
    __u32 flag = DCACHE_MOUNTED; /* its value until the flags became an enum */

    if (bpf_core_enum_value_exists(enum dentry_flags, DCACHE_MOUNTED))
        flag = bpf_core_enum_value(enum dentry_flags, DCACHE_MOUNTED);
    return KERNEL_READ(dentry, d_flags) & flag;
}

/* Searches the children of the current mount for one that covers the place where the walk stands.
 */
static long mount_step(__u32 index, struct lookup **context)
{
    struct lookup *lookup = *context;
    struct mount *parent = mount_of((struct vfsmount *)lookup->found.mount), *child;
    __u64 head = (__u64)parent + bpf_core_field_offset(parent->mnt_mounts);

    lookup->cursor = kernel_word((void *)(lookup->cursor ? lookup->cursor : head));
    if (!lookup->cursor || lookup->cursor == head)
        return LOOP_BREAK;
    child = (void *)lookup->cursor - bpf_core_field_offset(struct mount, mnt_child);
    if ((__u64)KERNEL_READ(child, mnt_mountpoint) != lookup->found.dentry)
        return LOOP_CONTINUE;
    lookup->found.mount = (__u64)child + bpf_core_field_offset(child->mnt);
    lookup->found.dentry = (__u64)KERNEL_READ(child, mnt.mnt_root);
    lookup->cursor = 0;
    return dentry_is_mounted_on(lookup->found.dentry) ? LOOP_CONTINUE : LOOP_BREAK;
}

/* Goes to the parent folder, out of as many mounts as that takes. */
static long parent_step(__u32 index, struct lookup **context)
{
    struct lookup *lookup = *context;
    struct dentry *dentry = (struct dentry *)lookup->found.dentry;
    struct mount *mount = mount_of((struct vfsmount *)lookup->found.mount), *outer;

    if (lookup->found.dentry == lookup->root.dentry && lookup->found.mount == lookup->root.mount)
        return LOOP_BREAK;
    if (dentry != KERNEL_READ(mount, mnt.mnt_root)) {
        lookup->found.dentry = (__u64)KERNEL_READ(dentry, d_parent);
        return LOOP_BREAK;
    }
    outer = KERNEL_READ(mount, mnt_parent);
    if (outer == mount)
        return LOOP_BREAK;
    lookup->found.dentry = (__u64)KERNEL_READ(mount, mnt_mountpoint);
    lookup->found.mount = (__u64)outer + bpf_core_field_offset(outer->mnt);
    return LOOP_CONTINUE;
}

static __always_inline char lookup_peek(const struct lookup *lookup, __u32 offset)
{
    return lookup->path[(lookup->at + offset) & (LOOKUP_PATH_END - 1)];
}

static long slash_step(__u32 index, struct lookup **context)
{
    struct lookup *lookup = *context;

    if (lookup_peek(lookup, 0) != '/')
        return LOOP_BREAK;
    lookup->at++;
    return LOOP_CONTINUE;
}

static long letter_step(__u32 index, struct lookup **context)
{
    struct lookup *lookup = *context;
    char letter = lookup_peek(lookup, 0);

    if (!letter || letter == '/')
        return LOOP_BREAK;
    ((char *)lookup->search.name)[index & (NAME_SIZE - 1)] = letter;
    lookup->at++;
    return LOOP_CONTINUE;
}

/* Makes the next name of the path the one to search for. */
__noinline int lookup_take_name(struct lookup *lookup)
{
    struct lookup *context;

    if (!lookup)
        return 0;
    context = lookup;
    __builtin_memset(lookup->search.name, 0, NAME_SIZE);
    bpf_loop(PATH_MAX, slash_step, &context, 0);
    lookup->search.length = bpf_loop(NAME_SIZE, letter_step, &context, 0) - 1;
    bpf_loop(PATH_MAX, slash_step, &context, 0);
    return 0;
}

/* Steps to that name, and into any mount on it. Returns whether the cache has an entry for it. */
static __always_inline bool lookup_enter(struct lookup *lookup, bool is_last)
{
    struct lookup *context = lookup;

    if (lookup->search.length == 0 || lookup->search.name[0] == '.')
        return true;
    if (lookup->search.name[0] == ('.' << 8 | '.'))
        bpf_loop(LOOKUP_STEPS, parent_step, &context, 0);
    else if (child_find(&lookup->search, lookup->found.dentry, is_last))
        lookup->found.dentry = lookup->search.child;
    else
        return false;
    lookup->cursor = 0;
    if (dentry_is_mounted_on(lookup->found.dentry))
        bpf_loop(LOOKUP_STEPS, mount_step, &context, 0);
    return true;
}

/* Puts a link's text before the rest of the path. Only short links are kept in their inodes. */
__noinline int lookup_splice_link(struct lookup *lookup, __u64 address)
{
    struct inode *inode = (struct inode *)address;
    const char *text = KERNEL_READ(inode, i_link);
    long size;

    if (!lookup)
        return false;
    size = bpf_probe_read_kernel_str(lookup->link_text, LINK_TEXT_SIZE, text);
    if (size <= 1 || size >= LINK_TEXT_SIZE || size > lookup->at || ++lookup->links > LINK_LIMIT)
        return false;
    lookup->at -= size;
    bpf_probe_read_kernel(&lookup->path[lookup->at & (LOOKUP_PATH_END - 1)], size,
                          lookup->link_text);
    lookup->path[(lookup->at + size - 1) & (LOOKUP_PATH_END - 1)] = '/';
    return true;
}

static long lookup_step(__u32 index, struct lookup **context)
{
    struct lookup *lookup = *context;
    struct place folder = lookup->found;
    struct dentry *dentry = (struct dentry *)folder.dentry;
    struct inode *inode;
    __u32 type;
    bool is_last;

    lookup_take_name(lookup);
    is_last = !lookup_peek(lookup, 0);
    if (is_last && !lookup->folder.dentry)
        lookup->folder = folder;
    if (is_last && lookup->end == END_AT_FOLDER)
        return LOOP_BREAK;
    if (!lookup_enter(lookup, is_last)) {
        /* A file system that lives in memory has all of its names in the cache. */
        if (!lookup->search.cursor && KERNEL_READ(dentry, d_sb, s_magic) == TMPFS_MAGIC)
            lookup->state.presence = STATE_ABSENT;
        return LOOP_BREAK;
    }
    dentry = (struct dentry *)lookup->found.dentry;
    inode = KERNEL_READ(dentry, d_inode);
    type = KERNEL_READ(inode, i_mode) & S_IFMT;
    if (type == S_IFLNK && (!is_last || lookup->end == END_FOLLOW)) {
        if (!lookup_splice_link(lookup, (__u64)inode))
            return LOOP_BREAK;
        lookup->found = lookup_peek(lookup, 0) == '/' ? lookup->root : folder;
        return LOOP_CONTINUE;
    }
    if (!is_last && type == S_IFDIR)
        return LOOP_CONTINUE;
    inode_read(&lookup->state, is_last ? (__u64)inode : 0);
    return LOOP_BREAK;
}

/* Fills in `folder`, `found` and `state` for the caller's string at `name`. */
__noinline int lookup_path(struct lookup *lookup, int dirfd, __u64 name, __u32 end)
{
    struct task_struct *task = task_current();
    __u64 root = (__u64)KERNEL_READ(task, fs) + bpf_core_field_offset(struct fs_struct, root);
    struct lookup *context;

    if (!lookup)
        return 0;
    context = lookup;
    lookup->state = (struct file_state){0};
    lookup->folder = (struct place){0};
    lookup->end = end;
    lookup->links = 0;
    lookup->at = PATH_MAX;
    lookup->path[PATH_MAX] = '\0';
    if (name && user_string_read(&lookup->path[PATH_MAX], PATH_MAX - 1, name) < 0)
        return 0;
    bpf_probe_read_kernel(&lookup->root, sizeof lookup->root, (void *)root);
    lookup->found = lookup->root;
    if (lookup->path[PATH_MAX] == '/' ||
        !bpf_probe_read_kernel(&lookup->found, sizeof lookup->found, (void *)path_base(dirfd)))
        bpf_loop(LOOKUP_STEPS, lookup_step, &context, 0);
    return 0;
}

#endif
