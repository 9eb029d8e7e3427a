#include "touch/order.h"

#include "touch/files.h"

#include <string.h>
#include <sys/ptrace.h>

/* A change that was seen has been made, so its thread only needs a processor to return. */
#define CHANGE_PATIENCE TW_SECOND

/* Whether the last name in `path` is one of the names in `text`. */
static bool last_name_is_in(const char *path, const char *text)
{
    if (!path || !text)
        return false;
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;
    length -= (size_t)(name - path);
    for (size_t span; *(text += strspn(text, "/")); text += span)
        if ((span = strcspn(text, "/")) == length && memcmp(text, name, length) == 0)
            return true;
    return false;
}

/* Different paths may lead to one file, so single names are compared. */
static bool leads_through(const struct pending_touch *call, const struct path_argument *changed)
{
    const char *texts[] = {call->path.file.name, call->path.file.real, call->to.file.name};
    for (size_t i = 0; i < TW_COUNT_OF(texts); i++)
        if (last_name_is_in(changed->file.name, texts[i]) ||
            last_name_is_in(changed->file.real, texts[i]))
            return true;
    return false;
}

static bool is_same_version(const struct path_argument *one, const struct path_argument *other)
{
    return one->file.before == FILE_PRESENT && other->file.before == FILE_PRESENT &&
           one->status.st_ino == other->status.st_ino && one->file.mtime_ns == other->file.mtime_ns;
}

static bool may_have_seen(const struct pending_touch *observer, int result,
                          const struct pending_touch *change)
{
    bool removes = change->kind == TOUCH_CALL_REMOVE || change->kind == TOUCH_CALL_RENAME;
    bool is_missing = touch_call_outcome(observer->kind, result) == TOUCH_MISSING;
    if (removes && (is_missing || files_needs_free_name(observer)) &&
        leads_through(observer, &change->path))
        return true;
    const struct path_argument *made =
        touch_call_has_two_paths(change->kind) ? &change->to : &change->path;
    return !is_missing && change->kind != TOUCH_CALL_REMOVE && leads_through(observer, made) &&
           !is_same_version(&observer->path, made);
}

/* The thread stays at its stop, which wait still reports. */
static bool await_result(struct tracer *tracer, const struct thread *thread, int64_t patience,
                         int *result)
{
    struct __ptrace_syscall_info info;
    int64_t until = tw_clock_now() + patience;
    for (bool runs = true; ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info) < 0;) {
        if (!runs)
            return false;
        runs = tracer_await_progress(tracer, thread, until);
    }
    *result = (int)info.exit.rval;
    return info.op == PTRACE_SYSCALL_INFO_EXIT;
}

void order_report_seen(struct tracer *tracer, const struct pending_touch *observer, int result)
{
    int outcome;
    for (struct pending_touch *each = tracer->tasks.touches; each; each = each->next)
        if (each->changes && !each->reported && may_have_seen(observer, result, each) &&
            await_result(tracer, each->thread, CHANGE_PATIENCE, &outcome))
            order_report(tracer, each, outcome);
}

void order_report(struct tracer *tracer, struct pending_touch *pending, int result)
{
    if (pending->reported)
        return;
    pending->reported = true;
    files_return(tracer, pending, result);
    order_report_seen(tracer, pending, result);
    files_report(tracer, pending, result);
}

void order_report_seen_by_exec(struct tracer *tracer, const char *filename, int result)
{
    struct pending_touch *observer =
        tracer->tasks.touches ? tasks_spare_touch(&tracer->tasks) : NULL;
    if (!observer)
        return;
    observer->kind = TOUCH_CALL_PROBE;
    observer->path.file.name = filename;
    order_report_seen(tracer, observer, result);
}

bool order_may_be_overtaken(const struct pending_touch *look_up, const struct pending_touch *change)
{
    return leads_through(look_up, &change->path) || leads_through(look_up, &change->to);
}

void order_report_overtaken(struct tracer *tracer, const struct pending_touch *change)
{
    int result;
    for (struct pending_touch *each = tracer->tasks.touches; each; each = each->next)
        if (files_is_file_call(each) && !each->changes && !each->reported &&
            order_may_be_overtaken(each, change) &&
            await_result(tracer, each->thread, LOOK_UP_PATIENCE, &result))
            order_report(tracer, each, result);
}
