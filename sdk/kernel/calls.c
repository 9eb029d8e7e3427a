#include <tracewire/sdk/kernel/calls.h>

#include <inttypes.h>
#include <stdio.h>

struct stack {
    TW_ARRAY(struct tw_call_frame) frames;
};

static void stack_destroy(struct stack *stack)
{
    free(stack->frames.items);
    free(stack);
}

void tw_calls_forget(struct tw_calls *calls)
{
    struct stack *stack;

    for (size_t cursor = 0; (stack = tw_idmap_next_ptr(&calls->stacks, &cursor, NULL));)
        stack_destroy(stack);
    tw_idmap_finish(&calls->stacks);
}

void tw_calls_finish(struct tw_calls *calls)
{
    tw_calls_forget(calls);
    tw_intern_finish(&calls->names);
}

uint32_t tw_calls_name(struct tw_calls *calls, const struct tw_value *function)
{
    char hex[sizeof("0xffffffffffffffff")];
    const char *text;
    size_t length;
    uint64_t address;

    if (tw_value_bytes(function, &text, &length) == TW_OK)
        return tw_intern_add(&calls->names, text, length);
    if (tw_value_uint(function, &address) != TW_OK)
        return 0;
    return tw_intern_add(&calls->names, hex, snprintf(hex, sizeof(hex), "0x%" PRIx64, address));
}

/* Every CPU has an idle task with pid 0, and some traces name no task at all. */
static uint64_t task_key(const struct tw_trace_event *event)
{
    return tw_idmap_key(event->source, event->pid > 0 ? (uint32_t)event->pid : ~(event->cpu + 1U));
}

/* The task's stack, cut or padded so that its last frame has that depth. */
static struct stack *stack_at(struct tw_calls *calls, uint64_t task, uint32_t depth)
{
    struct stack *stack = tw_idmap_get_ptr(&calls->stacks, task);

    if (!stack) {
        stack = calloc(1, sizeof(*stack));
        if (!stack || tw_idmap_put_ptr(&calls->stacks, task, stack) < 0) {
            free(stack);
            return NULL;
        }
    }
    while (stack->frames.count <= depth) {
        if (TW_ARRAY_ADD(&stack->frames, (struct tw_call_frame){0}) < 0)
            return NULL;
    }
    stack->frames.count = depth + 1;
    return stack;
}

static void leave(struct stack *stack, uint32_t name, uint64_t total_ns, struct tw_call *call)
{
    struct tw_call_frame frame = stack->frames.items[--stack->frames.count];

    *call = (struct tw_call){
        .callers = stack->frames.items,
        .depth = stack->frames.count,
        .name = name ? name : frame.name,
        .total_ns = total_ns,
        .self_ns = total_ns > frame.callees_ns ? total_ns - frame.callees_ns : 0,
    };
    call->has_self = frame.name && frame.name == call->name;
    if (call->depth > 0)
        stack->frames.items[call->depth - 1].callees_ns += total_ns;
}

int tw_calls_add(struct tw_calls *calls, const struct tw_trace_event *event, struct tw_call *call)
{
    bool enters = strcmp(event->name, "funcgraph_entry") == 0;
    int64_t depth, total_ns;

    if ((!enters && strcmp(event->name, "funcgraph_exit") != 0) ||
        !tw_trace_event_number(event, "depth", &depth) || depth < 0)
        return 0;
    if (depth >= TW_CALLS_MAX_DEPTH) {
        calls->untimed += !enters;
        return 0;
    }

    uint32_t name = tw_calls_name(calls, tw_value_get(event->fields, "func"));
    struct stack *stack = stack_at(calls, task_key(event), depth);
    if (!stack)
        return -ENOMEM;
    if (enters) {
        stack->frames.items[depth] = (struct tw_call_frame){.name = name};
        return 0;
    }
    if (!tw_trace_event_number(event, "duration_ns", &total_ns) || total_ns < 0) {
        stack->frames.count--;
        calls->untimed++;
        return 0;
    }
    leave(stack, name, total_ns, call);
    return 1;
}
