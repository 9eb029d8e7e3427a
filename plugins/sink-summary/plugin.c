/* sink-summary: where did the time go? */
#include "kernel.h"
#include "print.h"

struct summary {
    struct tw_report report;
    struct kernel kernel;
};

static const struct tw_option options[] = {TW_REPORT_OPTION_FORMAT, TW_REPORT_OPTION_TOP};

static int summary_create(struct tw_host *host, void **instance)
{
    return tw_report_create(host, sizeof(struct summary), 0, instance);
}

static void summary_destroy(void *instance)
{
    kernel_finish(&((struct summary *)instance)->kernel);
    tw_report_destroy(instance);
}

static int summary_write(void *instance, const struct tw_message *message)
{
    struct summary *summary = instance;

    if (kernel_add(&summary->kernel, message) < 0)
        return tw_report_out_of_memory(instance);
    return tw_report_write(instance, message);
}

static int summary_finish(void *instance)
{
    struct kernel *kernel = &((struct summary *)instance)->kernel;
    struct tw_report *report = instance;
    struct profile profile = {0};
    uint32_t *chain = NULL, length;

    tw_report_begin(report, "summary");
    int error = profile_compute(&profile, &report->tree);
    if (error == 0 && !(chain = tw_exec_tree_chain(&report->tree, profile.last, &length)))
        error = -ENOMEM;
    if (error == 0 && kernel->events) {
        kernel_sort(kernel);
        (report->json ? kernel_print_json : kernel_print_text)(report, kernel);
    }
    if (error == 0 && (report->json || !kernel->events || profile.total.count)) {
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
        .default_filter = TW_REPORT_FILTER ",trace-event",
        .create = summary_create,
        .destroy = summary_destroy,
        .write = summary_write,
        .finish = summary_finish,
    };

    return index == 0 ? &plugin : NULL;
}
