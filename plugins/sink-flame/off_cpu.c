#include "off_cpu.h"

#include "fold.h"

/* The phase in which a task last ran holds the stack, once it has left the CPU. */
static int take_stack(void *context, const struct tw_trace_event *event, enum delay_role role,
                      struct delay_task *task)
{
    struct off_cpu *off_cpu = context;
    struct delay_phase *last = task ? delay_last_phase(&task->history) : NULL;

    if (role != DELAY_STACK || !last || task->history.phases.count < 2)
        return 0;
    /* Another CPU may have woken it already. */
    while (last - 1 > task->history.phases.items && last->state != DELAY_RUNNING &&
           last[-1].state != DELAY_RUNNING)
        last--;
    if (last->state != DELAY_RUNNING && last[-1].state == DELAY_RUNNING && !last[-1].other)
        last[-1].other = fold_frames(&off_cpu->kernel, 0, event->message);
    return off_cpu->kernel.out_of_memory ? -ENOMEM : 0;
}

static int take_absence(void *context, const struct delay_task *task, uint64_t ns, uint32_t stack)
{
    struct off_cpu *off_cpu = context;
    uint64_t key = tw_idmap_key(task->number, stack);

    return tw_idmap_put(&off_cpu->times, key, tw_idmap_get(&off_cpu->times, key) + ns);
}

void off_cpu_init(struct off_cpu *off_cpu)
{
    static const struct delay_observer observer = {.event = take_stack, .absence = take_absence};

    off_cpu->delay.observer = &observer;
    off_cpu->delay.context = off_cpu;
}

void off_cpu_finish(struct off_cpu *off_cpu)
{
    delay_finish(&off_cpu->delay);
    stacks_finish(&off_cpu->kernel);
    tw_idmap_finish(&off_cpu->times);
}

/* What the scheduler calls from there on is only the tracing of the switch. */
static uint32_t push_kernel_stack(struct stacks *stacks, uint32_t stack,
                                  const struct stacks *kernel, uint32_t kernel_stack)
{
    const char *names[MAX_FRAMES] = {0};
    uint32_t depth = kernel_stack ? stacks_names(kernel, kernel_stack, names) : 1;

    for (uint32_t i = 0; i < depth; i++) {
        stack = stacks_push(stacks, stack, names[i]);
        if (names[i] && strcmp(names[i], "__schedule") == 0)
            break;
    }
    return stack;
}

static int compare_keys(const void *left, const void *right)
{
    return TW_ARRAY_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

int off_cpu_fold(struct off_cpu *off_cpu, struct stacks *stacks)
{
    TW_ARRAY(uint64_t) keys = {0};
    int error = delay_close(&off_cpu->delay);
    uint64_t key;

    for (size_t cursor = 0; error == 0 && tw_idmap_next(&off_cpu->times, &cursor, &key);)
        error = TW_ARRAY_ADD(&keys, key);
    TW_ARRAY_SORT(&keys, compare_keys);
    for (uint32_t i = 0; i < keys.count; i++) {
        const struct delay_task *task = delay_task(&off_cpu->delay, keys.items[i] >> 32);

        if (!delay_task_is_followed(task))
            continue;
        stacks_add_weight(stacks,
                          push_kernel_stack(stacks, stacks_push(stacks, 0, task->comm),
                                            &off_cpu->kernel, (uint32_t)keys.items[i]),
                          tw_idmap_get(&off_cpu->times, keys.items[i]));
    }
    free(keys.items);
    return error;
}
