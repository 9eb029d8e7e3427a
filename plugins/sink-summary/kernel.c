#include "kernel.h"

#include <tracewire/sdk/kernel/trace_event.h>

static void tallies_finish(struct tallies *tallies)
{
    TW_ARRAY_FINISH(&tallies->list);
    tw_idmap_finish(&tallies->places);
}

void kernel_finish(struct kernel *kernel)
{
    tallies_finish(&kernel->names);
    tallies_finish(&kernel->tasks);
    tallies_finish(&kernel->cpus);
    tw_intern_finish(&kernel->pool);
}

/* It is valid until the next call for the same tallies. NULL without memory. */
static struct tally *find_tally(struct tallies *tallies, uint32_t scope, int32_t number)
{
    uint64_t key = tw_idmap_key(scope, number), place = tw_idmap_get(&tallies->places, key);

    if (place)
        return &tallies->list.items[place - 1];
    if (TW_ARRAY_ADD(&tallies->list, (struct tally){.number = number}) < 0 ||
        tw_idmap_put(&tallies->places, key, tallies->list.count) < 0)
        return NULL;
    return &tallies->list.items[tallies->list.count - 1];
}

static int set_name(struct kernel *kernel, struct tally *tally, const char *name)
{
    if (!name || strcmp(name, tw_intern_get(&kernel->pool, tally->name, NULL)) == 0)
        return 0;
    tally->name = tw_intern_add(&kernel->pool, name, strlen(name));
    return tally->name ? 0 : -ENOMEM;
}

/* A task's time counts only if the switch that ends it takes away the task that came in. */
static int add_switch(struct kernel *kernel, struct tally *cpu, const struct tw_trace_event *event)
{
    int64_t before = -1;

    tw_trace_event_number(event, "prev_pid", &before);
    if (before > 0 && before == cpu->running_pid && cpu->period == kernel->losses + 1 &&
        event->time_ns >= cpu->switched_ns) {
        struct tally *task = find_tally(&kernel->tasks, event->source, before);

        if (!task || set_name(kernel, task, tw_trace_event_text(event, "prev_comm")) < 0)
            return -ENOMEM;
        task->running_ns += (uint64_t)event->time_ns - cpu->switched_ns;
        cpu->running_ns += (uint64_t)event->time_ns - cpu->switched_ns;
        kernel->has_running_times = true;
    }
    cpu->switched_ns = event->time_ns;
    cpu->period =
        tw_trace_event_number(event, "next_pid", &cpu->running_pid) ? kernel->losses + 1 : 0;
    return 0;
}

static int add_event(struct kernel *kernel, const struct tw_trace_event *event)
{
    uint32_t name = tw_intern_add(&kernel->pool, event->name, strlen(event->name));
    struct tally *tally = name ? find_tally(&kernel->names, name, 0) : NULL;

    if (!tally)
        return -ENOMEM;
    tally->name = name;
    tally->events++;
    if (event->pid > 0) {
        tally = find_tally(&kernel->tasks, event->source, event->pid);
        if (!tally || set_name(kernel, tally, tw_trace_event_comm(event)) < 0)
            return -ENOMEM;
        tally->events++;
    }
    if (event->cpu < 0)
        return 0;
    if (!(tally = find_tally(&kernel->cpus, event->source, event->cpu)))
        return -ENOMEM;
    tally->events++;
    if (event->has_time && strcmp(event->name, "sched_switch") == 0)
        return add_switch(kernel, tally, event);
    return 0;
}

int kernel_add(struct kernel *kernel, const struct tw_message *message)
{
    struct tw_trace_event event;

    if (!tw_trace_event_read(&event, message)) {
        kernel->losses += tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS);
        return 0;
    }
    kernel->events++;
    if (event.has_time) {
        if (!kernel->has_times || event.time_ns < kernel->first_ns)
            kernel->first_ns = event.time_ns;
        if (!kernel->has_times || event.time_ns > kernel->last_ns)
            kernel->last_ns = event.time_ns;
        kernel->has_times = true;
    }
    return add_event(kernel, &event);
}

static int compare_numbers(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;

    return a->number != b->number ? TW_ARRAY_ORDER(a->number, b->number)
                                  : TW_ARRAY_ORDER(a->name, b->name);
}

static int compare_sizes(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;

    if (a->running_ns != b->running_ns)
        return TW_ARRAY_ORDER(b->running_ns, a->running_ns);
    return a->events != b->events ? TW_ARRAY_ORDER(b->events, a->events) : compare_numbers(a, b);
}

void kernel_sort(struct kernel *kernel)
{
    TW_ARRAY_SORT(&kernel->names.list, compare_sizes);
    TW_ARRAY_SORT(&kernel->tasks.list, compare_sizes);
    TW_ARRAY_SORT(&kernel->cpus.list, compare_numbers);
}
