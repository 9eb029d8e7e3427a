#include "runtime/sinks/rotation.h"

#include "flow/loss.h"
#include "runtime/sinks/sink.h"

#include <inttypes.h>

struct rotation {
    struct piece piece;
    struct tw_builder *builder;
    TW_ARRAY(const struct tw_message *) sources; /* the first message of each that has not ended */
    bool has_events;
    struct loss loss; /* in this piece */
};

struct rotation *rotation_create(void)
{
    struct rotation *rotation = calloc(1, sizeof(*rotation));
    uint64_t name[2];

    if (!rotation || !(rotation->builder = tw_builder_create())) {
        free(rotation);
        return NULL;
    }
    arc4random_buf(name, sizeof(name));
    snprintf(rotation->piece.series, sizeof(rotation->piece.series), "%016" PRIx64 "%016" PRIx64,
             name[0], name[1]);
    rotation->piece.number = 1;
    return rotation;
}

void rotation_destroy(struct rotation *rotation)
{
    if (!rotation)
        return;
    for (size_t i = 0; i < rotation->sources.count; i++)
        tw_message_unref(rotation->sources.items[i]);
    free(rotation->sources.items);
    tw_builder_destroy(rotation->builder);
    free(rotation);
}

static void write_built(struct sink *sink)
{
    struct tw_message *message = tw_build_finish(sink->rotation->builder);

    if (message)
        sink_write(sink, message);
    else if (sink->working)
        sink_finish(sink, -ENOMEM);
    tw_message_unref(message);
}

static void write_source(struct sink *sink, const struct tw_message *source, bool continued)
{
    struct rotation *rotation = sink->rotation;

    build_copy_without(rotation->builder, source,
                       (const char *[]){TW_FIELD_SERIES, TW_FIELD_PIECE, TW_FIELD_CONTINUED, NULL});
    tw_build_string(rotation->builder, TW_FIELD_SERIES, rotation->piece.series);
    tw_build_uint(rotation->builder, TW_FIELD_PIECE, rotation->piece.number);
    if (continued || message_flag(source, TW_FIELD_CONTINUED))
        tw_build_bool(rotation->builder, TW_FIELD_CONTINUED, true);
    write_built(sink);
}

static void end_piece(struct sink *sink)
{
    struct rotation *rotation = sink->rotation;
    struct tw_builder *builder = rotation->builder;

    for (size_t i = 0; i < rotation->sources.count; i++) {
        build_begin_beside(builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END,
                           rotation->sources.items[i]);
        tw_build_bool(builder, TW_FIELD_CONTINUED, true);
        write_built(sink);
    }
    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_END);
    tw_build_int(builder, TW_FIELD_EXIT_STATUS, 0);
    loss_build(&rotation->loss, builder);
    tw_build_bool(builder, TW_FIELD_CONTINUED, true);
    write_built(sink);
}

static void rotate(struct sink *sink)
{
    struct rotation *rotation = sink->rotation;

    end_piece(sink);
    sink_restart(sink);
    rotation->piece.number++;
    rotation->loss = (struct loss){0};
    for (size_t i = 0; i < rotation->sources.count; i++)
        write_source(sink, rotation->sources.items[i], true);
    if (sink->working)
        sink_check(sink, output_flush(&sink->output));
}

static void forget_source(struct rotation *rotation, uint32_t number)
{
    uint32_t kept = 0;

    for (size_t i = 0; i < rotation->sources.count; i++) {
        if (rotation->sources.items[i]->source == number)
            tw_message_unref(rotation->sources.items[i]);
        else
            rotation->sources.items[kept++] = rotation->sources.items[i];
    }
    rotation->sources.count = kept;
}

static void write_about_stream(struct sink *sink, const struct tw_message *message)
{
    struct rotation *rotation = sink->rotation;

    if (strcmp(message->kind, TW_STREAM_SOURCE) == 0) {
        forget_source(rotation, message->source);
        sink_check(sink, TW_ARRAY_ADD(&rotation->sources, tw_message_ref(message)));
        write_source(sink, message, false);
    } else if (strcmp(message->kind, TW_STREAM_END) == 0 && rotation->piece.number > 1) {
        build_copy_without(rotation->builder, message, (const char *[]){TW_FIELD_LOST, NULL});
        loss_build(&rotation->loss, rotation->builder);
        write_built(sink);
    } else {
        if (strcmp(message->kind, TW_STREAM_SOURCE_END) == 0)
            forget_source(rotation, message->source);
        if (strcmp(message->kind, TW_STREAM_LOSS) == 0)
            loss_add_field(&rotation->loss, tw_message_get(message, TW_FIELD_COUNT));
        sink_write(sink, message);
    }
}

void rotation_write(struct sink *sink, const struct tw_message *message)
{
    int64_t limit = sink->host->policy.rotate_size;

    if (message->message_class == TW_CLASS_STREAM) {
        write_about_stream(sink, message);
        return;
    }
    if (limit && sink->rotation->has_events && output_size(&sink->output) >= (uint64_t)limit)
        rotate(sink);
    sink->rotation->has_events = true;
    sink_write(sink, message);
}
