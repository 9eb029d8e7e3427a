#include "text/event/held.h"

#include "text/line/line_header.h"

#include <errno.h>

/* How long an event waits for the line that completes it. */
#define MAX_EVENT_LINES 32

void held_finish(struct held *held)
{
    tw_buffer_finish(&held->names);
    tw_buffer_finish(&held->text);
}

static struct span held_text(const struct held *held)
{
    return span_of(held->text.data, held->text.length);
}

static void span_move(struct span *span, char **to)
{
    if (span->at) {
        *span = span_of(memcpy(*to, span->at, span_length(*span)), span_length(*span));
        *to += span_length(*span);
    }
}

static bool comment_closes(struct span text)
{
    return span_ends(span_trim_end(text), "*/");
}

int held_keep(struct held *held, enum held_kind kind, const struct trace_header *header,
              struct span body, uint64_t number)
{
    char *names = tw_buffer_reserve(
        &held->names, span_length(header->comm) + span_length(header->flags) +
                          span_length(header->instance) + span_length(header->system) + 1);

    tw_buffer_clear(&held->text);
    if (!names || !tw_buffer_reserve(&held->text, span_length(body) + 1))
        return -ENOMEM;
    tw_buffer_add(&held->text, body.at, span_length(body));
    held->kind = kind;
    held->header = *header;
    held->number = number;
    held->further = 0;
    span_move(&held->header.comm, &names);
    span_move(&held->header.flags, &names);
    span_move(&held->header.instance, &names);
    span_move(&held->header.system, &names);
    return kind == HELD_COMMENT && comment_closes(body) ? held_release(held) : 0;
}

/* A marker in a graph is bare text, so only a format or a first key shows that it is an event. */
static bool comment_is_record(const struct held *held, const struct body *body)
{
    struct span payload = body->payload;

    if (body->kind != BODY_EVENT)
        return body->kind != BODY_FUNCTION && body->kind != BODY_TRACER;
    if (format_set_find(held->sender->formats, body->name, NULL))
        return true;
    return !span_empty(span_take_word(&payload)) && span_starts(payload, "=");
}

static int comment_send(struct held *held)
{
    struct span text = held_text(held);
    struct body body;

    if (comment_closes(text)) {
        text.end = span_trim_end(text).end - strlen("*/");
        span_take_suffix(&text, " ");
    }
    if (!body_parse(text, false, &body) || !comment_is_record(held, &body))
        body = (struct body){.kind = BODY_MARKER, .record = "print", .payload = text};
    held->account->continued += held->further;
    return body_send(held->sender, &held->header, &body, held->number);
}

/* Blank lines after a marker are no part of it. */
static struct span marker_trim(struct held *held)
{
    struct span text = held_text(held);

    while (held->further > 0) {
        const char *newline = memrchr(text.at, '\n', span_length(text));

        if (!span_empty(span_trim((struct span){newline, text.end})))
            break;
        text.end = newline;
        held->further--;
        held->account->skipped++;
    }
    return text;
}

/* The event never came to fit, so the lines that it took were not its own. */
static void event_return_lines(struct held *held, struct span lines)
{
    for (uint64_t i = 1; i <= held->further; i++) {
        struct span line = span_trim(span_take_line(&lines));

        if (span_empty(line) || span_starts(line, "#"))
            held->account->skipped++;
        else
            account_unparsed(held->account, held->number + i, "is not a trace event", line);
    }
}

int held_release(struct held *held)
{
    enum held_kind kind = held->kind;
    struct span rest;
    struct span text;
    struct body body;
    int result;

    held->kind = HELD_NOTHING;
    if (kind == HELD_NOTHING)
        return 0;
    if (kind == HELD_COMMENT)
        return comment_send(held);
    rest = held_text(held);
    text = kind == HELD_EVENT ? span_take_line(&rest) : marker_trim(held);
    body_parse(text, false, &body);
    result = body_send(held->sender, &held->header, &body, held->number);
    if (kind == HELD_EVENT)
        event_return_lines(held, rest);
    else
        held->account->continued += held->further;
    return result;
}

static bool held_takes(const struct held *held, struct span line)
{
    if (held->kind == HELD_NOTHING || held->text.length + span_length(line) >= LINE_MAX_BYTES)
        return false;
    if (held->kind == HELD_STACK)
        return span_starts(span_trim(line), "=>");
    return held->kind != HELD_EVENT || held->further < MAX_EVENT_LINES;
}

int held_offer(struct held *held, struct span line)
{
    struct body body;
    int result = 0;

    if (!held_takes(held, line))
        return held_release(held);
    tw_buffer_add_char(&held->text, '\n');
    tw_buffer_add(&held->text, line.at, span_length(line));
    if (held->text.failed)
        return -ENOMEM;
    held->further++;

    if (held->kind == HELD_COMMENT && comment_closes(line)) {
        result = held_release(held);
    } else if (held->kind == HELD_EVENT && body_parse(held_text(held), false, &body)) {
        result = body_send_if_whole(held->sender, &held->header, &body, held->number);
        if (result == 0) {
            held->kind = HELD_NOTHING;
            held->account->continued += held->further;
        }
    }
    return result < 0 ? result : 1;
}
