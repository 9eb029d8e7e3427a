#include <tracewire/sdk/report/file_report.h>

void tw_file_report_destroy(void *instance)
{
    struct tw_file_report *report = instance;

    tw_accesses_finish(&report->accesses);
    tw_report_destroy(report);
}

int tw_file_report_need(struct tw_file_report *report, const char *kind)
{
    struct tw_host *host = report->report.host;

    if (tw_sink_need(host, kind) == 0)
        return 0;
    tw_file_report_destroy(report);
    return tw_host_fail(host, -ENOMEM, "out of memory");
}

int tw_file_report_write(void *instance, const struct tw_message *message)
{
    struct tw_file_report *report = instance;
    int error = tw_report_write(report, message);

    if (error < 0 || tw_accesses_add(&report->accesses, &report->report.tree, message) == 0)
        return error;
    return tw_report_out_of_memory(&report->report);
}

void tw_file_report_begin(struct tw_file_report *report, const char *name)
{
    const struct tw_exec_tree *tree = &report->report.tree;

    tw_report_begin(&report->report, name);
    report->places = tw_places_of(tree, tree->sources.count ? tree->sources.items : NULL);
    /* A filter may have kept them out of a recording whose source collected them. */
    report->has_files = report->accesses.list.count > 0;
    if (report->accesses.unreadable)
        report->report.holes |= TW_HOLE_FILES;
    if (!report->has_files && !(report->report.holes & (TW_HOLE_FILES | TW_HOLE_NETWORK)))
        return;

    uint32_t without = 0;
    bool any_says = false;
    for (uint32_t i = 0; i < tree->sources.count; i++) {
        bool says = tree->sources.items[i].collected & TW_COLLECTED_FILE;

        without += !says && tree->sources.items[i].exec_count > 0;
        any_says |= says;
    }
    if (any_says && without)
        report->report.holes |= TW_HOLE_FILES;
    tw_report_caveat(&report->report, any_says ? without : 0, "source",
                     "without file events (trace with --files)");
    tw_report_caveat(&report->report, tree->gaps.lost_touches, "event",
                     "about files, connections or error output lost");
    tw_report_caveat(&report->report, tree->gaps.hidden_touches, "program",
                     "whose accesses may be hidden (see the warnings in the trace)");
    tw_report_caveat(&report->report, report->accesses.unreadable, "file event",
                     "left out, as the path is not known in full");
}

int tw_file_report_require(const struct tw_file_report *report)
{
    if (report->has_files)
        return 0;
    return tw_host_fail(report->report.host, -ENODATA,
                        "the trace has no file events: record it with --files");
}

void tw_file_report_path(struct tw_file_report *report, const char *path)
{
    struct tw_buffer *name = &report->accesses.path;

    tw_buffer_clear(name);
    if (tw_place_of(&report->places, path) >= TW_PLACE_SYSTEM)
        tw_buffer_add_string(name, path);
    else
        tw_place_add_relative(name, report->places.project, path);
    report->report.out.failed |= name->failed;
    tw_report_quoted(&report->report, name->data, name->length);
}
