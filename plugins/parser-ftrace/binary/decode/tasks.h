/* The name and thread group of each pid, which records do not carry. */
#ifndef FTRACE_BINARY_DECODE_TASKS_H
#define FTRACE_BINARY_DECODE_TASKS_H

#include "base/trace_header.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/idmap.h>

#define COMM_SIZE 16

#define RECENT_TASKS 64

struct task {
    int32_t pid;
    int32_t tgid;
    bool named;
    bool seen; /* set by tasks_set */
    uint8_t comm_length;
    char comm[COMM_SIZE];
};

/* All zeros knows no task. */
struct tasks {
    TW_ARRAY(struct task) entries;
    uint32_t recent[RECENT_TASKS]; /* places, by pid modulo their number */
    struct tw_idmap by_pid;        /* each one's place, from 1 */
};

void tasks_finish(struct tasks *tasks);

/* Take in saved_cmdlines and saved_tgids, which may be NULL. All return 0 or -ENOMEM. */
int tasks_parse_names(struct tasks *tasks, const char *text);
int tasks_parse_groups(struct tasks *tasks, const char *text);

/* What was seen happening, which those files no longer override. A tgid of -1 changes nothing. */
int tasks_set(struct tasks *tasks, int32_t pid, struct span comm, int32_t tgid);

/* NULL if the pid is not known. */
static inline struct task *tasks_find(struct tasks *tasks, int32_t pid)
{
    uint32_t *recent = &tasks->recent[(uint32_t)pid % RECENT_TASKS];

    if (*recent == 0 || tasks->entries.items[*recent - 1].pid != pid)
        *recent = (uint32_t)tw_idmap_get(&tasks->by_pid, pid);
    return *recent ? &tasks->entries.items[*recent - 1] : NULL;
}

/* Fills in what is known of the header's comm and tgid. The comm lasts until the next change. */
static inline void tasks_describe(struct tasks *tasks, struct trace_header *header)
{
    const struct task *task = tasks_find(tasks, header->pid);

    if (header->pid == 0)
        header->comm = span_of_string("<idle>");
    else if (task && task->named)
        header->comm = span_of(task->comm, task->comm_length);
    if (task)
        header->tgid = task->tgid;
}

#endif
