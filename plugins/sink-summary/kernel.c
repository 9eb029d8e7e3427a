#include "kernel.h"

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
    free(kernel->anchors.items);
    tw_idmap_finish(&kernel->anchored);
    tw_idmap_finish(&kernel->last_thread);
    free(kernel->earlier_thread);
    delay_finish(&kernel->delay);
}

/* It is valid until the next call for the same tallies. NULL without memory. */
static struct tally *find_tally(struct tallies *tallies, uint32_t scope, int32_t number)
{
    uint64_t key = tw_idmap_key(scope, number), place = tw_idmap_get(&tallies->places, key);

    if (place)
        return &tallies->list.items[place - 1];
    if (TW_ARRAY_ADD(&tallies->list, (struct tally){.scope = scope, .number = number}) < 0 ||
        tw_idmap_put(&tallies->places, key, tallies->list.count) < 0)
        return NULL;
    return &tallies->list.items[tallies->list.count - 1];
}

static void note_time(struct kernel *kernel, int64_t time_ns)
{
    if (!kernel->has_times || time_ns < kernel->first_ns)
        kernel->first_ns = time_ns;
    if (!kernel->has_times || time_ns > kernel->last_ns)
        kernel->last_ns = time_ns;
    kernel->has_times = true;
}

static int count_event(void *context, const struct tw_trace_event *event, enum delay_role role,
                       struct delay_task *task)
{
    struct kernel *kernel = context;
    uint32_t name = tw_intern_add(&kernel->pool, event->name, strlen(event->name));
    struct tally *tally = name ? find_tally(&kernel->names, name, 0) : NULL;
    int64_t tgid;

    (void)role;
    if (!tally)
        return -ENOMEM;
    kernel->events++;
    tally->name = tw_intern_get(&kernel->pool, name, NULL);
    tally->events++;
    if (event->has_time)
        note_time(kernel, event->time_ns);
    if (task) {
        if (!(tally = find_tally(&kernel->tasks, task->number, task->pid)))
            return -ENOMEM;
        tally->events++;
        if (!tally->process &&
            tw_value_int(tw_message_get(event->message, TW_FIELD_TGID), &tgid) == TW_OK)
            tally->process = (int32_t)tgid;
    }
    if (event->cpu < 0)
        return 0;
    if (!(tally = find_tally(&kernel->cpus, event->source, event->cpu)))
        return -ENOMEM;
    tally->events++;
    return 0;
}

static int add_anchor(struct kernel *kernel, const struct tw_message *exec)
{
    struct anchor anchor = {.id = tw_message_id(exec)};
    uint32_t source = tw_message_source(exec);

    if (tw_idmap_get(&kernel->anchored, source) || tw_message_time(exec, &anchor.time_ns) != TW_OK)
        return 0;
    anchor.source = delay_source_get(&kernel->delay, source);
    if (!anchor.source || TW_ARRAY_ADD(&kernel->anchors, anchor) < 0)
        return -ENOMEM;
    return tw_idmap_put(&kernel->anchored, source, 1);
}

int kernel_add(struct kernel *kernel, const struct tw_message *message)
{
    static const struct delay_observer observer = {.event = count_event};

    kernel->delay.observer = &observer;
    kernel->delay.context = kernel;
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        return add_anchor(kernel, message);
    return delay_add(&kernel->delay, message);
}

static void take_figures(struct kernel *kernel)
{
    for (uint32_t i = 0; i < kernel->tasks.list.count; i++) {
        struct tally *tally = &kernel->tasks.list.items[i];
        const struct delay_task *task = delay_task(&kernel->delay, tally->scope);

        tally->name = task->comm;
        tally->has_running = delay_task_is_followed(task);
        tally->running_ns = tally->has_running ? task->times[DELAY_RUNNING] : 0;
        kernel->has_running_times |= tally->has_running;
    }
    for (uint32_t i = 0; i < kernel->cpus.list.count; i++) {
        struct tally *tally = &kernel->cpus.list.items[i];
        const struct delay_source *source = tw_idmap_get_ptr(&kernel->delay.sources, tally->scope);
        const struct delay_cpu *cpu = delay_cpu(source, tally->number);

        tally->has_running = cpu && source->has_switches;
        tally->running_ns = cpu ? cpu->busy_ns : 0;
    }
}

static int find_threads(struct kernel *kernel)
{
    if (!(kernel->earlier_thread = calloc(kernel->delay.tasks.count + 1, sizeof(uint32_t))))
        return -ENOMEM;
    for (uint32_t i = 0; i < kernel->tasks.list.count; i++) {
        const struct tally *tally = &kernel->tasks.list.items[i];
        uint32_t process = tally->process > 0 ? tally->process : tally->number;

        kernel->earlier_thread[tally->scope] = tw_idmap_get(&kernel->last_thread, process);
        if (tw_idmap_put(&kernel->last_thread, process, tally->scope) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int compare_numbers(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;

    return a->number != b->number ? TW_ARRAY_ORDER(a->number, b->number)
                                  : TW_ARRAY_ORDER(a->scope, b->scope);
}

static int compare_sizes(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;

    if (a->running_ns != b->running_ns)
        return TW_ARRAY_ORDER(b->running_ns, a->running_ns);
    return a->events != b->events ? TW_ARRAY_ORDER(b->events, a->events) : compare_numbers(a, b);
}

int kernel_sort(struct kernel *kernel)
{
    if (delay_close(&kernel->delay) < 0 || find_threads(kernel) < 0)
        return -ENOMEM;
    take_figures(kernel);
    TW_ARRAY_SORT(&kernel->names.list, compare_sizes);
    TW_ARRAY_SORT(&kernel->tasks.list, compare_sizes);
    TW_ARRAY_SORT(&kernel->cpus.list, compare_numbers);
    return 0;
}
