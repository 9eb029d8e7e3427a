/* A total of lost records. */
#ifndef TW_LOSS_H
#define TW_LOSS_H

#include <tracewire/message.h>
#include <tracewire/names.h>

#include <stdbool.h>

struct loss {
    uint64_t count;
    bool is_partial; /* some losses had no count */
};

static inline void loss_add(struct loss *loss, uint64_t count)
{
    loss->count = count > UINT64_MAX - loss->count ? UINT64_MAX : loss->count + count;
}

/* Adds the count of a loss message, or the total of an end. */
static inline void loss_add_field(struct loss *loss, const struct tw_value *field)
{
    uint64_t count = 0;

    loss->is_partial |= tw_value_uint(field, &count) != TW_OK;
    loss_add(loss, count);
}

/* Adds it to an end message that is being built. */
static inline void loss_build(const struct loss *loss, struct tw_builder *builder)
{
    tw_build_uint(builder, TW_FIELD_LOST, loss->count);
    if (loss->is_partial)
        tw_build_mark(builder, TW_PARTIAL, "some losses have no count");
}

#endif
