/* Reads apk's list of installed packages: paragraphs of lines such as "P:musl". */
#include "databases/owners.h"

#include <tracewire/sdk/base/words.h>

#include <limits.h>

void apk_read(struct owners *owners, const char *root)
{
    const char *name = "lib/apk/db/installed";
    struct lines lines;
    struct claim *claim = NULL;
    char folder[PATH_MAX] = "", path[2 * PATH_MAX];

    if (!lines_open(&lines, root, name) && !lines.is_damaged &&
        !lines_open(&lines, root, name = "usr/lib/apk/db/installed") && !lines.is_damaged)
        return;

    struct package_name system = owners_system(owners, root, "apk", "alpine"), package = system;
    for (const char *line; (line = lines_next(&lines));) {
        const char *value = line + 2;
        const char **field = *line == 'P'   ? &package.name
                             : *line == 'V' ? &package.version
                             : *line == 'A' ? &package.arch
                             : *line == 'o' ? &package.source
                                            : NULL;

        if (!*line) {
            package = system;
            *folder = '\0';
        } else if (line[1] != ':') {
            lines.is_damaged = true;
        } else if (field) {
            *field = owners_keep(owners, value);
        } else if (*line == 'F') {
            snprintf(folder, sizeof(folder), "%s", value);
        } else if (*line == 'R') {
            snprintf(path, sizeof(path), "%s/%s", folder, value);
            claim = owners_find(owners, root, path);
            claim = owners_claim(owners, claim, &package) ? claim : NULL;
            lines.is_damaged |= !package.name || !package.version;
        } else if (*line == 'Z' && claim && *value == 'Q' && value[1]) {
            owners_add_digest(owners, claim,
                              value[1] == '1'   ? "SHA1"
                              : value[1] == '2' ? "SHA256"
                                                : NULL,
                              value + 2, true);
        }
    }
    if (lines.is_damaged)
        owners_note_damage(owners, root, name);
}
