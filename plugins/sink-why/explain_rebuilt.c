/* The answer to --rebuilt. */
#include "why.h"

#include "path_query.h"
#include "rebuild.h"

#include <inttypes.h>

#define ROWS_PER_TOP 2
#define MAX_INDENT   16
#define MAX_CAUSES   3

static const struct tw_file *file_at(const struct why *why, uint32_t file)
{
    return &why->files.accesses.files.items[file];
}

static void print_file(struct why *why, uint32_t file)
{
    tw_file_report_path(&why->files,
                        tw_exec_tree_text(&why->files.report.tree, file_at(why, file)->path));
}

/* Adds the rest of a sentence about a file at which the chain ends. */
static void print_reason(struct why *why, const struct link *link)
{
    static const char *const reasons[] = {
        [REASON_CHANGED] = " changed",
        [REASON_ABSENT] = " did not exist",
        [REASON_REMOVED] = " had no newer input, but was removed by ",
        [REASON_UNKNOWN] = " had a time that the trace does not give",
        [REASON_NO_INPUT] = " had no newer input",
    };

    tw_buffer_add_string(&why->files.report.out, reasons[link->reason]);
    if (link->remover)
        tw_report_exec(&why->files.report, link->remover);
    if (link->build_file) {
        tw_buffer_add_string(&why->files.report.out, ", but was older than ");
        print_file(why, link->build_file);
    }
}

/* `links` starts at a file that was asked about. */
static void print_headline(struct why *why, const struct link *links, uint32_t count)
{
    struct tw_report *report = &why->files.report;
    uint32_t causes = 0;

    tw_report_style(report, TW_STYLE_STRONG);
    print_file(why, links->file);
    tw_report_style(report, TW_STYLE_PLAIN);
    tw_buffer_add_string(&report->out,
                         links->reason == REASON_ABSENT ? " was built by " : " was rebuilt by ");
    tw_report_exec(report, links->step);
    if (links->reason != REASON_NEWER) {
        tw_buffer_add_string(&report->out, ". It");
        print_reason(why, links);
    }
    for (uint32_t i = 1; i < count && links[i].depth > 0; i++) {
        if (links[i].reason == REASON_NEWER || causes++ >= MAX_CAUSES)
            continue;
        tw_buffer_add_string(&report->out, causes == 1 ? " because " : ", and ");
        print_file(why, links[i].file);
        print_reason(why, &links[i]);
    }
    if (causes > MAX_CAUSES)
        tw_report_say(report, TW_STYLE_PLAIN, ", among %" PRIu32 " causes", causes);
    if (causes == 0 && links->reason == REASON_NEWER)
        tw_buffer_add_string(&report->out, " for an input that is shown above");
    tw_buffer_add_string(&report->out, ".\n");
    if (links->reason == REASON_NO_INPUT && !links->build_file)
        tw_buffer_add_string(&report->out,
                             "  Its rule may always run, its command may have changed, or it may "
                             "depend on a file that it does not read.\n");
}

static void print_link(struct why *why, const struct link *link)
{
    struct tw_report *report = &why->files.report;

    tw_buffer_add_repeated(&report->out, ' ',
                           2 * (size_t)(link->depth < MAX_INDENT ? link->depth : MAX_INDENT));
    print_file(why, link->file);
    if (link->step) {
        tw_buffer_add_string(&report->out, " was rebuilt by ");
        tw_report_exec(report, link->step);
        if (link->reason != REASON_NEWER) {
            tw_buffer_add_string(&report->out, "; it");
            print_reason(why, link);
        }
    } else {
        uint64_t gap_ns = (uint64_t)link->mtime_ns - (uint64_t)file_at(why, link->feeds)->mtime_ns;

        tw_report_say(report, TW_STYLE_PLAIN, " was %s newer than ",
                      tw_describe_duration(gap_ns < INT64_MAX ? (int64_t)gap_ns : INT64_MAX).text);
        print_file(why, link->feeds);
    }
    tw_buffer_add_char(&report->out, '\n');
}

static void print_rebuild(struct why *why, const struct rebuild *rebuild)
{
    struct tw_report *report = &why->files.report;
    uint32_t count = rebuild->links.count, shown = 0;

    if (count == 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "The run did not write ");
        tw_report_quoted(report, why->rebuilt, strlen(why->rebuilt));
        tw_buffer_add_string(&report->out, ".\n");
    }
    for (; shown < count && shown / ROWS_PER_TOP < report->top; shown++) {
        if (rebuild->links.items[shown].depth == 0)
            print_headline(why, &rebuild->links.items[shown], count - shown);
        else
            print_link(why, &rebuild->links.items[shown]);
    }
    if (shown < count)
        tw_report_say(report, TW_STYLE_FAINT, "  ... and %" PRIu32 " more\n", count - shown);
}

static void write_link(struct why *why, const struct link *link)
{
    static const char *const reasons[] = {
        [REASON_CHANGED] = "changed", [REASON_NEWER] = "newer-input",
        [REASON_ABSENT] = "absent",   [REASON_REMOVED] = "removed",
        [REASON_UNKNOWN] = "unknown", [REASON_NO_INPUT] = "no-newer-input",
    };
    struct tw_report *report = &why->files.report;
    const struct tw_file *file = file_at(why, link->file);

    tw_json_write_open(&report->out, NULL, '{');
    tw_report_json_text(report, "path", file->path);
    tw_json_write_string(&report->out, "reason", reasons[link->reason]);
    tw_report_json_exec(report, "made_by", link->step);
    if (link->step && file->mtime_ns > TW_MTIME_UNKNOWN)
        tw_json_write_int(&report->out, "old_mtime_ns", file->mtime_ns);
    if (link->depth > 0) {
        tw_json_write_int(&report->out, "mtime_ns", link->mtime_ns);
        tw_report_json_text(report, "newer_than", file_at(why, link->feeds)->path);
    }
    if (link->remover)
        tw_report_json_exec(report, "removed_by", link->remover);
    tw_report_json_text(report, "newer_build_file", file_at(why, link->build_file)->path);
    tw_json_write_close(&report->out, '}');
}

static void write_rebuild(struct why *why, const struct rebuild *rebuild)
{
    struct tw_report *report = &why->files.report;

    tw_json_write_string(&report->out, "rebuilt", why->rebuilt);
    for (int of_inputs = 0; of_inputs < 2; of_inputs++) {
        tw_json_write_open(&report->out, of_inputs ? "newer" : "outputs", '[');
        for (uint32_t i = 0, shown = 0; i < rebuild->links.count; i++) {
            if ((rebuild->links.items[i].depth > 0) == of_inputs && shown++ < report->top)
                write_link(why, &rebuild->links.items[i]);
        }
        tw_json_write_close(&report->out, ']');
    }
}

int explain_rebuilt(struct why *why)
{
    const struct tw_accesses *accesses = &why->files.accesses;
    TW_ARRAY(uint32_t) outputs = {0};
    struct rebuild rebuild = {0};
    struct path_query query;
    int error = path_query_init(&query, &why->files, why->rebuilt);

    /* The latest first, since its explanation may cover the others. */
    for (uint32_t i = accesses->list.count - 1; error == 0 && i > 0; i--) {
        const struct tw_access *access = &accesses->list.items[i];
        const struct tw_file *file = file_at(why, access->file);

        if (access->op == TW_ACCESS_WRITE && access->node && access->version == file->version &&
            !file->is_special && !file->is_folder &&
            (path_query_matches(&query, file->path) || path_query_matches(&query, access->path)))
            error = TW_ARRAY_ADD(&outputs, access->file);
    }
    if (error == 0)
        error = rebuild_explain(&rebuild, &why->files, outputs.items, outputs.count);
    if (error == 0)
        (why->files.report.json ? write_rebuild : print_rebuild)(why, &rebuild);
    TW_ARRAY_FINISH(&rebuild.links);
    TW_ARRAY_FINISH(&outputs);
    path_query_finish(&query);
    return error;
}
