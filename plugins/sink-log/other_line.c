#include "other_line.h"

#include "exec_line.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/event.h>
#include <tracewire/sdk/text/text.h>

#include <inttypes.h>

static void add_loss(struct line *line, const struct tw_message *loss)
{
    const struct tw_value *reason = tw_message_get(loss, TW_FIELD_REASON);
    uint64_t cpu;

    line_style(line, STYLE_CHANGED);
    tw_event_describe_loss(&line->text, loss);
    if (tw_value_uint(tw_message_get(loss, TW_FIELD_CPU), &cpu) == TW_OK)
        tw_buffer_printf(&line->text, " on CPU %" PRIu64, cpu);
    line_style(line, STYLE_PLAIN);
    if (reason) {
        tw_buffer_add_string(&line->text, ": ");
        line_add_text(line, NULL, reason);
    }
}

void notice_line_add(struct line *line, const struct tw_message *notice)
{
    if (tw_message_class(notice) == TW_CLASS_STREAM) {
        add_loss(line, notice);
        return;
    }
    if (tw_message_class(notice) == TW_CLASS_FATAL)
        line_add(line, STYLE_BAD, "fatal: ");
    else if (tw_message_is(notice, TW_CLASS_EVENT, TW_EVENT_ERROR))
        line_add(line, STYLE_BAD, "error: ");
    else if (tw_message_is(notice, TW_CLASS_EVENT, TW_EVENT_WARNING))
        line_add(line, STYLE_CHANGED, "warning: ");
    else
        line_add(line, STYLE_PLACE, "info: ");
    line_add_text(line, NULL, tw_message_get(notice, TW_FIELD_MESSAGE));
}

bool exit_is_failure(const struct tw_message *exit)
{
    int64_t code = 0;

    tw_value_int(tw_message_get(exit, TW_FIELD_EXIT_CODE), &code);
    return code != 0 || tw_message_get(exit, TW_FIELD_SIGNAL);
}

static void add_ending(struct line *line, const struct tw_message *message)
{
    line_add(line, exit_is_failure(message) ? STYLE_BAD : STYLE_GOOD,
             tw_describe_ending(message).text);
}

static void add_usage(struct line *line, const struct tw_value *usage)
{
    int64_t user_ns, system_ns, cpu_ns;
    uint64_t peak_kb;

    if (tw_value_int(tw_value_get(usage, TW_FIELD_USER_NS), &user_ns) == TW_OK &&
        tw_value_int(tw_value_get(usage, TW_FIELD_SYSTEM_NS), &system_ns) == TW_OK &&
        !__builtin_add_overflow(user_ns, system_ns, &cpu_ns))
        tw_buffer_printf(&line->text, ", CPU %s", tw_describe_duration(cpu_ns).text);
    if (tw_value_uint(tw_value_get(usage, TW_FIELD_MAX_RSS_KB), &peak_kb) == TW_OK)
        tw_buffer_printf(&line->text, ", peak memory %s", tw_describe_size(peak_kb * 1024).text);
}

void exit_line_add_ending(struct line *line, const struct tw_message *update,
                          const struct tw_message *exec)
{
    int64_t start_ns, end_ns, duration_ns;

    tw_buffer_add_char(&line->text, ' ');
    add_ending(line, update);
    if (tw_message_time(exec, &start_ns) == TW_OK && tw_message_time(update, &end_ns) == TW_OK &&
        !__builtin_sub_overflow(end_ns, start_ns, &duration_ns))
        tw_buffer_printf(&line->text, " after %s", tw_describe_duration(duration_ns).text);
}

void exit_line_add(struct line *line, const struct tw_message *update,
                   const struct tw_message *exec)
{
    line_add_value(line, NULL, tw_message_get(exec, TW_FIELD_FILENAME));
    exit_line_add_ending(line, update, exec);
    add_usage(line, tw_message_get(update, TW_FIELD_USAGE));
}

bool trail_line_is_shown(const struct tw_message *record, bool with_heartbeats)
{
    return tw_message_is(record, TW_CLASS_STREAM, TW_STREAM_START) ||
           tw_message_is(record, TW_CLASS_STREAM, TW_STREAM_STOP) ||
           (with_heartbeats && tw_message_is(record, TW_CLASS_STREAM, TW_STREAM_HEARTBEAT));
}

static void add_start(struct line *line, const struct tw_message *start)
{
    int64_t gap_ns;

    tw_buffer_add_string(&line->text, "recording started");
    if (tw_value_int(tw_message_get(start, TW_FIELD_GAP_NS), &gap_ns) != TW_OK)
        return;
    line_style(line, STYLE_CHANGED);
    tw_buffer_printf(&line->text, "; nothing was recorded for %s before this",
                     tw_describe_duration(gap_ns).text);
    line_style(line, STYLE_PLAIN);
}

void other_line_add(struct line *line, const struct tw_message *message)
{
    const char *kind = tw_message_kind(message);

    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACEE_EXIT)) {
        tw_buffer_add_string(&line->text, "command ");
        add_ending(line, message);
    } else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACEE_SPAWN)) {
        tw_buffer_add_string(&line->text, "command started");
        exec_line_add_words(line, tw_message_get(message, TW_FIELD_ARGV));
    } else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD)) {
        tw_buffer_add_string(&line->text, "forked from ");
        line_add_value(line, NULL, tw_message_get(message, TW_FIELD_PPID));
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_START)) {
        add_start(line, message);
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_STOP)) {
        tw_buffer_add_string(&line->text, "recording stopped:");
        line_add_fields(line, tw_message_fields(message));
    } else {
        line_style(line, STYLE_NAME);
        tw_text_escape(&line->text, kind, strlen(kind));
        line_style(line, STYLE_PLAIN);
        line_add_fields(line, tw_message_fields(message));
    }
}
