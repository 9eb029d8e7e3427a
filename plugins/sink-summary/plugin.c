/* sink-summary: where did the time go? */
#include "advice.h"
#include "kernel.h"
#include "path.h"
#include "phases.h"
#include "print.h"

struct summary {
    struct tw_file_report files;
    struct kernel kernel;
    struct speed speed;
    struct job_counts jobs;
    bool wants_path;
};

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "tree", NULL, NULL,
              "Show the time of each phase, counting all that it started."),
    TW_OPTION(BOOL, "critical-path", NULL, "true",
              "Find the critical path, for which a traced command's files are recorded."),
    TW_OPTION(LIST, "jobs", "N,N", NULL,
              "Predict the time and the peak memory with these numbers of jobs."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static int summary_create(struct tw_host *host, void **instance)
{
    struct job_counts jobs = {0};
    int error = job_counts_read(&jobs, host);

    if (error < 0 ||
        (error = tw_report_create(host, sizeof(struct summary), SPEED_KEEPS, instance)) < 0)
        return error;

    struct summary *summary = *instance;
    summary->jobs = jobs;
    /* The text of --tree has no room for it. */
    summary->wants_path =
        jobs.count || (tw_host_option_int(host, "critical-path") &&
                       (summary->files.report.json || !tw_host_option_int(host, "tree")));
    if (!summary->wants_path || tw_host_query(host, TW_QUERY_HAS_COMMAND) <= 0)
        return 0;
    error = tw_file_report_need(&summary->files, TW_EVENT_FILE);
    return error < 0 ? error : tw_file_report_need(&summary->files, TW_EVENT_NETWORK);
}

static void summary_destroy(void *instance)
{
    kernel_finish(&((struct summary *)instance)->kernel);
    speed_finish(&((struct summary *)instance)->speed);
    tw_file_report_destroy(instance);
}

static int summary_write(void *instance, const struct tw_message *message)
{
    struct summary *summary = instance;

    if (kernel_add(&summary->kernel, message) < 0 ||
        findings_add(&summary->speed.findings, &summary->files.report.tree, message) < 0)
        return tw_report_out_of_memory(instance);
    return (summary->wants_path ? tw_file_report_write : tw_report_write)(instance, message);
}

static void name_missing_flag(struct tw_report *report)
{
    if (report->json) {
        tw_json_write_string(&report->out, "critical_path_needs", "--files");
    } else {
        tw_report_say(report, TW_STYLE_FAINT,
                      "\nFor the critical path and for advice, record the run with --files.\n");
    }
}

static int print_profile(struct summary *summary, const struct profile *profile)
{
    const struct speed *speed = &summary->speed;
    struct tw_report *report = &summary->files.report;
    bool ran = profile->steps.count > 0, has_path = ran && summary->files.has_files;
    bool wants_tree = ran && tw_host_option_int(report->host, "tree");
    uint32_t length;

    if (has_path)
        findings_print(report, &speed->findings, &speed->plan);
    if (ran && !report->json)
        profile_print_totals(report, profile);
    if ((has_path && summary->jobs.count &&
         predictions_print(report, &speed->plan, &summary->jobs) < 0) ||
        (has_path && path_print(&summary->files, speed) < 0) ||
        (wants_tree && phases_print(report, profile, &speed->steps) < 0))
        return -ENOMEM;
    if (wants_tree && !report->json)
        return 0;

    uint32_t *chain = tw_exec_tree_chain(&report->tree, profile->last, &length);
    if (!chain)
        return -ENOMEM;
    if (report->json)
        profile_print_json(report, profile, chain, length);
    else
        profile_print_text(report, profile, chain, has_path ? 0 : length);
    kernel_print_steps(report, &summary->kernel, profile->steps.items, profile->steps.count);
    if (ran && summary->wants_path && !has_path)
        name_missing_flag(report);
    free(chain);
    return 0;
}

static int summary_finish(void *instance)
{
    struct summary *summary = instance;
    struct kernel *kernel = &summary->kernel;
    struct tw_report *report = instance;
    struct profile profile = {0};

    tw_file_report_begin(&summary->files, "summary");
    if (summary->jobs.count && !summary->files.has_files)
        return tw_file_report_require(&summary->files);

    int error = profile_compute(&profile, &report->tree);
    if (error == 0 && summary->files.has_files)
        error = speed_analyse(&summary->speed, &summary->files, summary->jobs.count > 0);
    else if (error == 0 && tw_host_option_int(report->host, "tree"))
        error = tw_steps_init(&summary->speed.steps, &report->tree, &summary->files.accesses);
    if (error == 0 && kernel->events && (error = kernel_sort(kernel)) == 0)
        (report->json ? kernel_print_json : kernel_print_text)(report, kernel);
    if (error == 0 && (report->json || !kernel->events || profile.steps.count)) {
        tw_report_caveat(report, report->tree.gaps.unfinished, "process",
                         "still running at the end, and timed up to there");
        tw_report_caveat(report, profile.without_usage, "process",
                         "without CPU and memory figures");
        error = print_profile(summary, &profile);
    }
    profile_finish(&profile);
    return tw_report_end(report, error);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "summary",
        .summary = "Say what would make the run faster, and where its time went.",
        .flags = TW_SINK_ANY_THREAD,
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_FILE_REPORT_FILTER ",network,trace-event",
        .create = summary_create,
        .destroy = summary_destroy,
        .write = summary_write,
        .finish = summary_finish,
    };

    return index == 0 ? &plugin : NULL;
}
