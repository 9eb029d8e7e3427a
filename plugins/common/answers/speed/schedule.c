#include "answers/speed/schedule.h"

#include <sys/param.h>

struct entry {
    uint64_t key;
    uint32_t task;
};

/* The least key is first. */
struct heap {
    struct entry *entries;
    uint32_t count;
};

/* make walks its whole graph before it comes back to a job that was not ready in time. */
struct sweep {
    uint64_t key; /* of the job that it started last; 0 if it has come to the end */
    uint32_t ready;
};

struct play {
    const struct schedule *schedule;
    struct what_if what_if;
    struct outcome *outcome;
    uint32_t *waits;      /* by task: those that are left */
    struct sweep *sweeps; /* by sweeper */
    struct heap ready, running;
    uint64_t memory_kb;
    uint32_t busy_slots;
};

void schedule_finish(struct schedule *schedule)
{
    TW_ARRAY_FINISH(&schedule->tasks);
    TW_ARRAY_FINISH(&schedule->followers);
}

int schedule_add_wait(struct schedule *schedule, uint32_t earlier, uint32_t later, uint32_t group)
{
    struct task *tasks = schedule->tasks.items;

    if (TW_ARRAY_ADD(&schedule->followers,
                     (struct follower){later, tasks[earlier].first_follower, group}) < 0)
        return -ENOMEM;
    tasks[earlier].first_follower = schedule->followers.count;
    tasks[later].waits++;
    return 0;
}

static void push(struct heap *heap, struct entry entry)
{
    uint32_t at = heap->count++;

    for (; at > 0 && heap->entries[(at - 1) / 2].key > entry.key; at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
}

static struct entry pop(struct heap *heap)
{
    struct entry *entries = heap->entries, first = entries[0], last = entries[--heap->count];
    size_t at = 0;

    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= last.key)
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return first;
}

static uint32_t slots_of(const struct play *play, uint32_t task)
{
    return MIN(play->schedule->tasks.items[task].slots,
               play->what_if.counts_cores ? play->what_if.slots : 1);
}

static bool is_lifted(const struct play *play, const struct follower *follower)
{
    return follower->group &&
           (play->what_if.lifted == EVERY_TOOL ? !(follower->group & SCRIPT_GROUP)
                                               : play->what_if.lifted == follower->group);
}

static void start(struct play *play, uint32_t index)
{
    const struct task *task = &play->schedule->tasks.items[index];
    uint64_t cut_ns = (play->what_if.cuts_ns ? play->what_if.cuts_ns[index] : 0) +
                      (play->what_if.is_untraced ? task->held_ns : 0);
    struct outcome *outcome = play->outcome;

    play->busy_slots += slots_of(play, index);
    play->memory_kb += task->takes_kb;
    outcome->peak_slots = MAX(outcome->peak_slots, play->busy_slots);
    outcome->peak_memory_kb = MAX(outcome->peak_memory_kb, play->memory_kb);
    push(&play->running,
         (struct entry){outcome->wall_ns + task->length_ns - MIN(cut_ns, task->length_ns), index});
}

static void make_ready(struct play *play, uint32_t index)
{
    const struct task *task = &play->schedule->tasks.items[index];
    struct sweep *sweep = &play->sweeps[task->sweeper];
    uint64_t key = task->rank, span = play->schedule->rank_span;

    if (slots_of(play, index) == 0) {
        start(play, index);
        return;
    }
    if (task->sweeper && key < sweep->key)
        key += howmany(sweep->key - key, span) * span;
    sweep->ready++;
    push(&play->ready, (struct entry){key, index});
}

static void start_next(struct play *play)
{
    struct entry next = pop(&play->ready);
    struct sweep *sweep = &play->sweeps[play->schedule->tasks.items[next.task].sweeper];

    sweep->key = --sweep->ready ? next.key : 0;
    start(play, next.task);
}

static void end_next(struct play *play)
{
    struct entry ended = pop(&play->running);
    const struct task *task = &play->schedule->tasks.items[ended.task];

    play->outcome->wall_ns = ended.key;
    play->busy_slots -= slots_of(play, ended.task);
    play->memory_kb -= MIN(task->frees_kb, play->memory_kb);
    for (uint32_t at = task->first_follower; at;) {
        const struct follower *follower = &play->schedule->followers.items[at - 1];

        if (!is_lifted(play, follower) && --play->waits[follower->task] == 0)
            make_ready(play, follower->task);
        at = follower->next;
    }
}

static void run(struct play *play)
{
    const struct schedule *schedule = play->schedule;

    for (uint32_t i = 0; i < schedule->tasks.count; i++)
        play->waits[i] = schedule->tasks.items[i].waits;
    for (uint32_t i = 0; i < schedule->followers.count; i++)
        play->waits[schedule->followers.items[i].task] -=
            is_lifted(play, &schedule->followers.items[i]);
    for (uint32_t i = 0; i < schedule->tasks.count; i++) {
        if (play->waits[i] == 0)
            make_ready(play, i);
    }
    while (play->ready.count || play->running.count) {
        if (play->ready.count &&
            slots_of(play, play->ready.entries[0].task) <= play->what_if.slots - play->busy_slots)
            start_next(play);
        else
            end_next(play);
    }
}

int schedule_play(const struct schedule *schedule, struct what_if what_if, struct outcome *outcome)
{
    size_t count = (size_t)schedule->tasks.count + 1;
    struct play play = {
        .schedule = schedule,
        .what_if = what_if,
        .outcome = outcome,
        .waits = calloc(count, sizeof(uint32_t)),
        .sweeps = calloc(count, sizeof(struct sweep)),
        .ready.entries = calloc(count, sizeof(struct entry)),
        .running.entries = calloc(count, sizeof(struct entry)),
    };
    bool has_memory = play.waits && play.sweeps && play.ready.entries && play.running.entries;

    *outcome = (struct outcome){0};
    if (has_memory)
        run(&play);
    free(play.waits);
    free(play.sweeps);
    free(play.ready.entries);
    free(play.running.entries);
    return has_memory ? 0 : -ENOMEM;
}
