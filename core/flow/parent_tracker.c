#include "flow/parent_tracker.h"

#include <stdlib.h>

#include <tracewire/message.h>

#include "base/array.h"

struct process {
    struct parent_link next_link; /* the link that its next exec will have */
    uint64_t *execs;
    size_t exec_count;
};

static struct process *as_process(uint64_t value)
{
    return (struct process *)(uintptr_t)value;
}

static struct process *find(const struct parent_tracker *tracker, int32_t pid)
{
    return as_process(tw_idmap_get(&tracker->processes, (uint32_t)pid));
}

static struct process *add(struct parent_tracker *tracker, int32_t pid)
{
    struct process *process = calloc(1, sizeof(*process));

    if (process && tw_idmap_put(&tracker->processes, (uint32_t)pid, (uintptr_t)process)) {
        free(process);
        return NULL;
    }
    return process;
}

static void process_destroy(struct process *process)
{
    if (process)
        free(process->execs);
    free(process);
}

bool parent_tracker_fork(struct parent_tracker *tracker, int32_t parent, int32_t child)
{
    const struct process *forker;
    struct process *process;

    parent_tracker_exit(tracker, child);
    forker = find(tracker, parent);
    if (!forker || forker->next_link.kind == TW_LINK_NONE)
        return true;
    process = add(tracker, child);
    if (process)
        process->next_link = (struct parent_link){TW_LINK_SPAWN, forker->next_link.id};
    return process != NULL;
}

bool parent_tracker_exec(struct parent_tracker *tracker, int32_t pid, uint64_t id, bool succeeded,
                         struct parent_link *link)
{
    struct process *process = find(tracker, pid);

    *link = (struct parent_link){TW_LINK_NONE, 0};
    if (!process && !(process = add(tracker, pid)))
        return false;
    *link = process->next_link;
    if (succeeded)
        process->next_link = (struct parent_link){TW_LINK_BECOME, id};
    if (!ARRAY_RESERVE(process->execs, process->exec_count))
        return false;
    process->execs[process->exec_count++] = id;
    return true;
}

const uint64_t *parent_tracker_execs(const struct parent_tracker *tracker, int32_t pid,
                                     size_t *count)
{
    const struct process *process = find(tracker, pid);

    *count = process ? process->exec_count : 0;
    return process ? process->execs : NULL;
}

void parent_tracker_exit(struct parent_tracker *tracker, int32_t pid)
{
    process_destroy(as_process(tw_idmap_remove(&tracker->processes, (uint32_t)pid)));
}

void parent_tracker_clear(struct parent_tracker *tracker)
{
    for (size_t i = 0; i < tracker->processes.capacity; i++)
        process_destroy(as_process(tracker->processes.slots[i].value));
    tw_idmap_finish(&tracker->processes);
}
