#include "fast/logs.h"

#include "sys/memory.h"
#include "touch/files.h"
#include "touch/order.h"

#include <string.h>

/* Copies the string at `*text`, and steps over it. NULL if it does not end in time. */
static const char *take_string(const char **text, const char *end, char out[PATH_MAX])
{
    size_t room = end - *text < PATH_MAX ? (size_t)(end - *text) : PATH_MAX;
    const char *after = memccpy(out, *text, '\0', room);
    *text += after ? (size_t)(after - out) : room;
    return after ? out : NULL;
}

/* Reports the entry that is next, within the bytes that are used. Returns whether it made sense. */
static bool report_entry(struct tracer *tracer, struct open_log *log, size_t used)
{
    const char *start = log->shared->entries + log->taken;
    struct pending_touch *pending = tasks_spare_touch(&tracer->tasks);
    struct log_entry entry;
    if (!pending || used - log->taken < sizeof entry)
        return false;
    memcpy(&entry, start, sizeof entry);
    if (entry.size < sizeof entry || entry.size > used - log->taken ||
        (entry.flags & STUB_WRITE_FLAGS))
        return false;

    struct path_argument *path = &pending->path;
    const char *text = start + sizeof entry, *end = start + entry.size;
    path->file.name = take_string(&text, end, path->name);
    path->file.base = take_string(&text, end, path->base);
    if (!path->file.name || !path->file.base || !take_string(&text, end, path->real))
        return false;
    if (entry.result >= 0) {
        path->file.real = path->real;
        path->status = entry.status;
        path->file.opened = &path->status;
        path_note_status(path);
    }
    pending->thread = log->owner->threads;
    pending->kind = TOUCH_CALL_OPEN;
    pending->flags = entry.flags;
    pending->time_ns = tw_clock_from_timespec(entry.time);
    log->taken += entry.size;
    order_report_seen(tracer, pending, (int)entry.result);
    files_report(tracer, pending, (int)entry.result);
    return true;
}

static void report_log(struct tracer *tracer, struct open_log *log)
{
    size_t used = log->shared->used;
    bool is_sound =
        open_log_is_intact(log) && used >= log->taken && used <= sizeof log->shared->entries;
    while (is_sound && log->taken < used)
        is_sound = report_entry(tracer, log, used);
    if (is_sound)
        return;
    touches_skipped(tracer->touches, log->owner->pid, tracer->now, TW_EVENT_FILE, "overwritten",
                    "this program overwrote the log of its opens, so some may be missing "
                    "(--fast-opens off avoids this)");
    open_log_retire(log);
    log->owner = NULL;
}

void logs_report(struct tracer *tracer)
{
    for (struct open_log *log = tracer->tasks.logs; log; log = log->next)
        if (log->owner && log->owner->threads)
            report_log(tracer, log);
}

void logs_tick(struct tracer *tracer)
{
    logs_report(tracer);
    if (tracer->tasks.logs)
        tracer_tick_by(tracer, tracer->now + LOG_REPORT_INTERVAL);
}

static bool is_opening_changed(struct tracer *tracer, const struct open_log *log,
                               const struct pending_touch *change)
{
    const struct thread *thread = log->owner->threads;
    struct pending_touch *look_up = tasks_spare_touch(&tracer->tasks);
    if (!look_up)
        return false;
    memory_begin(tracer->memory, thread->tid, tracer_file(tracer, thread, TASK_FOLDER));
    if (memory_read_string(tracer->memory, log->shared->saved[1], look_up->path.name, PATH_MAX) ==
        0)
        look_up->path.file.name = look_up->path.name;
    memory_end(tracer->memory);
    return order_may_be_overtaken(look_up, change);
}

void logs_report_overtaken(struct tracer *tracer, const struct pending_touch *change)
{
    if (!change->changes || change->reported)
        return;
    for (struct open_log *log = tracer->tasks.logs; log; log = log->next) {
        uint64_t used = log->shared->used;
        if (!log->owner || !log->owner->threads || !log->shared->calling ||
            !is_opening_changed(tracer, log, change))
            continue;
        int64_t until = tw_clock_now() + LOOK_UP_PATIENCE;
        while (log->shared->calling && log->shared->used == used &&
               tracer_await_progress(tracer, log->owner->threads, until))
            continue;
    }
    logs_report(tracer);
}

void logs_process_gone(struct tracer *tracer, const struct process *process)
{
    if (process->log && process->log->owner == process && process->log->shared->calling)
        touches_skipped(tracer->touches, process->pid, tracer->now, TW_EVENT_FILE, "killed",
                        "this program was killed during a call, whose result is not known");
}
