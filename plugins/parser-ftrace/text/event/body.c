#include "text/event/body.h"

#include "text/event/tracer_line.h"
#include "text/line/line_header.h"
#include "text/payload/syscall_line.h"

#include <tracewire/sdk/base/array.h>

#include <inttypes.h>
#include <stdio.h>

#define MAX_NAME 255

static bool stack_parse(struct span text, struct body *body)
{
    body->kind = BODY_STACK;
    body->record = span_starts(text, "<user ") ? "user_stack" : "kernel_stack";
    body->payload = text;
    return span_starts(text, "<stack trace") || span_starts(text, "<user stack trace");
}

static bool function_parse(struct span text, bool bare_is_function, struct body *body)
{
    body->kind = BODY_FUNCTION;
    body->address = symbol_take(&text);
    if (span_starts(text, "(") && span_find(text, ") <-")) {
        body->arguments = (struct span){text.at + 1, span_find(text, ") <-")};
        text.at = body->arguments.end + 1;
    }
    bare_is_function &= span_empty(span_trim(text));
    /* A function without a symbol may be printed as nothing, and then has only its caller. */
    if (span_empty(body->address)
            ? !(span_take(&text, "<--") || span_take(&text, "<-"))
            : !(span_take(&text, " <--") || span_take(&text, " <-") || bare_is_function))
        return false;
    body->payload = text = span_trim(text);
    text.at = span_find(text, " (repeats: ");
    if (text.at && span_take_suffix(&text, ")")) {
        body->payload.end = text.at;
        span_take(&text, " (repeats: ");
        body->repeats = text;
    }
    return true;
}

/* trace-cmd gives the tracers' own records a name, as if they were any other event. */
static void report_refine(struct body *body)
{
    static const char *const markers[] = {"print", "bprint", "bputs"};
    struct span text = body->payload;
    struct body refined = *body;

    span_take_blanks(&text);
    for (size_t i = 0; i < TW_COUNT_OF(markers); i++) {
        if (!span_is(body->name, markers[i]))
            continue;
        refined = (struct body){.kind = BODY_MARKER, .record = markers[i], .payload = text};
        span_take(&text, "ip=");
        refined.address = symbol_take(&text);
        if (span_take(&text, ": ") || span_take(&text, " buf=") || span_take(&text, " "))
            refined.payload = text;
        else
            refined.address.end = refined.address.at;
        *body = refined;
        return;
    }
    if (span_is(body->name, "function")
            ? function_parse(text, true, &refined)
            : span_ends(body->name, "_stack") && stack_parse(text, &refined))
        *body = refined;
    else if (span_starts(body->name, "funcgraph_e") && !span_starts(text, "func="))
        body->kind = BODY_GRAPH;
}

/* A marker starts with the address that wrote it, which some kernels print as 0 or not at all. */
static bool name_is_address(struct span name)
{
    return span_empty(name) || span_starts(name, "tracing_mark_write") || span_is(name, "0") ||
           span_starts(name, "0x") || span_ends(name, ">") ||
           memchr(name.at, '+', span_length(name));
}

bool body_parse(struct span text, bool bare_is_function, struct body *body)
{
    struct span rest = text;

    *body = (struct body){.kind = BODY_EVENT, .name = symbol_take(&rest)};
    if (!span_empty(text) && !is_letter(*text.at) && (body->record = tracer_line_name(text))) {
        body->kind = BODY_TRACER;
        body->payload = text;
        return true;
    }
    if ((span_empty(body->name) && !span_starts(text, ": ")) || span_length(body->name) > MAX_NAME)
        return span_starts(text, "<-") ? function_parse(text, false, body)
                                       : stack_parse(text, body);
    if (span_take(&rest, ":")) {
        span_take(&rest, " ");
        body->payload = rest;
        if (name_is_address(body->name)) {
            body->kind = BODY_MARKER;
            body->record = "print";
            body->address = body->name;
        } else if (*text.at != 's') {
            report_refine(body);
        }
        return true;
    }
    rest = span_trim_end(rest);
    if (span_starts(text, "sys_")) {
        body->kind = span_take(&rest, " -> ") ? BODY_SYSCALL_EXIT : BODY_SYSCALL_ENTER;
        if (body->kind == BODY_SYSCALL_EXIT ||
            (span_take(&rest, "(") && span_take_suffix(&rest, ")"))) {
            span_take(&body->name, "sys_");
            body->payload = rest;
            return true;
        }
    }
    return function_parse(text, bare_is_function, body);
}

int body_sender_init(struct body_sender *sender, struct emitter *emitter,
                     const struct format_set *formats)
{
    sender->emitter = emitter;
    sender->formats = formats;
    return cutter_init(&sender->cutter, formats);
}

void body_sender_finish(struct body_sender *sender)
{
    cutter_finish(&sender->cutter);
    graph_finish(&sender->graph);
}

/* Writes the prefix and the name, which body_parse has limited, as a string. */
static struct span name_join(char *out, const char *prefix, struct span name)
{
    char *end = mempcpy(stpcpy(out, prefix), name.at, span_length(name));

    *end = '\0';
    return (struct span){out, end};
}

static bool pair_read_hex(struct span payload, const char *key, uint64_t *number)
{
    return (payload.at = span_find(payload, key)) && span_take(&payload, key) &&
           span_take_number(&payload, 16, number);
}

/* `trace-cmd report -R` prints the two times of a function's exit, and not their difference. */
static void duration_add(struct emitter *emitter, struct span payload)
{
    uint64_t called, returned;

    if (pair_read_hex(payload, " calltime=0x", &called) &&
        pair_read_hex(payload, " rettime=0x", &returned) && returned >= called)
        tw_build_uint(emitter->builder, FIELD_DURATION, returned - called);
}

static int sender_send_cut(struct body_sender *sender, const struct trace_header *header,
                           struct span name, struct span payload, const struct syscall *call)
{
    const struct cut *cut = &sender->cutter.cut;
    char unknown[MAX_NAME + sizeof("sys_enter_")];

    if (cut->format) {
        emitter_begin(sender->emitter, header, cut->format->system, cut->format->name);
    } else {
        name_join(unknown, "", name);
        if (!sender->warned_formatless)
            emitter_advise(sender->emitter,
                           "no format file for %s: events without one keep their values as text "
                           "(--formats names a folder of them)",
                           unknown);
        sender->warned_formatless = true;
        emitter_begin(sender->emitter, header, NULL, unknown);
    }
    cut_emit(cut, sender->emitter);
    if (span_is(name, "funcgraph_exit"))
        duration_add(sender->emitter, payload);
    if (call)
        emitter_label_syscall(sender->emitter, call, "id", "ret");
    return emitter_send(sender->emitter);
}

static int event_send(struct body_sender *sender, const struct trace_header *header,
                      const struct body *body, uint64_t line, bool only_whole)
{
    struct cutter *cutter = &sender->cutter;
    int fit = cutter_cut(cutter, body->name, body->payload);

    if (fit < 0)
        return fit;
    if (fit != FIT_TEMPLATE && only_whole && cutter->used->printed &&
        cutter->used->printed->spans_lines)
        return 1;
    if (fit == FIT_PARTLY && cutter->cut.format && !cutter->used->warned) {
        cutter->used->warned = true;
        tw_source_notice(sender->emitter->host, TW_EVENT_WARNING, 0,
                         "line %" PRIu64 ": %s does not fit its format file; what is left of each "
                         "such event is in its field " CUT_TEXT_KEY,
                         line, cutter->cut.format->name);
    }
    struct syscall call = {.pid = header->pid};

    if (!(span_is(body->name, "sys_enter") || span_is(body->name, "sys_exit")) ||
        !syscall_parse_raw(body->payload, &call))
        return sender_send_cut(sender, header, body->name, body->payload, NULL);
    int error = syscalls_follow(&sender->emitter->syscalls, &call);

    return error < 0 ? error : sender_send_cut(sender, header, body->name, body->payload, &call);
}

static int syscall_send(struct body_sender *sender, const struct trace_header *header,
                        const struct body *body)
{
    bool is_enter = body->kind == BODY_SYSCALL_ENTER;
    char joined[MAX_NAME + sizeof("sys_enter_")];
    struct span name = name_join(joined, is_enter ? "sys_enter_" : "sys_exit_", body->name);
    const struct event_format *format = format_set_find(sender->formats, name, NULL);
    struct syscall call = {.number = -1};
    uint64_t result;

    if (!is_enter && value_read_number(body->payload, STYLE_HEX, &result)) {
        uint32_t size =
            format && format->field_count > 0 ? format->fields[format->field_count - 1].size : 8;

        call.is_exit = true;
        call.result = size == 4 ? (int32_t)result : (int64_t)result;
    }
    if (is_enter)
        syscall_cut_enter(format, body->payload, &sender->cutter.cut);
    else
        syscall_cut_exit(format, body->payload, &sender->cutter.cut);
    return sender_send_cut(sender, header, name, body->payload, &call);
}

/* "3, last_ts: 412.500100" */
static void repeats_add(struct tracer_event *event, struct span text)
{
    uint64_t count;

    if (span_take_number(&text, 10, &count))
        tracer_event_add_uint(event, "count", count);
    if (span_take(&text, ", last_ts:"))
        tracer_event_add_unknown(event, "last_ts", span_trim(text));
}

static int tracer_send(struct body_sender *sender, const struct trace_header *header,
                       const struct body *body)
{
    struct tracer_event event = {
        .emitter = sender->emitter,
        .formats = sender->formats,
        .header = header,
        .name = body->kind != BODY_FUNCTION ? body->record
                : body->repeats.at          ? "func_repeats"
                                            : "function",
    };

    tracer_event_begin(&event);
    if (!span_empty(body->address))
        tracer_event_add_address(&event, "ip", body->address);
    if (body->kind == BODY_STACK)
        tracer_event_add_stack(&event, "caller", body->payload);
    else if (body->kind == BODY_MARKER)
        tracer_event_add_text(&event, "buf", body->payload);
    else if (body->kind == BODY_TRACER)
        tracer_line_add(&event, body->payload);
    else if (!span_empty(body->payload))
        tracer_event_add_address(&event, "parent_ip", body->payload);
    if (!span_empty(body->arguments))
        tracer_event_add_symbolic(&event, "args", body->arguments);
    if (body->repeats.at)
        repeats_add(&event, body->repeats);
    return tracer_event_send(&event);
}

int body_send(struct body_sender *sender, const struct trace_header *header,
              const struct body *body, uint64_t line)
{
    struct graph_line call;

    switch (body->kind) {
    case BODY_SYSCALL_ENTER:
    case BODY_SYSCALL_EXIT:
        return syscall_send(sender, header, body);
    case BODY_MARKER:
    case BODY_STACK:
    case BODY_FUNCTION:
    case BODY_TRACER:
        return tracer_send(sender, header, body);
    case BODY_GRAPH:
        call.header = *header;
        if (graph_line_parse_call(body->payload, &call) && call.kind <= GRAPH_EXIT)
            return graph_send_call(&sender->graph, &call, sender->emitter, sender->formats);
        break;
    case BODY_EVENT:
        break;
    }
    return event_send(sender, header, body, line, false);
}

int body_send_if_whole(struct body_sender *sender, const struct trace_header *header,
                       const struct body *body, uint64_t line)
{
    return body->kind == BODY_EVENT ? event_send(sender, header, body, line, true)
                                    : body_send(sender, header, body, line);
}
