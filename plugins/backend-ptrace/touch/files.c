#include "touch/files.h"

#include "sys/memory.h"
#include "touch/prediction.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The C library defines O_LARGEFILE as 0 on 64-bit machines, where callers may still pass it. */
#if defined(__x86_64__)
#define KERNEL_O_LARGEFILE 0100000
#else
#define KERNEL_O_LARGEFILE 0400000
#endif

/* An open with only these flags succeeds on any file that may be read. */
#define PLAIN_FLAGS                                                                                \
    (O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW | O_DIRECTORY | KERNEL_O_LARGEFILE)

#define FUSE_DEVICE makedev(10, 229)

static enum touch_call_kind kind_of(const struct pending_touch *pending)
{
    return pending->call.touch->call.kind;
}

static bool is_open(enum touch_call_kind kind)
{
    return kind == TOUCH_CALL_OPEN || kind == TOUCH_CALL_OPEN_HOW ||
           kind == TOUCH_CALL_OPEN_HANDLE || kind == TOUCH_CALL_CREAT;
}

static bool is_probe(enum touch_call_kind kind)
{
    return kind == TOUCH_CALL_PROBE || kind == TOUCH_CALL_PROBE_LINK ||
           kind == TOUCH_CALL_EXEC_CHECK;
}

/* Whether the call follows a symbolic link at the end of its first path. */
static bool follows_link(const struct pending_touch *pending)
{
    enum touch_call_kind kind = kind_of(pending);
    if (is_open(kind))
        return !(pending->flags & O_NOFOLLOW);
    if (kind == TOUCH_CALL_LINK)
        return pending->flags & AT_SYMLINK_FOLLOW;
    if (kind == TOUCH_CALL_PROBE || kind == TOUCH_CALL_EXEC_CHECK)
        return !(pending->flags & AT_SYMLINK_NOFOLLOW);
    return kind == TOUCH_CALL_TRUNCATE;
}

static void read_path(struct memory *memory, const struct call *call, uint8_t dirfd, uint8_t name,
                      struct path_argument *path)
{
    path->dirfd = call_dirfd(call, dirfd);
    path->file = (struct file_name){0};
    if (name && !call_arg(call, name)) /* with AT_EMPTY_PATH, newer kernels take it for "" */
        path->file.name = "";
    else if (name && memory_read_string(memory, call_arg(call, name), path->name, PATH_MAX) == 0)
        path->file.name = path->name;
}

/* openat2 can be told to take its descriptor for the root. */
static void read_open_how(struct memory *memory, struct pending_touch *pending, uint64_t address)
{
    struct open_how how = {0};
    memory_read(memory, address, &how, sizeof how);
    pending->flags = (int)how.flags;
    if ((how.resolve & RESOLVE_IN_ROOT) && pending->path.file.name) {
        const char *name = pending->path.file.name + strspn(pending->path.file.name, "/");
        pending->path.file.name = *name ? name : ".";
    }
}

static bool predict_open(const struct view *view, struct pending_touch *pending, int *result)
{
    int flags = pending->flags;
    const struct file_name *file = &pending->path.file;
    bool is_plain = !(flags & ~PLAIN_FLAGS);
    if (is_plain && !view->is_ours) /* the descriptor that it returns will tell all */
        return false;
    bool certain = look_up(view, &pending->path, follows_link(pending), is_plain ? R_OK : 0);
    pending->changes_names = (flags & O_CREAT) && file->before != FILE_PRESENT;
    if (!certain || kind_of(pending) != TOUCH_CALL_OPEN || (flags & O_CREAT))
        return false;
    *result = file->before == FILE_PRESENT ? 0 : -ENOENT;
    return *result ||
           (is_plain && (S_ISDIR(file->mode) || (S_ISREG(file->mode) && !(flags & O_DIRECTORY))));
}

static bool predict_probe(const struct view *view, struct pending_touch *pending, int *result)
{
    const struct touch_call_row *row = pending->call.touch;
    int access =
        strstr(row->name, "access") ? (int)call_arg(&pending->call, row->call.path + 1) : 0;
    bool certain = look_up(view, &pending->path, follows_link(pending), access);
    *result = pending->path.file.before == FILE_PRESENT ? 0 : -ENOENT;
    return certain && (*result || row->call.kind != TOUCH_CALL_EXEC_CHECK);
}

static void look_before_change(const struct view *view, struct pending_touch *pending)
{
    enum touch_call_kind kind = kind_of(pending);
    if (kind != TOUCH_CALL_SYMLINK)
        look_up(view, &pending->path, follows_link(pending), 0);
    look_up(view, &pending->to, false, 0);
    pending->changes_names = kind != TOUCH_CALL_TRUNCATE;
}

/* What can be read through a descriptor can be listed. */
static bool predict_list(const struct view *view, struct pending_touch *pending, int *result)
{
    struct path_argument *path = &pending->path;
    int error = look_up_descriptor(view, path, (int)pending->call.args[0]);
    path->file.name = "";
    path->file.base = path->file.real;
    *result = error ? -EBADF : S_ISDIR(path->file.mode) ? 0 : -EINVAL;
    return !error;
}

static void read_arguments(struct memory *memory, struct pending_touch *pending)
{
    const struct call *call = &pending->call;
    const struct touch_call *layout = &call->touch->call;
    read_path(memory, call, layout->dirfd, layout->path, &pending->path);
    read_path(memory, call, layout->to_dirfd, layout->to_path, &pending->to);
    pending->flags = layout->kind == TOUCH_CALL_CREAT ? O_CREAT | O_WRONLY | O_TRUNC
                                                      : (int)call_arg(call, layout->flags);
    if (layout->kind == TOUCH_CALL_OPEN_HOW)
        read_open_how(memory, pending, call_arg(call, layout->flags));
}

enum foresight { UNCERTAIN, CERTAIN, CERTAIN_IF_NAMES_STAY };

static enum foresight foresee(const struct view *view, struct pending_touch *pending,
                              bool may_look_up, int *result)
{
    enum touch_call_kind kind = kind_of(pending);
    if (is_probe(kind) && pending->path.file.name && !*pending->path.file.name) {
        *result = -EINVAL; /* this is fstat, which looks nothing up */
        return CERTAIN;
    }
    if (kind == TOUCH_CALL_LIST)
        return predict_list(view, pending, result) ? CERTAIN : UNCERTAIN;
    look_up_base(view, &pending->path);
    look_up_base(view, &pending->to);
    if (!may_look_up)
        return UNCERTAIN;

    bool certain = false;
    if (is_open(kind))
        certain = predict_open(view, pending, result);
    else if (is_probe(kind))
        certain = predict_probe(view, pending, result);
    else
        look_before_change(view, pending);
    return certain ? CERTAIN_IF_NAMES_STAY : UNCERTAIN;
}

bool files_enter(struct tracer *tracer, struct thread *thread, struct pending_touch *pending,
                 int *result)
{
    struct view view = prediction_view(tracer, thread, pending->root_text);
    uint64_t names_changed = tracer->tasks.names_changed;
    bool may_look_up = !tracer->traces_fuse_server;
    pending->root = view.root;

    struct lane *lane = tracer_unlock(tracer);
    read_arguments(lane->memory, pending);
    enum foresight foresight = foresee(&view, pending, may_look_up, result);
    tracer_lock(tracer, lane);

    if (pending->changes_names) {
        prediction_await(tracer, &pending->path);
        prediction_await(tracer, &pending->to);
    }
    if (foresight != CERTAIN_IF_NAMES_STAY)
        return foresight == CERTAIN;
    if (tracer->tasks.name_changes || tracer->tasks.names_changed != names_changed)
        return false;
    prediction_note(thread, &pending->path);
    return true;
}

/* The descriptor says which file it was. What was seen at the start says how that had been. */
static void look_after_open(struct tracer *tracer, const struct view *view,
                            struct pending_touch *pending, int fd)
{
    struct path_argument *path = &pending->path;
    struct file_name before = path->file;
    struct stat seen = before.before == FILE_PRESENT ? path->status : (struct stat){0};
    if (look_up_descriptor(view, path, fd) < 0)
        return;
    if (S_ISCHR(path->status.st_mode) && path->status.st_rdev == FUSE_DEVICE)
        tracer->traces_fuse_server = true;

    if (before.before == FILE_PRESENT && seen.st_dev == path->status.st_dev &&
        seen.st_ino == path->status.st_ino)
        path->file.mtime_ns = before.mtime_ns;
    else if ((pending->flags & O_CREAT) &&
             (before.before == FILE_ABSENT || (pending->flags & O_EXCL)))
        path->file.before = FILE_ABSENT;
    else if (pending->flags & (O_CREAT | O_TRUNC))
        path->file.before = FILE_UNKNOWN;
}

/* Only now does a new name have a real path and a type. */
static void look_after_making(const struct view *view, struct path_argument *path)
{
    look_up(view, path, false, 0);
    path->file.before = FILE_ABSENT;
}

void files_return(struct tracer *tracer, struct thread *thread, struct pending_touch *pending,
                  int result)
{
    enum touch_call_kind kind = kind_of(pending);
    if (result < 0)
        return;
    struct view view = prediction_view(tracer, thread, pending->root_text);
    if (is_open(kind))
        look_after_open(tracer, &view, pending, result);
    else if (tracer->traces_fuse_server)
        return;
    else if (kind == TOUCH_CALL_MAKE)
        look_after_making(&view, &pending->path);
    else if (pending->to.file.before == FILE_ABSENT)
        look_after_making(&view, &pending->to);
    else if (is_probe(kind) && pending->path.file.before == FILE_ABSENT) /* it has just appeared */
        look_up(&view, &pending->path, follows_link(pending), 0);
}

static enum file_op op_of(const struct pending_touch *pending)
{
    switch (kind_of(pending)) {
    case TOUCH_CALL_TRUNCATE:
    case TOUCH_CALL_MAKE:
        return FILE_WRITE;
    case TOUCH_CALL_REMOVE:
        return FILE_REMOVE;
    case TOUCH_CALL_RENAME:
        return pending->flags & RENAME_EXCHANGE ? FILE_EXCHANGE : FILE_RENAME;
    case TOUCH_CALL_LINK:
        return FILE_LINK;
    case TOUCH_CALL_SYMLINK:
        return FILE_SYMLINK;
    case TOUCH_CALL_LIST:
        return FILE_LIST;
    default:
        return FILE_PROBE;
    }
}

static void report_missing(struct tracer *tracer, const struct pending_touch *pending,
                           struct file_touch *touch, int result)
{
    bool has_second = pending->call.touch->call.to_path;
    if (has_second &&
        (touch->path.before == FILE_PRESENT || kind_of(pending) == TOUCH_CALL_SYMLINK))
        touch->path = touch->to;
    /* ENOTDIR is also what a call that needs a folder says of a file that is there. */
    if (kind_of(pending) == TOUCH_CALL_LIST ||
        (result == -ENOTDIR && touch->path.before == FILE_PRESENT))
        return;
    touch->path = (struct file_name){touch->path.name, touch->path.base, .before = FILE_ABSENT};
    touches_file(tracer->touches, FILE_MISSING, touch);
}

void files_report(struct tracer *tracer, pid_t pid, const struct pending_touch *pending, int result)
{
    struct file_touch touch = {pid, pending->time_ns, pending->root, pending->path.file,
                               pending->to.file};
    enum touch_call_kind kind = kind_of(pending);
    if (result == -ENOENT || result == -ENOTDIR) {
        report_missing(tracer, pending, &touch, result);
    } else if (result < 0) {
        return;
    } else if (is_open(kind)) {
        touches_open(tracer->touches, pending->flags, &touch);
    } else if (kind == TOUCH_CALL_LINK && touch.path.before == FILE_PRESENT &&
               pending->path.status.st_nlink == 0) { /* an O_TMPFILE gets its name */
        touch.path = touch.to;
        touches_file(tracer->touches, FILE_WRITE, &touch);
    } else {
        touches_file(tracer->touches, op_of(pending), &touch);
    }
}
