#include "advice.h"

#include "answers/speed/predict.h"

#include <inttypes.h>

#define MOST_JOBS 1000000

int job_counts_read(struct job_counts *jobs, struct tw_host *host)
{
    for (const struct tw_value *item = tw_value_first(tw_host_option(host, "jobs")); item;
         item = tw_value_next(item)) {
        const char *text = "";
        char *end;

        tw_value_bytes(item, &text, NULL);
        do {
            long number = strtol(text, &end, 10);

            if (number < 1 || number > MOST_JOBS || !strchr(", ", *end))
                return tw_host_fail_option(host, "jobs",
                                           "takes numbers from 1 to %d, such as 2,8,64", MOST_JOBS);
            if (jobs->count == MOST_JOB_COUNTS)
                return tw_host_fail_option(host, "jobs", "takes at most %d numbers",
                                           MOST_JOB_COUNTS);
            jobs->items[jobs->count++] = (uint32_t)number;
            text = end + strspn(end, ", ");
        } while (*text);
    }
    return 0;
}

static void write_finding(struct tw_report *report, const struct finding *finding, uint32_t node)
{
    struct tw_buffer *out = &report->out, words = {0};

    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "kind", finding_kind_name(finding->kind));
    tw_report_json_exec(report, "exec", node);
    tw_json_write_uint(out, "saving_ns", finding->saving_ns);
    tw_json_write_uint(out, "spent_ns", finding->spent_ns);
    tw_json_write_uint(out, "count", finding->count);
    finding_add_evidence(&words, finding);
    tw_json_write_string(out, "evidence", tw_buffer_string(&words));
    words.length = 0;
    finding_add_advice(&words, finding);
    tw_json_write_string(out, "advice", tw_buffer_string(&words));
    tw_json_write_close(out, '}');
    out->failed |= words.failed;
    tw_buffer_finish(&words);
}

static void print_finding(struct tw_report *report, const struct finding *finding, uint32_t node)
{
    tw_buffer_add_string(&report->out, "  ");
    tw_report_say(report, TW_STYLE_ADDED,
                  "Save %s:", tw_describe_duration((int64_t)finding->saving_ns).text);
    tw_buffer_add_char(&report->out, ' ');
    tw_report_exec(report, node);
    tw_buffer_add_char(&report->out, ' ');
    finding_add_evidence(&report->out, finding);
    tw_buffer_add_string(&report->out, "\n    ");
    finding_add_advice(&report->out, finding);
    tw_buffer_add_char(&report->out, '\n');
}

void findings_print(struct tw_report *report, const struct findings *findings,
                    const struct plan *plan)
{
    if (report->json)
        tw_json_write_open(&report->out, "findings", '[');
    else if (findings->list.count > 0)
        tw_report_heading(report, "What would make it faster");
    for (uint32_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];

        (report->json ? write_finding : print_finding)(report, finding,
                                                       finding_exec(finding, plan));
    }
    if (report->json)
        tw_json_write_close(&report->out, ']');
    else if (findings->list.count > 0)
        tw_buffer_add_char(&report->out, '\n');
}

static void print_prediction(struct tw_report *report, uint32_t jobs, const struct outcome *outcome)
{
    struct tw_buffer *out = &report->out;

    if (!report->json) {
        tw_buffer_printf(
            out, "%" PRIu32 "\t%s\t%s\n", jobs,
            tw_describe_duration((int64_t)outcome->wall_ns).text,
            outcome->peak_memory_kb ? tw_describe_size(outcome->peak_memory_kb * 1024).text : "-");
        return;
    }
    tw_json_write_open(out, NULL, '{');
    tw_json_write_uint(out, "jobs", jobs);
    tw_json_write_uint(out, "wall_ns", outcome->wall_ns);
    if (outcome->peak_memory_kb)
        tw_json_write_uint(out, "peak_memory_kb", outcome->peak_memory_kb);
    tw_json_write_close(out, '}');
}

static void print_limits(struct tw_report *report, const struct plan *plan,
                         const struct job_limits *limits)
{
    struct tw_description memory = tw_describe_size(limits->memory_kb * 1024);

    if (!plan->has_build_tool) {
        tw_report_say(report, TW_STYLE_PLAIN,
                      "No build tool ran jobs, so their number changes nothing.\n");
        return;
    }
    tw_report_say(report, TW_STYLE_PLAIN, "Nothing is gained beyond ");
    tw_report_count(report, limits->useful, "job");
    if (limits->fitting == UINT32_MAX)
        tw_report_say(report, TW_STYLE_PLAIN, ". Any number fits this machine's %s of memory.\n",
                      memory.text);
    else
        tw_report_say(report, TW_STYLE_PLAIN,
                      ". At most %" PRIu32 " fit this machine's %s of memory.\n", limits->fitting,
                      memory.text);
    tw_report_say(report, TW_STYLE_FAINT, "This assumes " PREDICTION_ASSUMES ".\n");
}

int predictions_print(struct tw_report *report, const struct plan *plan,
                      const struct job_counts *jobs)
{
    struct job_limits limits;
    struct outcome outcome;

    if (predict_limits(plan, &limits) < 0)
        return -ENOMEM;
    if (report->json) {
        tw_json_write_uint(&report->out, "most_useful_jobs", limits.useful);
        if (limits.fitting != UINT32_MAX)
            tw_json_write_uint(&report->out, "most_fitting_jobs", limits.fitting);
        tw_json_write_open(&report->out, "predictions", '[');
    } else {
        tw_report_heading(report, "With other numbers of jobs");
        tw_report_table(report, "  >jobs\t>wall\t>memory");
    }
    for (uint32_t i = 0; i < jobs->count; i++) {
        if (predict(plan, jobs->items[i], &outcome) < 0)
            return -ENOMEM;
        print_prediction(report, jobs->items[i], &outcome);
    }
    if (report->json) {
        tw_json_write_close(&report->out, ']');
    } else {
        tw_report_close(report);
        print_limits(report, plan, &limits);
    }
    return 0;
}
