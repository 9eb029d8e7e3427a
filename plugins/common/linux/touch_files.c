/* File events, without a program's repeats. */
#include "lexical_path.h"
#include "touch_state.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/graph/places.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

static const char *const op_names[] = {
    [FILE_READ] = TW_OP_READ,       [FILE_WRITE] = TW_OP_WRITE,   [FILE_MISSING] = TW_OP_MISSING,
    [FILE_LIST] = TW_OP_LIST,       [FILE_REMOVE] = TW_OP_REMOVE, [FILE_RENAME] = TW_OP_RENAME,
    [FILE_EXCHANGE] = TW_OP_RENAME, [FILE_LINK] = TW_OP_LINK,     [FILE_SYMLINK] = TW_OP_LINK,
    [FILE_PROBE] = TW_OP_PROBE,     [FILE_TOUCH] = TW_OP_TOUCH,   [FILE_DENIED] = TW_OP_DENIED,
    [FILE_EXISTS] = TW_OP_EXISTS,
};

static bool has_two_paths(enum file_op op)
{
    return op == FILE_RENAME || op == FILE_EXCHANGE || op == FILE_LINK || op == FILE_SYMLINK;
}

static bool is_special(mode_t mode)
{
    return (mode & S_IFMT) && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode);
}

static uint64_t hash_of(const char *path)
{
    return tw_hash_bytes(path, strlen(path));
}

static const char *absolute(struct tw_buffer *out, const char *root, const struct file_name *name)
{
    const char *path = lexical_path(out, root, name->base, name->name);

    return path ? path : name->real;
}

/* What was there before, as one number that is never 0; and back. */
static uint64_t pack_before(const struct file_name *name)
{
    return name->before == FILE_PRESENT ? (uint64_t)name->mtime_ns ^ 1ULL << 63 : name->before + 1U;
}

static void unpack_before(struct file_name *name, uint64_t packed)
{
    name->before = packed > FILE_PRESENT ? FILE_PRESENT : (enum file_presence)(packed - 1);
    name->mtime_ns = (int64_t)(packed ^ 1ULL << 63);
}

/*
 * A modification time does not show every change: it is coarse, and a missing file has none. So the
 * changes in the trace are numbered too, in a table of fixed size.
 */
static void note_change(struct touches *touches, const struct file_name *name, const char *path)
{
    uint64_t hash;

    if (!path || is_special(name->mode))
        return;
    hash = hash_of(name->real ? name->real : path);
    touches->changes[hash % FILE_CHANGE_SLOTS] =
        (struct file_change){(uint32_t)(hash >> 32), ++touches->change_count};
}

static bool changed_since(const struct touches *touches, uint64_t hash, uint32_t number)
{
    const struct file_change *change = &touches->changes[hash % FILE_CHANGE_SLOTS];

    return change->path_hash == hash >> 32 && (int32_t)(change->number - number) > 0;
}

/* Each entry of `reported` has a hash of the file's state, and the count of changes at the time. */
static bool is_repeat(struct touches *touches, struct program *program, const struct access *access)
{
    const struct file_name *name = &access->touch->path;
    bool wanted_to_write =
        access->op != FILE_READ && access->op != FILE_WRITE && access->true_field;
    uint64_t path = hash_of(access->path), real = name->real ? hash_of(name->real) : path;
    uint64_t key = tw_hash_add(path, access->op * 2U + wanted_to_write);
    uint32_t state = (uint32_t)tw_hash_number(real ^ pack_before(name)) | 1;
    uint64_t earlier = tw_idmap_get(&program->reported, key);
    /* Each write may leave other content, also within one tick of the clock of file times. */
    bool is_hashed = touches->hashes && access->op == FILE_WRITE && !is_special(name->mode);

    if (!is_hashed && earlier >> 32 == state && !changed_since(touches, real, (uint32_t)earlier))
        return true;
    if ((access->op == FILE_WRITE && access->fd < 0) || access->op == FILE_TOUCH)
        note_change(touches, name, access->path);
    touch_remember(&program->reported, key, tw_idmap_key(state, touches->change_count));
    return false;
}

static const struct mounts *own_mounts(struct touches *touches)
{
    static const char file[] = "/proc/self/mountinfo";
    struct pollfd change = {.fd = touches->own_mounts_fd, .events = POLLPRI};

    if (change.fd < 0)
        touches->own_mounts_fd = open(file, O_RDONLY | O_CLOEXEC);
    if (change.fd < 0 || poll(&change, 1, 0) > 0)
        mounts_read(&touches->own_mounts, AT_FDCWD, file, NULL);
    return &touches->own_mounts;
}

/* A sandbox has its own /proc, /sys and /dev, whose names mean what they do anywhere. */
static bool is_kernel_made(const struct file_touch *touch, const char *path)
{
    const char *root = touch->root && tw_place_below(touch->root, path) ? touch->root : "/";

    path = tw_place_below(root, path);
    return strncmp(path, "proc/", 5) == 0 || strncmp(path, "sys/", 4) == 0 ||
           strncmp(path, "dev/", 4) == 0;
}

/* Tracewire's name for the file that a path led to; NULL if it has none. */
static const char *real_path(struct touches *touches, const struct file_touch *touch,
                             const struct file_name *name, const char *path)
{
    const char *real = name->real && *name->real == '/' ? name->real : path;

    if (!touch->mounts || *real != '/' || is_special(name->mode) || is_kernel_made(touch, real))
        return real;
    return mounts_translate(touch->mounts, own_mounts(touches), real, name->mount_id,
                            &touches->own_name);
}

/* Returns false if the file has no name in tracewire's mount namespace. */
static bool build_name(struct touches *touches, const struct access *access, bool is_second)
{
    static const char *const all_keys[][3] = {
        {TW_FIELD_PATH, TW_FIELD_REAL, TW_FIELD_MTIME_NS},
        {TW_FIELD_TO, TW_FIELD_TO_REAL, TW_FIELD_TO_MTIME_NS},
    };
    const char *const *keys = all_keys[is_second];
    const struct file_name *name = is_second ? &access->touch->to : &access->touch->path;
    const char *path = is_second ? access->to : access->path, *real = path;
    bool is_text = access->op == FILE_SYMLINK && !is_second;
    bool has_time = access->op != FILE_SYMLINK && !(is_second && access->op == FILE_LINK);
    struct tw_builder *builder = touches->builder;

    if (path)
        tw_build_string(builder, keys[0], path);
    else
        tw_build_error(builder, keys[0], "the path could not be read");
    if (path && !is_text && !(real = real_path(touches, access->touch, name, path)))
        tw_build_error(builder, keys[1], "the file has no name outside its mount namespace");
    else if (path && real != path && strcmp(real, path) != 0)
        tw_build_string(builder, keys[1], real);
    if (has_time && name->before == FILE_PRESENT)
        tw_build_int(builder, keys[2], name->mtime_ns);
    else if (has_time && name->before == FILE_UNKNOWN)
        tw_build_error(builder, keys[2], "the file was not seen before the call");
    return real || !path;
}

static void send_access(struct touches *touches, const struct access *access)
{
    const struct file_touch *touch = access->touch;
    struct tw_builder *builder = touches->builder;
    enum file_op op = access->op;
    mode_t mode = op == FILE_MISSING || op == FILE_SYMLINK ? 0 : touch->path.mode;
    bool is_named;

    touch_begin(touches, TW_EVENT_FILE, touch->pid, touch->time_ns);
    tw_build_string(builder, TW_FIELD_OP, op_names[op]);
    is_named = build_name(touches, access, false);
    if (has_two_paths(op))
        is_named &= build_name(touches, access, true);
    if (S_ISDIR(mode) || S_ISLNK(mode))
        tw_build_string(builder, TW_FIELD_FILE_TYPE, S_ISDIR(mode) ? "directory" : "symlink");
    else if (is_special(mode))
        tw_build_string(builder, TW_FIELD_FILE_TYPE, "special");
    if (access->true_field)
        tw_build_bool(builder, access->true_field, true);
    if (access->result)
        tw_build_int(builder, TW_FIELD_RESULT, access->result);
    if (access->fd >= 0)
        tw_build_int(builder, TW_FIELD_FD, access->fd);
    if (touches->hashes)
        hashes_send_file(touches->hashes, tw_build_finish(builder), touch->path.opened);
    else
        touch_send(touches);
    if (!is_named && op != FILE_MISSING && op != FILE_PROBE && op != FILE_EXISTS)
        touches_skipped(touches, touch->pid, touch->time_ns, TW_EVENT_FILE, "mounts",
                        "this program used files that have no name outside its mount namespace; "
                        "the same paths are other files here");
}

/* A link's text starts from the folder that holds the link. */
static const char *link_target(struct touches *touches, const struct access *access)
{
    const struct file_touch *touch = access->touch;
    const char *link = touch->to.real ? touch->to.real : access->to;

    return lexical_path(&touches->path, touch->root,
                        lexical_path(&touches->scratch, NULL, link, ".."), touch->path.name);
}

static void report(struct touches *touches, struct access *access)
{
    const struct file_touch *touch = access->touch;
    enum file_op op = access->op;
    struct program *program;

    if (!(touches->collected & (op == FILE_PROBE ? TW_COLLECTED_PROBE : TW_COLLECTED_FILE)) ||
        !(program = program_of(touches, touch->pid)))
        return;
    if (has_two_paths(op)) {
        access->to = absolute(&touches->to_path, touch->root, &touch->to);
        note_change(touches, &touch->to, access->to);
    }
    access->path = op == FILE_SYMLINK ? link_target(touches, access)
                                      : absolute(&touches->path, touch->root, &touch->path);
    if (op == FILE_REMOVE || op == FILE_RENAME || op == FILE_EXCHANGE)
        note_change(touches, &touch->path, access->path);
    else if (!has_two_paths(op) && access->path && is_repeat(touches, program, access))
        return;
    send_access(touches, access);
}

void touch_report(struct touches *touches, struct access access)
{
    report(touches, &access);
}

void touch_loaded(struct touches *touches, const struct file_touch *touch)
{
    report(touches, &(struct access){
                        .op = FILE_READ, .touch = touch, .true_field = TW_FIELD_LOADED, .fd = -1});
}

static uint64_t opened_key(const char *real, enum file_op op, bool was_inherited)
{
    return tw_hash_add(hash_of(real), op * 2U + was_inherited);
}

/* Reports one direction of an open file, and notes it in case a child inherits it. */
static void report_open(struct touches *touches, struct access access)
{
    const struct file_name *name = &access.touch->path;
    struct program *program;

    report(touches, &access);
    if (access.path && !is_special(name->mode) &&
        (program = program_of(touches, access.touch->pid)))
        touch_remember(&program->opened,
                       opened_key(name->real ? name->real : access.path, access.op, access.fd >= 0),
                       pack_before(name));
}

void touch_opened(struct touches *touches, int flags, const struct file_touch *touch)
{
    bool is_new = (flags & O_CREAT) && (touch->path.before == FILE_ABSENT || (flags & O_EXCL));
    bool is_empty = is_new || ((flags & O_TRUNC) && !is_special(touch->path.mode));
    struct access access = {.op = FILE_READ, .touch = touch, .fd = -1};

    if ((flags & O_TMPFILE) == O_TMPFILE)
        return;
    if ((flags & (O_PATH | O_DIRECTORY)) || S_ISDIR(touch->path.mode)) {
        access.op = FILE_PROBE;
        report(touches, &access);
        return;
    }
    if ((flags & O_ACCMODE) != O_WRONLY && !is_empty)
        report_open(touches, access);
    access.op = FILE_WRITE;
    if (!is_empty && touch->path.before == FILE_PRESENT && !is_special(touch->path.mode))
        access.true_field = TW_FIELD_IN_PLACE;
    if ((flags & O_ACCMODE) != O_RDONLY || is_empty)
        report_open(touches, access);
}

void touch_inherited(struct touches *touches, const struct program *previous,
                     const struct file_touch *touch, int fd, int flags)
{
    for (enum file_op op = FILE_READ; op <= FILE_WRITE; op++) {
        uint64_t before = tw_idmap_get(&previous->opened, opened_key(touch->path.name, op, false));
        struct file_touch inherited = *touch;
        struct access access = {.op = op, .touch = &inherited, .fd = fd};

        /* Any other descriptor that passes through a program has most likely leaked. */
        if (!before && fd <= 2)
            before = tw_idmap_get(&previous->opened, opened_key(touch->path.name, op, true));
        if (!before || (flags & O_ACCMODE) == (op == FILE_READ ? O_WRONLY : O_RDONLY))
            continue;
        unpack_before(&inherited.path, before);
        if (op == FILE_WRITE && (flags & O_APPEND) && inherited.path.before == FILE_PRESENT)
            access.true_field = TW_FIELD_IN_PLACE;
        report_open(touches, access);
    }
}
