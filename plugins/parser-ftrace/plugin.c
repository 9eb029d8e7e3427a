/* parser-ftrace: hands each input to the reader of its form. */
#include "binary/input/binary.h"
#include "emit/format_report.h"
#include "record/record.h"
#include "text/input/reader.h"

#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <stdlib.h>

#define OPTION_FORMATS "formats"

enum parser_job { JOB_TEXT, JOB_BINARY, JOB_FORMATS };

struct ftrace_parser {
    struct tw_host *host;
    const char *formats_dir;
    enum parser_job job;
    struct text_reader text;
    struct binary_reader binary;
    struct format_set shown;
};

static const struct tw_option options[] = {
    TW_OPTION(STRING, OPTION_FORMATS, "DIR", NULL,
              "Take the events' format files from this folder, not from events/ beside the input."),
    TW_OPTION(CHOICE, OPTION_ARCH, ABI_CHOICES, NULL,
              "Name system calls and errors for this architecture, whatever the trace shows."),
    TW_OPTION(LIST, OPTION_SHOW_FORMAT, "GLOB", NULL,
              "Show the fields and print fmt of each format whose NAME or SYSTEM:NAME matches, "
              "instead of the trace."),
};

static int parser_create(struct tw_host *host, void **instance)
{
    struct ftrace_parser *parser = calloc(1, sizeof(*parser));

    if (!parser)
        return -ENOMEM;
    parser->host = host;
    parser->formats_dir = tw_host_option_string(host, OPTION_FORMATS);
    *instance = parser;
    return 0;
}

static int parser_finish(void *instance)
{
    struct ftrace_parser *parser = instance;

    text_reader_finish(&parser->text);
    return 0;
}

static void parser_destroy(void *instance)
{
    struct ftrace_parser *parser = instance;

    binary_reader_finish(&parser->binary);
    format_set_finish(&parser->shown);
    free(parser);
}

/* Never 0: an input that no parser knows is refused here, with the reason. */
static int parser_probe(void *instance, struct tw_input *input)
{
    (void)instance;
    if (binary_recognize(input))
        return 100;
    return text_probe(input);
}

/* A folder may be a bare tree of formats. */
static int parser_load_shown(struct ftrace_parser *parser)
{
    struct surroundings around;
    const char *chosen = parser->formats_dir;
    int result;

    surroundings_find(&around, parser->host);
    if (!chosen && around.is_folder)
        chosen = around.folder;
    result = surroundings_load_formats(&around, chosen, &parser->shown);
    return result < 0 ? result : format_report_check(parser->host, &parser->shown);
}

static int parser_start(void *instance)
{
    struct ftrace_parser *parser = instance;
    struct tw_input *input = tw_source_input(parser->host);

    if (format_report_wanted(parser->host) && !binary_recognize_dat(input)) {
        parser->job = JOB_FORMATS;
        return parser_load_shown(parser);
    }
    if (binary_recognize(input)) {
        parser->job = JOB_BINARY;
        return binary_reader_init(&parser->binary, parser->host, parser->formats_dir);
    }
    int error = text_reader_init(&parser->text, parser->host, parser->formats_dir);

    if (error < 0)
        text_reader_finish(&parser->text);
    return error;
}

static int parser_run(void *instance)
{
    struct ftrace_parser *parser = instance;

    if (parser->job == JOB_FORMATS)
        return format_report_send(parser->host, &parser->shown);
    if (parser->job == JOB_BINARY)
        return binary_reader_run(&parser->binary);
    return text_reader_run(&parser->text);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(PARSER),
        .name = "ftrace",
        .summary = "Read the kernel's trace events, as text or binary, through their format files.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .create = parser_create,
        .destroy = parser_destroy,
        .start = parser_start,
        .finish = parser_finish,
        .probe = parser_probe,
        .run = parser_run,
        .kinds = TW_EVENT_TRACE_FORMAT,
    };

    return index == 0 ? &plugin : index == 1 ? record_plugin() : NULL;
}
