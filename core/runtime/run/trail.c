#include "runtime/run/trail.h"

#include "runtime/io/input.h"

#include <tracewire/sdk/base/clock.h>

/* A record is timed at its start, so it can be written this long after a later one. */
#define DISORDER (10 * TW_SECOND)

/* What the first records of a piece say. Times are since 1970, and 0 if unknown. */
struct head {
    bool is_read;
    bool is_wanted;
    bool is_continued;
    struct piece piece;
    uint32_t source; /* the number of its first */
    int64_t first_time;
    int64_t earlier_until; /* no piece before it has a later record */
};

struct trail {
    struct source *source;
    struct head *heads;
    int64_t since, before; /* INT64_MIN and TW_NEVER if there is none */
    bool has_sent;
    struct piece last; /* the piece that was last passed on */
    bool was_left;     /* that was, or the next of its run was skipped */
    bool is_open;      /* that is still being written */

    /* Of the piece that is being read. */
    struct head *head;
    bool only_looks; /* at its head, and passes nothing on */
    bool has_source, has_begun;
    struct tw_source_clock clock;
};

static void send_seam(struct trail *trail, bool ends)
{
    struct source *source = trail->source;
    const struct head *head = trail->head;
    int64_t start = ends ? 0 : head->earlier_until ? head->earlier_until : head->first_time;

    /* The merger knows an input's clock by its first message, so that must be no seam. */
    if (!trail->has_sent) {
        source->follows_range = start && start <= trail->since;
        return;
    }
    tw_build_begin(source->builder, TW_CLASS_REQUEST, TRAIL_SEAM);
    tw_build_bool(source->builder, TRAIL_LEFT, trail->was_left);
    tw_build_bool(source->builder, TRAIL_OPEN, trail->is_open && !trail->was_left);
    tw_build_bool(source->builder, TRAIL_FOLLOWS_RANGE, start && start <= trail->since);
    tw_build_bool(source->builder, TRAIL_ENDS, ends);
    tw_source_send(source->host, tw_build_finish(source->builder));
}

/* Returns the message's time of day, if it is on the clock of the piece's first source. */
static int64_t note_message(struct trail *trail, const struct tw_message *message)
{
    struct head *head = trail->head;

    if (!tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        return trail->has_source && message->has_time && message->source == head->source
                   ? source_clock_time_of_day(&trail->clock, message->time_ns)
                   : 0;
    if (!trail->has_source) {
        trail->has_source = true;
        trail->clock = source_clock_of(message);
        head->piece = piece_of(message);
        head->source = message->source;
        head->is_continued = message_flag(message, TW_FIELD_CONTINUED);
        tw_value_int(tw_message_get(message, TW_FIELD_EARLIER_UNTIL_NS), &head->earlier_until);
    }
    return 0;
}

static void begin_piece(struct trail *trail)
{
    trail->has_begun = true;
    if (!trail->head->is_continued || !piece_is_before(&trail->last, &trail->head->piece))
        send_seam(trail, false);
    trail->last = trail->head->piece;
    trail->is_open = output_file_is_in_use(input_descriptor(trail->source->host->input));
    trail->was_left = false;
}

/* Sees each message of the parser, and returns true if that goes no further. */
static bool takes(struct trail *trail, struct tw_message *message)
{
    struct source *source = trail->source;
    bool is_own_warning = !message->recorded && strcmp(message->kind, TW_EVENT_WARNING) == 0;
    int64_t time = message->recorded ? note_message(trail, message) : 0;

    if (message->message_class == TW_CLASS_REQUEST)
        return false;
    if (trail->only_looks && time && !trail->head->first_time) {
        trail->head->first_time = time;
        source->leaves_piece = true;
    }
    /* A piece that is being written has no end yet, and was not cut short. */
    if (trail->only_looks || (is_own_warning && trail->has_begun && trail->is_open)) {
        tw_message_unref(message);
        return true;
    }
    if (message->recorded && !trail->has_begun)
        begin_piece(trail);
    trail->has_sent = true;
    if (time > DISORDER && time - DISORDER >= trail->before)
        source->leaves_piece = trail->was_left = true;
    return false;
}

/* Returns 0, or a negative errno with the host's error set. */
static int read_piece(struct trail *trail, uint32_t index, bool only_looks)
{
    struct source *source = trail->source;
    struct tw_host *host = source->host;
    int result;

    host->error.text[0] = '\0';
    host->input = input_create(host->pieces.items[index], &host->error);
    if (!host->input)
        return errno ? -errno : -EIO;
    trail->head = &trail->heads[index];
    trail->only_looks = only_looks;
    trail->has_source = trail->has_begun = false;
    input_set_guard(host->input, source->may_wait, host);
    result = input_status(host->input)->st_size ? host->plugin->run(host->instance) : 0;
    input_destroy(host->input);
    host->input = NULL;
    return atomic_exchange(&source->leaves_piece, false) && result == -ECANCELED ? 0 : result;
}

static const struct head *head_of(struct trail *trail, uint32_t index)
{
    if (!trail->heads[index].is_read)
        read_piece(trail, index, true);
    trail->heads[index].is_read = true;
    return &trail->heads[index];
}

/* Whether all that was written before that piece is before the range. */
static bool range_is_later(const struct trail *trail, const struct head *head)
{
    if (head->earlier_until)
        return head->earlier_until < trail->since;
    return head->first_time && trail->since > DISORDER &&
           head->first_time < trail->since - DISORDER;
}

static bool range_is_earlier(const struct trail *trail, const struct head *head)
{
    return head->first_time > DISORDER && head->first_time - DISORDER >= trail->before;
}

/* Time only rises within one stream of a run, so the two ends of a stretch of its pieces speak for
 * all. */
static void choose(struct trail *trail, uint32_t first, uint32_t last)
{
    const struct head *oldest = head_of(trail, first), *newest = head_of(trail, last), *next;
    bool is_one_run =
        piece_is_before(&oldest->piece, &newest->piece) && oldest->source == newest->source;

    if ((is_one_run || first == last) && range_is_earlier(trail, oldest))
        return;
    if (first == last) {
        next = last + 1 < trail->source->host->pieces.count ? head_of(trail, last + 1) : NULL;
        trail->heads[last].is_wanted =
            !next || !range_is_later(trail, next) ||
            (!piece_is_before(&oldest->piece, &next->piece) &&
             (next->earlier_until || next->first_time < oldest->first_time));
    } else if (is_one_run && range_is_later(trail, newest)) {
        choose(trail, last, last);
    } else {
        choose(trail, first, first + (last - first) / 2);
        choose(trail, first + (last - first) / 2 + 1, last);
    }
}

/* A piece's number in its run says where that run begins, unless some are missing. */
static void choose_in_each_run(struct trail *trail)
{
    for (uint32_t end = trail->source->host->pieces.count, first; end; end = first) {
        uint64_t number = head_of(trail, end - 1)->piece.number;

        first = number > end ? 0 : end - (number ? (uint32_t)number : 1);
        choose(trail, first, end - 1);
    }
}

/* A crash can damage a piece, and retention can remove one meanwhile. The others are still read. */
static int pass_on_piece(struct trail *trail, uint32_t index)
{
    struct source *source = trail->source;
    int result = read_piece(trail, index, false);

    if (result != -EBADMSG && result != -EINVAL && result != -ENOENT)
        return result;
    trail->has_begun = false;
    tw_build_begin(source->builder, TW_CLASS_STREAM, TW_STREAM_LOSS);
    tw_build_null(source->builder, TW_FIELD_COUNT);
    tw_build_string(source->builder, TW_FIELD_REASON, host_explain(source->host, result));
    tw_source_send(source->host, tw_build_finish(source->builder));
    return tw_source_notice(source->host, TW_EVENT_WARNING, 0, "%s", source->host->error.text);
}

static int read_wanted(struct trail *trail)
{
    uint32_t count = trail->source->host->pieces.count;
    bool has_range = trail->since > INT64_MIN || trail->before < TW_NEVER, follows = true;
    int result = 0;

    if (has_range)
        choose_in_each_run(trail);
    for (uint32_t i = 0; i < count && result >= 0 && !trail->source->stopping; i++) {
        bool is_wanted = !has_range || trail->heads[i].is_wanted;

        /* If the range ends between two runs, the start of the next says how long that gap was. */
        if (!is_wanted && follows && !trail->was_left && range_is_earlier(trail, head_of(trail, i)))
            is_wanted = !i || !(trail->was_left = trail->heads[i].is_continued);
        if (is_wanted)
            result = pass_on_piece(trail, i);
        follows = is_wanted;
    }
    send_seam(trail, true);
    return result;
}

int trail_run_plugin(struct source *source)
{
    const struct tw_host *host = source->host;
    const struct tw_pipeline *pipeline = host->pipeline;
    struct trail trail = {
        .source = source,
        .since = pipeline->since.text ? pipeline->since.moment : INT64_MIN,
        .before = pipeline->before.text ? pipeline->before.moment : TW_NEVER,
    };
    int result;

    if (!host->pieces.count)
        return host->plugin->run(host->instance);
    trail.heads = calloc(host->pieces.count, sizeof(*trail.heads));
    if (!trail.heads)
        return -ENOMEM;
    source->trail = &trail;
    source->trail_takes = takes;
    result = read_wanted(&trail);
    source->trail = NULL;
    free(trail.heads);
    return result;
}
