/* sink-fds: what leaks? */
#include "print.h"

#include <tracewire/sdk/graph/places.h>

#include <errno.h>

struct fds {
    struct tw_report report;
    struct open_files open;
    struct baseline baseline;
};

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "fail-on-leak", NULL, NULL, "Exit with 1 if a descriptor leaked."),
    BASELINE_OPTION,
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static void fds_destroy(void *instance)
{
    struct fds *fds = instance;

    open_files_finish(&fds->open);
    baseline_finish(&fds->baseline);
    tw_report_destroy(fds);
}

static int fds_create(struct tw_host *host, void **instance)
{
    if (tw_host_option(host, "baseline") && !tw_host_option_int(host, "fail-on-leak"))
        return tw_host_fail_option(host, "baseline", "needs --fail-on-leak");

    int error =
        tw_report_create(host, sizeof(struct fds), TW_EXEC_KEEP_ENV | TW_EXEC_KEEP_FDS, instance);
    if (error == 0 &&
        (error = baseline_load(&((struct fds *)*instance)->baseline, host, "fds")) < 0)
        fds_destroy(*instance);
    return error;
}

static int fds_write(void *instance, const struct tw_message *message)
{
    struct fds *fds = instance;
    const struct tw_exec_tree *tree = &fds->report.tree;
    int error = tw_report_write(fds, message);

    if (error < 0 || !tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT) || !tree->last_ended)
        return error;

    uint32_t source = tree->processes.items[tree->last_ended].source;
    if (tree->last_ended == tree->sources.items[source].root &&
        tw_host_query(fds->report.host, TW_QUERY_HAS_COMMAND) > 0 &&
        open_files_read(&fds->open, tree) < 0)
        return tw_host_fail(fds->report.host, -ENOMEM, "out of memory");
    return 0;
}

/* The program and the file. A temporary file's name changes from run to run, so it is left out. */
static int add_fingerprint(struct tw_exec_tree *tree, struct leak *leak)
{
    struct tw_places places = tw_places_of(tree, tw_exec_tree_source(tree, leak->to));
    const char *inside = tw_place_below(places.project, leak->path);
    struct tw_buffer text = {0};

    tw_buffer_printf(&text, "%s ",
                     tw_exec_tree_text(tree, tw_exec_tree_node(tree, leak->by)->program));
    if (*leak->path == '/' && tw_place_of(&places, leak->path) == TW_PLACE_TEMP)
        tw_buffer_add_string(&text, "(temporary)");
    else if (inside)
        tw_buffer_add_string(&text, inside);
    else
        tw_buffer_add(&text, leak->path, leak->path_length);
    leak->fingerprint =
        text.failed ? 0 : tw_exec_store_add_text(&tree->store, text.data, text.length);
    tw_buffer_finish(&text);
    return leak->fingerprint ? 0 : -ENOMEM;
}

/* Returns the verdict, or -ENOMEM. The text leaves out the leaks that the baseline has. */
static int judge(struct fds *fds, struct leaks *leaks)
{
    struct tw_report *report = &fds->report;
    uint32_t known = 0, kept = 0, all = leaks->list.count;
    bool ran = report->tree.nodes.count > 1;

    for (uint32_t i = 0; i < all; i++) {
        struct leak leak = leaks->list.items[i];

        if (add_fingerprint(&report->tree, &leak) < 0)
            return -ENOMEM;

        bool is_known =
            baseline_has(&fds->baseline, tw_exec_tree_text(&report->tree, leak.fingerprint));
        known += is_known;
        if (report->json || !is_known)
            leaks->list.items[kept++] = leak;
    }
    leaks->list.count = kept;

    enum tw_verdict verdict = tw_report_verdict(
        report, all > known, !ran || report->holes & (TW_HOLE_EXECS | TW_HOLE_DETAILS));
    if (!report->json)
        leaks_print_verdict(report, verdict, all - known, known);
    return (int)verdict;
}

static int fds_finish(void *instance)
{
    struct fds *fds = instance;
    struct tw_report *report = &fds->report;
    bool is_gate = tw_host_option_int(report->host, "fail-on-leak");
    struct leaks leaks = {0};

    tw_report_begin(report, "fds");

    int result = leaks_find(&leaks, &report->tree, &fds->open);
    if (result == 0 && is_gate)
        result = judge(fds, &leaks);
    if (result >= 0 && report->json)
        leaks_print_json(report, &leaks, &fds->baseline);
    else if (result >= 0)
        leaks_print_text(report, &leaks, is_gate);

    int error = tw_report_end(report, result);
    leaks_finish(&leaks);
    return error < 0 ? error : result;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "fds",
        .summary = "Find the descriptors that programs inherit, and who passed them on.",
        .flags = TW_SINK_ANY_THREAD,
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_REPORT_FILTER,
        .create = fds_create,
        .destroy = fds_destroy,
        .write = fds_write,
        .finish = fds_finish,
    };

    return index == 0 ? &plugin : NULL;
}
