/* sink-files: is it hermetic? */
#include "print.h"

struct files {
    struct tw_file_report report;
    struct gate gate;
    struct footprint footprint;
};

static const struct tw_option options[] = {
    TW_OPTION(LIST, "fail-on", "PLACES", NULL,
              "Exit with 1 if the run used any of these, separated by commas: network, home, temp, "
              "other, system, kernel."),
    TW_OPTION(LIST, "allow", "GLOB", NULL,
              "Exempt from --fail-on the paths, folders or ADDRESS:PORT pairs that match."),
    BASELINE_OPTION,
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static void files_destroy(void *instance)
{
    struct files *files = instance;

    baseline_finish(&files->gate.baseline);
    footprint_finish(&files->footprint);
    tw_file_report_destroy(files);
}

static int files_create(struct tw_host *host, void **instance)
{
    if (tw_sink_need(host, TW_EVENT_FILE) < 0 || tw_sink_need(host, TW_EVENT_NETWORK) < 0)
        return tw_host_fail(host, -ENOMEM, "out of memory");

    int error = tw_report_create(host, sizeof(struct files), 0, instance);
    if (error == 0 && (error = gate_init(&((struct files *)*instance)->gate, host)) < 0)
        files_destroy(*instance);
    return error;
}

static int files_write(void *instance, const struct tw_message *message)
{
    struct files *files = instance;
    struct tw_report *report = &files->report.report;
    int error = tw_file_report_write(files, message);

    if (error == 0 && footprint_add_peer(&files->footprint, &report->tree, message) < 0)
        return tw_report_out_of_memory(report);
    return error;
}

static void add_caveats(struct files *files)
{
    static const char caveat[] = "connections were not recorded (trace with --network)";
    struct tw_report *report = &files->report.report;

    if (!files->footprint.has_network)
        tw_buffer_add(&report->caveats, caveat, sizeof(caveat));
    tw_report_caveat(report, !files->report.has_files, "trace",
                     "without file events (trace with --files)");
    tw_report_caveat(report, files->footprint.unreadable_peers, "network event",
                     "left out, as the address is not known");
}

static int files_finish(void *instance)
{
    struct files *files = instance;
    struct footprint *footprint = &files->footprint;
    struct tw_report *report = &files->report.report;
    enum tw_verdict verdict = TW_VERDICT_PASS;

    tw_file_report_begin(&files->report, "files");
    if (!gate_is_set(&files->gate) && !files->report.has_files)
        return tw_file_report_require(&files->report);
    if (footprint_add_files(footprint, &files->report) < 0 ||
        gate_apply(&files->gate, footprint, &files->report) < 0)
        return tw_report_end(report, -ENOMEM);
    add_caveats(files);
    if (gate_is_set(&files->gate))
        verdict = tw_report_verdict(report, footprint->forbidden > 0,
                                    gate_is_unsure(&files->gate, footprint, &files->report));
    (report->json ? print_json : print_text)(&files->report, footprint, &files->gate, verdict);

    int error = tw_report_end(report, 0);
    return error < 0 ? error : (int)verdict;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_ANY_THREAD,
        .name = "files",
        .summary = "List what a run read, made and contacted, grouped by place.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_FILE_REPORT_FILTER "," TW_EVENT_NETWORK,
        .create = files_create,
        .destroy = files_destroy,
        .write = files_write,
        .finish = files_finish,
    };

    return index == 0 ? &plugin : NULL;
}
