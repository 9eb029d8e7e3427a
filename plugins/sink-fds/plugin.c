/* sink-fds: what leaks? */
#include "print.h"

#include <errno.h>

struct fds {
    struct tw_report report;
    struct open_files open;
};

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "fail-on-leak", NULL, NULL, "Exit with 1 if a descriptor leaked."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static int fds_create(struct tw_host *host, void **instance)
{
    return tw_report_create(host, sizeof(struct fds), TW_EXEC_KEEP_ENV | TW_EXEC_KEEP_FDS,
                            instance);
}

static void fds_destroy(void *instance)
{
    struct fds *fds = instance;

    open_files_finish(&fds->open);
    tw_report_destroy(fds);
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

static int fds_finish(void *instance)
{
    struct fds *fds = instance;
    struct tw_report *report = &fds->report;
    struct leaks leaks = {0};

    tw_report_begin(report, "fds");
    int error = leaks_find(&leaks, &report->tree, &fds->open);
    if (error == 0)
        (report->json ? leaks_print_json : leaks_print_text)(report, &leaks);

    int verdict = leaks.list.count > 0 && tw_host_option_int(report->host, "fail-on-leak");
    error = tw_report_end(report, error);
    leaks_finish(&leaks);
    return error < 0 ? error : verdict;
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
