#include "tasks.h"

#include <tracewire/sdk/base/words.h>

static void *make(struct delay *delay, size_t size)
{
    void *made = calloc(1, size);

    delay->out_of_memory |= !made;
    return made;
}

static void *give_up(struct delay *delay, void *made)
{
    free(made);
    delay->out_of_memory = true;
    return NULL;
}

struct delay_source *delay_source_get(struct delay *delay, uint32_t number)
{
    struct delay_source *source = tw_idmap_get_ptr(&delay->sources, number);

    if (source || !(source = make(delay, sizeof(*source))))
        return source;
    source->refilled_ns = source->last_ns = source->settled_until = source->settle_until =
        INT64_MIN;
    source->first_ns = INT64_MAX;
    return tw_idmap_put_ptr(&delay->sources, number, source) < 0 ? give_up(delay, source) : source;
}

struct delay_cpu *delay_cpu_get(struct delay *delay, struct delay_source *source, int32_t number)
{
    struct delay_cpu *cpu = delay_cpu(source, number);

    if (cpu || number < 0 || number >= DELAY_MAX_CPUS || !(cpu = make(delay, sizeof(*cpu))))
        return cpu;
    while (source->cpus.count <= (uint32_t)number) {
        if (TW_ARRAY_ADD(&source->cpus, NULL) < 0)
            return give_up(delay, cpu);
    }
    *cpu = (struct delay_cpu){.source = source,
                              .number = (int16_t)number,
                              .current_pid = -1,
                              .previous_pid = -1,
                              .last_ns = INT64_MIN};
    return source->cpus.items[number] = cpu;
}

struct delay_task *delay_task_get(struct delay *delay, struct delay_source *source, int64_t pid)
{
    if (pid <= 0 || pid > INT32_MAX)
        return NULL;

    struct delay_task *task = tw_idmap_get_ptr(&source->by_pid, pid);
    if ((task && !task->has_ended) || !(task = make(delay, sizeof(*task))))
        return task;
    task->source = source;
    task->pid = (int32_t)pid;
    if (TW_ARRAY_ADD(&delay->tasks, task) < 0)
        return give_up(delay, task);
    task->number = delay->tasks.count;
    delay->out_of_memory |= tw_idmap_put_ptr(&source->by_pid, pid, task) < 0;
    return task;
}

void delay_task_name(struct delay *delay, struct delay_task *task, const char *comm)
{
    if (!task || !comm || (task->comm && tw_word_is(comm, task->comm)))
        return;

    size_t length = strlen(comm);
    /* The text of some tracers cuts a name to 7 or 8 bytes. */
    if (task->comm && (length == 7 || length == 8) && tw_word_starts_with(task->comm, comm))
        return;

    uint32_t name = tw_intern_add(&delay->names, comm, length);
    delay->out_of_memory |= !name;
    task->comm = tw_intern_get(&delay->names, name, NULL);
}

static void source_destroy(struct delay_source *source)
{
    for (uint32_t i = 0; i < source->cpus.count; i++) {
        struct delay_cpu *cpu = source->cpus.items[i];

        if (cpu) {
            free(cpu->history.phases.items);
            free(cpu->interrupts.phases.items);
        }
        free(cpu);
    }
    free((void *)source->cpus.items);
    free(source->gaps.list.items);
    tw_idmap_finish(&source->by_pid);
    free(source);
}

void delay_finish(struct delay *delay)
{
    struct delay_source *source;

    for (uint32_t i = 0; i < delay->tasks.count; i++) {
        free(delay->tasks.items[i]->history.phases.items);
        free(delay->tasks.items[i]);
    }
    free((void *)delay->tasks.items);
    for (size_t cursor = 0; (source = tw_idmap_next_ptr(&delay->sources, &cursor, NULL));)
        source_destroy(source);
    tw_idmap_finish(&delay->sources);
    tw_intern_finish(&delay->names);
}
