#include "explain.h"

#include "settle.h"

#include <tracewire/sdk/base/clock.h>

#include <sys/param.h>

/* An idle CPU takes a woken task sooner than this, unless something is wrong. */
#define LONGEST_IDLE_EXIT TW_MILLISECOND

/* A waker that accounts for less than this part of the stretch is left out of the chain. */
#define LEAST_LINK_SHARE 10

/* A task that was waited for, by way of those before it. */
struct link {
    uint32_t task, before, depth;
    uint64_t ns;
};

struct walk {
    const struct delay *delay;
    struct delay_explanation *explanation;
    struct tw_idmap part_places, link_places;
    TW_ARRAY(struct link) links; /* the first is the task itself */
    bool out_of_memory;
};

static void add_part(struct walk *walk, struct delay_part part, struct delay_stretch stretch)
{
    struct delay_explanation *explanation = walk->explanation;
    uint64_t key = tw_idmap_key(part.runner + part.interrupt,
                                (part.cause * DELAY_LACKS + part.lack) * 2 + part.is_awaited);
    uint64_t place = tw_idmap_get(&walk->part_places, key);

    part.ns = part.lead_ns = delay_length(stretch);
    if (stretch.end_ns <= stretch.start_ns)
        return;
    if (!place) {
        walk->out_of_memory |= TW_ARRAY_ADD(&explanation->parts, part) < 0 ||
                               tw_idmap_put(&walk->part_places, key, explanation->parts.count) < 0;
        return;
    }

    /* A weighted vote, which the waiter with more than half of the time always wins. */
    struct delay_part *sum = &explanation->parts.items[place - 1];
    sum->ns += part.ns;
    if (sum->waiter == part.waiter && sum->cpu == part.cpu) {
        sum->lead_ns += part.ns;
    } else if (sum->lead_ns >= part.ns) {
        sum->lead_ns -= part.ns;
    } else {
        sum->lead_ns = part.ns - sum->lead_ns;
        sum->waiter = part.waiter;
        sum->cpu = part.cpu;
    }
}

static void add_unknown(struct walk *walk, const struct delay_task *waiter, enum delay_lack lack,
                        struct delay_stretch stretch)
{
    add_part(walk, (struct delay_part){.lack = lack, .waiter = waiter->number, .cpu = -1}, stretch);
}

/* Takes off the start of a stretch, up to that time, and returns it. */
static struct delay_stretch take_until(struct delay_stretch *stretch, int64_t time_ns)
{
    struct delay_stretch taken = {stretch->start_ns,
                                  MAX(stretch->start_ns, MIN(time_ns, stretch->end_ns))};

    stretch->start_ns = taken.end_ns;
    return taken;
}

/* Gives a CPU's time to the part, but for what its interrupts took. */
static void add_cpu_time(struct walk *walk, const struct delay_cpu *cpu, struct delay_part part,
                         struct delay_stretch rest)
{
    const struct delay_history *history = &cpu->interrupts;
    struct delay_part handler = {.cause = DELAY_CAUSE_IRQ, .waiter = part.waiter, .cpu = part.cpu};

    for (uint32_t i = delay_phase_at(history, rest.start_ns);
         i < history->phases.count && history->phases.items[i].start_ns < rest.end_ns; i++) {
        struct delay_stretch handled = delay_phase_within(history, i, rest);

        if (!(handler.interrupt = history->phases.items[i].other))
            continue;
        add_part(walk, part, take_until(&rest, handled.start_ns));
        add_part(walk, handler, take_until(&rest, handled.end_ns));
    }
    add_part(walk, part, rest);
}

static bool is_idle(const struct delay_phase *held)
{
    return held->state == DELAY_RUNNING && !held->other;
}

static enum delay_lack lack_of_switches(const struct delay_source *source)
{
    return source->is_filtered ? DELAY_LACKS_TASKS : DELAY_LACKS_RECORDS;
}

static struct delay_part holder_part(const struct walk *walk, const struct delay_cpu *cpu,
                                     const struct delay_phase *held, struct delay_stretch stretch)
{
    const struct delay_task *holder = delay_task(walk->delay, held->other);
    bool is_followed = holder ? delay_task_is_followed(holder) : !cpu->source->is_filtered;

    if (held->state != DELAY_RUNNING)
        return (struct delay_part){.lack = DELAY_LACKS_RECORDS};
    if (held->is_broken || (held->is_assumed && !is_followed))
        return (struct delay_part){.lack = lack_of_switches(cpu->source)};
    if (!holder && delay_length(stretch) > LONGEST_IDLE_EXIT)
        return (struct delay_part){.lack = cpu->source->is_filtered  ? DELAY_LACKS_TASKS
                                           : cpu->source->has_timers ? DELAY_LACKS_HOST
                                                                     : DELAY_LACKS_TIMERS};
    /* It had the CPU at both ends, and others outside the filter may have had it in between. */
    return (struct delay_part){.cause = DELAY_CAUSE_CPU,
                               .runner = held->other,
                               .lack = holder && !is_followed ? DELAY_LACKS_TASKS : 0};
}

static void add_holders(struct walk *walk, const struct delay_task *waiter,
                        const struct delay_cpu *cpu, struct delay_stretch rest)
{
    const struct delay_history *history = cpu ? &cpu->history : NULL;

    if (!history || !history->phases.count) {
        add_unknown(walk, waiter, lack_of_switches(waiter->source), rest);
        return;
    }
    add_unknown(walk, waiter,
                history->has_forgotten ? DELAY_LACKS_MEMORY : lack_of_switches(waiter->source),
                take_until(&rest, history->phases.items[0].start_ns));
    for (uint32_t i = delay_phase_at(history, rest.start_ns);
         i < history->phases.count && history->phases.items[i].start_ns < rest.end_ns; i++) {
        struct delay_stretch stretch = delay_phase_within(history, i, rest);
        struct delay_part part = holder_part(walk, cpu, &history->phases.items[i], stretch);

        part.waiter = waiter->number;
        part.cpu = cpu->number;
        add_cpu_time(walk, cpu, part, stretch);
    }
}

/* From when a CPU first went idle during a wait until it was last idle, if it did go idle. */
static bool find_idling(const struct delay_cpu *cpu, struct delay_stretch wait,
                        struct delay_stretch *idling)
{
    bool found = false;

    *idling = (struct delay_stretch){wait.end_ns, wait.end_ns};
    for (uint32_t i = cpu ? delay_phase_at(&cpu->history, wait.start_ns) : 0;
         cpu && i < cpu->history.phases.count; i++) {
        const struct delay_phase *held = &cpu->history.phases.items[i];
        struct delay_stretch stretch = delay_phase_within(&cpu->history, i, wait);

        if (held->start_ns > wait.end_ns)
            break;
        if (!is_idle(held) || held->is_assumed || held->start_ns < wait.start_ns)
            continue;
        *idling = (struct delay_stretch){found ? idling->start_ns : held->start_ns, stretch.end_ns};
        found = true;
    }
    return found;
}

/*
 * No event tells of throttling. But a CPU never goes idle while a task may run on it, so the task
 * was then throttled, or else had been moved to the CPU that took it in the end.
 */
static void add_runnable(struct walk *walk, const struct delay_task *task,
                         const struct delay_phase *phase, struct delay_stretch rest)
{
    const struct delay_phase *next =
        phase != delay_last_phase(&task->history) && phase[1].state == DELAY_RUNNING ? phase + 1
                                                                                     : phase;
    const struct delay_cpu *cpu = delay_cpu(task->source, phase->cpu < 0 ? next->cpu : phase->cpu);
    struct delay_part throttled = {
        .cause = DELAY_CAUSE_THROTTLED, .waiter = task->number, .cpu = phase->cpu};
    struct delay_stretch idling;
    bool went_idle =
        find_idling(cpu, (struct delay_stretch){phase->start_ns, rest.end_ns}, &idling);
    bool at_once = went_idle && phase->is_preempted && idling.start_ns == phase->start_ns;

    if (phase->state == DELAY_RUNNABLE && phase->cause == DELAY_CAUSE_THROTTLED) {
        add_part(walk, throttled, take_until(&rest, rest.end_ns));
    } else if (phase->cpu >= 0 && next->cpu != phase->cpu && !at_once) {
        add_holders(walk, task, cpu, take_until(&rest, idling.start_ns));
        cpu = delay_cpu(task->source, next->cpu);
    } else if (phase->state == DELAY_RUNNABLE && went_idle &&
               (phase->is_preempted || delay_length(idling) > LONGEST_IDLE_EXIT)) {
        add_part(walk, throttled, take_until(&rest, idling.end_ns));
    }
    add_holders(walk, task, cpu, rest);
}

static void add_task(struct walk *walk, uint32_t link, struct delay_stretch rest);

static uint32_t find_link(struct walk *walk, uint32_t before, uint32_t task)
{
    uint64_t key = tw_idmap_key(before, task);
    uint32_t link = tw_idmap_get(&walk->link_places, key);
    struct link made = {task, before, walk->links.items[before].depth + 1, 0};

    if (link || made.depth > DELAY_MAX_CHAIN)
        return link;
    if (TW_ARRAY_ADD(&walk->links, made) == 0 &&
        tw_idmap_put(&walk->link_places, key, walk->links.count - 1) == 0)
        return walk->links.count - 1;
    walk->out_of_memory = true;
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): DELAY_MAX_CHAIN bounds it */
static void add_sleep(struct walk *walk, uint32_t link, const struct delay_phase *phase,
                      struct delay_stretch stretch)
{
    const struct delay_task *task = delay_task(walk->delay, walk->links.items[link].task);
    struct delay_part part = {.cause = phase->cause, .waiter = task->number, .cpu = -1};

    if (phase->cause == DELAY_CAUSE_WORK) {
        uint32_t next = find_link(walk, link, phase->other);

        walk->links.items[next].ns += delay_length(stretch);
        if (next && (!phase->awaits_disk ||
                     delay_task_is_followed(delay_task(walk->delay, phase->other)))) {
            add_task(walk, next, stretch);
            return;
        }
        part.cause = next ? DELAY_CAUSE_DISK : DELAY_CAUSE_UNKNOWN;
        part.lack = next ? DELAY_LACKS_TASKS : DELAY_LACKS_MEMORY;
    } else if (phase->cause == DELAY_CAUSE_IRQ) {
        part.interrupt = phase->other;
        part.lack = phase->other                ? DELAY_LACKS_NOTHING
                    : task->source->is_filtered ? DELAY_LACKS_TASKS
                                                : DELAY_LACKS_INTERRUPTS;
        part.is_awaited = true;
    } else if (phase->cause == DELAY_CAUSE_UNKNOWN) {
        part.lack = task->source->has_waking ? DELAY_LACKS_RECORDS : DELAY_LACKS_WAKERS;
    }
    add_part(walk, part, stretch);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_phase(struct walk *walk, uint32_t link, const struct delay_phase *phase,
                      struct delay_stretch rest)
{
    const struct delay_task *task = delay_task(walk->delay, walk->links.items[link].task);
    struct delay_stretch known = take_until(&rest, delay_phase_known_until(task, phase, rest));
    struct delay_part work = {.cause = DELAY_CAUSE_WORK,
                              .runner = task->number,
                              .waiter = task->number,
                              .cpu = phase->cpu};

    add_unknown(walk, task, DELAY_LACKS_RECORDS, rest);
    if (known.end_ns == known.start_ns)
        return;
    if (phase->state == DELAY_RUNNING)
        add_cpu_time(walk, delay_cpu(task->source, phase->cpu), work, known);
    else if (phase->state == DELAY_RUNNABLE || phase->cause == DELAY_CAUSE_CPU)
        add_runnable(walk, task, phase, known);
    else
        add_sleep(walk, link, phase, known);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_task(struct walk *walk, uint32_t link, struct delay_stretch rest)
{
    const struct delay_task *task = delay_task(walk->delay, walk->links.items[link].task);
    const struct delay_history *history = &task->history;
    const struct delay_phase *phases = history->phases.items;

    if (!delay_task_is_followed(task) || !history->phases.count) {
        add_unknown(walk, task, lack_of_switches(task->source), rest);
        return;
    }

    /* Before its first wakeup it slept, or whoever made it was on the way to doing that. */
    struct delay_stretch before = take_until(&rest, phases[0].start_ns);
    if (phases[0].is_assumed && phases[0].state == DELAY_SLEEPING)
        add_phase(walk, link, phases, before);
    else
        add_unknown(walk, task, history->has_forgotten ? DELAY_LACKS_MEMORY : DELAY_LACKS_RECORDS,
                    before);
    for (uint32_t i = delay_phase_at(history, rest.start_ns);
         i < history->phases.count && phases[i].start_ns < rest.end_ns; i++)
        add_phase(walk, link, &phases[i], delay_phase_within(history, i, rest));
}

static void choose_chain(const struct walk *walk)
{
    struct delay_explanation *explanation = walk->explanation;
    uint64_t least_ns = 0;

    for (uint32_t at = 0;; least_ns = delay_length(explanation->stretch) / LEAST_LINK_SHARE) {
        uint32_t best = 0;

        for (uint32_t i = at + 1; i < walk->links.count; i++) {
            const struct link *link = &walk->links.items[i];

            if (link->before == at && link->ns >= least_ns &&
                (!best || link->ns > walk->links.items[best].ns))
                best = i;
        }
        if (!best)
            return;
        explanation->chain[explanation->chain_length++] = walk->links.items[best].task;
        at = best;
    }
}

static int compare_parts(const void *left, const void *right)
{
    const struct delay_part *a = left, *b = right;
    int order = TW_ARRAY_ORDER(b->ns, a->ns);

    order = order ? order : TW_ARRAY_ORDER(a->cause, b->cause);
    return order ? order : TW_ARRAY_ORDER(a->runner, b->runner);
}

int delay_explain(const struct delay *delay, const struct delay_task *task,
                  struct delay_stretch stretch, struct delay_explanation *explanation)
{
    const struct delay_history *history = &task->history;
    struct walk walk = {.delay = delay, .explanation = explanation};

    free(explanation->parts.items);
    *explanation = (struct delay_explanation){.task = task, .stretch = stretch};
    if (history->phases.count && history->phases.items[0].start_ns <= stretch.start_ns)
        explanation->first = history->phases.items[delay_phase_at(history, stretch.start_ns)];
    explanation->is_unfinished =
        history->phases.count && delay_last_phase(history)->state == DELAY_ENDED &&
        !task->has_ended &&
        history->phases.items[history->phases.count - 2].state != DELAY_RUNNING &&
        delay_last_phase(history)->start_ns == stretch.end_ns;
    if (TW_ARRAY_ADD(&walk.links, (struct link){.task = task->number}) < 0)
        return -ENOMEM;
    add_task(&walk, 0, stretch);
    choose_chain(&walk);
    TW_ARRAY_SORT(&explanation->parts, compare_parts);
    tw_idmap_finish(&walk.part_places);
    tw_idmap_finish(&walk.link_places);
    free(walk.links.items);
    return walk.out_of_memory ? -ENOMEM : 0;
}

static bool interrupt_at(const struct delay_cpu *cpu, int64_t time_ns,
                         struct delay_stretch *stretch)
{
    uint32_t at = delay_phase_at(&cpu->interrupts, time_ns);

    if (at + 1 >= cpu->interrupts.phases.count)
        return false;

    const struct delay_phase *phase = &cpu->interrupts.phases.items[at];
    *stretch = (struct delay_stretch){phase->start_ns, phase[1].start_ns};
    return phase->other && phase->start_ns <= time_ns;
}

bool delay_absence_at(const struct delay_task *task, int64_t time_ns, struct delay_stretch *stretch)
{
    const struct delay_phase *phases = task->history.phases.items;
    uint32_t count = task->history.phases.count;
    uint32_t first = delay_phase_at(&task->history, time_ns), end = first;

    if (count == 0 || phases[first].start_ns > time_ns || phases[first].state == DELAY_ENDED)
        return false;
    if (phases[first].state == DELAY_RUNNING)
        return interrupt_at(delay_cpu(task->source, phases[first].cpu), time_ns, stretch);
    while (first > 0 && phases[first - 1].state != DELAY_RUNNING)
        first--;
    while (end < count && phases[end].state != DELAY_RUNNING && phases[end].state != DELAY_ENDED)
        end++;
    if (end < count)
        *stretch = (struct delay_stretch){phases[first].start_ns, phases[end].start_ns};
    return end < count;
}
