#include "emit/emitter.h"

#include "base/bytes.h"
#include "emit/exec_facts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define LOWEST_ADDRESS 0x10000

static const char *const note_lists[NOTE_KINDS] = {
    [NOTE_SYMBOLIC] = TW_FIELD_SYMBOLIC,
    [NOTE_UNKNOWN] = TW_FIELD_UNKNOWN,
    [NOTE_MISSING] = TW_FIELD_MISSING,
};

int emitter_init(struct emitter *emitter, struct tw_host *host, bool with_exec_facts)
{
    emitter->host = host;
    emitter->wants_events = tw_source_wants(host, TW_EVENT_TRACE);
    emitter->omits.flags = !tw_source_wants_field(host, TW_FIELD_FLAGS);
    emitter->omits.context = !tw_source_wants_field(host, TW_FIELD_CONTEXT);
    emitter->omits.system = !tw_source_wants_field(host, TW_FIELD_SYSTEM);
    for (size_t note = 0; note < NOTE_KINDS; note++)
        emitter->omits.notes[note] = !tw_source_wants_field(host, note_lists[note]);
    emitter->builder = tw_builder_create();
    emitter->pack = pack_create(host, emitter->builder);
    emitter->facts = emitter->builder && with_exec_facts
                         ? exec_facts_create(host, emitter->builder, emitter->pack)
                         : NULL;
    if (emitter->builder && (emitter->facts || !with_exec_facts))
        return 0;
    emitter_finish(emitter);
    return -ENOMEM;
}

int emitter_drain(struct emitter *emitter)
{
    if (emitter->syscalls.left_unnamed)
        tw_source_notice(emitter->host, TW_EVENT_INFO, 0,
                         "some system calls have only numbers, because the trace does not show "
                         "which architecture it is from; say which with --" OPTION_ARCH);
    return emitter->facts ? exec_facts_drain(emitter->facts) : 0;
}

void emitter_finish(struct emitter *emitter)
{
    syscalls_finish(&emitter->syscalls);
    exec_facts_destroy(emitter->facts);
    tw_builder_destroy(emitter->builder);
    free(emitter->pack);
    emitter->pack = NULL;
    emitter->facts = NULL;
    emitter->builder = NULL;
}

bool emitter_needs(const struct emitter *emitter, const char *name)
{
    return emitter->facts && exec_fact_of(name) != FACT_NONE;
}

int emitter_learn_group(struct emitter *emitter, const struct trace_header *header)
{
    return emitter->facts && header->tgid >= 0 ? exec_facts_learn_group(emitter->facts, header) : 0;
}

int emitter_skip(struct emitter *emitter, const struct trace_header *header)
{
    tw_source_skip(emitter->host, 1);
    return emitter_learn_group(emitter, header);
}

bool emitter_wants(const struct emitter *emitter, const char *name)
{
    return emitter->wants_events || emitter_needs(emitter, name);
}

/*
 * The columns are interrupts, need-resched, hard or soft IRQ, preempt depth and migrate-disable.
 * Real-time kernels put a second need-resched after the first. No other column has the letters of
 * an IRQ, so only the depth's place must be known.
 */
static const char *flags_context(struct span flags, size_t depth_column)
{
    if (depth_column == 0 || depth_column >= span_length(flags))
        depth_column = span_length(flags) > 5 ? 4 : 3;
    char depth = flags.at[depth_column];

    for (size_t i = 2; i <= 3; i++) {
        switch (flags.at[i]) {
        case 'Z':
        case 'z':
            return "nmi";
        case 'H':
        case 'h':
            return "hardirq";
        case 's':
            return "softirq";
        default:
            break;
        }
    }
    if (flags.at[0] == 'd' || flags.at[0] == 'D' || (depth != '.' && depth != '0'))
        return "nopreempt";
    return "process";
}

static void build_place(struct tw_builder *builder, const struct trace_header *header)
{
    if (header->clock == TRACE_CLOCK_NS)
        tw_build_time(builder, (int64_t)header->time);
    else if (header->clock == TRACE_CLOCK_TICKS)
        tw_build_uint(builder, TW_FIELD_TICKS, header->time);
    if (header->cpu >= 0)
        tw_build_int(builder, TW_FIELD_CPU, header->cpu);
}

static void build_span(struct tw_builder *builder, const char *key, struct span span)
{
    if (span.at)
        tw_build_bytes(builder, key, span.at, span_length(span));
}

void emitter_begin(struct emitter *emitter, const struct trace_header *header, const char *system,
                   const char *name)
{
    struct tw_builder *builder = emitter->builder;

    pack_send(emitter->pack);
    emitter->header = header;
    emitter->fact = emitter->facts ? exec_fact_of(name) : FACT_NONE;
    emitter->label_count = 0;
    memset(emitter->note_counts, 0, sizeof(emitter->note_counts));

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_TRACE);
    if (header->pid >= 0)
        tw_build_pid(builder, header->pid);
    build_place(builder, header);
    build_span(builder, TW_FIELD_COMM, header->comm);
    if (header->tgid >= 0)
        tw_build_int(builder, TW_FIELD_TGID, header->tgid);
    if (!emitter->omits.flags)
        build_span(builder, TW_FIELD_FLAGS, header->flags);
    if (!emitter->omits.context && span_length(header->flags) >= 4)
        tw_build_string(builder, TW_FIELD_CONTEXT,
                        flags_context(header->flags, header->depth_column));
    build_span(builder, TW_FIELD_INSTANCE, header->instance);
    if (system && !emitter->omits.system)
        tw_build_string(builder, TW_FIELD_SYSTEM, system);
    else if (!system)
        build_span(builder, TW_FIELD_SYSTEM, header->system);
    tw_build_string(builder, TW_FIELD_NAME, name);
    tw_build_map(builder, TW_FIELD_FIELDS);
}

void emitter_note(struct emitter *emitter, enum field_note note, const char *name)
{
    if (emitter->note_counts[note] < FORMAT_MAX_FIELDS)
        emitter->notes[note][emitter->note_counts[note]++] = name;
}

void emitter_label_octal(struct emitter *emitter, const char *key, uint64_t number)
{
    if (emitter->label_count < EMITTER_MAX_LABELS && number != 0) {
        char *digits = emitter->labels[emitter->label_count].digits;

        snprintf(digits, sizeof(emitter->labels->digits), "0%" PRIo64, number);
        emitter_label(emitter, key, span_of_string(digits));
    }
}

void emitter_label_address(struct emitter *emitter, const char *key, uint64_t number)
{
    /* Every sink shows a number above INT64_MAX in hexadecimal anyway. */
    if (emitter->label_count < EMITTER_MAX_LABELS && number >= LOWEST_ADDRESS &&
        number <= INT64_MAX) {
        char *digits = emitter->labels[emitter->label_count].digits;

        snprintf(digits, sizeof(emitter->labels->digits), "0x%" PRIx64, number);
        emitter_label(emitter, key, span_of_string(digits));
    }
}

void emitter_add_number(struct emitter *emitter, const char *key, uint64_t bits, uint32_t size,
                        bool is_signed)
{
    if (size > 0 && size < sizeof(bits))
        bits = bytes_extend(bits, size, is_signed);
    if (is_signed)
        tw_build_int(emitter->builder, key, (int64_t)bits);
    else
        tw_build_uint(emitter->builder, key, bits);
}

static struct tw_message *emitter_build(struct emitter *emitter)
{
    struct tw_builder *builder = emitter->builder;

    tw_build_close(builder);
    if (emitter->label_count > 0) {
        tw_build_map(builder, TW_FIELD_LABELS);
        for (size_t i = 0; i < emitter->label_count; i++)
            build_span(builder, emitter->labels[i].key, emitter->labels[i].text);
        tw_build_close(builder);
    }
    for (size_t note = 0; note < NOTE_KINDS; note++) {
        if (emitter->omits.notes[note])
            continue;
        tw_build_list(builder, note_lists[note]);
        for (size_t i = 0; i < emitter->note_counts[note]; i++)
            tw_build_string(builder, NULL, emitter->notes[note][i]);
        tw_build_close(builder);
    }
    return tw_build_finish(builder);
}

int emitter_send(struct emitter *emitter)
{
    struct tw_message *event = emitter_build(emitter);
    struct fact_event fact;
    int result = 0;

    if (!event)
        return tw_source_send(emitter->host, NULL);
    if (emitter->fact == FACT_NONE) {
        result = emitter_learn_group(emitter, emitter->header);
        if (result == 0)
            return tw_source_send(emitter->host, event);
        tw_message_unref(event);
        return result;
    }
    /* Once it is sent, the event is the core's to change and to free. */
    fact_event_read(&fact, emitter->fact, event);
    result = tw_source_send(emitter->host, event);
    if (result == 0 && emitter->fact <= FACT_FORK)
        result = syscalls_follow_fork(&emitter->syscalls, fact.actor, fact.pid);
    return result < 0 ? result : exec_facts_add(emitter->facts, emitter->header, &fact);
}

void emitter_advise(struct emitter *emitter, const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    pack_send(emitter->pack);
    tw_build_begin(emitter->builder, TW_CLASS_EVENT, TW_EVENT_WARNING);
    tw_build_string(emitter->builder, TW_FIELD_MESSAGE, text);
    tw_build_bool(emitter->builder, "advisory", true);
    tw_source_send(emitter->host, tw_build_finish(emitter->builder));
}

int emitter_send_loss(struct emitter *emitter, int64_t count, const char *reason,
                      const struct trace_header *where)
{
    struct tw_builder *builder = emitter->builder;

    pack_send(emitter->pack);
    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_LOSS);
    if (count < 0)
        tw_build_null(builder, TW_FIELD_COUNT);
    else
        tw_build_int(builder, TW_FIELD_COUNT, count);
    tw_build_string(builder, TW_FIELD_REASON, reason);
    if (where)
        build_place(builder, where);
    return tw_source_send(emitter->host, tw_build_finish(builder));
}
