#include "text/input/wrapped.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/param.h>
#include <zlib.h>

#define JSON_KEY       "systemTraceEvents"
#define JSON_LIMIT_MIB 512
#define INFLATE_BYTES  (256U << 10)

/* What atrace says before its data, such as "capturing trace... done", is shorter than this. */
#define MAX_ATRACE_HEAD 512

/* Where the zlib stream starts; NULL if there is none. */
static const char *atrace_find_stream(struct span start)
{
    struct span head = span_of(start.at, MIN(span_length(start), MAX_ATRACE_HEAD));

    head.at = span_find(head, "TRACE:");
    if (!head.at)
        return NULL;
    span_take(&head, "TRACE:");
    while (span_take(&head, "\r"))
        ;
    return span_take(&head, "\n") && span_take(&head, "\x78") &&
                   span_starts_any(head, "\x01\x5e\x9c\xda")
               ? head.at - 1
               : NULL;
}

enum wrapping wrapped_recognize(struct span start)
{
    struct span head = span_of(start.at, MIN(span_length(start), MAX_ATRACE_HEAD));

    span_take_bom(&head);
    if (!span_starts(span_trim(head), "{"))
        return atrace_find_stream(start) ? WRAPPING_ATRACE : WRAPPING_NONE;
    /* A recording may have any key in its fields, but it starts with its schema. */
    if (span_find(head, "\"schema\"") || span_find(head, "\"kind\""))
        return WRAPPING_NONE;
    return span_find(start, "\"" JSON_KEY "\"") || span_find(start, "\"traceEvents\"")
               ? WRAPPING_JSON
               : WRAPPING_NONE;
}

static int wrapped_fail(struct wrapped *wrapped, const char *problem)
{
    snprintf(wrapped->problem, sizeof(wrapped->problem), "%s", problem);
    return -EINVAL;
}

struct json_source {
    struct tw_input *input;
    size_t total;
    int error;
};

static size_t json_source_read(void *buffer, size_t size, void *context)
{
    struct json_source *source = context;
    const char *data;
    int64_t length =
        source->total > MIB(JSON_LIMIT_MIB) ? -EFBIG : tw_input_peek(source->input, 1, &data);

    if (length < 0) {
        source->error = (int)length;
        return (size_t)-1;
    }
    size = MIN(size, (size_t)length);
    memcpy(buffer, data, size);
    tw_input_consume(source->input, size);
    source->total += size;
    return size;
}

static int json_unwrap(struct wrapped *wrapped)
{
    struct json_source source = {.input = wrapped->input};
    json_error_t error;

    wrapped->ended = true;
    wrapped->document = json_load_callback(json_source_read, &source,
                                           JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    if (source.error == -EFBIG)
        return wrapped_fail(wrapped, "it is JSON over " LIMIT_MIB_TEXT(
                                         JSON_LIMIT_MIB) "; pipe it through jq -r ." JSON_KEY);
    if (source.error)
        return source.error;
    if (!wrapped->document) {
        snprintf(wrapped->problem, sizeof(wrapped->problem),
                 "its JSON is damaged at line %d, column %d: %s", error.line, error.column,
                 error.text);
        return -EINVAL;
    }
    const json_t *text = json_object_get(wrapped->document, JSON_KEY);

    if (json_string_length(text) == 0)
        return wrapped_fail(wrapped, "it is a JSON trace with no ftrace text in " JSON_KEY);
    wrapped->unread = span_of(json_string_value(text), json_string_length(text));
    return 0;
}

int wrapped_init(struct wrapped *wrapped, enum wrapping wrapping, struct tw_input *input)
{
    const char *data;
    int64_t length = tw_input_peek(input, 1, &data);
    struct span start = span_of(data, length > 0 ? (size_t)length : 0);

    wrapped->wrapping = wrapping;
    wrapped->input = input;
    if (wrapping == WRAPPING_JSON) {
        tw_input_consume(input, tw_text_bom_length(start.at, span_length(start)));
        return json_unwrap(wrapped);
    }
    tw_input_consume(input, atrace_find_stream(start) - data);
    wrapped->stream = calloc(1, sizeof(*wrapped->stream));
    if (!wrapped->stream || inflateInit(wrapped->stream) != Z_OK)
        return -ENOMEM;
    return wrapped_fill(wrapped);
}

static int atrace_inflate(struct wrapped *wrapped)
{
    z_stream *stream = wrapped->stream;
    const char *data;
    int64_t length = tw_input_peek(wrapped->input, 1, &data);

    if (length < 0)
        return (int)length;
    stream->next_in = (Bytef *)data;
    stream->avail_in = MIN(length, INFLATE_BYTES);
    int result = inflate(stream, Z_NO_FLUSH);

    tw_input_consume(wrapped->input, (const char *)stream->next_in - data);
    wrapped->ended = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END)
        return 0;
    if (result == Z_MEM_ERROR)
        return -ENOMEM;
    return wrapped_fail(wrapped, result == Z_BUF_ERROR
                                     ? "atrace's compressed data is cut short"
                                     : "atrace's compressed data is damaged; if a terminal changed "
                                       "its line ends, capture it with adb exec-out");
}

int wrapped_fill(struct wrapped *wrapped)
{
    struct tw_buffer *text = &wrapped->text;
    int error = 0;

    text->length = span_length(wrapped->unread);
    if (text->length > 0)
        memmove(text->data, wrapped->unread.at, text->length);
    wrapped->stream->next_out = (Bytef *)tw_buffer_reserve(text, INFLATE_BYTES);
    wrapped->stream->avail_out = INFLATE_BYTES;
    if (!wrapped->stream->next_out)
        return -ENOMEM;
    while (error == 0 && !wrapped->ended && wrapped->stream->avail_out == INFLATE_BYTES)
        error = atrace_inflate(wrapped);
    text->length += INFLATE_BYTES - wrapped->stream->avail_out;
    wrapped->unread = span_of(text->data, text->length);
    return error;
}

void wrapped_finish(struct wrapped *wrapped)
{
    if (wrapped->stream)
        inflateEnd(wrapped->stream);
    free(wrapped->stream);
    json_decref(wrapped->document);
    tw_buffer_finish(&wrapped->text);
    *wrapped = (struct wrapped){0};
}
