#include "touch/files.h"

#include "emit/send.h"
#include "sys/memory.h"

#include <errno.h>
#include <linux/openat2.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define FUSE_DEVICE makedev(10, 229)

bool files_is_file_call(const struct pending_touch *pending)
{
    return pending->kind != TOUCH_CALL_NONE && pending->kind <= TOUCH_CALL_LIST;
}

bool files_needs_free_name(const struct pending_touch *pending)
{
    enum touch_call_kind kind = pending->kind;
    if (touch_call_opens(kind))
        return (pending->flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    return kind == TOUCH_CALL_MAKE || kind == TOUCH_CALL_LINK || kind == TOUCH_CALL_SYMLINK;
}

/* Whether the call follows a symbolic link at the end of its first path. */
static bool follows_link(const struct pending_touch *pending)
{
    return touch_call_opens(pending->kind)
               ? !(pending->flags & O_NOFOLLOW)
               : touch_call_follows(pending->kind, (unsigned)pending->flags);
}

static void read_path(struct memory *memory, const struct call *call, uint8_t dirfd, uint8_t name,
                      struct path_argument *path)
{
    path->dirfd = call_dirfd(call, dirfd);
    path->file = (struct file_name){0};
    *path->name = '\0';
    /* With AT_EMPTY_PATH, newer kernels take a null pointer for "". */
    if (name && (!call_arg(call, name) ||
                 memory_read_string(memory, call_arg(call, name), path->name, PATH_MAX) == 0))
        path->file.name = path->name;
}

/* openat2 can be told to take its descriptor for the root. */
static void read_open_how(struct memory *memory, struct pending_touch *pending, uint64_t address)
{
    struct open_how how = {0};
    if (memory_read(memory, address, &how, sizeof how) < 0)
        how.flags = O_RDWR; /* it may have been either */
    pending->flags = (int)how.flags;
    if ((how.resolve & RESOLVE_IN_ROOT) && pending->path.file.name) {
        char *name = pending->path.name;
        const char *rest = name + strspn(name, "/");
        memmove(name, *rest ? rest : ".", *rest ? strlen(rest) + 1 : 2);
    }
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

/* The answer may have to come from a FUSE server that is waiting for the tracer. */
static void look(const struct tracer *tracer, const struct view *view, struct path_argument *path,
                 bool follow)
{
    if (!tracer->traces_fuse_server)
        look_up(view, path, follow);
}

bool files_enter(struct tracer *tracer, struct pending_touch *pending)
{
    enum touch_call_kind kind = pending->kind;
    read_arguments(tracer->memory, pending);
    if (touch_call_probes(kind) && pending->path.file.name && !*pending->path.file.name)
        return false; /* this is fstat, which looks nothing up */
    if (!(tracer->settings.collected & TW_COLLECTED_FILE))
        return true;

    struct view view = tracer_view(tracer, pending->thread, pending->root_text);
    pending->root = view.root;
    look_up_base(&view, &pending->path);
    look_up_base(&view, &pending->to);
    pending->changes =
        touch_call_opens(kind) ? pending->flags & (O_CREAT | O_TRUNC) : kind <= TOUCH_CALL_SYMLINK;
    if (pending->changes && kind != TOUCH_CALL_SYMLINK)
        look(tracer, &view, &pending->path, follows_link(pending));
    look(tracer, &view, &pending->to, false);
    touches_before_call(tracer->touches, kind, pending->flags, &pending->path.file,
                        &pending->to.file);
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

    if (files_needs_free_name(pending) ||
        ((pending->flags & O_CREAT) && before.before == FILE_ABSENT))
        path->file.before = FILE_ABSENT;
    else if (before.before == FILE_PRESENT && seen.st_dev == path->status.st_dev &&
             seen.st_ino == path->status.st_ino)
        path->file.mtime_ns = before.mtime_ns;
    else if (pending->changes)
        path->file.before = FILE_UNKNOWN;
}

/* Only now does a new name have a real path and a type. */
static void look_after_making(const struct tracer *tracer, const struct view *view,
                              struct path_argument *path)
{
    look(tracer, view, path, false);
    path->file.before = FILE_ABSENT;
}

/* ENOTDIR is also said of a file that is there, if its name ends as a folder's does. */
static void look_after_not_a_folder(const struct tracer *tracer, const struct view *view,
                                    struct path_argument *path)
{
    if (!path->file.name)
        return;
    char *end = path->name + strlen(path->name);
    while (end > path->name + 1 && (end[-1] == '/' || (end[-1] == '.' && end[-2] == '/')))
        *--end = '\0';
    look(tracer, view, path, false);
}

void files_return(struct tracer *tracer, struct pending_touch *pending, int result)
{
    enum touch_call_kind kind = pending->kind;
    struct path_argument *path = &pending->path;
    bool is_done = touch_call_outcome(kind, result) == TOUCH_DONE;
    if (!(tracer->settings.collected & TW_COLLECTED_FILE) || (!is_done && result != -ENOTDIR))
        return;
    struct view view = tracer_view(tracer, pending->thread, pending->root_text);
    if (!is_done) {
        if (kind != TOUCH_CALL_SYMLINK)
            look_after_not_a_folder(tracer, &view, path);
        look_after_not_a_folder(tracer, &view, &pending->to);
    } else if (touch_call_opens(kind)) {
        look_after_open(tracer, &view, pending, result);
    } else if (kind == TOUCH_CALL_LIST) {
        look_up_descriptor(&view, path, (int)pending->call.args[0]);
        path->file.name = "";
        path->file.base = path->file.real;
    } else if (kind == TOUCH_CALL_MAKE) {
        look_after_making(tracer, &view, path);
    } else if (touch_call_probes(kind)) {
        look(tracer, &view, path, follows_link(pending));
        if (path->file.before == FILE_ABSENT) /* it has gone since */
            path->file.before = FILE_UNKNOWN;
    } else if (pending->to.file.before == FILE_ABSENT) {
        look_after_making(tracer, &view, &pending->to);
    }
}

void files_report(struct tracer *tracer, const struct pending_touch *pending, int result)
{
    const struct path_argument *path = &pending->path;
    struct file_call call = {
        .kind = pending->kind,
        .flags = pending->flags,
        .result = result,
        .gave_first_name = path->file.before == FILE_PRESENT && path->status.st_nlink == 0,
    };
    struct file_touch touch = {pending->thread->process->pid, pending->time_ns, pending->root,
                               path->file, .to = pending->to.file};
    if (pending->thread->process->isolated && (tracer->settings.collected & TW_COLLECTED_FILE))
        touch.mounts = touches_mounts_of(
            tracer->touches, tracer_file(tracer, pending->thread, TASK_FOLDER), pending->root);
    touches_call(tracer->touches, &call, &touch);
    tracer_flush_soon(tracer);
}
