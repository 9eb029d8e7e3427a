#include "messages.h"

#include "base/field.h"
#include "state/panes.h"
#include "state/row_text.h"
#include "updates.h"

#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/event.h>

#include <inttypes.h>

static int add_row(struct tui *tui, const struct tw_message *message)
{
    row_text_compose(tui, message);
    return store_add(&tui->store, message, tui->parts);
}

/* What a program touched goes with its exec. It is a row of its own only if that is not kept. */
static int add_touch(struct tui *tui, const struct tw_message *event)
{
    row_number owner = store_find_exec(&tui->store, (uint64_t)field_int(event, TW_FIELD_BY, 0));

    if (!owner)
        return add_row(tui, event);
    tw_buffer_clear(&tui->piece);
    return store_add_touch(&tui->store, owner, row_text_touch(event, &tui->piece), &tui->piece);
}

static int begin_source(struct tui *tui, const struct tw_message *begin)
{
    const struct tw_plugin *plugin = tw_host_source_plugin(tui->host, tw_message_input(begin));
    struct source source = {tw_message_ref(begin), .is_live = plugin->role == TW_ROLE_BACKEND};

    if (plugin->flags & TW_SOURCE_TAKES_REQUESTS && plugin->flags & TW_SOURCE_HOLDS_TRACEES)
        tui->control.source = tw_message_source(begin);
    return TW_ARRAY_ADD(&tui->sources, source);
}

static void end_source(struct tui *tui, uint32_t number)
{
    struct source *source = tui_source(tui, number);

    if (source)
        source->ended = true;
    if (number == tui->control.source)
        control_finish(&tui->control);
}

static void end_trace(struct tui *tui, const struct tw_message *end)
{
    const struct tw_value *lost = tw_message_get(end, TW_FIELD_LOST);
    int64_t signal_number = field_int(end, TW_FIELD_SIGNAL, 0);
    int64_t status = field_int(end, TW_FIELD_EXIT_STATUS, 0);
    struct tw_buffer *out = &tui->outcome;

    tui->trace_ended = true;
    panes_trace_ended(tui);
    if (signal_number)
        markup_printf(out, STYLE_FAILURE, "ended by %s", tw_describe_signal(signal_number).text);
    else if (status || tui->has_command)
        markup_printf(out, status ? STYLE_FAILURE : STYLE_SUCCESS, "ended with status %" PRId64,
                      status);
    else
        markup_add(out, STYLE_DIM, "end of trace");
    if (field_bool(end, TW_FIELD_INTERRUPTED, false))
        markup_add(out, STYLE_WARNING, ", interrupted");
    if (field_int(end, TW_FIELD_LOST, 0) || tw_value_state(lost) == TW_PARTIAL)
        markup_word(out, STYLE_WARNING, ", records lost: ", lost);
}

static int take_stream(struct tui *tui, const struct tw_message *message)
{
    const char *kind = tw_message_kind(message);

    if (strcmp(kind, TW_STREAM_SOURCE) == 0)
        return begin_source(tui, message);
    if (strcmp(kind, TW_STREAM_LOSS) == 0)
        return add_row(tui, message);
    if (strcmp(kind, TW_STREAM_SOURCE_END) == 0)
        end_source(tui, tw_message_source(message));
    else if (strcmp(kind, TW_STREAM_END) == 0)
        end_trace(tui, message);
    return 0;
}

int messages_take(struct tui *tui, const struct tw_message *message)
{
    tui->dirty = true;
    switch (tw_message_class(message)) {
    case TW_CLASS_EVENT:
    case TW_CLASS_FATAL:
        return tw_event_is_touch(message) ? add_touch(tui, message) : add_row(tui, message);
    case TW_CLASS_STATE:
        store_update(&tui->store, message);
        /* A recording's hits are history, and its pids are not ours to signal. */
        return tui->has_command ? updates_take(tui, message) : 0;
    case TW_CLASS_STREAM:
        return take_stream(tui, message);
    default:
        return 0;
    }
}
