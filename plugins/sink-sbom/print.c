/* The bill as text, and as a report in JSON. */
#include "bill.h"

#include <tracewire/sdk/base/words.h>

#include <inttypes.h>

const char *const role_names[ROLE_COUNT] = {
    [ROLE_TOOL] = "tool", [ROLE_RUNTIME] = "runtime", [ROLE_INPUT] = "input"};

const char *const origin_names[ORIGIN_COUNT] = {"package", "source", "unowned", "modified",
                                                "replaced"};

static const char *const role_phrases[ROLE_COUNT] = {
    [ROLE_TOOL] = "only ran", [ROLE_RUNTIME] = "loaded at run time", [ROLE_INPUT] = "went in"};

static void print_text(struct tw_report *report, const struct bill *bill, uint32_t text,
                       const char *after)
{
    const char *words = owners_text(&bill->owners, text);

    tw_report_traced(report, words, strlen(words));
    tw_buffer_add_string(&report->out, after);
}

/* A packager compares this list with another, so it is never cut short. */
static void print_packages(struct tw_report *report, const struct bill *bill, enum role role)
{
    bool any = false;

    for (uint32_t i = 0; i < bill->packages.count; i++) {
        const struct package *package = bill->packages.items[i].package;
        const char *type = owners_text(&bill->owners, package->type);

        if (bill->packages.items[i].role != role)
            continue;
        if (!any) {
            tw_report_heading(report, "Packages that %s%s", role == ROLE_RUNTIME ? "are " : "",
                              role_phrases[role]);
            tw_report_table(report, "  name\tversion\tkind\t>files");
        }
        any = true;
        if (package->group && tw_word_is_in(type, "golang npm maven"))
            print_text(report, bill, package->group, *type == 'm' ? ":" : "/");
        print_text(report, bill, package->name, "\t");
        print_text(report, bill, package->version, "\t");
        tw_report_say(report, TW_STYLE_PLAIN, "%s\t%" PRIu32 "\n", type,
                      bill->packages.items[i].file_count);
    }
    if (any)
        tw_report_close(report);
}

static void print_files(struct tw_file_report *files, const struct bill *bill, enum origin origin,
                        const char *heading)
{
    struct tw_report *report = &files->report;
    uint32_t count = 0;

    for (enum role role = ROLE_INPUT; role > ROLE_NONE; role--) {
        for (uint32_t i = 0; i < bill->files.count; i++) {
            const struct bill_file *file = &bill->files.items[i];

            if (file->origin != origin || file->role != role || count++ >= report->top)
                continue;
            if (count == 1) {
                tw_report_heading(report, "%s", heading);
                tw_report_table(report, file->package ? "  file\tuse\tpackage" : "  file\tuse");
            }
            tw_file_report_path(files, file->path);
            tw_report_say(report, TW_STYLE_PLAIN, "\t%s%s", role_phrases[role],
                          file->package ? "\t" : "");
            if (file->package)
                print_text(report, bill, file->package->name, "");
            tw_buffer_add_char(&report->out, '\n');
        }
    }
    tw_report_more(report, 0, count);
    if (count)
        tw_report_close(report);
}

void bill_print_text(struct tw_file_report *files, const struct bill *bill)
{
    for (enum role role = ROLE_INPUT; role > ROLE_NONE; role--)
        print_packages(&files->report, bill, role);
    if (!bill->packages.count)
        tw_report_say(&files->report, TW_STYLE_PLAIN, "No package was found.\n");
    print_files(files, bill, ORIGIN_MODIFIED, "Files that differ from their package's");
    print_files(files, bill, ORIGIN_REPLACED, "Files that this machine does not have as recorded");
    print_files(files, bill, ORIGIN_UNOWNED, "Files that no package owns");
    print_files(files, bill, ORIGIN_SOURCE, "The project's files");
}

static void write_known(struct tw_buffer *out, const char *key, const char *text)
{
    if (text && *text)
        tw_json_write_string(out, key, text);
}

static void write_file(struct tw_buffer *out, const struct bill_file *file)
{
    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "path", file->path);
    write_known(out, "sha256", file->sha256);
    tw_json_write_string(out, "role", role_names[file->role]);
    tw_json_write_string(out, "origin", origin_names[file->origin]);
    write_known(out, "purl", file->purl);
    tw_json_write_close(out, '}');
}

void bill_print_json(struct tw_report *report, const struct bill *bill)
{
    struct tw_buffer *out = &report->out;

    write_known(out, "artifact", bill->artifact);
    write_known(out, "sha256", bill->artifact_sha256);
    tw_json_write_open(out, "packages", '[');
    for (uint32_t i = 0; i < bill->packages.count; i++) {
        const struct package *package = bill->packages.items[i].package;
        const uint32_t texts[] = {package->purl, package->type,    package->group,
                                  package->name, package->version, package->source};
        const char *const keys[] = {"purl", "kind", "namespace", "name", "version", "source"};

        tw_json_write_open(out, NULL, '{');
        for (size_t k = 0; k < TW_COUNT_OF(keys); k++)
            write_known(out, keys[k], owners_text(&bill->owners, texts[k]));
        tw_json_write_string(out, "role", role_names[bill->packages.items[i].role]);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
    tw_json_write_open(out, "files", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, bill->files.count); i++)
        write_file(out, &bill->files.items[i]);
    tw_json_write_close(out, ']');
}
