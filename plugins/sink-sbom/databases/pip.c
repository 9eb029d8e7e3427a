/* Reads NAME-VERSION.dist-info/RECORD, whose lines are "path,sha256=digest,size". */
#include "databases/owners.h"

#include <tracewire/sdk/base/words.h>

#include <dirent.h>
#include <limits.h>

#define SUFFIX ".dist-info"

/* A path with a comma or a quote is in quotes, with its own doubled. */
static void unquote(char *path)
{
    char *to = path;

    for (const char *from = path + 1; *from; from++) {
        from += *from == '"';
        if (!(*to++ = *from))
            return;
    }
    *to = '\0';
}

static void read_record(struct owners *owners, const char *folder, const char *info)
{
    char name[NAME_MAX + 1], path[NAME_MAX + sizeof("/RECORD")];
    struct package_name package = {"pypi", .name = name};
    struct lines lines;

    snprintf(name, sizeof(name), "%.*s", (int)(strlen(info) - strlen(SUFFIX)), info);
    for (char *at = name; *at && !package.version; at++) {
        if (*at == '-' && at[1] >= '0' && at[1] <= '9')
            *at = '\0', package.version = at + 1;
        else
            *at = (char)(*at == '_' || *at == '.'   ? '-'
                         : *at >= 'A' && *at <= 'Z' ? *at | 0x20
                                                    : *at);
    }
    snprintf(path, sizeof(path), "%s/RECORD", info);
    /* A system's package manager may leave the record out, so that pip keeps its hands off. */
    lines_open(&lines, folder, path);

    bool is_damaged = false;
    for (char *line; (line = lines_next(&lines));) {
        char *size = strrchr(line, ','), *digest = size ? memrchr(line, ',', size - line) : NULL;

        is_damaged |= *line && !digest;
        if (!digest)
            continue;
        *size = *digest++ = '\0';
        if (*line == '"')
            unquote(line);

        struct claim *claim = owners_find(owners, *line == '/' ? "" : folder, line);
        if (owners_claim(owners, claim, &package) && tw_word_starts_with(digest, "sha256="))
            owners_add_digest(owners, claim, "SHA256", digest + strlen("sha256="), true);
    }
    if (is_damaged || lines.is_damaged)
        owners_note_damage(owners, folder, path);
}

static int is_info(const struct dirent *entry)
{
    return strcmp(tw_word_extension(entry->d_name), &SUFFIX[1]) == 0;
}

void pip_read(struct owners *owners, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_info, versionsort);

    while (count-- > 0) {
        read_record(owners, folder, entries[count]->d_name);
        free(entries[count]);
    }
    free(entries);
}
