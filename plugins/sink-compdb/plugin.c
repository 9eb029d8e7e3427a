/* sink-compdb: writes compile_commands.json, and says on standard error what went into it. */
#include "collect.h"

#include <tracewire/sdk/report/report.h>

#include <inttypes.h>
#include <stdio.h>

static const struct tw_option options[] = {
    TW_OPTION(LIST, "compiler", "GLOB", NULL,
              "Take programs with such a name for compilers too, with options like GCC's."),
    TW_OPTION(BOOL, "links", NULL, NULL,
              "Add link and ar commands, each with its output as its file."),
    TW_OPTION(BOOL, "merge", NULL, "true",
              "Keep the entries of the existing file that this build did not replace."),
    TW_OPTION(BOOL, "prune", NULL, NULL, "Of those, drop the ones whose source is gone."),
    TW_OPTION(BOOL, "quiet", NULL, NULL, "Say nothing, unless the trace has gaps."),
    TW_REPORT_OPTION_FORMAT,
};

struct compdb {
    struct tw_report report;
    struct collection collection;
};

static int compdb_create(struct tw_host *host, void **instance)
{
    int error = tw_report_create(host, sizeof(struct compdb), TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV,
                                 instance);
    if (error < 0)
        return error;

    struct compdb *compdb = *instance;
    /* Sources must collect the environment, but only its search paths are worth keeping. */
    compdb->report.tree.keep &= ~TW_EXEC_KEEP_ENV;
    compdb->collection.compilers = tw_host_option(host, "compiler");
    compdb->collection.links = tw_host_option_int(host, "links");
    compdb->collection.is_live = tw_host_query(host, TW_QUERY_HAS_COMMAND) > 0;
    return 0;
}

static void compdb_destroy(void *instance)
{
    struct compdb *compdb = instance;

    tw_idmap_finish(&compdb->collection.search_paths.entries);
    tw_idmap_finish(&compdb->collection.unknown);
    database_finish(&compdb->collection.database);
    tw_report_destroy(compdb);
}

static int compdb_write(void *instance, const struct tw_message *message)
{
    struct compdb *compdb = instance;
    int error = tw_report_write(compdb, message);

    if (error == 0 && tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) &&
        search_paths_keep(&compdb->collection.search_paths, &compdb->report.tree, message) < 0) {
        compdb->report.out.failed = true;
        return tw_host_fail(compdb->report.host, -ENOMEM, "out of memory");
    }
    return error;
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

static void tell_tally(struct tw_report *report, const struct collection *collection)
{
    const char *path = tw_output_path(tw_sink_output(report->host));
    const struct database *database = &collection->database;

    tw_report_count(report, database->entries.count, "command");
    tw_buffer_printf(&report->out, ", %" PRIu32 " from this build",
                     database->entries.count - database->kept);
    if (collection->probes > 0) {
        tw_buffer_add_string(&report->out, "; left out ");
        tw_report_count(report, collection->probes, "probe");
    }
    if (collection->vanished > 0) {
        tw_buffer_add_string(&report->out, "; left out ");
        tw_report_count(report, collection->vanished, "deleted source");
    }
    tw_sink_notice(report->host, TW_EVENT_INFO, "%s%s%s", path ? path : "", path ? ": " : "",
                   tw_buffer_string(&report->out));
    for (size_t at = 0; at < report->caveats.length; at += strlen(report->caveats.data + at) + 1)
        tw_sink_notice(report->host, TW_EVENT_WARNING, "the database may be incomplete: %s",
                       report->caveats.data + at);
}

static void write_tally(struct tw_buffer *out, const struct collection *collection)
{
    tw_json_write_uint(out, "entries", collection->database.entries.count);
    tw_json_write_uint(out, "kept", collection->database.kept);
    tw_json_write_uint(out, "probes", collection->probes);
    tw_json_write_uint(out, "deleted_sources", collection->vanished);
}

static void add_caveats(struct tw_report *report, const struct collection *collection)
{
    tw_report_caveat(report, collection->unreadable, "command", "left out, as not known in full");
    tw_report_caveat(report, collection->not_utf8, "command", "left out, as not valid UTF-8");
    tw_report_caveat(report, collection->redacted, "command",
                     "left out, as an argument is redacted (--show-secrets writes it)");
    tw_report_unread_response_files(report, collection->unexpanded);
    for (uint32_t text = 1; collection->unknown.count && text <= report->tree.store.texts.count;
         text++) {
        if (tw_idmap_get(&collection->unknown, text))
            tw_report_caveat_about(report, "", tw_exec_tree_text(&report->tree, text),
                                   " was run like a compiler; name it with --compiler to add it");
    }
}

static int compdb_finish(void *instance)
{
    struct compdb *compdb = instance;
    struct tw_report *report = &compdb->report;
    struct collection *collection = &compdb->collection;

    tw_intern_seal(&report->tree.store.texts);
    tw_report_begin(report, "compdb");
    if (collect_entries(collection, &report->tree) < 0)
        return tw_report_complete(report, -ENOMEM);

    int error = merge_existing(report->host, &collection->database);
    if (error < 0)
        return error;
    database_sort(&collection->database);
    add_caveats(report, collection);
    if (report->json)
        write_tally(&report->out, collection);

    bool speaks = !tw_host_option_int(report->host, "quiet") || report->caveats.length > 0;
    if ((error = tw_report_complete(report, 0)) < 0)
        return error;
    if (entries_write(collection, &report->tree, tw_sink_output(report->host)) < 0)
        return tw_host_fail(report->host, -ENOMEM, "out of memory");
    /* Scripts parse the JSON form, so it must not get the prefix of a notice. */
    if (speaks && report->json) {
        fwrite(report->out.data, 1, report->out.length, stderr);
    } else if (speaks) {
        tw_buffer_clear(&report->out);
        tell_tally(report, collection);
    }
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "compdb",
        .summary = "Write compile_commands.json for any build.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_REPORT_FILTER,
        .create = compdb_create,
        .destroy = compdb_destroy,
        .write = compdb_write,
        .finish = compdb_finish,
        .start = compdb_start,
        .flags = TW_SINK_MACHINE_OUTPUT | TW_SINK_REPLACES_OUTPUT | TW_SINK_ANY_THREAD,
        .default_output = "compile_commands.json",
    };

    return index == 0 ? &plugin : NULL;
}
