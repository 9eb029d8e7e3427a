#include "state/row_text.h"

#include "base/field.h"
#include "screen/markup.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/event.h>
#include <tracewire/sdk/text/text.h>

#include <errno.h>
#include <inttypes.h>

#define STATUS_WIDTH 8

void row_text_env_change(const struct tw_env_change *change, const char *separator,
                         struct tw_buffer *out)
{
    markup_add(out, STYLE_TEXT, separator);
    if (change->after) {
        markup_word(out, change->before ? STYLE_CHANGED : STYLE_ADDED, change->before ? "~" : "+",
                    change->after);
    } else {
        markup_add(out, STYLE_REMOVED, "-");
        tw_text_quote(out, change->name, change->name_length);
    }
}

static void compose_env(struct tui *tui, const struct tw_message *exec, struct tw_buffer *out)
{
    const struct tw_value *start = tui_source_field(tui, tw_message_source(exec), TW_FIELD_ENV);
    const struct tw_value *env = tw_message_get(exec, TW_FIELD_ENV);

    if (!env)
        return;
    if (tw_env_diff_compute(&tui->env_diff, start, env) < 0)
        out->failed = true;
    for (size_t i = 0; i < tui->env_diff.count && !out->failed; i++)
        row_text_env_change(&tui->env_diff.changes[i], out->length ? " " : "", out);
    markup_state(out, out->length ? " " : "", env);
}

static void add_words(const struct tw_value *list, const struct tw_value *from,
                      struct tw_buffer *out)
{
    for (; from; from = tw_value_next(from))
        markup_word(out, STYLE_TEXT, " ", from);
    markup_state(out, " ", list);
}

/* The filename stands for the first argument, unless that tells more. */
static void compose_command(const struct tw_message *exec, struct tw_buffer *out)
{
    const char *filename = field_string(exec, TW_FIELD_FILENAME), *name;
    const struct tw_value *argv = tw_message_get(exec, TW_FIELD_ARGV);
    const struct tw_value *first = tw_value_first(argv);

    markup_word(out, STYLE_PROGRAM, "", tw_message_get(exec, TW_FIELD_FILENAME));
    if (first && (tw_value_bytes(first, &name, NULL) != TW_OK ||
                  strcmp(tw_word_basename(name), tw_word_basename(filename)) != 0)) {
        markup_word(out, STYLE_DIM, " (as ", first);
        markup_add(out, STYLE_DIM, ")");
    }
    if (argv)
        add_words(argv, tw_value_next(first), out);
}

/* A number that has a label is shown as that. */
static void add_fields(const struct tw_value *map, const struct tw_value *labels,
                       struct tw_buffer *out)
{
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item)) {
        size_t length;
        const char *key = tw_value_key(item, &length);

        markup_add(out, STYLE_DIM, " ");
        tw_text_escape(out, key, length);
        tw_buffer_add_char(out, '=');
        if (tw_value_get(labels, key))
            markup_prose(out, STYLE_TEXT, "", tw_value_get(labels, key));
        else
            markup_word(out, STYLE_TEXT, "", item);
    }
}

static void compose_loss(const struct tw_message *loss, struct tw_buffer *out)
{
    markup_style(out, STYLE_WARNING);
    tw_event_describe_loss(out, loss);
    markup_prose(out, STYLE_WARNING, ": ", tw_message_get(loss, TW_FIELD_REASON));
}

static void compose_touch(const struct tw_message *event, const char *indent, struct tw_buffer *out)
{
    if (tw_message_get(event, TW_FIELD_TEXT)) {
        markup_add(out, STYLE_COMM, tw_message_kind(event));
        markup_prose(out, STYLE_TEXT, " ", tw_message_get(event, TW_FIELD_TEXT));
    } else {
        markup_printf(out, STYLE_COMM, "%-7s ", tw_event_op(event).text);
        markup_add(out, STYLE_TEXT, indent);
        tw_event_describe_target(out, event);
    }
}

enum touch_group row_text_touch(const struct tw_message *event, struct tw_buffer *out)
{
    const char *op = field_string(event, TW_FIELD_OP);

    if (tw_message_get(event, TW_FIELD_TEXT)) {
        markup_style(out, STYLE_TEXT);
        for (size_t cursor = 0; tw_event_next_output_line(out, event, &cursor);)
            tw_buffer_add_char(out, '\n');
        return tw_message_is(event, TW_CLASS_EVENT, TW_EVENT_STDOUT) ? TOUCH_STDOUT : TOUCH_STDERR;
    }
    markup_add(out, STYLE_TEXT, "  ");
    compose_touch(event, "\t", out);
    tw_buffer_add_char(out, '\n');
    if (tw_message_is(event, TW_CLASS_EVENT, TW_EVENT_NETWORK))
        return TOUCH_NETWORK;
    if (tw_word_is_in(op, TW_OP_LIST " " TW_OP_PROBE))
        return TOUCH_SEEN;
    return strcmp(op, TW_OP_READ) == 0      ? TOUCH_READ
           : strcmp(op, TW_OP_MISSING) == 0 ? TOUCH_MISSING
           : strcmp(op, TW_OP_DENIED) == 0  ? TOUCH_DENIED
                                            : TOUCH_CHANGED;
}

static void compose_other(const struct tw_message *message, struct tw_buffer *out)
{
    const struct tw_value *prose = tw_message_get(message, TW_FIELD_MESSAGE);
    const struct tw_value *argv = tw_message_get(message, TW_FIELD_ARGV);
    const char *kind = tw_message_kind(message);

    if (strcmp(kind, TW_EVENT_TRACE) == 0) {
        markup_prose(out, STYLE_PROGRAM, "", tw_message_get(message, TW_FIELD_NAME));
        add_fields(tw_message_get(message, TW_FIELD_FIELDS),
                   tw_message_get(message, TW_FIELD_LABELS), out);
    } else if (strcmp(kind, TW_STREAM_LOSS) == 0) {
        compose_loss(message, out);
    } else if (strcmp(kind, TW_EVENT_TRACEE_EXIT) == 0) {
        markup_printf(out, STYLE_DIM, "the command: %s", tw_describe_ending(message).text);
    } else if (strcmp(kind, TW_EVENT_TRACEE_SPAWN) == 0) {
        markup_add(out, STYLE_DIM, "the command:");
        add_words(argv, tw_value_first(argv), out);
    } else if (strcmp(kind, TW_EVENT_NEW_CHILD) == 0) {
        markup_word(out, STYLE_DIM, "forked by ", tw_message_get(message, TW_FIELD_PPID));
    } else if (tw_event_is_touch(message)) {
        compose_touch(message, "", out);
    } else if (prose) {
        markup_prose(out, STYLE_TEXT, "", prose);
    } else {
        markup_style(out, STYLE_PROGRAM);
        tw_text_escape(out, kind, strlen(kind));
        add_fields(tw_message_fields(message), NULL, out);
    }
}

void row_text_compose(struct tui *tui, const struct tw_message *message)
{
    const struct tw_value *comm = tw_message_get(message, TW_FIELD_COMM);
    const struct tw_value *cwd = tw_message_get(message, TW_FIELD_CWD);
    struct tw_buffer *parts = tui->parts;

    for (enum part part = 0; part < PART_COUNT; part++)
        tw_buffer_clear(&parts[part]);
    if (comm)
        markup_prose(&parts[PART_COMM], STYLE_COMM, "", comm);
    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC)) {
        compose_other(message, &parts[PART_COMMAND]);
        return;
    }
    if (cwd) {
        markup_word(&parts[PART_CWD], STYLE_CWD, "[", cwd);
        markup_add(&parts[PART_CWD], STYLE_CWD, "]");
    }
    compose_env(tui, message, &parts[PART_ENV]);
    compose_command(message, &parts[PART_COMMAND]);
}

unsigned row_text_parts(const struct tui *tui)
{
    return 1U << PART_COMM | 1U << PART_COMMAND | (tui->columns.cwd ? 1U << PART_CWD : 0) |
           (tui->columns.env ? 1U << PART_ENV : 0);
}

static enum style result_style(const struct row *row)
{
    if (row->kind != ROW_EXEC || row->result == RESULT_UNKNOWN)
        return STYLE_TEXT;
    return row->result == 0         ? STYLE_SUCCESS
           : row->result == -ENOENT ? STYLE_WARNING
                                    : STYLE_FAILURE;
}

static void add_process_status(const struct tui *tui, const struct row *row, struct tw_buffer *out)
{
    const struct source *source = tui_source(tui, row->source);

    if (row->state == PROCESS_EXITED)
        markup_printf(out, row->code ? STYLE_FAILURE : STYLE_SUCCESS, "exit %d", row->code);
    else if (row->state == PROCESS_KILLED)
        markup_add(out, STYLE_FAILURE, tw_describe_signal(row->code).text);
    else if (row->state == PROCESS_ENDED)
        markup_add(out, STYLE_DIM, "ended");
    else if (row->state == PROCESS_DETACHED)
        markup_add(out, STYLE_DIM, "detached");
    else if (source && source->ended)
        markup_add(out, STYLE_DIM, "unknown");
    else if (row->state == PROCESS_PAUSED)
        markup_add(out, STYLE_PAUSED, "paused");
    else
        markup_add(out, STYLE_RUNNING, "running");
}

void row_text_status(const struct tui *tui, const struct row *row, struct tw_buffer *out)
{
    if (row->kind == ROW_WARNING)
        markup_add(out, STYLE_WARNING, "warning");
    else if (row->kind == ROW_ERROR)
        markup_add(out, STYLE_FAILURE, "error");
    else if (row->kind != ROW_EXEC)
        markup_style(out, STYLE_TEXT);
    else if (row->result < 0)
        markup_add(out, result_style(row), tw_describe_errno(row->result).text);
    else
        add_process_status(tui, row, out);
}

void row_text_time(const struct tui *tui, const struct row *row, int64_t time_ns, bool with_date,
                   struct tw_buffer *out)
{
    const struct tw_value *offset = tui_source_field(tui, row->source, TW_FIELD_WALL_OFFSET_NS);
    char text[64];
    int64_t wall_ns;
    struct tm day;

    if (tw_value_int(offset, &wall_ns) != TW_OK ||
        __builtin_add_overflow(wall_ns, time_ns, &wall_ns) || wall_ns < 0 ||
        !localtime_r(&(time_t){wall_ns / TW_SECOND}, &day)) {
        tw_buffer_printf(out, "%*.6f", with_date ? 0 : 15, (double)time_ns / TW_SECOND);
        return;
    }
    tw_buffer_add(out, text, strftime(text, sizeof(text), with_date ? "%F %T" : "%T", &day));
    tw_buffer_printf(out, ".%06d", (int)(wall_ns % TW_SECOND / 1000));
}

/* Pads what was added after the tag at `start` to a width, and leaves a gap. */
static void end_column(struct tw_buffer *out, size_t start, size_t width)
{
    size_t length = out->length - start - MARKUP_TAG_SIZE;

    tw_buffer_add_repeated(out, ' ', length < width ? width - length + 1 : 1);
}

void row_text_head(struct tui *tui, row_number number, struct tw_buffer *out)
{
    const struct row *row = store_row(&tui->store, number);
    size_t start = out->length;

    if (tui->columns.time) {
        markup_style(out, STYLE_DIM);
        if (row->time_ns != NO_TIME)
            row_text_time(tui, row, row->time_ns, false, out);
        end_column(out, start, strlen("23:59:59.999999"));
    }
    if (tui->columns.ids || tui->search.id) {
        start = out->length;
        markup_style(out, row->has_id && row->id == tui->search.id ? STYLE_MATCH : STYLE_DIM);
        if (row->has_id)
            tw_buffer_printf(out, "#%" PRIu64, row->id);
        end_column(out, start, tui->columns.id_width);
    }
    markup_style(out, result_style(row));
    if (row->pid == NO_PID)
        tw_buffer_add_repeated(out, ' ', tui->columns.pid_width + 1);
    else
        tw_buffer_printf(out, "%*d ", tui->columns.pid_width, row->pid);
    start = out->length;
    row_text_status(tui, row, out);
    end_column(out, start, STATUS_WIDTH);
}

void row_text_result(const struct row *row, struct tw_buffer *out)
{
    if (row->result == RESULT_UNKNOWN)
        markup_add(out, STYLE_DIM, "unknown");
    else if (row->result == 0)
        markup_add(out, STYLE_SUCCESS, "0 (Success)");
    else
        markup_printf(out, STYLE_FAILURE, "%s (%s)", tw_describe_errno(row->result).text,
                      strerror(-row->result));
}
