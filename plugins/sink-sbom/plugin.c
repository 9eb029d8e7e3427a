/* sink-sbom: what was an artifact, or the whole run, made from? */
#include "bill.h"

#include <tracewire/names.h>

#include <limits.h>

static const struct tw_option options[] = {
    TW_OPTION(STRING, "for", "PATH", NULL, "List only what this output was made from."),
    TW_OPTION(CHOICE, "format", "cyclonedx|text|markdown|json", "cyclonedx",
              "Write CycloneDX 1.6, or answer as the other reports do."),
    TW_REPORT_OPTION_TOP,
};

static int sbom_create(struct tw_host *host, void **instance)
{
    int error = tw_report_create(host, sizeof(struct tw_file_report),
                                 TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV | TW_EXEC_KEEP_FDS, instance);

    return error < 0 ? error : tw_file_report_need(*instance, TW_OP_CONTENT);
}

/* A relative path starts where the command did, or else where we are. 0 if the run did not make it.
 */
static uint32_t find_artifact(struct tw_file_report *files, const char *path)
{
    struct tw_buffer absolute = {0};
    char real[PATH_MAX];
    uint32_t file = 0;

    tw_place_add_absolute(&absolute, files->places.project, path);

    const char *const tries[] = {tw_buffer_string(&absolute), path};
    for (size_t i = 0; i < 2 * TW_COUNT_OF(tries); i++) {
        const char *name = i % 2 ? realpath(tries[i / 2], real) : tries[i / 2];
        uint32_t found = name ? tw_accesses_find(&files->accesses, &files->report.tree, name) : 0;
        const struct tw_file *entry = &files->accesses.files.items[found];

        if (!file && entry->version && !entry->is_folder &&
            !files->accesses.versions.items[entry->version].is_symlink)
            file = found;
    }
    tw_buffer_finish(&absolute);
    return file;
}

static int sbom_finish(void *instance)
{
    struct tw_file_report *files = instance;
    struct tw_report *report = instance;
    const char *path = tw_host_option_string(report->host, "for");
    struct bill bill = {0};

    tw_file_report_begin(files, "sbom");
    if (!files->has_files)
        return tw_host_fail(report->host, -ENODATA,
                            "the trace has no file events: record it with --hashes");

    uint32_t artifact = path ? find_artifact(files, path) : 0;
    if (path && !artifact)
        return tw_host_fail(
            report->host, -ENOENT,
            "the run did not make the file %s; if that was up to date, record a clean build", path);

    int error = bill_make(&bill, files, artifact);
    if (error == 0 && strcmp(tw_host_option_string(report->host, "format"), "cyclonedx") == 0) {
        bill_print_cyclonedx(files, &bill);
        report->caveats.length = 0; /* the document has them */
    } else if (error == 0 && report->json) {
        bill_print_json(report, &bill);
    } else if (error == 0) {
        bill_print_text(files, &bill);
    }
    bill_finish(&bill);
    return error == -ENOENT ? error : tw_report_end(report, error);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "sbom",
        .summary = "Say which sources and packages a build was made from.",
        .flags = TW_SINK_ANY_THREAD,
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_FILE_REPORT_FILTER,
        .create = sbom_create,
        .destroy = tw_file_report_destroy,
        .write = tw_file_report_write,
        .finish = sbom_finish,
    };

    return index == 0 ? &plugin : NULL;
}
