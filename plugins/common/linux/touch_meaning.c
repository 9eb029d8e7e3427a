/* What a file call and its result mean. Both backends come here, so they cannot disagree. */
#include "lexical_path.h"
#include "task_path.h"
#include "touch_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static bool wants_to_write(const struct file_call *call)
{
    if (touch_call_opens(call->kind))
        return !(call->flags & O_PATH) && (call->flags & (O_ACCMODE | O_CREAT | O_TRUNC));
    return call->kind >= TOUCH_CALL_TRUNCATE && call->kind <= TOUCH_CALL_SYMLINK;
}

static void report_failed(struct touches *touches, enum file_op op, const struct file_call *call,
                          struct file_touch touch, struct file_name name, bool writing)
{
    /* An empty name is ENOENT to the kernel, which says nothing about the folder. */
    if (op == FILE_MISSING && name.name && !*name.name)
        return;
    touch.path = (struct file_name){name.name, name.base, .before = FILE_ABSENT};
    /* A link may lead into a place that a gate forbids. */
    if (writing && !touch.root && !touch.mounts)
        touch.path.real = task_path_real(&touches->real, name.base, name.name, false);
    touch_report(touches, (struct access){.op = op,
                                          .touch = &touch,
                                          .true_field = writing ? TW_FIELD_WRITING : NULL,
                                          .result = op == FILE_DENIED ? call->result : 0,
                                          .fd = -1});
}

/* The kernel does not say which path of a rename it refused, and the call needed both. */
static void report_denied(struct touches *touches, const struct file_call *call,
                          const struct file_touch *touch)
{
    if (call->kind != TOUCH_CALL_LINK && call->kind != TOUCH_CALL_SYMLINK)
        report_failed(touches, FILE_DENIED, call, *touch, touch->path, wants_to_write(call));
    if (touch_call_has_two_paths(call->kind))
        report_failed(touches, FILE_DENIED, call, *touch, touch->to, true);
}

/* Such a path is spelled as a folder that may well be there. */
static bool ends_in_dots(const char *name, int result)
{
    const char *last = name ? strrchr(name, '/') : NULL;

    return last && (strcmp(last, "/..") == 0 || (result == -ENOTDIR && strcmp(last, "/.") == 0));
}

/* ENOENT can be about either path, and ENOTDIR is also said of a file that is there. */
static void report_missing(struct touches *touches, const struct file_call *call,
                           const struct file_touch *touch)
{
    bool has_two = touch_call_has_two_paths(call->kind);
    bool is_second =
        call->kind == TOUCH_CALL_SYMLINK || (has_two && touch->path.before == FILE_PRESENT);
    struct file_name name = is_second ? touch->to : touch->path;

    if (call->kind == TOUCH_CALL_LIST ||
        (call->result == -ENOTDIR && name.before == FILE_PRESENT) ||
        ends_in_dots(name.name, call->result))
        return;
    if (name.before == FILE_UNKNOWN && has_two && !is_second)
        name.name = NULL;
    report_failed(touches, FILE_MISSING, call, *touch, name,
                  wants_to_write(call) && (is_second || call->kind != TOUCH_CALL_LINK));
}

static enum file_op op_of(const struct file_call *call, struct file_touch *touch)
{
    switch (call->kind) {
    case TOUCH_CALL_MAKE:
        touch->path.before = FILE_ABSENT;
        return FILE_WRITE;
    case TOUCH_CALL_TRUNCATE:
        return FILE_WRITE;
    case TOUCH_CALL_SET_TIMES:
        return FILE_TOUCH;
    case TOUCH_CALL_REMOVE:
        return FILE_REMOVE;
    case TOUCH_CALL_RENAME:
        if (call->flags & RENAME_NOREPLACE)
            touch->to.before = FILE_ABSENT;
        return call->flags & RENAME_EXCHANGE ? FILE_EXCHANGE : FILE_RENAME;
    case TOUCH_CALL_LINK:
        if (!call->gave_first_name)
            return FILE_LINK;
        touch->path = touch->to;
        touch->path.before = FILE_ABSENT;
        return FILE_WRITE;
    case TOUCH_CALL_SYMLINK:
        return FILE_SYMLINK;
    case TOUCH_CALL_LIST:
        return FILE_LIST;
    default:
        return FILE_PROBE;
    }
}

static void report_done(struct touches *touches, const struct file_call *call,
                        struct file_touch *touch)
{
    struct access access = {.op = op_of(call, touch), .touch = touch, .fd = -1};

    if (access.op == FILE_EXCHANGE || access.op == FILE_SYMLINK)
        access.true_field = access.op == FILE_EXCHANGE ? TW_FIELD_EXCHANGE : TW_FIELD_SYMBOLIC;
    touch_report(touches, access);
}

static void before_replace(struct touches *touches, const struct file_name *name)
{
    if (name->before != FILE_PRESENT || !S_ISREG(name->mode))
        return;

    const char *real =
        name->real ? name->real : lexical_path(&touches->path, NULL, name->base, name->name);
    if (real)
        hashes_before_replace(touches->hashes, real);
}

void touches_before_call(struct touches *touches, enum touch_call_kind kind, int flags,
                         const struct file_name *path, const struct file_name *to)
{
    if (!touches->hashes)
        return;
    if (kind == TOUCH_CALL_RENAME)
        before_replace(touches, to);
    if (touch_call_opens(kind) ? flags & O_TRUNC
                               : kind == TOUCH_CALL_TRUNCATE || kind == TOUCH_CALL_REMOVE ||
                                     (kind == TOUCH_CALL_RENAME && (flags & RENAME_EXCHANGE)))
        before_replace(touches, path);
}

void touches_call(struct touches *touches, const struct file_call *call,
                  const struct file_touch *seen)
{
    struct file_touch touch = *seen;

    /* With an empty path, a stat is an fstat. */
    if (touch_call_probes(call->kind) && touch.path.name && !*touch.path.name)
        return;
    switch (touch_call_outcome(call->kind, call->result)) {
    case TOUCH_DONE:
        if (touch_call_opens(call->kind)) {
            if (call->flags & O_ACCMODE)
                touch_origins_open(touches, touch.pid, touch.path.name, call->result);
            touch_opened(touches, call->flags, &touch);
        } else {
            report_done(touches, call, &touch);
        }
        break;
    case TOUCH_MISSING:
        report_missing(touches, call, &touch);
        break;
    case TOUCH_DENIED:
        report_denied(touches, call, &touch);
        break;
    case TOUCH_EXISTS:
        report_failed(touches, FILE_EXISTS, call, touch, touch.path, false);
        break;
    case TOUCH_NO_EVENT:
        break;
    }
}
