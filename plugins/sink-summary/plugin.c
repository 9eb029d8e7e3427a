/* sink-summary: where did the time go? */
#include "print.h"

static const struct tw_option options[] = {TW_REPORT_OPTION_FORMAT, TW_REPORT_OPTION_TOP};

static int summary_create(struct tw_host *host, void **instance)
{
    return tw_report_create(host, sizeof(struct tw_report), 0, instance);
}

static int summary_finish(void *instance)
{
    struct tw_report *report = instance;
    struct profile profile = {0};
    uint32_t *chain = NULL, length;

    tw_report_begin(report, "summary");
    int error = profile_compute(&profile, &report->tree);
    if (error == 0 && !(chain = tw_exec_tree_chain(&report->tree, profile.last, &length)))
        error = -ENOMEM;
    if (error == 0) {
        tw_report_caveat(report, report->tree.gaps.unfinished, "process",
                         "still running at the end, and timed up to there");
        tw_report_caveat(report, profile.without_usage, "process",
                         "without CPU and memory figures");
        (report->json ? profile_print_json : profile_print_text)(report, &profile, chain, length);
    }
    free(chain);
    profile_finish(&profile);
    return tw_report_end(report, error);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "summary",
        .summary =
            "Say where the time went: by program, by step, and where nothing ran in parallel.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_REPORT_FILTER,
        .create = summary_create,
        .destroy = tw_report_destroy,
        .write = tw_report_write,
        .finish = summary_finish,
    };

    return index == 0 ? &plugin : NULL;
}
