/* sink-diff: what changed between two runs? Both arrive in one tree, as inputs 0 and 1. */
#include "print.h"

#include "match.h"

#include <tracewire/sdk/report/file_report.h>

#include <errno.h>

struct diff {
    struct tw_file_report files;
    struct limits limits;
};

static const struct tw_option options[] = {
    TW_OPTION(LIST, "ignore-env", "PATTERN", NULL, "Do not compare variables with such names."),
    TW_OPTION(LIST, "ignore-arg", "PATTERN", NULL, "Do not compare such arguments."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static int diff_create(struct tw_host *host, void **instance)
{
    if (tw_host_query(host, TW_QUERY_SOURCE_COUNT) != SIDES)
        return tw_host_fail(host, -EINVAL, "needs two runs to compare: -i GOOD -i BAD");
    return tw_report_create(host, sizeof(struct diff),
                            TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV | TW_EXEC_KEEP_RECORDED_IDS,
                            instance);
}

static void diff_destroy(void *instance)
{
    limits_finish(&((struct diff *)instance)->limits);
    tw_file_report_destroy(instance);
}

static int diff_write(void *instance, const struct tw_message *message)
{
    struct diff *diff = instance;
    int error = tw_file_report_write(diff, message);

    if (error == 0 && limits_add(&diff->limits, &diff->files.report.tree, message) < 0)
        return tw_report_out_of_memory(&diff->files.report);
    return error;
}

/* Returns 0, or a negative errno if a run has nothing to compare. */
static int check_sources(struct tw_report *report)
{
    uint32_t execs[SIDES] = {0};

    for (uint32_t i = 0; i < report->tree.sources.count; i++) {
        const struct tw_exec_source *source = &report->tree.sources.items[i];

        execs[source->input] += source->exec_count;
    }
    if (!execs[GOOD] || !execs[BAD])
        return tw_host_fail(report->host, -EINVAL, "the %s run has no exec to compare",
                            execs[GOOD] ? "second" : "first");
    tw_report_caveat(report, report->tree.gaps.unfinished, "process",
                     "still running at the end, so with no outcome");
    tw_report_unread_response_files(report, report->tree.gaps.unexpanded);
    return 0;
}

static int diff_finish(void *instance)
{
    struct diff *diff = instance;
    struct tw_report *report = instance;
    struct lookups lookups = {0};
    struct ignored ignored = {tw_host_option(report->host, "ignore-env"),
                              tw_host_option(report->host, "ignore-arg")};
    struct normalizer normalizer;
    struct changes changes = {0};
    uint32_t *partners = NULL;

    tw_file_report_begin(&diff->files, "diff");
    int error = check_sources(report);
    if (error < 0)
        return error;

    error = normalizer_init(&normalizer, &report->tree, ignored);
    if (error == 0 && !(partners = match_execs(&normalizer)))
        error = -ENOMEM;
    if (error == 0)
        error = lookups_init(&lookups, &normalizer, &diff->files.accesses);
    if (error == 0)
        error = changes_find(&changes, &normalizer, partners, &lookups, &diff->limits);
    if (error == 0 && (error = changes_rank(&changes, &report->tree)) == 0)
        (report->json ? changes_print_json : changes_print_text)(report, &changes);

    if (error == 0 && !report->json && !diff->files.has_files && changes.first_outcome[BAD])
        tw_report_say(report, TW_STYLE_FAINT,
                      "To compare where files were found, record both runs with --files.\n");

    int verdict = changes.causes > 0;
    lookups_finish(&lookups);
    free(partners);
    changes_finish(&changes);
    normalizer_finish(&normalizer);
    error = tw_report_end(report, error);
    return error < 0 ? error : verdict;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "diff",
        .summary = "Say what changed between two runs, and exit with 1 if anything did.",
        .flags = TW_SINK_ANY_THREAD,
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_FILE_REPORT_FILTER,
        .create = diff_create,
        .destroy = diff_destroy,
        .write = diff_write,
        .finish = diff_finish,
    };

    return index == 0 ? &plugin : NULL;
}
