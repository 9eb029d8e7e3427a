/* Where a recording stands among the pieces of a rotated trace. */
#ifndef TW_PIECE_H
#define TW_PIECE_H

#include <tracewire/message.h>
#include <tracewire/names.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* All zeros is a recording that is no piece. */
struct piece {
    char series[40]; /* names the run that wrote it */
    uint64_t number;
};

static inline bool message_flag(const struct tw_message *message, const char *key)
{
    int flag = 0;

    tw_value_bool(tw_message_get(message, key), &flag);
    return flag;
}

/* The piece that a TW_STREAM_SOURCE message says it is in. */
static inline struct piece piece_of(const struct tw_message *source)
{
    struct piece piece = {0};
    const char *series;

    if (tw_value_bytes(tw_message_get(source, TW_FIELD_SERIES), &series, NULL) == TW_OK &&
        tw_value_uint(tw_message_get(source, TW_FIELD_PIECE), &piece.number) == TW_OK)
        snprintf(piece.series, sizeof(piece.series), "%s", series);
    return piece;
}

static inline bool piece_is_before(const struct piece *a, const struct piece *b)
{
    return a->series[0] && a->number < b->number && strcmp(a->series, b->series) == 0;
}

#endif
