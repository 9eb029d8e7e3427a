/*
 * Keeps values in a string pool. Equal strings, lists and maps are kept once, so an exec costs only
 * what is new in it, however large its environment.
 */
#ifndef TUI_PACK_H
#define TUI_PACK_H

#include "model/pool.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

/* The id of a message's kind and fields in the pool; 0 without memory. */
uint32_t pack_message(struct tw_intern *pool, const struct tw_message *message,
                      struct tw_buffer *scratch);

/* Begins an event with that kind and those fields, from a readable pool. The caller finishes it. */
void unpack_message(const struct pool *pool, uint32_t id, struct tw_builder *builder);

#endif
