#include "stacks.h"

#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/text.h>

void stacks_finish(struct stacks *stacks)
{
    free(stacks->frames.items);
    tw_idmap_finish(&stacks->by_caller);
    tw_intern_finish(&stacks->names);
}

uint32_t stacks_push(struct stacks *stacks, uint32_t stack, const char *name)
{
    struct frame frame = {.caller = stack, .depth = 1};

    if (stack && (frame.depth += stacks->frames.items[stack - 1].depth) > MAX_FRAMES) {
        stacks->cut++;
        return stack;
    }
    name = name && *name ? name : "[unknown]";
    frame.name = tw_intern_add(&stacks->names, name, strlen(name));

    uint64_t key = tw_idmap_key(stack, frame.name);
    uint32_t found = tw_idmap_get(&stacks->by_caller, key);
    if (found)
        return found;
    if (frame.name && TW_ARRAY_ADD(&stacks->frames, frame) == 0 &&
        tw_idmap_put(&stacks->by_caller, key, stacks->frames.count) == 0)
        return stacks->frames.count;
    stacks->out_of_memory = true;
    return stack;
}

void stacks_add_weight(struct stacks *stacks, uint32_t stack, uint64_t weight)
{
    if (stack)
        stacks->frames.items[stack - 1].weight += weight;
}

uint32_t stacks_names(const struct stacks *stacks, uint32_t stack, const char **names)
{
    for (uint32_t at = stack; at; at = stacks->frames.items[at - 1].caller) {
        const struct frame *frame = &stacks->frames.items[at - 1];

        names[frame->depth - 1] = tw_intern_get(&stacks->names, frame->name, NULL);
    }
    return stacks->frames.items[stack - 1].depth;
}

/* The format has no quoting, so a semicolon in a name is escaped like a control character. */
static void add_folded_name(struct tw_buffer *out, const char *name)
{
    for (;; name++) {
        size_t length = strcspn(name, ";");

        tw_text_escape(out, name, length);
        name += length;
        if (!*name)
            return;
        tw_buffer_add_string(out, "\\x3b");
    }
}

/* A tool would take "sleep 0.1 12" for a line with two weights, so that becomes "sleep_0.1 12". */
static void join_last_number(struct tw_buffer *out, size_t line_start)
{
    size_t at = out->length;

    while (at > line_start && out->data[at - 1] == ' ')
        out->data[--at] = '_';
    while (at > line_start && strchr("0123456789.", out->data[at - 1]))
        at--;
    for (; at > line_start && out->data[at - 1] == ' '; at--)
        out->data[at - 1] = '_';
}

void stacks_print_folded(const struct stacks *stacks, struct tw_buffer *out)
{
    const char *names[MAX_FRAMES] = {0};

    for (uint32_t i = 0; i < stacks->frames.count; i++) {
        struct frame frame = stacks->frames.items[i];

        if (!frame.weight)
            continue;
        size_t line_start = out->length;

        stacks_names(stacks, i + 1, names);
        for (uint32_t k = 0; k < frame.depth; k++) {
            tw_buffer_add_string(out, k ? ";" : "");
            add_folded_name(out, names[k]);
        }
        join_last_number(out, line_start);
        tw_buffer_add_char(out, ' ');
        tw_buffer_add_uint(out, frame.weight);
        tw_buffer_add_char(out, '\n');
    }
}

void stacks_print_json(const struct stacks *stacks, struct tw_buffer *out)
{
    const char *names[MAX_FRAMES] = {0};

    for (uint32_t i = 0; i < stacks->frames.count; i++) {
        struct frame frame = stacks->frames.items[i];

        if (!frame.weight)
            continue;
        stacks_names(stacks, i + 1, names);
        tw_json_write_open(out, NULL, '{');
        tw_json_write_open(out, "frames", '[');
        for (uint32_t k = 0; k < frame.depth; k++)
            tw_json_write_string(out, NULL, names[k]);
        tw_json_write_close(out, ']');
        tw_json_write_uint(out, "weight", frame.weight);
        tw_json_write_close(out, '}');
    }
}
