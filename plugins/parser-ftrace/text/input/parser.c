#include "text/input/parser.h"

#include "text/event/held.h"
#include "text/input/html.h"
#include "text/line/line_header.h"
#include "text/line/pasted.h"
#include "text/line/perf_line.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

struct text_parser {
    struct account account;
    struct body_sender sender;
    struct held held;
    struct html html;
    uint64_t number; /* of the latest line */

    /* Short lines, each with its newline, that may be the start of a comm with newlines in it. */
    struct tw_buffer fragments;
    uint64_t fragment_count;

    /* Since the latest banner: */
    bool has_context; /* its lines start with a header, or it says that they will */
    bool is_graph;
    bool is_function;
    bool shows_no_loss;
    uint8_t column_count; /* of the flags that it has described so far */
    uint8_t depth_column;

    /* The latest line of the trace had a prefix, so one that goes on from it has that too. */
    bool has_prefix;
    unsigned quotes;
    struct tw_buffer respaced;
    enum { DUMP_NONE, DUMP_OPENING, DUMP_INSIDE, DUMP_OVER } dump; /* in the kernel's log */
    bool is_perf;
    bool warned_of_task;
    bool warned_of_chain;
};

struct text_parser *text_parser_create(struct emitter *emitter, const struct format_set *formats)
{
    struct text_parser *parser = calloc(1, sizeof(*parser));

    if (!parser)
        return NULL;
    parser->account.emitter = emitter;
    parser->held.sender = &parser->sender;
    parser->held.account = &parser->account;
    if (body_sender_init(&parser->sender, emitter, formats) == 0)
        return parser;
    text_parser_destroy(parser);
    return NULL;
}

void text_parser_destroy(struct text_parser *parser)
{
    if (!parser)
        return;
    tw_buffer_finish(&parser->fragments);
    tw_buffer_finish(&parser->respaced);
    held_finish(&parser->held);
    body_sender_finish(&parser->sender);
    free(parser);
}

/* Whether the line starts a record or a banner, whatever came before it. */
static bool line_stands_alone(struct span line)
{
    struct trace_header header;
    struct notice_line notice;
    struct graph_line call;
    struct span text;

    if (line_header_parse(line, &header, &text) || perf_line_parse(line, &header, &text))
        return true;
    if (notice_line_parse(line, &notice))
        return notice.kind != NOTICE_OTHER && notice.kind != NOTICE_TASK &&
               notice.kind != NOTICE_START && notice.kind != NOTICE_DUMP_RULE &&
               !span_starts(span_trim(line), "version");
    return graph_line_parse(line, &call) && call.header.cpu >= 0;
}

bool text_line_is_trace(struct span line, const struct format_set *formats)
{
    struct tw_buffer copy = {0};
    struct body body;

    pasted_take_prefix(&line, UINT_MAX);
    line = pasted_restore_spaces(line, &copy);
    bool is_trace = line_stands_alone(line) || html_starts_page(line) ||
                    (body_parse(line, false, &body) && format_set_find(formats, body.name, NULL));

    tw_buffer_finish(&copy);
    return is_trace;
}

bool text_parser_started(const struct text_parser *parser)
{
    return parser->account.started;
}

bool text_parser_waiting(const struct text_parser *parser)
{
    return parser->held.kind != HELD_NOTHING || parser->fragment_count > 0;
}

/* A line starts a record, so the one before it is complete. */
static int parser_begin_record(struct text_parser *parser)
{
    if (!parser->account.started)
        account_start(&parser->account);
    if (parser->dump != DUMP_NONE)
        parser->dump = DUMP_INSIDE;
    return parser->held.kind == HELD_NOTHING ? 0 : held_release(&parser->held);
}

static int parser_record(struct text_parser *parser, struct trace_header *header, struct span text,
                         uint64_t number)
{
    struct body body;
    int result = parser_begin_record(parser);

    if (result < 0)
        return result;
    header->depth_column =
        span_length(header->flags) == parser->column_count ? parser->depth_column : 0;
    if (header->has_odd_task && !parser->warned_of_task) {
        parser->warned_of_task = true;
        emitter_advise(parser->account.emitter,
                       "line %" PRIu64
                       " has more before its pid than a task's name, which is read as \"%.*s\"; "
                       "if the lines have a prefix, remove it",
                       number, (int)span_length(header->comm),
                       header->comm.at ? header->comm.at : "");
    }
    if (!body_parse(text, parser->is_function, &body)) {
        account_unparsed(&parser->account, number, "has a header but no event", text);
        return 0;
    }
    parser->account.read++;
    if (body.kind == BODY_MARKER || body.kind == BODY_STACK)
        return held_keep(&parser->held, body.kind == BODY_MARKER ? HELD_MARKER : HELD_STACK, header,
                         text, number);
    result = body_send_if_whole(&parser->sender, header, &body, number);
    return result > 0 ? held_keep(&parser->held, HELD_EVENT, header, text, number) : result;
}

static int parser_graph_line(struct text_parser *parser, struct graph_line *call, uint64_t number)
{
    struct body_sender *sender = &parser->sender;
    int result = parser_begin_record(parser);

    parser->is_graph = true;
    call->header.depth_column =
        span_length(call->header.flags) == parser->column_count ? parser->depth_column : 0;
    if (result == 0)
        result = graph_track_task(&sender->graph, call);
    if (result < 0)
        return result;
    if (call->kind == GRAPH_SWITCH || call->kind == GRAPH_ARROW) {
        parser->account.skipped++;
        return 0;
    }
    parser->account.read++;
    if (call->kind == GRAPH_COMMENT)
        return held_keep(&parser->held, HELD_COMMENT, &call->header, call->text, number);
    return graph_send_call(&sender->graph, call, sender->emitter, sender->formats);
}

static int parser_notice(struct text_parser *parser, const struct notice_line *notice)
{
    int result = held_release(&parser->held);

    if (notice->kind == NOTICE_TRACER) {
        parser->has_context = parser->shows_no_loss = false;
        parser->column_count = 0;
        parser->dump = DUMP_NONE;
        parser->is_graph = span_is(notice->name, "function_graph");
        parser->is_function = span_is(notice->name, "function");
    } else if (notice->kind == NOTICE_ENTRIES || notice->kind == NOTICE_REPORT) {
        parser->has_context = true;
        parser->shows_no_loss = notice->kind == NOTICE_ENTRIES && notice->kept >= notice->written;
    } else if (notice->kind == NOTICE_COLUMN) {
        if (span_starts(notice->name, "irqs-off"))
            parser->column_count = parser->depth_column = 0;
        if (span_is(notice->name, "preempt-depth"))
            parser->depth_column = parser->column_count;
        parser->column_count++;
    } else if (notice->kind == NOTICE_DUMP) {
        parser->dump = DUMP_OPENING;
    } else if (notice->kind == NOTICE_DUMP_RULE && parser->account.started) {
        parser->dump = parser->dump == DUMP_OPENING ? DUMP_INSIDE : DUMP_OVER;
    }
    return result < 0 ? result : account_notice(&parser->account, notice);
}

/*
 * A marker can hold anything. If the banner shows no loss, the kernel has nothing to say between
 * events, and no other banner comes before the last of the events that it counts.
 */
static bool marker_imitates(const struct text_parser *parser, const struct notice_line *notice)
{
    if (parser->held.kind != HELD_MARKER)
        return false;
    if (notice->kind == NOTICE_COLUMN || notice->kind == NOTICE_TASK ||
        notice->kind == NOTICE_START)
        return true;
    if (notice->kind == NOTICE_DUMP_RULE)
        return parser->dump == DUMP_NONE && !parser->has_prefix;
    return parser->shows_no_loss &&
           (notice->kind != NOTICE_TRACER || parser->account.read < parser->account.kept);
}

static int parser_perf_line(struct text_parser *parser, struct trace_header *header,
                            struct span text, uint64_t number)
{
    struct notice_line loss = {.kind = NOTICE_LOST, .cpu = header->cpu, .lost = -1};
    uint64_t count;

    parser->is_perf = parser->has_context = true;
    if (!span_take(&text, "PERF_RECORD_"))
        return parser_record(parser, header, text, number);
    if (!span_take(&text, "LOST") && !span_take(&text, "THROTTLE"))
        loss.kind = NOTICE_OTHER;
    else if (span_take(&text, " lost ") && span_take_number(&text, 10, &count) &&
             count <= INT64_MAX)
        loss.lost = (int64_t)count;
    return parser_notice(parser, &loss);
}

static int parser_skip_frame(struct text_parser *parser, uint64_t number)
{
    int result = held_release(&parser->held);

    if (!parser->warned_of_chain)
        emitter_advise(parser->account.emitter,
                       "line %" PRIu64 ": the call chains of perf script are left out", number);
    parser->warned_of_chain = true;
    parser->account.skipped++;
    return result;
}

/* With nocontext-info a line is only a body, which much other text would pass for. */
static bool parser_takes_bare(const struct text_parser *parser, struct span line)
{
    struct body body;

    if (parser->has_context || parser->is_graph || !body_parse(line, parser->is_function, &body))
        return false;
    if (parser->dump != DUMP_NONE)
        return false;
    return parser->account.tracer[0] || span_starts(line, "tracing_mark_write") ||
           format_set_find(parser->sender.formats, body.name, NULL);
}

static bool parser_takes_graph(const struct text_parser *parser, struct span line,
                               struct graph_line *call)
{
    if (parser->held.kind == HELD_MARKER || !graph_line_parse(line, call))
        return false;
    return call->header.cpu >= 0 || (parser->is_graph && parser->held.kind == HELD_NOTHING);
}

static int parser_headless_line(struct text_parser *parser, struct span line, uint64_t number)
{
    struct notice_line notice;
    struct graph_line call;
    struct trace_header header;
    struct span text;
    int result;

    if (parser->held.kind != HELD_MARKER && perf_line_parse(line, &header, &text))
        return parser_perf_line(parser, &header, text, number);
    if (parser->is_perf && perf_line_is_frame(line))
        return parser_skip_frame(parser, number);
    if (parser_takes_graph(parser, line, &call))
        return parser_graph_line(parser, &call, number);
    if (notice_line_parse(line, &notice) && !marker_imitates(parser, &notice))
        return parser_notice(parser, &notice);
    if (parser_takes_bare(parser, line))
        return parser_record(parser, &TRACE_HEADER_UNKNOWN, line, number);
    result = held_offer(&parser->held, line);
    if (result != 0)
        return result < 0 ? result : 0;
    line = span_trim(line);
    if (span_empty(line) || span_starts(line, "#") || parser->dump == DUMP_OVER)
        parser->account.skipped++;
    else
        account_unparsed(&parser->account, number, "is not a trace event", line);
    return 0;
}

/* They were no comm after all. `next` is the number of the line after them. */
static int parser_release_fragments(struct text_parser *parser, uint64_t next)
{
    struct span lines = span_of(parser->fragments.data, parser->fragments.length);
    int result = 0;

    for (; result == 0 && parser->fragment_count > 0; parser->fragment_count--)
        result =
            parser_headless_line(parser, span_take_line(&lines), next - parser->fragment_count);
    tw_buffer_clear(&parser->fragments);
    return result;
}

/* Returns 1 if the line goes on from the fragments as one comm, and 0 if they were released. */
static int parser_join_fragments(struct text_parser *parser, struct span line)
{
    struct tw_buffer *fragments = &parser->fragments;
    struct trace_header header;
    struct span body;
    int result;

    tw_buffer_add(fragments, line.at, span_length(line));
    if (fragments->length + 1 <= COMM_WIDTH) {
        tw_buffer_add_char(fragments, '\n');
        parser->fragment_count++;
        return fragments->failed ? -ENOMEM : 1;
    }
    if (fragments->failed)
        return -ENOMEM;
    if (!line_header_parse_at(span_of(fragments->data, fragments->length), COMM_WIDTH, &header,
                              &body))
        return parser_release_fragments(parser, parser->number);
    parser->account.continued += parser->fragment_count;
    parser->fragment_count = 0;
    result = parser_record(parser, &header, body, parser->number);
    tw_buffer_clear(fragments);
    return result < 0 ? result : 1;
}

/* The line as the kernel printed it. What goes on from a marker of a clean trace stays as it is. */
static struct span parser_restore(struct text_parser *parser, struct span line)
{
    struct span bare = line;
    unsigned quotes = pasted_take_prefix(&bare, UINT_MAX);
    struct span restored = pasted_restore_spaces(bare, &parser->respaced);
    bool is_held = parser->held.kind != HELD_NOTHING && parser->held.kind != HELD_STACK;

    if (restored.at == line.at && !parser->has_prefix)
        return line;
    if (line_stands_alone(restored)) {
        parser->has_prefix = bare.at != line.at;
        parser->quotes = quotes;
        return restored;
    }
    if (!is_held)
        return restored;
    if (parser->has_prefix)
        pasted_take_prefix(&line, parser->quotes);
    return line;
}

static bool parser_takes_header(const struct text_parser *parser, const struct trace_header *header)
{
    return !(parser->is_graph && span_find(header->comm, "/*"));
}

static int parser_trace_line(struct text_parser *parser, struct span line)
{
    struct trace_header header;
    struct span body;

    /* Nearly every line is an event just as the kernel printed it. */
    if (parser->fragment_count == 0 && span_starts(line, " ") &&
        line_header_parse_at(line, COMM_WIDTH, &header, &body) &&
        parser_takes_header(parser, &header)) {
        parser->has_context = true;
        parser->has_prefix = false;
        return parser_record(parser, &header, body, parser->number);
    }
    line = parser_restore(parser, line);
    int result = parser->respaced.failed      ? -ENOMEM
                 : parser->fragment_count > 0 ? parser_join_fragments(parser, line)
                                              : 0;

    if (result != 0)
        return result < 0 ? result : 0;
    if (line_header_parse(line, &header, &body) && parser_takes_header(parser, &header)) {
        parser->has_context = true;
        return parser_record(parser, &header, body, parser->number);
    }
    /* A comm is shorter than its column, so its first part always starts with padding. */
    if (span_length(line) < COMM_WIDTH && span_starts(line, " ") && !parser->is_graph) {
        result = parser_join_fragments(parser, line);
        return result < 0 ? result : 0;
    }
    return parser_headless_line(parser, line, parser->number);
}

int text_parser_line(struct text_parser *parser, struct span line)
{
    int result;

    if (!parser->account.started && parser->html.place == HTML_NONE && html_starts_page(line))
        parser->html.place = HTML_OUTSIDE;
    if (parser->html.place == HTML_NONE || html_filter(&parser->html, &line)) {
        parser->number++;
        return parser_trace_line(parser, line);
    }
    result = text_parser_flush(parser);
    parser->number++;
    parser->account.skipped++;
    return result;
}

int text_parser_long_line(struct text_parser *parser, struct span start)
{
    int result = text_parser_flush(parser);

    parser->number++;
    if (parser->html.place == HTML_OPENING)
        parser->html.place = HTML_OUTSIDE;
    if (parser->html.place == HTML_OUTSIDE)
        parser->account.skipped++;
    else
        account_unparsed(&parser->account, parser->number,
                         "is longer than " LIMIT_MIB_TEXT(LINE_MAX_MIB), start);
    return result;
}

int text_parser_flush(struct text_parser *parser)
{
    int result =
        parser->fragment_count > 0 ? parser_release_fragments(parser, parser->number + 1) : 0;

    return result < 0 ? result : held_release(&parser->held);
}

int text_parser_end(struct text_parser *parser)
{
    int result = text_parser_flush(parser);

    if (result == 0)
        result = emitter_drain(parser->account.emitter);
    return result < 0 ? result : account_send_end(&parser->account);
}
