#include "replay.h"

#include "census.h"
#include "record_builder.h"
#include "record_text.h"
#include "value_builder.h"

#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/record.h>

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Parsed, a value takes tens of bytes however short its text is, so their number has a limit too.
 */
#define BYTES_PER_VALUE 32

/* Damaged records after this many are only counted. Before the first sound one, they end it. */
#define MAX_DAMAGE_REPORTS 20

struct replay {
    struct tw_host *host;
    struct tw_builder *builder;
    struct tape *tape;
    const char *path;
    struct record_splitter splitter;
    struct record_text text;
    bool has_header;
    bool has_messages;
    struct tw_message *end; /* held back, since only that of the last recording ends the input */
    struct numbering numbering;
    bool starts_recording;   /* the last record was the header of a further recording */
    struct tw_buffer series; /* of the rotated pieces that the current recording is one of */
    uint64_t cut_line;       /* that of a last record that is not whole; 0 if there is none */
    uint64_t damaged;
    uint64_t reported; /* of those, as losses */
    struct tw_buffer first_damage;
    uint32_t last_source;
    struct census census;
};

static bool has_records(const struct replay *replay)
{
    return replay->has_header || replay->has_messages;
}

/* Ends the replay with a message that names the current record's line. */
__attribute__((format(printf, 3, 4))) static int refuse(const struct replay *replay, int error,
                                                        const char *format, ...)
{
    char why[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(why, sizeof(why), format, arguments);
    va_end(arguments);
    return tw_host_fail(replay->host, error, "%s:%" PRIu64 ": %s", replay->path, replay->text.line,
                        why);
}

static int refuse_nesting(const struct replay *replay)
{
    return refuse(replay, -E2BIG,
                  "the record nests more than %d deep, or has a key of more than 65535 bytes",
                  TW_MAX_DEPTH);
}

/* A loss rather than a warning, which is an event and would take a recorded event's id. */
static int send_loss(struct replay *replay, uint64_t count, struct tw_buffer *reason)
{
    struct tw_builder *builder = replay->builder;

    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_LOSS);
    tw_build_recorded(builder, replay->last_source, 0);
    tw_build_uint(builder, TW_FIELD_COUNT, count);
    tw_build_string(builder, TW_FIELD_REASON, tw_buffer_string(reason));
    tw_buffer_finish(reason);
    return tw_source_send(replay->host, tw_build_finish(builder));
}

static int refuse_input(struct replay *replay)
{
    if (replay->damaged == 0)
        return tw_host_fail(replay->host, -EINVAL, "%s: it holds no records", replay->path);
    return tw_host_fail(replay->host, -EINVAL, "%s; this is not a recording",
                        tw_buffer_string(&replay->first_damage));
}

static int skip_damaged(struct replay *replay, const char *problem)
{
    struct tw_buffer reason = {0};

    tw_buffer_printf(&reason, "%s:%" PRIu64 ": a damaged record: %s", replay->path,
                     replay->text.line, problem);
    if (++replay->damaged == 1)
        tw_buffer_add_string(&replay->first_damage, tw_buffer_string(&reason));

    /* A loss must not come before the record of its source. */
    if (replay->has_messages && replay->damaged <= MAX_DAMAGE_REPORTS) {
        replay->reported++;
        return send_loss(replay, 1, &reason);
    }
    tw_buffer_finish(&reason);
    return !has_records(replay) && replay->damaged > MAX_DAMAGE_REPORTS ? refuse_input(replay) : 0;
}

/* At the end of a recording that has its end record. */
static void report_missing(struct replay *replay)
{
    uint64_t missing = replay->damaged ? 0 : census_missing(&replay->census, replay->end);

    if (missing)
        tw_source_notice(replay->host, TW_EVENT_WARNING, 0,
                         "%s: events were taken out of the recording (%" PRIu64 " in all)",
                         replay->path, missing);
}

/* Goes on to a recording that follows another in the same input. */
static void begin_next_recording(struct replay *replay)
{
    if (!replay->end)
        tw_source_notice(replay->host, TW_EVENT_WARNING, 0,
                         "%s:%" PRIu64 ": the recording before this one was cut short",
                         replay->path, replay->text.line);
    else
        report_missing(replay);
    tw_message_unref(replay->end);
    replay->end = NULL;
    replay->starts_recording = true;
}

/* A further recording gets new numbers, unless it is the next piece of a rotated one. */
static void follow_series(struct replay *replay, const struct token *record, bool is_source)
{
    const char *series = is_source ? value_read_name(token_get(record, "series")) : NULL;
    const struct token *continued = series ? token_get(record, "continued") : NULL;
    struct numbering *numbering = &replay->numbering;

    if (replay->starts_recording && !(token_is(continued, TOKEN_BOOL) && continued->integer &&
                                      strcmp(series, tw_buffer_string(&replay->series)) == 0)) {
        numbering->id_base = numbering->last_id;
        numbering->source_base = replay->has_messages ? numbering->last_source + 1 : 0;
    }
    replay->starts_recording = false;
    tw_buffer_clear(&replay->series);
    tw_buffer_add_string(&replay->series, series ? series : "");
}

static int take_header(struct replay *replay, const struct token *header)
{
    const char *version = value_read_name(token_get(header, "version"));
    int64_t schema;

    if (!token_read_int(token_get(header, "schema"), &schema) || schema < 1)
        return refuse(replay, -EINVAL, "the header's \"schema\" is not an integer from 1 up");
    if (schema > TW_RECORD_SCHEMA)
        return refuse(
            replay, -ENOTSUP,
            "the recording has schema %" PRId64 ", from tracewire %.40s, but tracewire %s "
            "reads only up to schema %d",
            schema, version ? version : "of an unknown version", tw_version(), TW_RECORD_SCHEMA);
    if (replay->has_header)
        begin_next_recording(replay);
    replay->has_header = true;
    census_init(&replay->census, version);
    return 0;
}

static int refuse_document(const struct replay *replay)
{
    return refuse(replay, -EINVAL,
                  "this is a document, which cannot be replayed; record without --format document, "
                  "or read the output of jq '.events[]'");
}

static int take_record(struct replay *replay, const struct token *record)
{
    const char *type = value_read_name(token_get(record, "type"));
    struct tw_message *message;
    const char *problem;

    if (type && strcmp(type, "header") == 0)
        return take_header(replay, record);
    if (!type && token_get(record, "schema") && token_get(record, "events"))
        return refuse_document(replay);

    /* A tool such as pandas writes 2 as 2.0. In a third party's record, that may be a real. */
    if (tape_has_reals(replay->tape) &&
        (record_has_only_integers(record) || token_is(token_get(record, "source"), TOKEN_REAL)))
        token_make_integers(record);

    bool is_source = type && strcmp(type, TW_STREAM_SOURCE) == 0;
    if (is_source || replay->starts_recording)
        follow_series(replay, record, is_source);

    int status = record_build(replay->builder, &replay->numbering, record, &message, &problem);
    if (status == -EINVAL)
        return skip_damaged(replay, problem);
    if (status == -E2BIG)
        return refuse_nesting(replay);
    if (status < 0)
        return refuse(replay, status, "out of memory");

    replay->has_messages = true;
    census_add(&replay->census, message);
    if (!tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END)) {
        replay->last_source = tw_message_source(message);
        return tw_source_send(replay->host, message);
    }
    tw_message_unref(replay->end);
    replay->end = message;
    return 0;
}

static int take_invalid(struct replay *replay, int error)
{
    const struct record_text *text = &replay->text;
    static const char document_start[] = "\"events\":[";

    if (error == -ENOMEM)
        return refuse(replay, -ENOMEM, "out of memory");
    if (error == -E2BIG)
        return refuse_nesting(replay);
    if (!has_records(replay) &&
        memmem(text->data, text->length, document_start, strlen(document_start)))
        return refuse_document(replay);
    if (text->length >= 2 && !has_records(replay) &&
        (memcmp(text->data, "\xff\xfe", 2) == 0 || memcmp(text->data, "\xfe\xff", 2) == 0))
        return refuse(replay, -EINVAL, "this is UTF-16, and a recording is UTF-8: use iconv");
    if (text->ends_input && (has_records(replay) || text->data[0] == '{')) {
        replay->cut_line = text->line;
        return 0;
    }
    return skip_damaged(replay, tape_problem(replay->tape));
}

/* A recording that was cut inside a line may have the next one's header joined to it. */
static size_t find_joined_header(const struct replay *replay)
{
    static const char header[] = "{\"type\":\"header\"";
    const struct record_text *text = &replay->text;
    const char *found = memmem(text->data + 1, text->length - 1, header, strlen(header));

    return found && replay->has_header ? (size_t)(found - text->data) : 0;
}

/* Takes the record or the array of records at the start of the text, and drops it from the text. */
static int take_value(struct replay *replay)
{
    struct record_text *text = &replay->text;
    const struct token *value;
    size_t used;
    int status = tape_parse(replay->tape, text->data, text->length, &value, &used);

    if (status < 0) {
        used = status == -EINVAL ? find_joined_header(replay) : 0;
        status = used ? 0 : take_invalid(replay, status);
    } else if (token_is(value, TOKEN_OBJECT)) {
        status = take_record(replay, value);
    } else {
        for (value = token_first(value); value && status >= 0; value = token_next(value))
            status = take_record(replay, value);
    }
    record_text_drop(text, used ? used : text->length);
    return status;
}

static int take_text(struct replay *replay)
{
    size_t value_limit = replay->splitter.lines.limit / BYTES_PER_VALUE;
    int status = 0;

    if (record_text_exceeds(&replay->text, value_limit))
        return refuse(replay, -E2BIG, "the record has more than %zu values; see --%s", value_limit,
                      OPTION_MAX_RECORD_SIZE);
    while (status >= 0 && replay->text.length > 0)
        status = take_value(replay);
    return status;
}

static int explain_input_error(const struct replay *replay, int error)
{
    if (error == -E2BIG)
        return refuse(replay, error, "the record is larger than %s; see --%s",
                      tw_describe_size(replay->splitter.lines.limit).text, OPTION_MAX_RECORD_SIZE);
    if (error == -EBADMSG)
        return tw_host_fail(replay->host, error, "%s: the %s data is damaged after line %" PRIu64,
                            replay->path, tw_input_compression(replay->splitter.lines.input),
                            replay->text.line);
    return tw_host_fail(replay->host, error, "%s: %s", replay->path, strerror(-error));
}

/* Most sinks only count losses, so a warning after the recorded events names the cause. */
static void report_damage(struct replay *replay)
{
    if (replay->damaged > replay->reported) {
        struct tw_buffer reason = {0};

        tw_buffer_printf(&reason, "%s: damaged records", replay->path);
        send_loss(replay, replay->damaged - replay->reported, &reason);
    }
    if (replay->damaged > 0)
        tw_source_notice(replay->host, TW_EVENT_WARNING, 0, "%s (%" PRIu64 " skipped in all)",
                         tw_buffer_string(&replay->first_damage), replay->damaged);
}

/* Says what is missing, given how the input ended. */
static int report_end(struct replay *replay, int input_status)
{
    struct tw_host *host = replay->host;
    const char *path = replay->path;

    if (input_status == 0 && !has_records(replay) && !replay->cut_line)
        return refuse_input(replay);
    report_damage(replay);
    if (input_status == -ECANCELED)
        return 0;
    if (input_status < 0 && input_status != -ENODATA)
        return explain_input_error(replay, input_status);

    if (input_status == -ENODATA)
        tw_source_notice(host, TW_EVENT_WARNING, 0,
                         "%s: the recording was cut short inside a %s frame", path,
                         tw_input_compression(replay->splitter.lines.input));
    else if (replay->cut_line)
        tw_source_notice(host, TW_EVENT_WARNING, 0,
                         "%s:%" PRIu64 ": the recording was cut short inside this record", path,
                         replay->cut_line);
    else if (!replay->end)
        tw_source_notice(host, TW_EVENT_WARNING, 0,
                         "%s: the recording has no end record, so it was cut short%s", path,
                         replay->has_header ? "" : " or filtered");
    else
        report_missing(replay);
    return 0;
}

static int take_all(struct replay *replay)
{
    while (!tw_source_stopping(replay->host)) {
        int status = record_splitter_next(&replay->splitter, &replay->text);

        if (status <= 0)
            return report_end(replay, status);
        status = take_text(replay);
        if (status < 0)
            return status;
    }
    return report_end(replay, -ECANCELED);
}

int replay_run(struct tw_host *host)
{
    struct tw_input *input = tw_source_input(host);
    struct replay replay = {
        .host = host,
        .builder = tw_builder_create(),
        .tape = tape_create(),
        .path = tw_input_path(input),
        .splitter.lines.input = input,
        .splitter.lines.limit = (size_t)tw_host_option_int(host, OPTION_MAX_RECORD_SIZE),
    };
    int status = replay.builder && replay.tape ? take_all(&replay)
                                               : tw_host_fail(host, -ENOMEM, "out of memory");

    if (replay.end)
        tw_source_send(host, replay.end);
    record_splitter_finish(&replay.splitter);
    tw_buffer_finish(&replay.first_damage);
    tw_buffer_finish(&replay.series);
    tape_destroy(replay.tape);
    tw_builder_destroy(replay.builder);
    return status;
}
