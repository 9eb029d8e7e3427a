#include "flow/merger.h"

#include "flow/piece.h"
#include "flow/source_clock.h"

#include <tracewire/names.h>

#include <stdlib.h>

/* The time of what has none that can be compared, which therefore goes first. */
#define AT_ONCE INT64_MIN

struct lane {
    struct channel channel;
    struct batch *batch; /* NULL while its next message has not come */
    size_t next;         /* in the batch, which owns the messages from there on */
    bool has_ended;

    struct lane *leader; /* the first of its group */
    struct piece piece;
    const struct lane *after; /* the piece before it, which must end first; NULL if none */
    struct source_clock clock;
    bool is_comparable; /* with the leader's clock, after `shift` */
    int64_t shift;
    int64_t time; /* of the next message, on the leader's clock */
};

struct merger {
    struct lane *lanes;
    size_t count;
    size_t grouped;       /* how many lanes have a leader */
    struct lane *awaited; /* NULL if none is */
};

struct merger *merger_create(const struct channel *main, size_t count)
{
    struct merger *merger = calloc(1, sizeof(*merger));

    if (!merger || !(merger->lanes = calloc(count, sizeof(*merger->lanes)))) {
        free(merger);
        return NULL;
    }
    for (; merger->count < count; merger->count++)
        channel_init_beside(&merger->lanes[merger->count].channel, main);
    return merger;
}

static void drop_batch(struct lane *lane)
{
    for (; lane->batch && lane->next < lane->batch->count; lane->next++)
        tw_message_unref(lane->batch->messages[lane->next]);
    if (lane->batch)
        lane->batch->count = 0;
    batch_destroy(lane->batch);
    lane->batch = NULL;
    lane->next = 0;
}

void merger_destroy(struct merger *merger)
{
    if (!merger)
        return;
    for (size_t i = 0; i < merger->count; i++) {
        drop_batch(&merger->lanes[i]);
        channel_finish(&merger->lanes[i].channel);
    }
    free(merger->lanes);
    free(merger);
}

struct channel *merger_channel(struct merger *merger, size_t index)
{
    return &merger->lanes[index].channel;
}

void merger_set_limit(struct merger *merger, size_t limit)
{
    for (size_t i = 0; i < merger->count; i++)
        channel_set_limit(&merger->lanes[i].channel, limit / merger->count);
}

/* The lane's next message; NULL at its end. */
static struct tw_message *head_of(const struct lane *lane)
{
    return lane->next < lane->batch->count ? lane->batch->messages[lane->next] : NULL;
}

/* Looks at a new next message. A recording may begin a further source, with another clock. */
static void read_head(struct lane *lane)
{
    const struct tw_message *head = head_of(lane);

    if (head && tw_message_is(head, TW_CLASS_STREAM, TW_STREAM_SOURCE)) {
        struct source_clock clock = source_clock_of(head);

        if (lane->leader)
            lane->is_comparable = source_clocks_compare(&clock, &lane->leader->clock, &lane->shift);
        else
            lane->clock = clock;
        if (!lane->leader)
            lane->piece = piece_of(head);
    }
    lane->time = head && head->has_time && lane->is_comparable
                     ? time_since(lane->shift, head->time_ns)
                     : AT_ONCE;
}

/* Returns false if the lane's next message has not come. */
static bool fill(struct merger *merger, struct lane *lane)
{
    while (!lane->batch) {
        channel_receive(&lane->channel, &lane->batch);
        if (!lane->batch) {
            merger->awaited = lane;
            return false;
        }
        if (lane->batch->count || lane->batch->is_last)
            read_head(lane);
        else
            drop_batch(lane);
    }
    return true;
}

static void join_group(struct merger *merger, struct lane *lane)
{
    struct lane *leader = merger->lanes;

    while (leader != lane && !(leader->leader == leader &&
                               source_clocks_compare(&lane->clock, &leader->clock, &lane->shift)))
        leader++;
    for (struct lane *other = merger->lanes; other < lane; other++) {
        if (piece_is_before(&other->piece, &lane->piece) &&
            (!lane->after || piece_is_before(&lane->after->piece, &other->piece)))
            lane->after = other;
        if (piece_is_before(&lane->piece, &other->piece) &&
            (!other->after || piece_is_before(&other->after->piece, &lane->piece)))
            other->after = lane;
        if (lane->after == other || other->after == lane)
            leader = other->leader;
    }
    lane->leader = leader;
    lane->is_comparable = true;
    read_head(lane);
}

/* The lane whose message is next; NULL if that is not known yet. */
static struct lane *choose(struct merger *merger)
{
    struct lane *best = NULL, *end = merger->lanes + merger->count;
    const struct lane *leader = end;

    for (; merger->grouped < merger->count; merger->grouped++) {
        if (!fill(merger, &merger->lanes[merger->grouped]))
            return NULL;
        join_group(merger, &merger->lanes[merger->grouped]);
    }
    for (struct lane *lane = merger->lanes; lane < end; lane++) {
        if (!lane->has_ended && lane->leader < leader)
            leader = lane->leader;
    }
    for (struct lane *lane = merger->lanes; lane < end; lane++) {
        if (lane->has_ended || lane->leader != leader ||
            (lane->after && !lane->after->has_ended && lane->after->leader == leader))
            continue;
        if (!fill(merger, lane))
            return NULL;
        if (lane->time == AT_ONCE)
            return lane;
        if (!best || lane->time < best->time)
            best = lane;
    }
    return best;
}

bool merger_next(struct merger *merger, void **sender, struct tw_message **message)
{
    struct lane *lane;

    merger->awaited = NULL;
    lane = choose(merger);
    if (!lane)
        return false;
    *sender = lane->batch->sender;
    *message = head_of(lane);
    lane->has_ended = !*message;
    lane->next += *message != NULL;
    if (head_of(lane) || (*message && lane->batch->is_last))
        read_head(lane);
    else
        drop_batch(lane);
    return true;
}

bool merger_arm(struct merger *merger)
{
    return !merger->awaited || channel_arm(&merger->awaited->channel, false);
}
