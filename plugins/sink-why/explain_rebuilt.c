/* The answer to --rebuilt. */
#include "why.h"

#include "path_query.h"
#include "rebuild/rebuild.h"

#include <inttypes.h>

#define ROWS_PER_TOP 2
#define MAX_INDENT   16

/* What follows a file's name in a sentence, around the link's `about`. */
static const struct {
    const char *name, *before, *after;
} reasons[] = {
    [REASON_CHANGED] = {"changed", " changed", ""},
    [REASON_FUTURE] = {"future", " is dated in the future", ""},
    [REASON_FOLDER] = {"folder", " changed, and that folder is a prerequisite", ""},
    [REASON_NEWER] = {"newer-input", "", ""},
    [REASON_ABSENT] = {"absent", " did not exist", ""},
    [REASON_REMOVED] = {"removed", " was removed by ", ""},
    [REASON_FORCED] = {"forced", " was forced by make -B", ""},
    [REASON_ALWAYS] = {"always", " comes from the rule for ", ", which always runs"},
    [REASON_PHONY_INPUT] = {"phony-prerequisite", " depends on the phony target ", ""},
    [REASON_ABSENT_INPUT] = {"absent-prerequisite", " depends on ", ", which does not exist"},
    [REASON_NEVER_MADE] = {"output-never-made", " comes from the rule for ",
                           ", which is never made"},
    [REASON_ABSENT_OUTPUT] = {"absent-output", " comes from the rule for ",
                              ", which did not exist"},
    [REASON_COMMAND] = {"command", " has a changed command", ""},
    [REASON_ABSENT_WATCH] = {"absent-watch", " has a build script that watches ",
                             ", which does not exist"},
    [REASON_WATCHED_VARIABLE] = {"watched-variable",
                                 " has a build script that watches variables such as ", ""},
    [REASON_UNKNOWN] = {"unknown", " had a time that the trace does not give", ""},
    [REASON_NO_INPUT] = {"no-newer-input", " had no newer input", ""},
};

enum content { CONTENT_UNKNOWN, CONTENT_SAME, CONTENT_NEW };

static const struct tw_file *file_at(const struct why *why, uint32_t file)
{
    return &why->files.accesses.files.items[file];
}

static enum content compare_content(const struct why *why, const struct link *link)
{
    const struct tw_file *file = file_at(why, link->file);
    uint32_t hash = tw_accesses_hash(&why->files.accesses, file->version);

    if (!link->step || !hash || !file->first_hash)
        return CONTENT_UNKNOWN;
    return hash == file->first_hash ? CONTENT_SAME : CONTENT_NEW;
}

static void print_path(struct why *why, uint32_t path)
{
    const char *text = tw_exec_tree_text(&why->files.report.tree, path);

    if (*text == '/')
        tw_file_report_path(&why->files, text);
    else
        tw_report_word(&why->files.report, path, 0);
}

/* Adds the rest of a sentence about a file at which the chain ends. */
static void print_reason(struct why *why, const struct link *link)
{
    struct tw_report *report = &why->files.report;

    tw_buffer_add_string(&report->out, reasons[link->reason].before);
    if (link->about)
        print_path(why, link->about);
    if (link->remover)
        tw_report_exec(report, link->remover);
    tw_buffer_add_string(&report->out, reasons[link->reason].after);
    if (link->build_file) {
        tw_buffer_add_string(&report->out, ", but was older than ");
        print_path(why, link->build_file);
    }
}

static bool is_cause(const struct link *link)
{
    return link->reason != REASON_NEWER && link->reason < REASON_UNKNOWN;
}

static void print_other_causes(struct why *why, const struct link *first, const struct link *end)
{
    struct tw_report *report = &why->files.report;
    uint32_t count = 0;

    for (const struct link *link = first + 1; link < end; link++) {
        if (!is_cause(link) || count++ >= report->top)
            continue;
        tw_buffer_add_string(&report->out,
                             link->is_probable ? "Probably also because " : "Also because ");
        print_path(why, link->path);
        print_reason(why, link);
        tw_buffer_add_string(&report->out, ".\n");
    }
    tw_report_more(report, 0, count);
}

/* For a file whose inputs were all explained with an earlier one. NULL if none leads to a cause. */
static const struct link *find_earlier_cause(const struct rebuild *rebuild, const struct link *link)
{
    for (uint32_t i = 0, number; i < rebuild->links.count && link->reason == REASON_NEWER &&
                                 (number = tw_idmap_get(&rebuild->by_path, link->input));
         i++)
        link = &rebuild->links.items[number - 1];
    return is_cause(link) ? link : NULL;
}

/* `asked` is a file that was asked about, and the links up to `end` are those below it. */
static void print_headline(struct why *why, const struct rebuild *rebuild, const struct link *asked,
                           const struct link *end)
{
    struct tw_report *report = &why->files.report;
    const struct link *first = asked;

    while (first < end && !is_cause(first))
        first++;

    const struct link *cause = first < end ? first : find_earlier_cause(rebuild, asked);
    tw_report_style(report, TW_STYLE_STRONG);
    print_path(why, asked->path);
    tw_report_style(report, TW_STYLE_PLAIN);
    tw_buffer_add_string(&report->out,
                         asked->reason == REASON_ABSENT ? " was built" : " was rebuilt");
    if (cause) {
        tw_buffer_add_string(&report->out, cause->is_probable ? ", probably" : "");
        tw_buffer_add_string(&report->out, cause == asked ? " because it" : " because ");
        if (cause != asked)
            print_path(why, cause->path);
        print_reason(why, cause);
    } else {
        tw_buffer_add_string(&report->out, " for a reason that the trace does not show");
    }
    tw_buffer_add_string(&report->out, ".\n");
    if (first < end)
        print_other_causes(why, first, end);
    if (compare_content(why, asked) == CONTENT_SAME)
        tw_report_say(report, TW_STYLE_WARNING,
                      "The rebuild changed nothing: its content is the same as before.\n");
}

static void print_link(struct why *why, const struct link *link)
{
    struct tw_report *report = &why->files.report;
    uint64_t gap_ns = (uint64_t)link->mtime_ns - (uint64_t)link->feeds_ns;

    tw_buffer_add_repeated(&report->out, ' ',
                           2 + 2 * (size_t)(link->depth < MAX_INDENT ? link->depth : MAX_INDENT));
    print_path(why, link->path);
    if (link->step) {
        tw_buffer_add_string(&report->out, " was made by ");
        tw_report_exec(report, link->step);
        if (link->reason >= REASON_UNKNOWN) {
            tw_buffer_add_string(&report->out, "; it");
            print_reason(why, link);
        }
        if (link->depth > 0 && compare_content(why, link) == CONTENT_SAME)
            tw_report_say(report, TW_STYLE_WARNING, ", with the same content as before");
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, " was %s newer than ",
                      tw_describe_duration(gap_ns < INT64_MAX ? (int64_t)gap_ns : INT64_MAX).text);
        print_path(why, link->feeds);
    }
    tw_buffer_add_char(&report->out, '\n');
}

static void print_rebuild(struct why *why, const struct rebuild *rebuild)
{
    struct tw_report *report = &why->files.report;
    const struct link *links = rebuild->links.items;
    uint32_t count = rebuild->links.count, shown = 0;

    if (count == 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "The run did not write ");
        tw_report_quoted(report, why->rebuilt, strlen(why->rebuilt));
        tw_buffer_add_string(&report->out, ".\n");
    }
    for (; shown < count && shown / ROWS_PER_TOP < report->top; shown++) {
        uint32_t end = shown + 1;

        while (links[shown].depth == 0 && end < count && links[end].depth > 0)
            end++;
        if (links[shown].depth == 0)
            print_headline(why, rebuild, &links[shown], &links[end]);
        print_link(why, &links[shown]);
    }
    if (shown < count)
        tw_report_say(report, TW_STYLE_FAINT, "  ... and %" PRIu32 " more\n", count - shown);
}

static void write_link(struct why *why, const struct link *link)
{
    struct tw_report *report = &why->files.report;
    const struct tw_file *file = file_at(why, link->file);

    tw_json_write_open(&report->out, NULL, '{');
    tw_report_json_text(report, "path", link->path);
    tw_json_write_string(&report->out, "reason", reasons[link->reason].name);
    tw_report_json_text(report, "about", link->about);
    if (link->is_probable)
        tw_json_write_bool(&report->out, "probable", true);
    tw_report_json_exec(report, "made_by", link->step);
    if (link->step && file->mtime_ns > TW_MTIME_UNKNOWN)
        tw_json_write_int(&report->out, "old_mtime_ns", file->mtime_ns);
    if (link->depth > 0 && link->mtime_ns > TW_MTIME_UNKNOWN)
        tw_json_write_int(&report->out, "mtime_ns", link->mtime_ns);
    tw_report_json_text(report, "newer_than", link->feeds);
    if (link->remover)
        tw_report_json_exec(report, "removed_by", link->remover);
    tw_report_json_text(report, "newer_build_file", link->build_file);
    if (compare_content(why, link) != CONTENT_UNKNOWN)
        tw_json_write_bool(&report->out, "same_content",
                           compare_content(why, link) == CONTENT_SAME);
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

static bool is_last_change(const struct why *why, const struct tw_access *access)
{
    const struct tw_file *file = file_at(why, access->file);

    return (access->op == TW_ACCESS_WRITE || access->op == TW_ACCESS_TOUCH) && access->node &&
           access->version == file->version && !file->is_special && !file->is_folder;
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

        if (is_last_change(why, access) &&
            (path_query_matches(&query, file_at(why, access->file)->path) ||
             path_query_matches(&query, access->path)))
            error = TW_ARRAY_ADD(&outputs, access->file);
    }
    if (error == 0)
        error = rebuild_explain(&rebuild, &why->files, outputs.items, outputs.count);
    if (error == 0)
        (why->files.report.json ? write_rebuild : print_rebuild)(why, &rebuild);
    tw_report_caveat(
        &why->files.report, rebuild.without_rules, "file",
        "explained by what was read, as the build tool's rule was not found or gave no reason");
    rebuild_finish(&rebuild);
    TW_ARRAY_FINISH(&outputs);
    path_query_finish(&query);
    return error;
}
