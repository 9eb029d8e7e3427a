#include "text/input/reader.h"

#include "base/file.h"
#include "text/line/line_header.h"
#include "text/payload/syscall_line.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/text/line_reader.h>

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* The kernel hands over whole records, but a pipe may part a record's lines by a moment. */
#define SILENCE_MS 100

/* Takes whole lines, and the last one too if `ended`, until one shows that this is a trace. */
static bool trace_find(struct span *text, bool ended, const struct format_set *formats)
{
    while (ended ? !span_empty(*text) : span_find(*text, "\n") != NULL) {
        struct span line = span_trim_end(span_take_line(text));

        span_take_bom(&line);
        if (text_line_is_trace(line, formats))
            return true;
    }
    return false;
}

int text_probe(struct tw_input *input)
{
    const struct format_set none = {0};
    const char *data;
    int64_t length = tw_input_peek(input, 1, &data);
    struct span text = span_of(data, length > 0 ? (size_t)length : 0);

    if (wrapped_recognize(text) != WRAPPING_NONE)
        return 95;
    /* A recording can quote a trace's lines. */
    return !span_starts(span_trim(text), "{") && trace_find(&text, false, &none) ? 80 : 1;
}

static const char *reader_path(const struct text_reader *reader)
{
    const char *path = tw_input_path(tw_source_input(reader->around.host));

    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static int reader_refuse(const struct text_reader *reader, const char *reason)
{
    return tw_host_fail(reader->around.host, -EINVAL, "%s holds no trace: %s", reader_path(reader),
                        reason);
}

/* Being told to stop is no failure. */
static int reader_report_error(const struct text_reader *reader)
{
    int error = reader->error;

    if (error == 0 || error == -ECANCELED)
        return 0;
    return tw_host_fail(reader->around.host, error, "cannot read %s: %s", reader_path(reader),
                        *reader->wrapped.problem ? reader->wrapped.problem
                        : error == -ENODATA      ? "the compressed data is cut short"
                        : error == -EBADMSG      ? "the compressed data is damaged"
                                                 : strerror(-error));
}

static const char *text_diagnose(struct span text, bool ended)
{
    if (span_empty(span_trim(text)))
        return ended ? "it is empty" : "its first MiB is blank";
    if (span_starts(text, "\xff\xfe") || span_starts(text, "\xfe\xff"))
        return "it is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8";
    if (span_starts(text, "PERFILE2"))
        return "it is perf's own file; pipe `perf script` into `-i -`";
    if (memchr(text.at, '\0', span_length(text)))
        return "it is binary data, and no trace.dat";
    if (span_starts(text, "name: ") && span_find(text, "field:"))
        return "it is a format file; --show-format reads the folder that holds those";
    if (!span_find(text, "\n") && span_find(span_trim(text), "\r"))
        return "its lines end in CR alone; convert it with tr '\\r' '\\n'";
    if (ended)
        return "no line is an ftrace banner or event";
    return span_find(text, "\n") ? "no line in its first MiB is an ftrace banner or event"
                                 : "line 1 is longer than " LIMIT_MIB_TEXT(LINE_MAX_MIB);
}

static int reader_unwrap(struct text_reader *reader, enum wrapping wrapping, struct span *start)
{
    reader->error = wrapped_init(&reader->wrapped, wrapping, reader->input);
    *start = reader->wrapped.unread;
    return span_empty(*start) ? reader_report_error(reader) : 0;
}

/* Looks ahead until a line shows that this is a trace, and gives all that it has seen. */
static int reader_find_trace(struct text_reader *reader, struct span *start)
{
    size_t searched = 0;
    bool ended = false;

    for (size_t known = 0; !ended && known <= LINE_MAX_BYTES; known = span_length(*start)) {
        const char *data;
        int64_t length = tw_input_peek(reader->input, known + 1, &data);

        *start = span_of(data, length > 0 ? (size_t)length : 0);
        ended = length <= (int64_t)known;
        if (wrapped_recognize(*start) != WRAPPING_NONE)
            return reader_unwrap(reader, wrapped_recognize(*start), start);
        struct span text = {data + searched, start->end};

        if (trace_find(&text, ended, &reader->formats))
            return 0;
        searched = (size_t)(text.at - data);
    }
    const char *reason = text_diagnose(*start, ended);

    /* An error shows only once all before it has been taken. */
    if (ended) {
        tw_input_consume(reader->input, span_length(*start));
        reader->error = (int)tw_input_peek(reader->input, 1, &start->at);
        *start = (struct span){0};
    }
    return reader->error ? reader_report_error(reader) : reader_refuse(reader, reason);
}

static int reader_open_within(struct text_reader *reader)
{
    static const char *const names[] = {"trace", "trace_pipe", "trace.html"};
    struct tw_host *host = reader->around.host;

    for (size_t i = 0; i < TW_COUNT_OF(names); i++) {
        /* This refuses a device or a FIFO, which opening as an input would wait for. */
        int fd = file_open(tw_input_fd(tw_source_input(host)), names[i]);

        if (fd >= 0) {
            close(fd);
            return tw_source_open(host, names[i], &reader->input);
        }
        if (fd != -ENOENT)
            return tw_host_fail(host, fd, "cannot read %s in %s: %s", names[i], reader_path(reader),
                                file_strerror(fd));
    }
    return reader_refuse(reader, "the folder has neither a file named trace nor raw pages");
}

int text_reader_init(struct text_reader *reader, struct tw_host *host, const char *formats_dir)
{
    struct span start = {0};
    int result = 0;

    surroundings_find(&reader->around, host);
    if (reader->around.is_folder)
        result = reader_open_within(reader);
    else
        reader->input = tw_source_input(host);
    if (result == 0)
        result = emitter_init(&reader->emitter, host, true);
    if (result == 0)
        result = surroundings_send_source(&reader->around, &reader->emitter);
    if (result == 0)
        result = surroundings_load_formats(&reader->around, formats_dir, &reader->formats);
    if (result == 0)
        result = reader_find_trace(reader, &start);
    if (result < 0)
        return result;
    if (reader->around.is_live)
        syscalls_state_this_machine(&reader->emitter.syscalls);
    syscalls_init(&reader->emitter.syscalls, host, &reader->formats, ABI_ANY);
    syscall_look_ahead(&reader->emitter.syscalls, start);
    reader->parser = text_parser_create(&reader->emitter, &reader->formats);
    return reader->parser ? 0 : -ENOMEM;
}

static int reader_take_line(const struct text_reader *reader, struct span line)
{
    if (span_length(line) > LINE_MAX_BYTES)
        return text_parser_long_line(reader->parser, line);
    while (span_take_suffix(&line, "\r")) /* a terminal over adb doubles it */
        ;
    return text_parser_line(reader->parser, line);
}

/* Whether the input is live and has nothing more to give for now. */
static bool reader_falls_silent(const struct text_reader *reader)
{
    struct pollfd input = {.fd = tw_input_fd(reader->input), .events = POLLIN};
    const char *data;

    if (input.fd < 0 || tw_input_peek(reader->input, 0, &data) != 0 || poll(&input, 1, 0) > 0)
        return false;
    tw_source_flush(reader->around.host);
    return poll(&input, 1, SILENCE_MS) <= 0;
}

static int reader_read_lines(struct text_reader *reader)
{
    struct tw_line_reader lines = {.input = reader->input, .limit = LINE_MAX_BYTES};
    const char *line;
    const char *rest;
    size_t length;
    int result = 0;

    while (result == 0) {
        int status = tw_line_reader_next(&lines, &line, &length);

        /* Half a line, before an error, could pass for a whole one. */
        if (status > 0 && lines.unterminated && tw_input_peek(reader->input, 0, &rest) < 0)
            continue;
        if (status <= 0 && status != -E2BIG) {
            reader->error = status;
            break;
        }
        result = reader_take_line(reader, span_of(line, length));
        if (result == 0 && text_parser_waiting(reader->parser) && reader_falls_silent(reader))
            result = text_parser_flush(reader->parser);
    }
    return result;
}

static int reader_read_wrapped(struct text_reader *reader)
{
    struct wrapped *wrapped = &reader->wrapped;
    bool is_dropping = false; /* the rest of a line that is too long */
    int result = 0;

    while (result == 0 && !tw_source_stopping(reader->around.host)) {
        struct span rest = wrapped->unread;
        struct span line = span_take_line(&rest);
        bool is_whole = line.end < rest.end || (wrapped->ended && !span_empty(line));

        if (is_whole || span_length(line) > LINE_MAX_BYTES) {
            wrapped->unread = rest;
            result = is_dropping ? 0 : reader_take_line(reader, line);
            is_dropping = !is_whole;
        } else if (wrapped->ended || reader->error) {
            break;
        } else {
            reader->error = wrapped_fill(wrapped);
        }
    }
    return result;
}

int text_reader_run(struct text_reader *reader)
{
    int result = reader->wrapped.wrapping ? reader_read_wrapped(reader) : reader_read_lines(reader);

    if (result == 0)
        result = text_parser_flush(reader->parser);
    if (result == 0 && !text_parser_started(reader->parser) && reader->error == 0)
        return reader_refuse(reader, "there is no ftrace text in it");
    if (result == 0)
        result = surroundings_send_dropped(&reader->around, &reader->emitter);
    if (result == 0)
        result = text_parser_end(reader->parser);
    return result < 0 ? result : reader_report_error(reader);
}

void text_reader_finish(struct text_reader *reader)
{
    text_parser_destroy(reader->parser);
    reader->parser = NULL;
    if (reader->around.is_folder && reader->input)
        tw_source_close(reader->around.host, reader->input);
    reader->input = NULL;
    wrapped_finish(&reader->wrapped);
    emitter_finish(&reader->emitter);
    format_set_finish(&reader->formats);
}
