#include "fold.h"

#include <tracewire/names.h>
#include <tracewire/sdk/exec/self_time.h>
#include <tracewire/sdk/text/describe.h>

struct exec_stacks {
    struct stacks *stacks;
    uint32_t *by_node;
};

static int add_self_time(void *context, struct tw_exec_interval own)
{
    struct exec_stacks *execs = context;

    stacks_add_weight(execs->stacks, execs->by_node[own.node], own.end_ns - own.start_ns);
    return 0;
}

int fold_execs(struct stacks *stacks, const struct tw_exec_tree *tree)
{
    struct exec_stacks execs = {stacks, calloc(tree->nodes.count, sizeof(*execs.by_node))};

    if (!execs.by_node)
        return -ENOMEM;
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);

        if (node->result == 0)
            execs.by_node[i] =
                stacks_push(stacks, execs.by_node[node->parent], tw_exec_tree_name(tree, i).text);
    }

    int error = tw_self_times_walk(tree, add_self_time, &execs);
    free(execs.by_node);
    return error;
}

void fold_call(struct stacks *stacks, const struct tw_calls *calls, const struct tw_call *call)
{
    uint32_t stack = 0;

    for (uint32_t i = 0; i < call->depth; i++)
        stack =
            stacks_push(stacks, stack, tw_intern_get(&calls->names, call->callers[i].name, NULL));
    stack = stacks_push(stacks, stack, tw_intern_get(&calls->names, call->name, NULL));
    stacks_add_weight(stacks, stack, call->self_ns);
}

/* A frame is its function: the offset within it would split one function into many. */
static uint32_t push_frame(struct stacks *stacks, uint32_t stack, const struct tw_value *frame)
{
    struct tw_buffer name = {0};
    const char *text;
    size_t length;

    if (tw_value_bytes(frame, &text, &length) == TW_OK) {
        const char *offset = memmem(text, length, "+0x", 3);

        tw_buffer_add(&name, text, offset ? (size_t)(offset - text) : length);
    } else {
        tw_describe_value_in_hex(&name, frame, 0);
    }
    stacks->out_of_memory |= name.failed;
    stack = stacks_push(stacks, stack, tw_buffer_string(&name));
    tw_buffer_finish(&name);
    return stack;
}

uint32_t fold_frames(struct stacks *stacks, uint32_t stack, const struct tw_message *message)
{
    const struct tw_value *callers =
        tw_value_get(tw_message_get(message, TW_FIELD_FIELDS), "caller");
    const struct tw_value *frames[MAX_FRAMES], *frame = tw_value_first(callers);
    size_t count = 0;

    /* The innermost comes first, and those are the ones to leave out. */
    for (size_t left = tw_value_count(callers); frame; frame = tw_value_next(frame)) {
        if (left-- <= MAX_FRAMES)
            frames[count++] = frame;
    }
    while (count > 0)
        stack = push_frame(stacks, stack, frames[--count]);
    return stack;
}

/* Either message may be NULL. */
static void count_sample(struct stacks *stacks, const struct tw_message *user,
                         const struct tw_message *kernel)
{
    const char *comm = NULL;

    tw_value_bytes(tw_message_get(user ? user : kernel, TW_FIELD_COMM), &comm, NULL);

    uint32_t stack = stacks_push(stacks, 0, comm);
    stack = user ? fold_frames(stacks, stack, user) : stack;
    stacks_add_weight(stacks, kernel ? fold_frames(stacks, stack, kernel) : stack, 1);
}

int fold_sample(struct samples *samples, const struct tw_trace_event *event)
{
    uint64_t cpu = tw_idmap_key(event->source, event->cpu);
    const struct tw_message *kernel = tw_idmap_remove_ptr(&samples->waiting, cpu);
    bool is_user = strcmp(event->name, "user_stack") == 0;
    int32_t pid = -1;
    bool joins = is_user && kernel && tw_message_pid(kernel, &pid) == TW_OK && pid == event->pid;

    if (kernel && !joins)
        count_sample(&samples->stacks, NULL, kernel);
    if (is_user)
        count_sample(&samples->stacks, event->message, joins ? kernel : NULL);
    tw_message_unref(kernel);
    if (strcmp(event->name, "kernel_stack") != 0)
        return 0;
    if (tw_idmap_put_ptr(&samples->waiting, cpu, (void *)event->message) < 0)
        return -ENOMEM;
    tw_message_ref(event->message);
    return 0;
}

void fold_waiting_samples(struct samples *samples)
{
    const struct tw_message *kernel;

    for (size_t cursor = 0; (kernel = tw_idmap_next_ptr(&samples->waiting, &cursor, NULL));) {
        count_sample(&samples->stacks, NULL, kernel);
        tw_message_unref(kernel);
    }
    tw_idmap_finish(&samples->waiting);
}
