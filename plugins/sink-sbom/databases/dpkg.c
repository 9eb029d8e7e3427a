/* Reads dpkg's files: `status`, `diversions`, and each package's .list and .md5sums. */
#include "databases/owners.h"

#include <tracewire/sdk/base/words.h>

#include <limits.h>

struct dpkg {
    struct owners *owners;
    const char *root;
    char folder[PATH_MAX];
    struct tw_idmap
        diversions; /* by the old path: the new one, and the package that keeps the old */
    struct package_name package;
    bool is_installed;
};

static uint32_t add_text(struct dpkg *dpkg, const char *text)
{
    return tw_intern_add(&dpkg->owners->texts, text, strlen(text));
}

static void read_diversions(struct dpkg *dpkg)
{
    struct lines lines;
    uint32_t texts[3];

    lines_open(&lines, dpkg->folder, "diversions");
    for (size_t i = 0; lines_next(&lines); i = (i + 1) % 3) {
        texts[i] = add_text(dpkg, lines.text + (*lines.text == '/'));
        dpkg->owners->failed |= i == 2 && tw_idmap_put(&dpkg->diversions, texts[0],
                                                       tw_idmap_key(texts[1], texts[2])) < 0;
    }
}

static struct claim *find(struct dpkg *dpkg, const char *path)
{
    struct owners *owners = dpkg->owners;
    uint64_t diversion =
        tw_idmap_get(&dpkg->diversions, tw_intern_find(&owners->texts, path, strlen(path)));

    if (diversion && strcmp(owners_text(owners, (uint32_t)diversion), dpkg->package.name) != 0)
        path = owners_text(owners, diversion >> 32);
    return owners_find(owners, dpkg->root, path);
}

/* The name has the architecture only if several can be installed at once. */
static bool open_info(struct dpkg *dpkg, struct lines *lines, const char *extension,
                      char name[PATH_MAX])
{
    snprintf(name, PATH_MAX, "info/%s:%s.%s", dpkg->package.name,
             dpkg->package.arch ? dpkg->package.arch : "", extension);
    if (lines_open(lines, dpkg->folder, name))
        return true;
    snprintf(name, PATH_MAX, "info/%s.%s", dpkg->package.name, extension);
    return lines_open(lines, dpkg->folder, name);
}

static void read_files(struct dpkg *dpkg)
{
    struct lines lines;
    char name[PATH_MAX];
    uint32_t package = 0;
    bool is_damaged = !open_info(dpkg, &lines, "list", name);

    for (const char *path; (path = lines_next(&lines));) {
        struct claim *claim = *path == '/' ? find(dpkg, path + 1) : NULL;

        is_damaged |= *path != '/';
        if (claim && owners_claim(dpkg->owners, claim, &dpkg->package))
            package = claim->package;
    }
    if (is_damaged || lines.is_damaged)
        owners_note_damage(dpkg->owners, dpkg->folder, name);
    if (!package)
        return;
    open_info(dpkg, &lines, "md5sums", name);
    for (char *line; (line = lines_next(&lines));) {
        bool is_sum =
            strspn(line, "0123456789abcdef") == 32 && tw_word_starts_with(line + 32, "  ");
        struct claim *claim = is_sum ? find(dpkg, line + 34) : NULL;

        lines.is_damaged |= !is_sum;
        if (claim && claim->package == package) {
            line[32] = '\0';
            owners_add_digest(dpkg->owners, claim, "MD5", line, false);
        }
    }
    if (lines.is_damaged)
        owners_note_damage(dpkg->owners, dpkg->folder, name);
}

/* "glibc (2.36-9)" becomes "glibc@2.36-9". */
static const char *source_of(struct dpkg *dpkg, char *value)
{
    char *version = strstr(value, " (");

    if (version) {
        version[strcspn(version, ")")] = '\0';
        *version = '@';
        memmove(version + 1, version + 2, strlen(version + 2) + 1);
    }
    return owners_keep(dpkg->owners, value);
}

/* Returns whether the line is one of a paragraph. */
static bool take_line(struct dpkg *dpkg, char *line)
{
    char *value = strchr(line, ':');

    if (!value || *line == ' ' || *line == '\t')
        return *line == ' ' || *line == '\t';
    *value++ = '\0';
    value += strspn(value, " ");
    if (strcmp(line, "Package") == 0 && !strchr(value, '/'))
        dpkg->package.name = owners_keep(dpkg->owners, value);
    else if (strcmp(line, "Version") == 0)
        dpkg->package.version = owners_keep(dpkg->owners, value);
    else if (strcmp(line, "Architecture") == 0 && !strchr(value, '/'))
        dpkg->package.arch = owners_keep(dpkg->owners, value);
    else if (strcmp(line, "Source") == 0)
        dpkg->package.source = source_of(dpkg, value);
    else if (strcmp(line, "Status") == 0)
        dpkg->is_installed = !strstr(value, " not-installed") && !strstr(value, " config-files");
    return true;
}

void dpkg_read(struct owners *owners, const char *root)
{
    struct dpkg dpkg = {.owners = owners, .root = root};
    const char *given = *root ? NULL : getenv("DPKG_ADMINDIR"); /* NOLINT(concurrency-mt-unsafe) */
    struct lines lines;

    snprintf(dpkg.folder, sizeof(dpkg.folder), "%s%s", root, given ? given : "/var/lib/dpkg");
    if (lines_open(&lines, dpkg.folder, "status")) {
        struct package_name system = dpkg.package = owners_system(owners, root, "deb", "debian");

        read_diversions(&dpkg);
        for (char *line = lines.text; line;) {
            if ((line = lines_next(&lines)) && *line) {
                lines.is_damaged |= !take_line(&dpkg, line);
                continue;
            }
            if (dpkg.is_installed && dpkg.package.name && dpkg.package.version)
                read_files(&dpkg);
            else
                lines.is_damaged |= dpkg.is_installed;
            dpkg.package = system;
            dpkg.is_installed = false;
        }
    }
    if (lines.is_damaged)
        owners_note_damage(owners, dpkg.folder, "status");
    tw_idmap_finish(&dpkg.diversions);
}
