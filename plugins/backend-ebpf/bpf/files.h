/* Reports the calls that take paths. */
#ifndef EBPF_BPF_FILES_H
#define EBPF_BPF_FILES_H

#include "misses.h"

#define O_ACCMODE       03
#define O_WRONLY        01
#define O_CREAT         0100
#define O_EXCL          0200
#define O_TRUNC         01000
#define RESOLVE_IN_ROOT 0x10
#define FMODE_CREATED   0x100000

struct states {
    struct file_state of[2];
};

/* What was at a call's two paths when it began, by task. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 8192);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(struct states));
} old_states SEC(".maps");

static __always_inline void call_read_flags(struct touch *touch)
{
    __u64 flags = touch_argument(touch, touch->call.flags);

    touch->facts.flags = flags;
    if (touch->call.kind == TOUCH_CALL_OPEN_HOW)
        bpf_probe_read_user(&touch->facts.flags, sizeof touch->facts.flags, (void *)flags);
    else if (touch->call.kind == TOUCH_CALL_CREAT)
        touch->facts.flags = O_WRONLY | O_CREAT | O_TRUNC;
}

/* Whether it is an openat2 that takes its folder for the root. */
static __always_inline bool call_has_own_root(const struct touch *touch)
{
    __u64 how[3] = {0};

    if (touch->call.kind == TOUCH_CALL_OPEN_HOW)
        bpf_probe_read_user(how, sizeof how, (void *)touch_argument(touch, touch->call.flags));
    return how[2] & RESOLVE_IN_ROOT;
}

static __always_inline bool call_may_destroy(const struct touch_call *call)
{
    return call->kind <= TOUCH_CALL_RENAME && call->kind != TOUCH_CALL_MAKE;
}

/* Whether the call destroys what would be needed to tell a file's old state afterwards. */
static __always_inline bool call_destroys(const struct touch *touch)
{
    __u32 kind = touch->call.kind;

    if (touch_call_opens(touch->call.kind))
        return (touch->facts.flags & (O_TRUNC | O_EXCL)) == O_TRUNC;
    return kind == TOUCH_CALL_TRUNCATE || kind == TOUCH_CALL_SET_TIMES ||
           kind == TOUCH_CALL_REMOVE || kind == TOUCH_CALL_RENAME;
}

/* Whether it follows a symbolic link at the end of its first path. */
static __always_inline bool call_follows(const struct touch *touch)
{
    return touch_call_opens(touch->call.kind) ||
           touch_call_follows(touch->call.kind, touch->facts.flags);
}

static __always_inline int call_dirfd(const struct touch *touch, bool is_second)
{
    __u32 number = is_second ? touch->call.to_dirfd : touch->call.dirfd;

    return number ? touch_argument(touch, number) : AT_FDCWD;
}

static __always_inline __u64 call_path(const struct touch *touch, bool is_second)
{
    return touch_argument(touch, is_second ? touch->call.to_path : touch->call.path);
}

static __always_inline void call_look_up(struct touch *touch, bool is_second)
{
    lookup_path(&touch->lookup, call_dirfd(touch, is_second), call_path(touch, is_second),
                !is_second && call_follows(touch) ? END_FOLLOW : END_AT_LINK);
}

static __always_inline void file_call_entered(struct touch *touch)
{
    __u64 task = bpf_get_current_task();
    struct states states = {0};

    call_read_flags(touch);
    if (!call_destroys(touch) || !scope_current_pid() || call_has_own_root(touch))
        return;
    call_look_up(touch, false);
    states.of[0] = touch->lookup.state;
    if (touch->call.to_path) {
        call_look_up(touch, true);
        states.of[1] = touch->lookup.state;
    }
    bpf_map_update_elem(&old_states, &task, &states, BPF_ANY);
}

/* Adds one of the call's paths, and the folder that a relative one starts from. Returns its length.
 */
__noinline int name_put(struct writer *writer, struct touch *touch, __u32 is_second)
{
    struct item_head *item;
    __u64 name, base;
    long length = 0;

    if (!writer || !touch)
        return 0;
    name = call_path(touch, is_second);
    item = item_begin(writer);
    *(char *)(item + 1) = '\0';
    if (name)
        length = user_string_read(item + 1, PIECE_SIZE, name);
    item_end(writer, item, ITEM_NAME, length < 0 ? ITEM_FAULT : ITEM_WHOLE,
             length < 0 ? 0 : length);
    if (*(char *)(item + 1) != '/' && (base = path_base(call_dirfd(touch, is_second))))
        path_put_as(writer, ITEM_BASE, base);
    return length;
}

static __always_inline void place_put_as(struct writer *writer, __u32 tag,
                                         const struct place *place)
{
    item_put_mark(writer, tag, ITEM_WHOLE);
    dentry_put(writer, place->mount, place->dentry);
}

/* Adds where one of the call's paths leads, and leaves what is there in `lookup.state`. */
__noinline int real_put(struct writer *writer, struct touch *touch, __u32 is_second)
{
    struct lookup *lookup;

    if (!writer || !touch)
        return 0;
    lookup = &touch->lookup;
    if (!is_second &&
        (touch->call.kind == TOUCH_CALL_REMOVE || touch->call.kind == TOUCH_CALL_RENAME))
        lookup_path(lookup, call_dirfd(touch, false), call_path(touch, false), END_AT_FOLDER);
    else
        call_look_up(touch, is_second);
    if (lookup->state.presence == STATE_PRESENT)
        place_put_as(writer, ITEM_REAL, &lookup->found);
    else if (lookup->folder.dentry && (is_second || !call_follows(touch)))
        place_put_as(writer, ITEM_REAL_FOLDER, &lookup->folder);
    return 0;
}

static __always_inline void other_mount_note(struct touch *touch, struct mount *mount)
{
    __u64 namespace = (__u64)KERNEL_READ(mount, mnt_ns);

    /* The kernel's own mounts, for pipes and the like, have an error code there. */
    if (namespace != shared.mount_namespace && namespace != (__u64)-EINVAL)
        touch->facts.other_mount = KERNEL_READ(mount, mnt_id);
}

static __always_inline void opened_file_put(struct writer *writer, struct touch *touch, int fd)
{
    struct file_state *state = &touch->facts.before[0];
    struct file *file = file_of(fd);
    struct file_state now = {0};

    if (!file)
        return;
    path_put_as(writer, ITEM_REAL, (__u64)file + bpf_core_field_offset(file->f_path));
    other_mount_note(touch, mount_of(KERNEL_READ(file, f_path.mnt)));
    inode_read(&now, (__u64)KERNEL_READ(file, f_inode));
    if (touch_call_opens(touch->call.kind) && (KERNEL_READ(file, f_mode) & FMODE_CREATED))
        state->presence = STATE_ABSENT;
    else if (!call_destroys(touch) || (now.mode & S_IFMT) != S_IFREG)
        *state = now;
    state->mode = now.mode;
}

/* Adds the rest of a call that succeeded, after its first name. */
static __always_inline void success_put(struct writer *writer, struct touch *touch)
{
    struct file_state *state = &touch->facts.before[0];
    __u32 kind = touch->call.kind;

    /* The call found something, so another process made it after the call began. */
    if (state->presence == STATE_ABSENT)
        state->presence = STATE_UNKNOWN;
    if (touch_call_opens(touch->call.kind)) {
        opened_file_put(writer, touch, touch->facts.result);
        return;
    }
    if (kind != TOUCH_CALL_SYMLINK)
        real_put(writer, touch, false);
    if (kind == TOUCH_CALL_MAKE || touch_call_probes(touch->call.kind))
        *state = touch->lookup.state;
    if (touch->call.to_path) {
        name_put(writer, touch, true);
        real_put(writer, touch, true);
        /* The new name leads to the same file, and more surely than a path through /proc does. */
        if (kind == TOUCH_CALL_LINK ||
            (kind == TOUCH_CALL_RENAME && state->presence != STATE_PRESENT))
            *state = touch->lookup.state;
    }
}

/* A failure is not always about the first path, and ENOTDIR can come of a file that is there. */
static __always_inline void failure_put(struct writer *writer, struct touch *touch)
{
    if (touch->facts.result == -ENOTDIR || touch->call.to_path) {
        call_look_up(touch, false);
        touch->facts.before[0] = touch->lookup.state;
    }
    if (!touch->call.to_path)
        return;
    name_put(writer, touch, true);
    call_look_up(touch, true);
    touch->facts.before[1] = touch->lookup.state;
}

/* Whether all there is to say of the call is that its one path led nowhere. */
static __always_inline bool call_is_plain_miss(const struct touch *touch)
{
    __u32 kind = touch->call.kind;

    return touch->facts.result == -ENOENT && !call_destroys(touch) &&
           (kind == TOUCH_CALL_OPEN || kind == TOUCH_CALL_PROBE || kind == TOUCH_CALL_PROBE_LINK ||
            kind == TOUCH_CALL_READLINK);
}

__noinline int file_call_left(struct touch *touch)
{
    struct writer *writer;
    struct states *states;
    __u64 task;
    int result, outcome;

    if (!touch)
        return 0;
    result = touch->facts.result;
    outcome = touch_call_outcome(touch->call.kind, result);
    call_read_flags(touch);
    if (!shared.want_files && (result < 0 || !(touch->facts.flags & O_ACCMODE)))
        return 0;
    if (call_is_plain_miss(touch) &&
        miss_report(touch, call_dirfd(touch, false), call_path(touch, false)))
        return 0;
    if (!(writer = touch_begin()))
        return 0;
    task = bpf_get_current_task();
    if (call_destroys(touch) && (states = bpf_map_lookup_elem(&old_states, &task))) {
        __builtin_memcpy(touch->facts.before, states, sizeof *states);
        bpf_map_delete_elem(&old_states, &task);
    }
    if (outcome == TOUCH_NO_EVENT || (touch->call.kind == TOUCH_CALL_EXEC_CHECK &&
                                      !(touch->facts.flags & TOUCH_AT_EXECVE_CHECK)))
        return 0;
    /* With an empty path, a stat is an fstat. */
    if (name_put(writer, touch, false) == 0 && touch_call_probes(touch->call.kind))
        return 0;
    if (outcome != TOUCH_DONE)
        failure_put(writer, touch);
    else
        success_put(writer, touch);
    if (call_has_own_root(touch))
        path_put_as(writer, ITEM_ROOT, path_base(call_dirfd(touch, false)));
    else
        root_put(writer);
    touch_end(writer, touch,
              shared.want_files    ? LOST_FILES
              : shared.want_stderr ? LOST_STDERR
                                   : LOST_STDOUT);
    return 0;
}

/* The call that finds no more entries is left out, since every folder has some. */
__noinline int list_call_left(struct touch *touch)
{
    struct writer *writer = touch_begin();

    if (!touch || !writer || touch->facts.result <= 0)
        return 0;
    item_put_mark(writer, ITEM_NAME, ITEM_FAULT);
    opened_file_put(writer, touch, touch->arguments[1]);
    root_put(writer);
    touch_end(writer, touch, LOST_FILES);
    return 0;
}

#endif
