#include <tracewire/sdk/exec/exec_gaps.h>

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>

#include <sys/param.h>

/* TW_HOLE_KINDS if it is none of them. */
static enum tw_hole_kind find_kind(const char *name)
{
    static const char *const names[TW_HOLE_KINDS] = {
        TW_EVENT_EXEC, TW_EVENT_FILE, TW_EVENT_NETWORK, TW_EVENT_STDERR, TW_EVENT_STDOUT,
    };
    enum tw_hole_kind kind = 0;

    while (kind < TW_HOLE_KINDS && !tw_word_is(name, names[kind]))
        kind++;
    return kind;
}

static enum tw_hole_kind lost_kind(const struct tw_message *message)
{
    const char *name = "";

    tw_value_bytes(tw_message_get(message, TW_FIELD_LOST_KIND), &name, NULL);
    return find_kind(name);
}

static void add_loss(struct tw_exec_gaps *gaps, const struct tw_message *loss)
{
    enum tw_hole_kind kind = lost_kind(loss);
    uint64_t count = 0;
    bool is_counted = tw_value_uint(tw_message_get(loss, TW_FIELD_COUNT), &count) == TW_OK;

    if (kind != TW_HOLE_KINDS)
        gaps->holes[kind].lost += MAX(count, 1);
    if (kind != TW_HOLE_KINDS && kind != TW_HOLE_EXEC) {
        gaps->lost_touches += MAX(count, 1);
    } else {
        gaps->uncounted_losses += !is_counted;
        gaps->lost += count;
    }
}

static void add_end(struct tw_exec_gaps *gaps, const struct tw_message *end)
{
    int interrupted = 0, excerpt = 0;
    uint64_t count = 0;

    tw_value_bool(tw_message_get(end, TW_FIELD_INTERRUPTED), &interrupted);
    tw_value_bool(tw_message_get(end, TW_FIELD_EXCERPT), &excerpt);
    gaps->interrupted = interrupted;
    gaps->excerpt = excerpt;
    /* The total outlives a filter that took the loss records out of a recording. */
    tw_value_uint(tw_message_get(end, TW_FIELD_LOST), &count);
    count -= MIN(count, gaps->lost_touches);
    gaps->lost = MAX(count, gaps->lost);
}

static void add_warning(struct tw_exec_gaps *gaps, struct tw_exec_store *store,
                        const struct tw_message *warning)
{
    const struct tw_value *reason = tw_message_get(warning, TW_FIELD_HIDDEN_BY);
    enum tw_hole_kind only = lost_kind(warning);
    int64_t time_ns;

    /* A backend's have a time, and are about a process rather than the trace. */
    gaps->complaints +=
        tw_message_time(warning, &time_ns) != TW_OK && !tw_message_get(warning, "advisory");
    gaps->hidden_touches += reason && only != TW_HOLE_EXEC;
    for (enum tw_hole_kind kind = 0; reason && kind < TW_HOLE_KINDS; kind++) {
        bool applies = only == TW_HOLE_KINDS ? kind != TW_HOLE_EXEC : kind == only;

        if (applies && gaps->holes[kind].hidden++ == 0)
            gaps->holes[kind].hidden_by = tw_exec_store_add_value(store, reason);
    }
}

static bool has_unreadable_field(const struct tw_message *event)
{
    for (const struct tw_value *field = tw_value_first(tw_message_fields(event)); field;
         field = tw_value_next(field)) {
        int state = tw_value_state(field);

        if ((state == TW_PARTIAL || state == TW_ERROR) &&
            tw_word_is_in(tw_value_key(field, NULL), "op path real to to_real address port"))
            return true;
    }
    return false;
}

void tw_exec_gaps_add(struct tw_exec_gaps *gaps, struct tw_exec_store *store,
                      const struct tw_message *message)
{
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_FILE))
        gaps->holes[TW_HOLE_FILE].unreadable += has_unreadable_field(message);
    else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NETWORK))
        gaps->holes[TW_HOLE_NETWORK].unreadable += has_unreadable_field(message);
    else if (tw_message_class(message) == TW_CLASS_FATAL)
        gaps->fatal++;
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS))
        add_loss(gaps, message);
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END))
        add_end(gaps, message);
    else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_WARNING) ||
             tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_ERROR))
        add_warning(gaps, store, message);
}

/* A program that was missed may have touched anything. */
bool tw_exec_gaps_may_hide(const struct tw_exec_gaps *gaps, enum tw_hole_kind kind)
{
    const struct tw_exec_holes *holes = &gaps->holes[kind];

    return holes->lost || holes->hidden || holes->unreadable || gaps->holes[TW_HOLE_EXEC].hidden ||
           gaps->lost || gaps->uncounted_losses || gaps->fatal || gaps->complaints ||
           gaps->interrupted || gaps->excerpt;
}
