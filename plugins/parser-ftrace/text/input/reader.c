#include "text/input/reader.h"

#include "base/file.h"
#include "text/payload/syscall_line.h"

#include <tracewire/sdk/base/array.h>

#include <errno.h>

#define UTF8_BOM "\xef\xbb\xbf"

/* Takes whole lines, and the last one too if `ended`, until one shows that this is a trace. */
static bool trace_find(struct span *text, bool ended, const struct format_set *formats)
{
    while (ended ? !span_empty(*text) : span_find(*text, "\n") != NULL) {
        struct span line = span_trim_end(span_take_line(text));

        span_take(&line, UTF8_BOM);
        if (text_line_is_trace(line, formats))
            return true;
    }
    return false;
}

bool text_recognize(struct tw_input *input)
{
    const struct format_set none = {0};
    const char *data;
    int64_t length = tw_input_peek(input, 1, &data);
    struct span text = span_of(data, length > 0 ? (size_t)length : 0);

    /* A recording can quote a trace's lines. */
    return !span_starts(span_trim(text), "{") && trace_find(&text, false, &none);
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
    int error = reader->lines.error;

    if (error == 0 || error == -ECANCELED)
        return 0;
    return tw_host_fail(reader->around.host, error, "cannot read %s: %s", reader_path(reader),
                        error == -ENODATA   ? "the compressed data is cut short"
                        : error == -EBADMSG ? "the compressed data is damaged"
                                            : strerror(-error));
}

static const char *text_diagnose(struct span text, bool ended)
{
    if (span_empty(span_trim(text)))
        return ended ? "it is empty" : "its first MiB is blank";
    if (span_starts(text, "\xff\xfe") || span_starts(text, "\xfe\xff"))
        return "it is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8";
    if (span_starts(text, "\x1f\x8b"))
        return "it is compressed with gzip; pipe it through zcat";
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

/* Looks ahead, and takes nothing but a byte order mark. */
static int reader_find_trace(struct text_reader *reader)
{
    struct lines *lines = &reader->lines;
    size_t searched = 0;

    while (!lines->ended && span_length(lines->unread) <= LINE_MAX_BYTES) {
        struct span text;

        lines_fill(lines);
        text = (struct span){lines->unread.at + searched, lines->unread.end};
        if (trace_find(&text, lines->ended, &reader->formats)) {
            span_take(&lines->unread, UTF8_BOM);
            return 0;
        }
        searched = (size_t)(text.at - lines->unread.at);
    }
    if (lines->error)
        return reader_report_error(reader);
    return reader_refuse(reader, text_diagnose(lines->unread, lines->ended));
}

/* Returns the descriptor of a folder's text. */
static int reader_open_within(const struct text_reader *reader)
{
    static const char *const names[] = {"trace", "trace_pipe", "trace.html"};

    for (size_t i = 0; i < TW_COUNT_OF(names); i++) {
        int fd = file_open(tw_input_fd(tw_source_input(reader->around.host)), names[i]);

        if (fd >= 0)
            return fd;
        if (fd != -ENOENT)
            return tw_host_fail(reader->around.host, fd, "cannot read %s in %s: %s", names[i],
                                reader_path(reader), strerror(-fd));
    }
    return reader_refuse(reader, "the folder has neither a file named trace nor raw pages");
}

int text_reader_init(struct text_reader *reader, struct tw_host *host, const char *formats_dir)
{
    int fd = -1;
    int result;

    surroundings_find(&reader->around, host);
    if (reader->around.is_folder && (fd = reader_open_within(reader)) < 0)
        return fd;
    result = lines_init(&reader->lines, host, fd);
    if (result == 0)
        result = emitter_init(&reader->emitter, host, true);
    if (result == 0)
        result = surroundings_send_source(&reader->around, &reader->emitter);
    if (result == 0)
        result = surroundings_load_formats(&reader->around, formats_dir, &reader->formats);
    if (result == 0)
        result = reader_find_trace(reader);
    if (result < 0)
        return result;
    if (reader->around.is_live)
        syscalls_state_this_machine(&reader->emitter.syscalls);
    syscalls_init(&reader->emitter.syscalls, host, &reader->formats, ABI_ANY);
    syscall_look_ahead(&reader->emitter.syscalls, reader->lines.unread);
    reader->parser = text_parser_create(&reader->emitter, &reader->formats);
    return reader->parser ? 0 : -ENOMEM;
}

static int reader_read_lines(struct text_reader *reader)
{
    struct span line;
    int result = 0;

    while (result == 0) {
        switch (lines_next(&reader->lines, &line)) {
        case LINE_READY:
            result = text_parser_line(reader->parser, line);
            break;
        case LINE_TOO_LONG:
            result = text_parser_long_line(reader->parser, line);
            break;
        case LINE_NEEDS_FILL:
            if (text_parser_waiting(reader->parser) && span_empty(reader->lines.unread) &&
                lines_fall_silent(&reader->lines))
                result = text_parser_flush(reader->parser);
            lines_fill(&reader->lines);
            break;
        case LINE_END:
            return text_parser_flush(reader->parser);
        }
    }
    return result;
}

int text_reader_run(struct text_reader *reader)
{
    int result = reader_read_lines(reader);
    bool started = text_parser_started(reader->parser);

    if (result == 0 && !started && reader->lines.error == 0)
        return reader_refuse(reader, "it is a page with no ftrace text in it");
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
    lines_finish(&reader->lines);
    emitter_finish(&reader->emitter);
    format_set_finish(&reader->formats);
}
