/* The bill as a CycloneDX 1.6 document. It has no serial number, and its time is the trace's. */
#include "bill.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/text.h>

#define ROOT_REFERENCE "artifact"

struct document {
    struct tw_buffer *out;
    const struct bill *bill;
    struct tw_buffer escaped;
};

/* The format has no place for bytes that are not UTF-8. */
static void write_text(struct document *document, const char *key, const char *text)
{
    tw_buffer_clear(&document->escaped);
    if (!tw_text_is_utf8(text, strlen(text)))
        tw_text_escape(&document->escaped, text, strlen(text));
    tw_json_write_string(document->out, key,
                         document->escaped.length ? tw_buffer_string(&document->escaped) : text);
    document->out->failed |= document->escaped.failed;
}

static void write_object(struct document *document, const char *key, const char *text,
                         const char *other_key, const char *other_text)
{
    tw_json_write_open(document->out, NULL, '{');
    write_text(document, key, text);
    if (other_key)
        write_text(document, other_key, other_text);
    tw_json_write_close(document->out, '}');
}

static void write_hash(struct document *document, const char *sha256)
{
    if (strlen(sha256) != 64 || sha256[strspn(sha256, "0123456789abcdef")])
        return;
    tw_json_write_open(document->out, "hashes", '[');
    write_object(document, "alg", "SHA-256", "content", sha256);
    tw_json_write_close(document->out, ']');
}

/* Leaves the component open, within its properties. */
static void open_component(struct document *document, const char *type, const char *reference,
                           const char *name, enum role role)
{
    tw_buffer_add_string(document->out,
                         document->out->data[document->out->length - 1] == '[' ? "\n" : ",\n");
    tw_json_write_open(document->out, NULL, '{');
    write_text(document, "type", type);
    write_text(document, "bom-ref", reference);
    write_text(document, "name", name);
    write_text(document, "scope", role == ROLE_TOOL ? "excluded" : "required");
    tw_json_write_open(document->out, "properties", '[');
    write_object(document, "name", "tracewire:role", "value", role_names[role]);
}

static void write_package(struct document *document, const struct bill_package *entry)
{
    const struct owners *owners = &document->bill->owners;
    const struct package *package = entry->package;
    const char *type = owners_text(owners, package->type),
               *group = owners_text(owners, package->group);
    bool is_path = *group && tw_word_is_in(type, "golang npm");
    struct tw_buffer name = {0};

    /* Scanners look a module or a scoped package up by its whole name. */
    tw_buffer_printf(&name, "%s%s%s", is_path ? group : "", is_path ? "/" : "",
                     owners_text(owners, package->name));
    open_component(document, "library", owners_text(owners, package->purl), tw_buffer_string(&name),
                   entry->role);
    document->out->failed |= name.failed;
    tw_buffer_finish(&name);
    tw_json_write_close(document->out, ']');
    if (strcmp(type, "maven") == 0)
        write_text(document, "group", group);
    write_text(document, "version", owners_text(owners, package->version));
    write_text(document, "purl", owners_text(owners, package->purl));
    tw_buffer_add_string(document->out, ",\"evidence\":{\"occurrences\":[");
    for (uint32_t i = 0; i < entry->file_count; i++)
        write_object(document, "location", entry->files[i].path, NULL, NULL);
    tw_buffer_add_string(document->out, "]}}");
}

static void write_file(struct document *document, const struct bill_file *file)
{
    open_component(document, "file", file->path, file->path, file->role);
    write_object(document, "name", "tracewire:origin", "value", origin_names[file->origin]);
    if (*file->purl)
        write_object(document, "name", "tracewire:package", "value", file->purl);
    tw_json_write_close(document->out, ']');
    write_hash(document, file->sha256);
    tw_json_write_close(document->out, '}');
}

static void write_metadata(struct document *document, const struct tw_file_report *files)
{
    const struct tw_exec_source *source = files->report.tree.sources.items;
    const struct tw_buffer *caveats = &files->report.caveats;
    const char *artifact = document->bill->artifact, *project = files->places.project;
    time_t second = source ? (time_t)((source->wall_offset_ns + source->first_ns) / TW_SECOND) : 0;
    struct tw_buffer *out = document->out;
    struct tm date;
    char stamp[32];

    tw_json_write_open(out, "metadata", '{');
    if (source && source->wall_offset_ns && gmtime_r(&second, &date) &&
        strftime(stamp, sizeof(stamp), "%FT%TZ", &date))
        write_text(document, "timestamp", stamp);
    tw_buffer_printf(out,
                     "%s\"lifecycles\":[{\"phase\":\"build\"}],\"tools\":{\"components\":[{"
                     "\"type\":\"application\",\"name\":\"tracewire\"",
                     out->data[out->length - 1] == '{' ? "" : ",");
    write_text(document, "version", tw_version());
    tw_buffer_add_string(
        out, "}]},\"component\":{\"type\":\"application\",\"bom-ref\":\"" ROOT_REFERENCE "\"");
    write_text(document, "name",
               tw_word_basename(artifact   ? artifact
                                : *project ? project
                                           : "run"));
    write_hash(document, document->bill->artifact_sha256);
    tw_buffer_add_string(out, "},\"properties\":[");
    for (size_t at = 0; at < caveats->length; at += strlen(caveats->data + at) + 1)
        write_object(document, "name", "tracewire:caveat", "value", caveats->data + at);
    tw_buffer_add_string(out, "]}");
}

void bill_print_cyclonedx(struct tw_file_report *files, const struct bill *bill)
{
    struct tw_buffer *out = &files->report.out;
    struct document document = {out, .bill = bill};

    tw_buffer_add_string(out, "{\"bomFormat\":\"CycloneDX\",\"specVersion\":\"1.6\",\"version\":1");
    if (out->failed)
        return;
    write_metadata(&document, files);
    tw_json_write_open(out, "components", '[');
    for (uint32_t i = 0; i < bill->packages.count; i++)
        write_package(&document, &bill->packages.items[i]);
    for (uint32_t i = 0; i < bill->files.count; i++) {
        if (bill->files.items[i].origin != ORIGIN_PACKAGE)
            write_file(&document, &bill->files.items[i]);
    }
    tw_buffer_add_string(out,
                         "\n],\"dependencies\":[{\"ref\":\"" ROOT_REFERENCE "\",\"dependsOn\":[");
    for (uint32_t i = 0; i < bill->packages.count; i++) {
        if (bill->packages.items[i].role != ROLE_TOOL)
            write_text(&document, NULL,
                       owners_text(&bill->owners, bill->packages.items[i].package->purl));
    }
    tw_buffer_printf(out,
                     "]}],\"compositions\":[{\"aggregate\":\"%s\",\"assemblies\":[\"" ROOT_REFERENCE
                     "\"]}]}\n",
                     files->report.caveats.length ? "incomplete" : "complete");
    tw_buffer_finish(&document.escaped);
}
