/* sink-compdb: writes compile_commands.json, and says on standard error what went into it. */
#include <inttypes.h>
#include <stdio.h>

#include "collect.h"
#include <tracewire/sdk/report/report.h>
#include <tracewire/sdk/text/text.h>

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "links", NULL, NULL,
              "Add link and ar commands, each with its output as its file."),
    TW_OPTION(BOOL, "merge", NULL, "true",
              "Keep the entries of the existing file that this build did not replace."),
    TW_OPTION(BOOL, "prune", NULL, NULL, "Of those, drop the ones whose source is gone."),
    TW_OPTION(BOOL, "quiet", NULL, NULL, "Say nothing, unless the trace has gaps."),
    TW_REPORT_OPTION_FORMAT,
};

static int compdb_create(struct tw_host *host, void **instance)
{
    return tw_report_create(host, sizeof(struct tw_report), TW_EXEC_KEEP_CWD, instance);
}

static int merge_existing(struct tw_host *host, struct database *database)
{
    const char *path = tw_output_path(tw_sink_output(host));

    if (!path || !tw_host_option_int(host, "merge"))
        return 0;
    return database_merge(database, host, path, tw_host_option_int(host, "prune"));
}

/* A file that cannot be merged is better found before a long build than after it. */
static int compdb_start(void *instance)
{
    struct tw_report *report = instance;
    struct database trial = {0};
    int error = 0;

    if (tw_host_query(report->host, TW_QUERY_HAS_COMMAND) > 0)
        error = merge_existing(report->host, &trial);
    database_finish(&trial);
    return error;
}

static void print_tally(struct tw_report *report, const struct database *database,
                        const struct omissions *omissions)
{
    const char *path = tw_output_path(tw_sink_output(report->host));
    uint32_t count = database->entries.count;

    if (path) {
        tw_text_escape(&report->out, path, strlen(path));
        tw_buffer_add_string(&report->out, ": ");
    }
    tw_report_count(report, count, "command");
    tw_report_say(report, TW_STYLE_PLAIN, ", %" PRIu32 " from this build", count - database->kept);
    if (omissions->probes > 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "; left out ");
        tw_report_count(report, omissions->probes, "probe");
    }
    if (omissions->vanished > 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "; left out ");
        tw_report_count(report, omissions->vanished, "deleted source");
    }
    tw_buffer_add_char(&report->out, '\n');
}

static void write_tally(struct tw_buffer *out, const struct database *database,
                        const struct omissions *omissions)
{
    tw_json_write_uint(out, "entries", database->entries.count);
    tw_json_write_uint(out, "kept", database->kept);
    tw_json_write_uint(out, "probes", omissions->probes);
    tw_json_write_uint(out, "deleted_sources", omissions->vanished);
}

static int compdb_finish(void *instance)
{
    struct tw_report *report = instance;
    struct database database = {0};
    struct omissions omissions = {0};

    tw_report_begin(report, "compdb");
    report->color = false; /* that answer is about the database, not about standard error */

    bool ok = collect_entries(&database, &report->tree, tw_host_option_int(report->host, "links"),
                              &omissions);
    int error = ok ? merge_existing(report->host, &database) : 0;
    if (error == 0) {
        tw_report_caveat(report, omissions.unreadable, "command", "left out, as not known in full");
        tw_report_caveat(report, omissions.not_utf8, "command", "left out, as not valid UTF-8");
        tw_report_unread_response_files(report, omissions.unexpanded);
        if (report->json)
            write_tally(&report->out, &database, &omissions);
        else
            print_tally(report, &database, &omissions);
        error = tw_report_complete(report, ok);
    }
    if (error == 0) {
        database_write(&database, tw_sink_output(report->host));
        if (!tw_host_option_int(report->host, "quiet") || report->caveats.length > 0)
            fwrite(report->out.data, 1, report->out.length, stderr);
    }
    database_finish(&database);
    return error;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "compdb",
        .summary = "Write compile_commands.json for any build.",
        .options = options,
        .option_count = sizeof(options) / sizeof(options[0]),
        .default_filter = TW_REPORT_FILTER,
        .create = compdb_create,
        .destroy = tw_report_destroy,
        .write = tw_report_write,
        .finish = compdb_finish,
        .start = compdb_start,
        .flags = TW_SINK_MACHINE_OUTPUT | TW_SINK_REPLACES_OUTPUT,
        .default_output = "compile_commands.json",
    };

    return index == 0 ? &plugin : NULL;
}
