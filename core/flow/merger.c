#include "flow/merger.h"

#include "flow/piece.h"
#include "flow/source_clock.h"

#include <tracewire/names.h>

#include <stdlib.h>

/* The time of what has none that can be compared, which therefore goes first. */
#define AT_ONCE INT64_MIN

struct merged_input {
    struct channel channel;
    struct batch *batch; /* NULL while its next message has not come */
    size_t next;         /* in the batch, which owns the messages from there on */
    bool has_ended;

    struct merged_input *leader; /* the first of its group */
    struct piece piece;
    const struct merged_input *after; /* the piece before it, which must end first; NULL if none */
    struct tw_source_clock clock;
    bool is_comparable; /* with the leader's clock, after `shift` */
    int64_t shift;
    int64_t time; /* of the next message, on the leader's clock */
};

struct merger {
    struct merged_input *inputs;
    size_t count;
    size_t grouped;               /* how many inputs have a leader */
    struct merged_input *awaited; /* NULL if none is */
};

struct merger *merger_create(const struct channel *main, size_t count)
{
    struct merger *merger = calloc(1, sizeof(*merger));

    if (!merger || !(merger->inputs = calloc(count, sizeof(*merger->inputs)))) {
        free(merger);
        return NULL;
    }
    for (; merger->count < count; merger->count++)
        channel_init_beside(&merger->inputs[merger->count].channel, main);
    return merger;
}

static void drop_batch(struct merged_input *input)
{
    for (; input->batch && input->next < input->batch->count; input->next++)
        tw_message_unref(input->batch->messages[input->next]);
    if (input->batch)
        input->batch->count = 0;
    batch_destroy(input->batch);
    input->batch = NULL;
    input->next = 0;
}

void merger_destroy(struct merger *merger)
{
    if (!merger)
        return;
    for (size_t i = 0; i < merger->count; i++) {
        drop_batch(&merger->inputs[i]);
        channel_finish(&merger->inputs[i].channel);
    }
    free(merger->inputs);
    free(merger);
}

struct channel *merger_channel(struct merger *merger, size_t index)
{
    return &merger->inputs[index].channel;
}

void merger_set_limit(struct merger *merger, size_t limit)
{
    for (size_t i = 0; i < merger->count; i++)
        channel_set_limit(&merger->inputs[i].channel, limit / merger->count);
}

/* The input's next message; NULL at its end. */
static struct tw_message *head_of(const struct merged_input *input)
{
    return input->next < input->batch->count ? input->batch->messages[input->next] : NULL;
}

/* Looks at a new next message. A recording may begin a further source, with another clock. */
static void read_head(struct merged_input *input)
{
    const struct tw_message *head = head_of(input);

    if (head && tw_message_is(head, TW_CLASS_STREAM, TW_STREAM_SOURCE)) {
        struct tw_source_clock clock = source_clock_of(head);

        if (input->leader)
            input->is_comparable =
                tw_source_clocks_convert(&clock, &input->leader->clock, &input->shift);
        else
            input->clock = clock;
        if (!input->leader)
            input->piece = piece_of(head);
    }
    input->time = head && head->has_time && input->is_comparable
                      ? time_since(input->shift, head->time_ns)
                      : AT_ONCE;
}

/* Returns false if the input's next message has not come. */
static bool fill(struct merger *merger, struct merged_input *input)
{
    while (!input->batch) {
        channel_receive(&input->channel, &input->batch);
        if (!input->batch) {
            merger->awaited = input;
            return false;
        }
        if (input->batch->count || input->batch->is_last)
            read_head(input);
        else
            drop_batch(input);
    }
    return true;
}

static void join_group(struct merger *merger, struct merged_input *input)
{
    struct merged_input *leader = merger->inputs;

    while (leader != input &&
           !(leader->leader == leader &&
             tw_source_clocks_convert(&input->clock, &leader->clock, &input->shift)))
        leader++;
    for (struct merged_input *other = merger->inputs; other < input; other++) {
        if (piece_is_before(&other->piece, &input->piece) &&
            (!input->after || piece_is_before(&input->after->piece, &other->piece)))
            input->after = other;
        if (piece_is_before(&input->piece, &other->piece) &&
            (!other->after || piece_is_before(&other->after->piece, &input->piece)))
            other->after = input;
        if (input->after == other || other->after == input)
            leader = other->leader;
    }
    input->leader = leader;
    input->is_comparable = true;
    read_head(input);
}

/* The input whose message is next; NULL if that is not known yet. */
static struct merged_input *choose(struct merger *merger)
{
    struct merged_input *best = NULL, *end = merger->inputs + merger->count;
    const struct merged_input *leader = end;

    for (; merger->grouped < merger->count; merger->grouped++) {
        if (!fill(merger, &merger->inputs[merger->grouped]))
            return NULL;
        join_group(merger, &merger->inputs[merger->grouped]);
    }
    for (struct merged_input *input = merger->inputs; input < end; input++) {
        if (!input->has_ended && input->leader < leader)
            leader = input->leader;
    }
    for (struct merged_input *input = merger->inputs; input < end; input++) {
        if (input->has_ended || input->leader != leader ||
            (input->after && !input->after->has_ended && input->after->leader == leader))
            continue;
        if (!fill(merger, input))
            return NULL;
        if (input->time == AT_ONCE)
            return input;
        if (!best || input->time < best->time)
            best = input;
    }
    return best;
}

bool merger_next(struct merger *merger, void **sender, struct tw_message **message)
{
    struct merged_input *input;

    merger->awaited = NULL;
    input = choose(merger);
    if (!input)
        return false;
    *sender = input->batch->sender;
    *message = head_of(input);
    input->has_ended = !*message;
    input->next += *message != NULL;
    if (head_of(input) || (*message && input->batch->is_last))
        read_head(input);
    else
        drop_batch(input);
    return true;
}

bool merger_arm(struct merger *merger)
{
    return !merger->awaited || channel_arm(&merger->awaited->channel, false);
}
