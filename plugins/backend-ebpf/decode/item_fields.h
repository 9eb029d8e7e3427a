/* Turns items into values: strings, vectors and paths, each marked if it is not whole. */
#ifndef EBPF_ITEM_FIELDS_H
#define EBPF_ITEM_FIELDS_H

#include "decode/assembler.h"

#include <tracewire/message.h>

void item_build_string(struct tw_builder *builder, const char *key, const struct item *item);

/* Marks the value just built, unless the state is ITEM_WHOLE. */
void item_build_mark(struct tw_builder *builder, enum item_state state);

/* A list, from the strings up to the next ITEM_END. */
void items_build_vector(struct tw_builder *builder, const char *key, struct items *items);

/* Reads a path into `path` as /proc spells it, and gives it as an item that points there. */
struct item items_read_path(struct items *items, struct tw_buffer *path);

/* Takes the first string off an item that holds several, each with its NUL. */
bool item_take_string(struct item *strings, struct item *first);

/* Adds each such string to the open list. */
void item_build_strings(struct tw_builder *builder, struct item strings);

#endif
