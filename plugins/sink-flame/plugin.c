/* sink-flame: folded stacks, which speedscope and flamegraph.pl draw as a flame graph. */
#include "fold.h"
#include "off_cpu.h"

#include <tracewire/sdk/report/report.h>

struct flame {
    struct tw_report report;
    struct tw_calls calls;
    struct stacks graph, execs, absences;
    struct off_cpu off_cpu;
    bool is_off_cpu;
    struct samples samples;
    uint64_t without_entry;
};

static const struct tw_option options[] = {
    TW_OPTION(CHOICE, "from", "auto|graph|stacks|execs|off-cpu", "auto",
              "Fold a function graph, stack traces, the exec tree or the time off the CPU; auto "
              "takes the first of "
              "the first three that the trace has."),
    TW_OPTION(CHOICE, "format", "folded|json", "folded",
              "Write a line for each stack, or one JSON object."),
};

static void flame_destroy(void *instance)
{
    struct flame *flame = instance;

    fold_waiting_samples(&flame->samples);
    stacks_finish(&flame->samples.stacks);
    stacks_finish(&flame->graph);
    stacks_finish(&flame->execs);
    stacks_finish(&flame->absences);
    off_cpu_finish(&flame->off_cpu);
    tw_calls_finish(&flame->calls);
    tw_report_destroy(instance);
}

static int flame_create(struct tw_host *host, void **instance)
{
    int error = tw_report_create(host, sizeof(struct flame), 0, instance);

    if (error < 0)
        return error;

    struct flame *flame = *instance;
    off_cpu_init(&flame->off_cpu);
    flame->is_off_cpu = strcmp(tw_host_option_string(host, "from"), "off-cpu") == 0;
    if (!flame->is_off_cpu || tw_sink_need(host, TW_NEED_STACKS) == 0)
        return 0;
    flame_destroy(flame);
    return tw_host_fail(host, -ENOMEM, "out of memory");
}

static int add_event(struct flame *flame, const struct tw_trace_event *event)
{
    struct tw_call call;
    int ended = tw_calls_add(&flame->calls, event, &call);

    if (ended > 0 && call.has_self)
        fold_call(&flame->graph, &flame->calls, &call);
    else if (ended > 0)
        flame->without_entry++;
    return ended < 0 ? ended : fold_sample(&flame->samples, event);
}

static int flame_write(void *instance, const struct tw_message *message)
{
    struct flame *flame = instance;
    struct tw_trace_event event;

    if (flame->is_off_cpu)
        return delay_add(&flame->off_cpu.delay, message) < 0
                   ? tw_report_out_of_memory(instance)
                   : tw_report_write_gaps(instance, message);
    if (tw_trace_event_read(&event, message))
        return add_event(flame, &event) < 0 ? tw_report_out_of_memory(instance) : 0;
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS)) {
        tw_calls_forget(&flame->calls);
        fold_waiting_samples(&flame->samples);
    }
    return tw_report_write(instance, message);
}

static const char *choose_source(const struct flame *flame)
{
    const char *from = tw_host_option_string(flame->report.host, "from");

    if (strcmp(from, "auto") != 0)
        return from;
    if (flame->graph.frames.count || flame->without_entry || flame->calls.untimed)
        return "graph";
    return flame->samples.stacks.frames.count ? "stacks" : "execs";
}

/* Any other line would spoil the folded form, so its caveats go to the user as warnings. */
static void warn_of_caveats(struct tw_report *report)
{
    struct tw_buffer *caveats = &report->caveats;

    for (size_t at = 0; at < caveats->length; at += strlen(caveats->data + at) + 1)
        tw_sink_notice(report->host, TW_EVENT_WARNING, "the stacks may be incomplete: %s",
                       caveats->data + at);
    caveats->length = 0;
}

static void print(struct tw_report *report, const struct stacks *stacks, const char *from)
{
    tw_report_caveat(report, stacks->cut, "frame", "too deep, and charged to a caller");
    if (!report->json) {
        if (!stacks->frames.count)
            tw_sink_notice(report->host, TW_EVENT_WARNING,
                           "the trace has no timed function graph, stack traces or "
                           "execs to fold, or none of the sort that --from names");
        warn_of_caveats(report);
        stacks_print_folded(stacks, &report->out);
        return;
    }
    tw_json_write_string(&report->out, "from", from);
    tw_json_write_string(&report->out, "unit", strcmp(from, "stacks") == 0 ? "samples" : "ns");
    tw_json_write_open(&report->out, "stacks", '[');
    stacks_print_json(stacks, &report->out);
    tw_json_write_close(&report->out, ']');
}

static int flame_answer(void *instance)
{
    struct flame *flame = instance;
    struct tw_report *report = &flame->report;
    struct tw_exec_gaps *gaps = &report->tree.gaps;
    struct stacks *stacks = &flame->samples.stacks;
    int error = 0;

    fold_waiting_samples(&flame->samples);

    const char *from = choose_source(flame);
    /* What the execs lack does not matter to the kernel's stacks. */
    if (strcmp(from, "execs") != 0)
        gaps->partial = gaps->absent = gaps->redacted = gaps->orphans = 0;
    tw_report_begin(report, "flame");
    if (strcmp(from, "graph") == 0) {
        stacks = &flame->graph;
        tw_report_caveat(report, flame->calls.untimed, "function call", "without a duration");
        tw_report_caveat(report, flame->without_entry, "function call",
                         "with no entry in the trace");
    } else if (flame->is_off_cpu) {
        stacks = &flame->absences;
        error = off_cpu_fold(&flame->off_cpu, stacks);
        delay_add_caveats(&flame->off_cpu.delay, report, false);
        tw_report_caveat(report, !flame->off_cpu.kernel.frames.count, "trace",
                         "without stacks (record with --stacks)");
    } else if (strcmp(from, "execs") == 0) {
        stacks = &flame->execs;
        error = fold_execs(stacks, &report->tree);
        tw_report_caveat(report, report->tree.gaps.unfinished, "process",
                         "still running at the end, and timed up to there");
    }
    print(report, stacks, from);
    return tw_report_end(report, stacks->out_of_memory ? -ENOMEM : error);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_MACHINE_OUTPUT | TW_SINK_ANY_THREAD,
        .name = "flame",
        .summary =
            "Write folded stacks for a flame graph: of programs, functions, stacks or waits.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_REPORT_FILTER ",trace-event",
        .create = flame_create,
        .destroy = flame_destroy,
        .write = flame_write,
        .finish = flame_answer,
    };

    return index == 0 ? &plugin : NULL;
}
