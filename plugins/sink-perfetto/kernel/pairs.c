#include "kernel/pairs.h"

#include "trace/annotate.h"
#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/kernel/trace_event.h>
#include <tracewire/sdk/text/describe.h>

#include <inttypes.h>

/* The events NAME_entry and NAME_exit of these names bracket a hard interrupt. */
#define HARD_INTERRUPTS                                                                            \
    "irq_handler ipi local_timer reschedule call_function call_function_single irq_work "          \
    "x86_platform_ipi spurious_apic error_apic thermal_apic threshold_apic deferred_error_apic"

/* An event that enters or leaves something. */
struct edge {
    bool is_entry;
    enum pair_level level;
    const char *family; /* what its name shares with its partner's; empty for a raw system call */
    size_t family_length;
};

static const struct tw_value *field_of(const struct tw_message *event, const char *key)
{
    return tw_value_get(tw_message_get(event, TW_FIELD_FIELDS), key);
}

static const char *name_of(const struct tw_message *event)
{
    const char *name = "";

    tw_value_bytes(tw_message_get(event, TW_FIELD_NAME), &name, NULL);
    return name;
}

static bool parse_syscall(struct edge *edge, const char *name)
{
    edge->is_entry = tw_word_starts_with(name, "sys_enter");
    if (!edge->is_entry && !tw_word_starts_with(name, "sys_exit"))
        return false;
    name += strlen(edge->is_entry ? "sys_enter" : "sys_exit");
    edge->level = PAIR_SYSCALL;
    edge->family = name + (*name == '_');
    edge->family_length = strlen(edge->family);
    return *name == '_' || *name == '\0';
}

static bool parse_edge(struct edge *edge, const char *name)
{
    const char *suffix = strrchr(name, '_');
    char family[32];

    if (tw_word_starts_with(name, "sys_"))
        return parse_syscall(edge, name);
    if (!suffix || (size_t)(suffix - name) >= sizeof(family))
        return false;
    *edge = (struct edge){strcmp(suffix, "_entry") == 0, PAIR_HARD, name, suffix - name};
    if (!edge->is_entry && strcmp(suffix, "_exit") != 0)
        return false;
    *(char *)mempcpy(family, name, edge->family_length) = '\0';
    if (tw_word_is_in(family, "softirq tasklet"))
        edge->level = family[0] == 's' ? PAIR_SOFT : PAIR_TASKLET;
    return edge->level != PAIR_HARD || tw_word_is_in(family, HARD_INTERRUPTS);
}

/* Whether the exit has the entry's name and number. That of rt_sigreturn has the number -1. */
static bool is_pair(const struct tw_message *entry, const struct tw_message *exit,
                    const struct edge *edge)
{
    static const char *const keys[] = {"id", "irq", "vec", "vector"};
    struct edge first;

    if (!entry || !parse_edge(&first, name_of(entry)) ||
        first.family_length != edge->family_length ||
        memcmp(first.family, edge->family, edge->family_length) != 0)
        return false;
    for (size_t i = 0; i < TW_COUNT_OF(keys); i++) {
        int64_t before, after;

        if (tw_trace_number(field_of(entry, keys[i]), &before) &&
            tw_trace_number(field_of(exit, keys[i]), &after))
            return before == after || after == -1;
    }
    return true;
}

/* A kept trace event would keep its neighbours in memory too, for as long as its call blocks. */
static const struct tw_message *copy_event(struct tasks *tasks, const struct tw_message *event)
{
    const struct tw_message *copy = NULL;

    if (tasks->builder || (tasks->builder = tw_builder_create())) {
        tw_build_begin(tasks->builder, TW_CLASS_EVENT, TW_EVENT_TRACE);
        for (const struct tw_value *item = tw_value_first(tw_message_fields(event)); item;
             item = tw_value_next(item))
            tw_build_copy(tasks->builder, tw_value_key(item, NULL), item);
        copy = tw_build_finish(tasks->builder);
    }
    tasks->writer->failed |= !copy;
    return copy;
}

static void draw_unpaired(struct tasks *tasks, struct pair *pair)
{
    for (size_t i = 0; i < TW_COUNT_OF(pair->entries); i++) {
        const struct tw_message *event = pair->entries[i];

        if (event)
            tasks_draw_instant(tasks, pair->task_track, event, NULL, 0, pair->times[i]);
    }
    pair_finish(pair);
}

/* Adds a field's label if it has one, or else the prefix and its value. */
static void add_labelled(struct tw_buffer *out, const struct tw_message *event, const char *key,
                         const char *prefix)
{
    const struct tw_value *label = tw_value_get(tw_message_get(event, "labels"), key);
    const struct tw_value *value = label ? label : field_of(event, key);
    const char *text;
    int64_t number;

    if (!tw_trace_number(value, &number) && tw_value_bytes(value, &text, NULL) == TW_OK) {
        tw_buffer_add_string(out, text);
    } else {
        tw_buffer_add_string(out, prefix);
        tw_describe_value(out, value);
    }
}

static void add_name(struct tw_buffer *out, const struct tw_message *entry)
{
    struct edge edge = {0};

    parse_edge(&edge, name_of(entry));
    if (edge.level == PAIR_SYSCALL && !edge.family_length)
        add_labelled(out, entry, "id", "syscall ");
    else if (edge.level == PAIR_SOFT)
        add_labelled(out, entry, "vec", "softirq ");
    else if (edge.level == PAIR_TASKLET)
        add_labelled(out, entry, "func", "tasklet ");
    else if (edge.level == PAIR_HARD && field_of(entry, "irq"))
        add_labelled(out, entry, field_of(entry, "name") ? "name" : "irq", "irq ");
    else
        tw_buffer_add(out, edge.family, edge.family_length);
}

static uint64_t add_track(struct tasks *tasks, const struct pair *pair, enum pair_level level,
                          int64_t cpu)
{
    static const char *const titles[] = {"hard interrupts", "softirqs", "tasklets"};
    struct tw_buffer *name;

    if (level == PAIR_SYSCALL)
        return writer_add_track(tasks->writer, pair->task_track, "System calls", 2);
    if (!tasks->interrupts_track)
        tasks->interrupts_track = writer_add_track(tasks->writer, 0, "Interrupts", 0);
    name = writer_text(tasks->writer);
    tw_buffer_printf(name, "CPU %" PRId64 " %s", cpu, titles[level]);
    return writer_add_track(tasks->writer, tasks->interrupts_track, tw_buffer_string(name),
                            (int32_t)cpu * PAIR_SYSCALL + (int32_t)level);
}

static void draw_slice(struct tasks *tasks, struct pair *pair, const struct tw_message *exit,
                       const struct edge *edge, int64_t time)
{
    struct writer *writer = tasks->writer;
    size_t best = pair->entries[1] ? 1 : 0;
    struct tw_buffer *name = writer_text(writer);
    int64_t start = pair->times[pair->entries[0] ? 0 : 1];

    start = start > pair->reached ? start : pair->reached;
    pair->reached = time > start ? time : start;
    add_name(name, pair->entries[best]);
    writer_open_event(writer, EVENT_SLICE_BEGIN, pair->track, start);
    writer_name_event(writer, edge->level == PAIR_SYSCALL ? "syscall" : "interrupt", name->data,
                      name->length);
    annotate_trace_event(writer, pair->entries[best]);
    writer_close(writer);
    writer_open_event(writer, EVENT_SLICE_END, pair->track, pair->reached);
    annotate_value(writer, "ret", field_of(exit, "ret"));
    annotate_value(writer, "result", tw_value_get(tw_message_get(exit, "labels"), "ret"));
    writer_close(writer);
    pair->expects_second_exit = pair->entries[0] && pair->entries[1];
    pair_finish(pair);
}

static void take_entry(struct tasks *tasks, struct pair *pair, const struct tw_message *event,
                       size_t slot, int64_t time)
{
    if (pair->entries[slot])
        draw_unpaired(tasks, pair);
    pair->entries[slot] = copy_event(tasks, event);
    pair->times[slot] = time;
    pair->losses = tasks->losses;
}

bool pairs_take(struct tasks *tasks, const struct tw_message *event, const char *name, int64_t time)
{
    struct task *task;
    struct pair *pair;
    struct edge edge;
    int64_t cpu = -1;

    if (!parse_edge(&edge, name) || !(task = tasks_get(tasks, event, 0)))
        return false;
    tw_value_int(tw_message_get(event, TW_FIELD_CPU), &cpu);
    pair = edge.level == PAIR_SYSCALL ? &task->syscall : tasks_interrupt(tasks, cpu, edge.level);
    if (!pair)
        return false;

    size_t slot = edge.family_length > 0;
    bool is_second_exit = pair->expects_second_exit && !edge.is_entry;

    pair->expects_second_exit = false;
    /* Nobody knows what happened during a loss, so nothing is paired across one. */
    if (pair->losses != tasks->losses)
        draw_unpaired(tasks, pair);
    if (edge.is_entry) {
        take_entry(tasks, pair, event, slot, time);
        pair->task_track = task->track;
        return true;
    }
    if (!is_pair(pair->entries[slot], event, &edge)) {
        /* The exit of the other kind may still follow. */
        if (pair->entries[slot])
            draw_unpaired(tasks, pair);
        return is_second_exit;
    }
    if (!pair->track)
        pair->track = add_track(tasks, pair, edge.level, cpu);
    draw_slice(tasks, pair, event, &edge, time);
    return true;
}

void pairs_end(struct tasks *tasks)
{
    struct task *task;
    struct pair *pair;

    for (size_t cursor = 0; (task = tw_idmap_next_ptr(&tasks->by_key, &cursor, NULL));)
        draw_unpaired(tasks, &task->syscall);
    for (size_t cursor = 0; (pair = tw_idmap_next_ptr(&tasks->interrupts, &cursor, NULL));)
        draw_unpaired(tasks, pair);
}
