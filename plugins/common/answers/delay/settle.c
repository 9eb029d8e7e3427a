#include "settle.h"

/* At 16 bytes each. Those of the last quarter are not settled when the rest are. */
#define MAX_PHASES    (UINT64_C(2) << 20)
#define RECENT_PHASES (MAX_PHASES / 4)

int64_t delay_phase_known_until(const struct delay_task *task, const struct delay_phase *phase,
                                struct delay_stretch part)
{
    const struct delay_source *source = task->source;

    /* A running task's own CPU would have shown a loss. */
    if (phase->state == DELAY_RUNNING)
        return part.end_ns;
    /* A trace may be of only some CPUs, and the task may have run on another. */
    if (phase->state == DELAY_UNKNOWN || phase->state == DELAY_ENDED ||
        (phase->state == DELAY_RUNNABLE && phase->cpu >= 0 && !source->states_filter &&
         !delay_cpu(source, phase->cpu)))
        return part.start_ns;
    if (!source->gaps.list.count)
        return part.end_ns;

    struct delay_stretch whole = {phase->start_ns < part.start_ns ? phase->start_ns : part.start_ns,
                                  part.end_ns};
    int64_t until = delay_known_until(&source->gaps, whole);
    return until > part.start_ns ? until : part.start_ns;
}

static void end_wait(struct delay *delay, struct delay_task *task, const struct delay_phase *next)
{
    struct delay_wait wait = {task,
                              {task->settling.runnable_since, next->start_ns},
                              next->cpu,
                              !task->settling.is_preempted,
                              task->settling.woken_early_ns};

    if (delay_length(wait.stretch) > delay_length(task->longest_wait)) {
        task->longest_wait = wait.stretch;
        task->longest_wait_cpu = wait.cpu;
    }
    if (delay->observer->wait)
        delay->out_of_memory |= delay->observer->wait(delay->context, &wait) < 0;
}

static void end_absence(struct delay *delay, struct delay_task *task, int64_t end_ns)
{
    struct delay_stretch absence = {task->settling.absent_since, end_ns};

    if (delay_length(absence) > delay_length(task->longest_absence))
        task->longest_absence = absence;
    if (delay->observer->absence)
        delay->out_of_memory |=
            delay->observer->absence(delay->context, task, delay_length(absence),
                                     task->settling.stack) < 0;
}

static void follow_absence(struct delay *delay, struct delay_task *task,
                           const struct delay_phase *phase, bool is_known)
{
    bool is_runnable = phase->state == DELAY_RUNNABLE;

    if (!task->settling.is_absent)
        task->settling.absent_since = phase->start_ns;
    if (is_runnable && !task->settling.is_runnable) {
        task->settling.runnable_since = phase->start_ns;
        task->settling.is_preempted = phase->is_preempted;
        task->settling.woken_early_ns = phase->other;
        task->settling.wait_has_gap = false;
    }
    task->settling.is_absent = true;
    task->settling.is_runnable = is_runnable;
    task->settling.has_gap |= !is_known;
    task->settling.wait_has_gap |= !is_known;
    if (phase[1].state != DELAY_RUNNING)
        return;
    if (is_runnable && !task->settling.wait_has_gap)
        end_wait(delay, task, phase + 1);
    else if (is_runnable)
        delay->left_out++;
    if (!task->settling.has_gap)
        end_absence(delay, task, phase[1].start_ns);
}

static void settle_phase(struct delay *delay, struct delay_task *task,
                         const struct delay_phase *phase)
{
    struct delay_stretch whole = {phase->start_ns, phase[1].start_ns};
    struct delay_stretch known = {whole.start_ns, delay_phase_known_until(task, phase, whole)};

    if (phase->state == DELAY_ENDED)
        return;
    task->times[phase->state] += delay_length(known);
    task->times[DELAY_UNKNOWN] += delay_length(whole) - delay_length(known);
    if (phase->state != DELAY_RUNNING) {
        follow_absence(delay, task, phase,
                       known.end_ns == whole.end_ns && phase->state != DELAY_UNKNOWN);
        return;
    }
    task->settling = (struct delay_settling){.stack = phase->other};
    if (delay_task_is_followed(task))
        delay_cpu(task->source, phase->cpu)->busy_ns += delay_length(known);
}

static void settle_task(struct delay *delay, struct delay_task *task, int64_t until)
{
    struct delay_history *history = &task->history;
    /* Later events still change the last phase, and with it what the one before it led to. */
    uint32_t changing = task->has_ended || until == INT64_MAX ? 1 : 2;

    for (; history->settled + changing < history->phases.count &&
           history->phases.items[history->settled + 1].start_ns <= until;
         history->settled++)
        settle_phase(delay, task, &history->phases.items[history->settled]);
}

/* Only long histories lose anything, so a task that seldom runs keeps all of its past. */
static void shorten(struct delay *delay, struct delay_history *history, uint64_t spared)
{
    uint32_t half = history->phases.count / 2;
    uint32_t count = half < history->settled ? half : history->settled;

    if (history->phases.count > spared) {
        delay_history_forget(history, count);
        delay->phases -= count;
    }
}

static void forget_old_phases(struct delay *delay)
{
    uint64_t spared = RECENT_PHASES / (delay->tasks.count + 1);
    struct delay_source *source;

    for (uint32_t i = 0; i < delay->tasks.count; i++)
        shorten(delay, &delay->tasks.items[i]->history, spared);
    for (size_t cursor = 0; (source = tw_idmap_next_ptr(&delay->sources, &cursor, NULL));) {
        for (uint32_t i = 0; i < source->cpus.count; i++) {
            struct delay_cpu *cpu = source->cpus.items[i];

            if (!cpu)
                continue;
            cpu->history.settled = delay_phase_at(&cpu->history, source->settle_until);
            cpu->interrupts.settled = delay_phase_at(&cpu->interrupts, source->settle_until);
            shorten(delay, &cpu->history, spared);
            shorten(delay, &cpu->interrupts, spared);
        }
        source->settled_until = source->settle_until;
    }
}

void delay_make_room(struct delay *delay)
{
    uint64_t nearly_full = MAX_PHASES - RECENT_PHASES;
    struct delay_source *source;

    nearly_full = nearly_full > delay->phase_floor ? nearly_full : delay->phase_floor;
    if (delay->phases > nearly_full && !delay->is_nearly_full) {
        delay->is_nearly_full = true;
        for (size_t cursor = 0; (source = tw_idmap_next_ptr(&delay->sources, &cursor, NULL));)
            source->settle_until = source->last_ns;
    }
    if (delay->phases < nearly_full + RECENT_PHASES)
        return;
    for (uint32_t i = 0; i < delay->tasks.count; i++)
        settle_task(delay, delay->tasks.items[i], delay->tasks.items[i]->source->settle_until);
    if (delay->observer->forgetting)
        delay->out_of_memory |= delay->observer->forgetting(delay->context) < 0;
    forget_old_phases(delay);
    delay->phase_floor = delay->phases;
    delay->is_nearly_full = false;
}

void delay_settle_all(struct delay *delay)
{
    for (uint32_t i = 0; i < delay->tasks.count; i++) {
        struct delay_task *task = delay->tasks.items[i];

        if (!task->has_ended && task->history.phases.count)
            delay_push(
                delay, &task->history,
                (struct delay_phase){.start_ns = task->source->last_ns, .state = DELAY_ENDED});
        settle_task(delay, task, INT64_MAX);
    }
}
