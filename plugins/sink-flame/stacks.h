/* Weighted stacks of frames, kept as a tree so that equal ones are added up. */
#ifndef FLAME_STACKS_H
#define FLAME_STACKS_H

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

/* Each line repeats its whole stack, so deeper frames are charged to the last that fits. */
#define MAX_FRAMES 512

struct frame {
    uint64_t weight; /* of the stack that ends here */
    uint32_t caller;
    uint32_t name;
    uint32_t depth;
};

/* All zeros is empty. A stack is the number of its last frame, from 1; 0 is the empty stack. */
struct stacks {
    TW_ARRAY(struct frame) frames;
    struct tw_idmap by_caller;
    struct tw_intern names;
    uint64_t cut; /* frames beyond MAX_FRAMES */
    bool out_of_memory;
};

void stacks_finish(struct stacks *stacks);

/* The stack with one more frame, which is "[unknown]" if the name is NULL or empty. */
uint32_t stacks_push(struct stacks *stacks, uint32_t stack, const char *name);

void stacks_add_weight(struct stacks *stacks, uint32_t stack, uint64_t weight);

/* Fills in the names of a stack, the outermost first, and returns how many there are. */
uint32_t stacks_names(const struct stacks *stacks, uint32_t stack, const char **names);

/* Add each stack that has a weight: as a line "a;b;c 12", or as an object in the open array. */
void stacks_print_folded(const struct stacks *stacks, struct tw_buffer *out);
void stacks_print_json(const struct stacks *stacks, struct tw_buffer *out);

#endif
