#include "binary/decode/tasks.h"

#include <errno.h>

void tasks_finish(struct tasks *tasks)
{
    TW_ARRAY_FINISH(&tasks->entries);
    tw_idmap_finish(&tasks->by_pid);
}

static struct task *task_ensure(struct tasks *tasks, int32_t pid)
{
    struct task *task = tasks_find(tasks, pid);

    if (task)
        return task;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items */
    if (TW_ARRAY_ADD(&tasks->entries, (struct task){.pid = pid, .tgid = -1}) < 0 ||
        tw_idmap_put(&tasks->by_pid, pid, tasks->entries.count) < 0)
        return NULL;
    return tasks_find(tasks, pid);
}

static void task_name(struct task *task, struct span comm)
{
    task->named = true;
    task->comm_length = span_length(comm) < COMM_SIZE ? span_length(comm) : COMM_SIZE;
    memcpy(task->comm, comm.at, task->comm_length);
}

static bool take_pid(struct span *line, int32_t *pid)
{
    return span_take_int(line, pid) && span_take(line, " ");
}

/* A comm may hold newlines, so it goes on until a line starts with a pid. */
static struct span take_entry(struct span *rest)
{
    struct span entry = span_take_line(rest);
    int32_t pid;

    for (struct span next = *rest; !span_empty(next) && !take_pid(&next, &pid); next = *rest)
        entry.end = span_take_line(rest).end;
    return entry;
}

int tasks_parse_names(struct tasks *tasks, const char *text)
{
    for (struct span rest = span_of_string(text ? text : ""); !span_empty(rest);) {
        struct span entry = take_entry(&rest);
        int32_t pid;

        if (!take_pid(&entry, &pid) || span_is(entry, "<...>"))
            continue;
        struct task *task = task_ensure(tasks, pid);
        if (!task)
            return -ENOMEM;
        if (!task->seen)
            task_name(task, entry);
    }
    return 0;
}

int tasks_parse_groups(struct tasks *tasks, const char *text)
{
    for (struct span rest = span_of_string(text ? text : ""); !span_empty(rest);) {
        struct span line = span_take_line(&rest);
        int32_t pid;
        int32_t tgid;

        if (!take_pid(&line, &pid) || !span_take_int(&line, &tgid) || tgid == 0)
            continue;
        struct task *task = task_ensure(tasks, pid);
        if (!task)
            return -ENOMEM;
        if (!task->seen)
            task->tgid = tgid;
    }
    return 0;
}

int tasks_set(struct tasks *tasks, int32_t pid, struct span comm, int32_t tgid)
{
    struct task *task = task_ensure(tasks, pid);

    if (!task)
        return -ENOMEM;
    task->seen = true;
    task_name(task, comm);
    if (tgid >= 0)
        task->tgid = tgid;
    return 0;
}
