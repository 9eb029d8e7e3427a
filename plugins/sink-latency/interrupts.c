/* The time in each interrupt handler. It includes that of any other that interrupts it. */
#include "pairs.h"

#include <tracewire/sdk/base/words.h>

/* Text that is read without its format has "3 [action=NET_RX]" as one value. */
#define ACTION " [action="

static const struct {
    const char *word;
    const char
        *prefix; /* of its events' names; NULL for x86's vectors, which each have their own */
    const char *number; /* the field that numbers it */
    const char *name;   /* the field that names it */
} types[] = {
    [HARD_IRQ] = {"irq", "irq_handler_", "irq", "name"},
    [SOFT_IRQ] = {"softirq", "softirq_", "vec", "vec"},
    [IPI] = {"ipi", "ipi_", "", "reason"},
    [VECTOR] = {"vector", NULL, "vector", ""},
};

static int find_type(const struct tw_trace_event *event, const char *last_word)
{
    int64_t number;

    for (int type = 0; type < INTERRUPT_TYPES; type++) {
        const char *prefix = types[type].prefix;

        if (prefix && tw_word_starts_with(event->name, prefix) &&
            event->name + strlen(prefix) == last_word)
            return type;
    }
    return tw_trace_event_field_count(event) == 1 &&
                   tw_trace_event_number(event, types[VECTOR].number, &number)
               ? VECTOR
               : -1;
}

static uint32_t find_name(struct tables *tables, const struct tw_trace_event *event, int type)
{
    const char *name = tw_trace_event_text(event, types[type].name);
    const char *action = name ? strstr(name, ACTION) : NULL;

    if (type == VECTOR)
        return tw_intern_add(&tables->names, event->name, strlen(event->name) - strlen("_entry"));
    if (type == SOFT_IRQ && action)
        return tw_intern_add(&tables->names, action + strlen(ACTION),
                             strcspn(action + strlen(ACTION), "]"));
    return tables_name(tables, name ? name : types[type].word);
}

static int enter(struct latency *latency, struct interrupt *interrupt,
                 const struct tw_trace_event *event, int type, int32_t number)
{
    struct tables *tables = &latency->tables;
    uint32_t row = tables_find_row(tables, IRQS, find_name(tables, event, type), number);

    if (!row)
        return -ENOMEM;
    tables_row(tables, row)->type = types[type].word;
    *interrupt = (struct interrupt){latency_start(latency, event), row, event->pid};
    return 0;
}

/* Under PREEMPT_RT a handler is a task, and another task's may come between its entry and exit. */
static int leave(struct latency *latency, struct interrupt *interrupt,
                 const struct tw_trace_event *event, int32_t number)
{
    struct sample sample;

    if (!latency_end(latency, &interrupt->start, event, &sample) || interrupt->pid != event->pid ||
        tables_row(&latency->tables, interrupt->row)->number != number)
        return 0;
    sample.row = interrupt->row;
    latency_name_task(latency, &sample, event);
    return tables_count(&latency->tables, &sample);
}

int pair_interrupts(struct latency *latency, const struct tw_trace_event *event)
{
    const char *end = strrchr(event->name, '_');
    bool enters = end && strcmp(end, "_entry") == 0;
    int type = enters || (end && strcmp(end, "_exit") == 0) ? find_type(event, end + 1) : -1;
    int64_t number = -1;

    if (type < 0 || event->cpu < 0)
        return 0;

    struct cpu *cpu = latency_cpu(latency, event->source, event->cpu);
    if (!cpu)
        return -ENOMEM;
    const char *text = tw_trace_event_text(event, types[type].number);
    if (!tw_trace_event_number(event, types[type].number, &number) && text && strstr(text, ACTION))
        number = strtol(text, NULL, 10);
    return enters ? enter(latency, &cpu->interrupts[type], event, type, number)
                  : leave(latency, &cpu->interrupts[type], event, number);
}
