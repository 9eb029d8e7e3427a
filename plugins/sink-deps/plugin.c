/* sink-deps: which step fed which, and what does the build file fail to say? */
#include "answer/print.h"
#include "flow/costs.h"
#include "flow/flow.h"

struct deps {
    struct tw_file_report files;
    struct baseline baseline;
};

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "check", NULL, NULL,
              "Compare what each step read with what make or ninja was told, and exit with 1 if "
              "an input is missing or a race is possible."),
    BASELINE_OPTION,
    TW_OPTION(BOOL, "cost", NULL, NULL,
              "Rank the source files by the work that a change to each sets off."),
    TW_OPTION(CHOICE, "format", "text|markdown|json|dot|make", "text",
              "Answer for a terminal, in Markdown, as one JSON object, for Graphviz, or as rules "
              "to include."),
    TW_REPORT_OPTION_TOP,
};

static bool has_format(struct tw_host *host, const char *format)
{
    return strcmp(tw_host_option_string(host, "format"), format) == 0;
}

static void deps_destroy(void *instance)
{
    baseline_finish(&((struct deps *)instance)->baseline);
    tw_file_report_destroy(instance);
}

static int deps_create(struct tw_host *host, void **instance)
{
    bool checks = tw_host_option_int(host, "check"), costs = tw_host_option_int(host, "cost");

    if (checks && costs)
        return tw_host_fail_option(host, "cost", "cannot be combined with a check");
    if ((checks || costs) && (has_format(host, "dot") || has_format(host, "make")))
        return tw_host_fail_option(host, "format",
                                   "a check or a cost is only in text, markdown or json");
    if (!checks && tw_host_option(host, "baseline"))
        return tw_host_fail_option(host, "baseline", "is only for a check");

    int error = tw_report_create(host, sizeof(struct deps),
                                 checks ? TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV : 0, instance);
    if (error < 0 || (error = tw_file_report_need(*instance, TW_EVENT_FILE)) < 0)
        return error;
    if ((error = baseline_load(&((struct deps *)*instance)->baseline, host, "deps")) < 0)
        deps_destroy(*instance);
    return error;
}

/* Graphviz and make would choke on plain sentences. */
static void turn_caveats_to_comments(struct tw_report *report, const char *mark)
{
    for (size_t at = 0; at < report->caveats.length; at += strlen(report->caveats.data + at) + 1) {
        tw_buffer_printf(&report->out, "%s This may be incomplete: %s\n", mark,
                         report->caveats.data + at);
        tw_sink_notice(report->host, TW_EVENT_WARNING, "the graph may be incomplete: %s",
                       report->caveats.data + at);
    }
    report->caveats.length = 0;
}

static int print_flow(struct tw_file_report *files, const struct tw_steps *steps)
{
    struct tw_report *report = &files->report;
    bool is_dot = has_format(report->host, "dot"), is_make = has_format(report->host, "make");
    struct flow flow;
    int error = flow_init(&flow, files, steps);

    if (error == 0)
        error = is_dot         ? flow_print_dot(&flow)
                : is_make      ? flow_print_make(&flow)
                : report->json ? flow_print_json(&flow)
                               : flow_print_text(&flow);
    if (is_dot || is_make)
        turn_caveats_to_comments(report, is_dot ? "//" : "#");
    flow_finish(&flow);
    return error;
}

static int deps_finish(void *instance)
{
    struct tw_file_report *files = instance;
    struct tw_steps steps;

    tw_file_report_begin(files, "deps");
    if (!files->has_files)
        return tw_file_report_require(files);

    int verdict = tw_steps_init(&steps, &files->report.tree, &files->accesses);
    if (verdict == 0 && tw_host_option_int(files->report.host, "check"))
        verdict = check_print(files, &steps, &((struct deps *)instance)->baseline);
    else if (verdict == 0)
        verdict = (tw_host_option_int(files->report.host, "cost") ? costs_print
                                                                  : print_flow)(files, &steps);
    tw_steps_finish(&steps);

    int error = tw_report_end(&files->report, verdict < 0 ? verdict : 0);
    return error < 0 ? error : verdict;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "deps",
        .summary = "Say which step fed which, what the build file omits, or what a change costs.",
        .flags = TW_SINK_ANY_THREAD,
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_FILE_REPORT_FILTER,
        .create = deps_create,
        .destroy = deps_destroy,
        .write = tw_file_report_write,
        .finish = deps_finish,
    };

    return index == 0 ? &plugin : NULL;
}
