/* sink-diff: what changed between two runs? Both arrive in one tree, as inputs 0 and 1. */
#include "print.h"

#include "match.h"

#include <errno.h>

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
    return tw_report_create(host, sizeof(struct tw_report),
                            TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV | TW_EXEC_KEEP_RECORDED_IDS,
                            instance);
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
    struct tw_report *report = instance;
    struct ignored ignored = {tw_host_option(report->host, "ignore-env"),
                              tw_host_option(report->host, "ignore-arg")};
    struct normalizer normalizer;
    struct changes changes = {0};
    uint32_t *partners = NULL;

    tw_report_begin(report, "diff");
    int error = check_sources(report);
    if (error < 0)
        return error;

    error = normalizer_init(&normalizer, &report->tree, ignored);
    if (error == 0 && !(partners = match_execs(&normalizer)))
        error = -ENOMEM;
    if (error == 0 && (error = changes_find(&changes, &normalizer, partners)) == 0)
        (report->json ? changes_print_json : changes_print_text)(report, &changes);

    int verdict = changes.causes > 0;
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
        .default_filter = TW_REPORT_FILTER,
        .create = diff_create,
        .destroy = tw_report_destroy,
        .write = tw_report_write,
        .finish = diff_finish,
    };

    return index == 0 ? &plugin : NULL;
}
