#include "interrupts.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>

#include <fnmatch.h>

/* Text that is read without its format has "3 [action=NET_RX]" as one value. */
#define ACTION " [action="

/* Without an interrupt's entry and exit, what happens this soon after counts as part of it. */
#define USUAL_LENGTH (200 * TW_MICROSECOND)

static const struct {
    const char *word;
    const char *prefix; /* of its events' names; NULL for x86's vectors, which have many */
    const char *number; /* the field that numbers it */
    const char *name;   /* the field that names it */
} types[] = {
    [DELAY_SOFT_IRQ] = {"softirq", "softirq_", "vec", "vec"},
    [DELAY_HARD_IRQ] = {"irq", "irq_handler_", "irq", "name"},
    [DELAY_VECTOR] = {"vector", NULL, "vector", ""},
    [DELAY_IPI] = {"ipi", "ipi_", "", "reason"},
};

/* What a handler is for, by a glob of its name. An unknown one only passes on another CPU's work.
 */
static const struct {
    const char *names;
    enum delay_cause cause;
} handlers[] = {
    {"@(*timer*|TIMER|HRTIMER|twd)", DELAY_CAUSE_TIMER},
    {"@(BLOCK|IRQ_POLL|nvme*|ahci*|ata_*|mmc*|ufshcd*|virtio*-req*|blkif*)", DELAY_CAUSE_DISK},
    {"@(NET_[RT]X|eth[0-9]*|en[ops]*|mlx*|iwlwifi*|virtio*-@(in|out)put*)", DELAY_CAUSE_NETWORK},
    {"@(call_function*|reschedule|IPI|Function call*|Rescheduling*)", DELAY_CAUSE_UNKNOWN},
};

static int find_type(const struct tw_trace_event *event)
{
    const char *last_word = strrchr(event->name, '_') + 1;
    int64_t number;

    for (int type = 0; type < DELAY_TYPES; type++) {
        const char *prefix = types[type].prefix;

        if (prefix && tw_word_starts_with(event->name, prefix) &&
            event->name + strlen(prefix) == last_word)
            return type;
    }
    return tw_trace_event_field_count(event) == 1 &&
                   tw_trace_event_number(event, types[DELAY_VECTOR].number, &number)
               ? DELAY_VECTOR
               : -1;
}

static uint32_t find_name(struct delay *delay, const struct tw_trace_event *event, int type)
{
    const char *name = tw_trace_event_text(event, types[type].name);
    const char *action = name ? strstr(name, ACTION) : NULL;

    if (type == DELAY_VECTOR)
        return tw_intern_add(&delay->names, event->name, strlen(event->name) - strlen("_entry"));
    if (type == DELAY_SOFT_IRQ && action)
        return tw_intern_add(&delay->names, action + strlen(ACTION),
                             strcspn(action + strlen(ACTION), "]"));
    name = name ? name : types[type].word;
    return tw_intern_add(&delay->names, name, strlen(name));
}

static const struct delay_interrupt *innermost(const struct delay_cpu *cpu)
{
    for (int type = DELAY_TYPES - 1; type >= 0; type--) {
        if (cpu->under_way[type].type)
            return &cpu->under_way[type];
    }
    return NULL;
}

/* Interrupts that follow one another closely keep a task from running as surely as a switch. */
static void charge_task(struct delay_cpu *cpu, struct delay_stretch handled)
{
    struct delay_task *task = cpu->current;
    struct delay_stretch between = {cpu->burst.end_ns, handled.start_ns};

    if (delay_length(between) >= delay_length(handled))
        cpu->burst.start_ns = handled.start_ns;
    cpu->burst.end_ns = handled.end_ns;
    task->interrupted_ns += delay_length(handled);
    if (delay_length(cpu->burst) > delay_length(task->longest_absence))
        task->longest_absence = cpu->burst;
}

/* Only the outermost enters the history, and only now, as a trace may have entries alone. */
static void leave(struct delay *delay, struct delay_cpu *cpu, const struct tw_trace_event *event,
                  const struct delay_interrupt *ended, const struct delay_task *task)
{
    struct delay_stretch handled = {ended->start_ns, event->time_ns};

    if (!innermost(cpu)) {
        delay_push(delay, &cpu->interrupts,
                   (struct delay_phase){.start_ns = handled.start_ns, .other = ended->name});
        delay_push(delay, &cpu->interrupts, (struct delay_phase){.start_ns = handled.end_ns});
        if (cpu->current)
            charge_task(cpu, handled);
    }
    if (delay->observer->interrupt)
        delay->out_of_memory |= delay->observer->interrupt(delay->context, event, ended, task) < 0;
}

bool delay_is_interrupt(const struct tw_trace_event *event)
{
    return find_type(event) >= 0;
}

void delay_interrupt_add(struct delay *delay, struct delay_cpu *cpu,
                         const struct tw_trace_event *event, enum delay_role role,
                         struct delay_task *task)
{
    int type = find_type(event);
    int64_t number = -1;

    if (type < 0)
        return;

    struct delay_interrupt *slot = &cpu->under_way[type], ended = *slot;
    tw_trace_event_number(event, types[type].number, &number);
    cpu->served = DELAY_CAUSE_UNKNOWN;
    if (role == DELAY_ENTRY) {
        *slot = (struct delay_interrupt){event->time_ns, types[type].word,
                                         find_name(delay, event, type), (int32_t)number};
        delay->out_of_memory |= !slot->name;
        return;
    }
    slot->type = NULL;
    if (ended.type && ended.number == number && ended.start_ns <= event->time_ns)
        leave(delay, cpu, event, &ended, task);
}

void delay_interrupt_serves(struct delay_cpu *cpu, const struct tw_trace_event *event,
                            enum delay_role role)
{
    const char *function = tw_trace_event_text(event, "function");

    cpu->served = role == DELAY_IO_DONE ? DELAY_CAUSE_DISK : DELAY_CAUSE_TIMER;
    cpu->served_ns = event->time_ns;
    cpu->source->has_timers |= function != NULL;
    if (function && (strstr(function, "_period_timer") || strstr(function, "dl_task_timer")))
        cpu->source->refilled_ns = event->time_ns;
}

void delay_interrupts_drop(struct delay_cpu *cpu)
{
    for (int type = 0; type < DELAY_TYPES; type++)
        cpu->under_way[type].type = NULL;
    cpu->served = DELAY_CAUSE_UNKNOWN;
    cpu->burst = (struct delay_stretch){INT64_MIN, INT64_MIN};
}

/* 'h', 's' or '.' for a hard interrupt, a soft one or neither; 0 if the event has no flags. */
static char context_of(const struct tw_trace_event *event)
{
    const char *flags = tw_trace_event_flags(event);

    if (!flags || strnlen(flags, 4) < 4)
        return 0;
    /* Real-time kernels have one more column before it, which never has these letters. */
    for (int i = 2; i <= 3; i++) {
        if (flags[i] == 'h' || flags[i] == 'H' || flags[i] == 'z' || flags[i] == 'Z')
            return 'h';
        if (flags[i] == 's')
            return 's';
    }
    return '.';
}

static enum delay_cause handler_cause(const char *name)
{
    for (size_t i = 0; i < TW_COUNT_OF(handlers); i++) {
        if (fnmatch(handlers[i].names, name, FNM_EXTMATCH) == 0)
            return handlers[i].cause;
    }
    return DELAY_CAUSE_IRQ;
}

/* The sleeper's own last steps tell what it was for, if the interrupt does not. */
static enum delay_cause expected_cause(const struct delay_task *woken, char context)
{
    const struct delay_phase *last = delay_last_phase(&woken->history);

    if (last && last->awaits_disk)
        return DELAY_CAUSE_DISK;
    if (woken->call_awaits == DELAY_CAUSE_TIMER ||
        (woken->call_awaits == DELAY_CAUSE_NETWORK && context == 's'))
        return woken->call_awaits;
    return DELAY_CAUSE_IRQ;
}

static struct delay_waker interrupt_waker(const struct delay *delay,
                                          const struct delay_interrupt *interrupt,
                                          enum delay_cause expected, bool may_be_relayed)
{
    enum delay_cause cause =
        interrupt ? handler_cause(tw_intern_get(&delay->names, interrupt->name, NULL))
                  : DELAY_CAUSE_UNKNOWN;

    if (cause == DELAY_CAUSE_UNKNOWN)
        cause = may_be_relayed && expected == DELAY_CAUSE_IRQ ? DELAY_CAUSE_UNKNOWN : expected;
    else if (cause == DELAY_CAUSE_IRQ && expected == DELAY_CAUSE_DISK)
        cause = expected;
    return (struct delay_waker){cause, interrupt ? interrupt->name : 0};
}

struct delay_waker delay_waker_of(const struct delay *delay, const struct delay_cpu *cpu,
                                  const struct tw_trace_event *event, enum delay_role role,
                                  const struct delay_task *task, const struct delay_task *woken)
{
    const struct delay_interrupt *interrupt = innermost(cpu);
    char context = context_of(event);
    bool is_serving =
        cpu->served &&
        (interrupt ||
         delay_length((struct delay_stretch){cpu->served_ns, event->time_ns}) < USUAL_LENGTH);

    if (task && (context ? context == '.' : !interrupt && !is_serving))
        return (struct delay_waker){DELAY_CAUSE_WORK, task->number};
    if (context == 'h' && interrupt == &cpu->under_way[DELAY_SOFT_IRQ])
        interrupt = NULL;
    if (is_serving)
        return (struct delay_waker){cpu->served, interrupt ? interrupt->name : 0};
    /* Unlike sched_waking, sched_wakeup may come from a CPU that another has asked to finish it. */
    return interrupt_waker(delay, interrupt, expected_cause(woken, context),
                           role != DELAY_WAKING || event->pid < 0);
}
