#include "flow/parent_tracker.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/array.h>

#include <stdlib.h>

struct process {
    struct parent_link next_link; /* the link that its next exec will have */
    TW_ARRAY(uint64_t) execs;
};

static struct process *find(const struct parent_tracker *tracker, int32_t pid)
{
    return tw_idmap_get_ptr(&tracker->processes, (uint32_t)pid);
}

static struct process *add(struct parent_tracker *tracker, int32_t pid)
{
    struct process *process = calloc(1, sizeof(*process));

    if (process && tw_idmap_put_ptr(&tracker->processes, (uint32_t)pid, process) < 0) {
        free(process);
        return NULL;
    }
    return process;
}

static void process_destroy(struct process *process)
{
    if (process)
        free(process->execs.items);
    free(process);
}

int parent_tracker_fork(struct parent_tracker *tracker, int32_t parent, int32_t child)
{
    const struct process *forker;
    struct process *process;

    parent_tracker_exit(tracker, child);
    forker = find(tracker, parent);
    if (!forker || forker->next_link.kind == TW_LINK_NONE)
        return 0;
    process = add(tracker, child);
    if (process)
        process->next_link = (struct parent_link){TW_LINK_SPAWN, forker->next_link.id};
    return process ? 0 : -ENOMEM;
}

int parent_tracker_exec(struct parent_tracker *tracker, int32_t pid, uint64_t id, bool succeeded,
                        struct parent_link *link)
{
    struct process *process = find(tracker, pid);

    *link = (struct parent_link){TW_LINK_NONE, 0};
    if (!process && !(process = add(tracker, pid)))
        return -ENOMEM;
    *link = process->next_link;
    if (succeeded)
        process->next_link = (struct parent_link){TW_LINK_BECOME, id};
    return TW_ARRAY_ADD(&process->execs, id);
}

uint64_t parent_tracker_program(const struct parent_tracker *tracker, int32_t pid)
{
    const struct process *process = find(tracker, pid);

    return process ? process->next_link.id : 0;
}

const uint64_t *parent_tracker_execs(const struct parent_tracker *tracker, int32_t pid,
                                     size_t *count)
{
    const struct process *process = find(tracker, pid);

    *count = process ? process->execs.count : 0;
    return process ? process->execs.items : NULL;
}

void parent_tracker_exit(struct parent_tracker *tracker, int32_t pid)
{
    process_destroy(tw_idmap_remove_ptr(&tracker->processes, (uint32_t)pid));
}

void parent_tracker_finish(struct parent_tracker *tracker)
{
    struct process *process;

    for (size_t at = 0; (process = tw_idmap_next_ptr(&tracker->processes, &at, NULL));)
        process_destroy(process);
    tw_idmap_finish(&tracker->processes);
}
