#include "databases/owners.h"

#include <tracewire/sdk/base/base64.h>
#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/base/words.h>

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

void owners_finish(struct owners *owners)
{
    tw_intern_finish(&owners->paths);
    tw_intern_finish(&owners->names);
    tw_intern_finish(&owners->texts);
    TW_ARRAY_FINISH(&owners->claims);
    TW_ARRAY_FINISH(&owners->packages);
    TW_ARRAY_FINISH(&owners->damaged);
    tw_idmap_finish(&owners->by_purl);
    tw_buffer_finish(&owners->scratch);
}

static uint32_t add_text(struct owners *owners, const char *text)
{
    uint32_t id = text ? tw_intern_add(&owners->texts, text, strlen(text)) : 0;

    owners->failed |= text && !id;
    return id;
}

const char *owners_keep(struct owners *owners, const char *text)
{
    return owners_text(owners, add_text(owners, text));
}

uint32_t owners_want(struct owners *owners, const char *path)
{
    const char *name = tw_word_basename(path);
    uint32_t id = owners->failed ? 0 : tw_intern_add(&owners->paths, path, strlen(path));

    owners->failed |=
        !id || !tw_intern_add(&owners->names, name, strlen(name)) ||
        (id > owners->claims.count && TW_ARRAY_ADD(&owners->claims, (struct claim){0}) < 0);
    return owners->failed ? 0 : id;
}

/* A database may name a file through a link, as with /lib on a system that has it in /usr. */
struct claim *owners_find(struct owners *owners, const char *folder, const char *name)
{
    const char *last = tw_word_basename(name);
    char path[PATH_MAX], real[2 * PATH_MAX];

    if (owners->failed || !tw_intern_find(&owners->names, last, strlen(last)) ||
        snprintf(path, sizeof(path), "%s/%s", folder, name + (*name == '/')) >= (int)sizeof(path))
        return NULL;

    uint32_t id = tw_intern_find(&owners->paths, path, strlen(path));
    *strrchr(path, '/') = '\0';
    if (!id && realpath(path, real)) {
        size_t length = strlen(real);

        length += snprintf(real + length, PATH_MAX, "/%s", last);
        id = tw_intern_find(&owners->paths, real, length);
    }
    return id ? &owners->claims.items[id - 1] : NULL;
}

/* Adds a part of a purl after its separator, unless there is none. */
static void add_part(struct tw_buffer *purl, const char *before, const char *part,
                     const char *plain)
{
    tw_buffer_add_string(purl, part && *part ? before : "");
    for (; part && *part; part++) {
        bool is_letter = (*part | 0x20) >= 'a' && (*part | 0x20) <= 'z';

        if (is_letter || strchr("0123456789.-_~:", *part) || strchr(plain, *part))
            tw_buffer_add_char(purl, *part);
        else
            tw_buffer_printf(purl, "%%%02X", (unsigned char)*part);
    }
}

static uint32_t add_purl(struct owners *owners, const struct package_name *package)
{
    const char *const qualifiers[][2] = {{"arch=", package->arch},
                                         {"distro=", package->distro},
                                         {"epoch=", package->epoch},
                                         {"upstream=", package->source}};
    struct tw_buffer *purl = &owners->scratch;
    char separator = '?';

    tw_buffer_clear(purl);
    add_part(purl, "pkg:", package->type, "");
    add_part(purl, "/", package->group, "/");
    add_part(purl, "/", package->name, "");
    add_part(purl, "@", package->version, "");
    for (size_t i = 0; i < TW_COUNT_OF(qualifiers); i++) {
        if (qualifiers[i][1] && *qualifiers[i][1]) {
            tw_buffer_add_char(purl, separator);
            add_part(purl, qualifiers[i][0], qualifiers[i][1], "");
            separator = '&';
        }
    }
    owners->failed |= purl->failed;
    return add_text(owners, tw_buffer_string(purl));
}

bool owners_claim(struct owners *owners, struct claim *claim, const struct package_name *package)
{
    if (!claim || claim->package || !package->name || !*package->name || !package->version)
        return false;

    uint32_t purl = add_purl(owners, package);
    if (!tw_idmap_get(&owners->by_purl, purl)) {
        struct package new = {purl,
                              add_text(owners, package->type),
                              add_text(owners, package->group),
                              add_text(owners, package->name),
                              add_text(owners, package->version),
                              add_text(owners, package->source)};

        owners->failed |= TW_ARRAY_ADD(&owners->packages, new) < 0 ||
                          tw_idmap_put(&owners->by_purl, purl, owners->packages.count) < 0;
    }
    claim->package = tw_idmap_get(&owners->by_purl, purl);
    return true;
}

void owners_add_digest(struct owners *owners, struct claim *claim, const char *algorithm,
                       const char *digest, bool is_base64)
{
    struct tw_buffer *text = &owners->scratch, bytes = {0};

    tw_buffer_clear(text);
    for (const char *at = digest; *at; at++)
        tw_buffer_add_char(text, *at == '-' ? '+' : *at == '_' ? '/' : *at);
    if (is_base64) {
        tw_buffer_add_repeated(text, '=', -text->length % 4);
        bytes.length =
            tw_base64_decode(&bytes, tw_buffer_string(text), text->length) < 0 ? 0 : bytes.length;
        tw_buffer_clear(text);
        tw_buffer_add_hex_bytes(text, bytes.data, bytes.length);
        tw_buffer_finish(&bytes);
    }
    claim->algorithm = algorithm;
    claim->digest = algorithm && text->length ? add_text(owners, tw_buffer_string(text)) : 0;
}

void owners_note_damage(struct owners *owners, const char *folder, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s%s%s", folder, *name ? "/" : "", name);
    owners->failed |= TW_ARRAY_ADD(&owners->damaged, add_text(owners, path)) < 0;
}

bool lines_open(struct lines *lines, const char *folder, const char *name)
{
    struct stat status;

    snprintf(lines->text, sizeof(lines->text), "%s/%s", folder, name);

    /* The folder may come from a recording, and opening a device can have effects. */
    bool is_there = stat(lines->text, &status) == 0;
    lines->file = is_there && S_ISREG(status.st_mode) ? fopen(lines->text, "re") : NULL;
    lines->is_damaged = is_there && !lines->file;
    return lines->file;
}

char *lines_next(struct lines *lines)
{
    size_t length = 0;
    int byte = EOF;

    while (lines->file && (byte = getc_unlocked(lines->file)) != EOF && byte != '\n') {
        if (byte == '\0') {
            length = 0, byte = EOF;
            lines->is_damaged = true;
            break;
        }
        if (length < sizeof(lines->text) - 1)
            lines->text[length++] = (char)byte;
    }
    if (byte == EOF && lines->file) {
        lines->is_damaged |= length > 0 || ferror(lines->file);
        fclose(lines->file);
        lines->file = NULL;
    }
    lines->text[length - (length > 0 && lines->text[length - 1] == '\r')] = '\0';
    return byte == EOF && length == 0 ? NULL
                                      : lines->text + tw_text_bom_length(lines->text, length);
}

struct package_name owners_system(struct owners *owners, const char *root, const char *type,
                                  const char *otherwise)
{
    char id[64] = "", version[64] = "", both[sizeof(id) + sizeof(version)];
    struct lines lines;

    if (!lines_open(&lines, root, "etc/os-release"))
        lines_open(&lines, root, "usr/lib/os-release");
    for (const char *line; (line = lines_next(&lines));) {
        const char *value = line + strcspn(line, "=");

        value += strspn(value, "=\"'");
        if (tw_word_starts_with(line, "ID=") || tw_word_starts_with(line, "VERSION_ID="))
            snprintf(*line == 'I' ? id : version, sizeof(id), "%.*s", (int)strcspn(value, "\"'"),
                     value);
    }
    snprintf(both, sizeof(both), "%s%s%s", id, *version ? "-" : "", version);
    return (struct package_name){type, *id ? owners_keep(owners, id) : otherwise,
                                 .distro = *id ? owners_keep(owners, both) : NULL};
}
