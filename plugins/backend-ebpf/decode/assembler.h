/* Puts a record's chunks together, and reads its items. */
#ifndef EBPF_ASSEMBLER_H
#define EBPF_ASSEMBLER_H

#include "bpf/records.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>

/* All zeros is an empty one. */
struct assembler {
    TW_ARRAY(struct tw_buffer) pending; /* by writer */
};

void assembler_finish(struct assembler *assembler);

/* The items of one record that have not been read yet. */
struct items {
    char *next;
    char *end;
};

/*
 * Takes a chunk of an exec or a touch. Returns 1 if it ends the record, whose items last until the
 * next call; 0 if it does not; -ENOMEM if it ends a record that could not be kept.
 */
int assembler_add(struct assembler *assembler, const void *record, size_t size,
                  struct items *items);

struct item {
    enum item_tag tag;
    enum item_state state; /* never ITEM_CONTINUES */
    const char *data;
    size_t length;
};

/* Reads an item, joining its pieces in place. Without one, gives a faulted ITEM_END and false. */
bool items_next(struct items *items, struct item *item);

/* Copies out the struct that an item holds; zeros for what it lacks. */
void item_read(const struct item *item, void *out, size_t size);

#endif
