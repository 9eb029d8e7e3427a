/* A message never changes, so a transform makes a copy with other fields. */
#ifndef TRACEWIRE_SDK_COPY_H
#define TRACEWIRE_SDK_COPY_H

#include <tracewire/message.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Begins a copy, without the field `key` unless that is NULL. Add to it, and finish it. */
static inline void tw_copy_begin(struct tw_builder *builder, const struct tw_message *message,
                                 const char *key)
{
    tw_build_begin_from(builder, message);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field)) {
        if (!key || strcmp(tw_value_key(field, NULL), key) != 0)
            tw_build_copy(builder, tw_value_key(field, NULL), field);
    }
}

/* A copy with that field set, as tw_build_finish returns it. */
static inline struct tw_message *tw_copy_with_string(struct tw_builder *builder,
                                                     const struct tw_message *message,
                                                     const char *key, const char *string)
{
    tw_copy_begin(builder, message, key);
    tw_build_string(builder, key, string);
    return tw_build_finish(builder);
}

/* The same with every item of a map set. */
static inline struct tw_message *tw_copy_with_fields(struct tw_builder *builder,
                                                     const struct tw_message *message,
                                                     const struct tw_value *map)
{
    const struct tw_value *item;

    tw_build_begin_from(builder, message);
    for (item = tw_value_first(tw_message_fields(message)); item; item = tw_value_next(item)) {
        if (!tw_value_get(map, tw_value_key(item, NULL)))
            tw_build_copy(builder, tw_value_key(item, NULL), item);
    }
    for (item = tw_value_first(map); item; item = tw_value_next(item))
        tw_build_copy(builder, tw_value_key(item, NULL), item);
    return tw_build_finish(builder);
}

#ifdef __cplusplus
}
#endif

#endif
