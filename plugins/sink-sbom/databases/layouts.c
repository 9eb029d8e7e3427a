/* The packages that a path names by where it lies. */
#include "databases/owners.h"

#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/base/words.h>

#include <jansson.h>
#include <limits.h>

#define DIGITS "0123456789"

/* `path` is a copy, which each may cut up. They return whether they know the layout. */
struct place {
    struct owners *owners;
    struct claim *claim;
    const char *go_modules;
    char path[PATH_MAX];
};

/* What follows the last `mark` in a text; NULL without one. */
static char *after_last(char *text, const char *mark)
{
    char *found = NULL;

    for (char *at = text; (at = strstr(at, mark)); at++)
        found = at + strlen(mark);
    return found;
}

/* Ends a path before its last part, and returns that; NULL if it has only one. */
static char *cut_last(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        *slash++ = '\0';
    return slash;
}

static bool claim(struct place *place, const char *type, const char *group, const char *name,
                  const char *version)
{
    return owners_claim(place->owners, place->claim,
                        &(struct package_name){type, group, name, .version = version});
}

static bool starts_with_version(const char *text)
{
    for (int i = 0; i < 3; i++) {
        size_t digits = strspn(text, DIGITS);

        if (!digits || (i < 2 && text[digits] != '.'))
            return false;
        text += digits + 1;
    }
    return true;
}

/* registry/src/INDEX/NAME-VERSION/, where both the name and the version may have dashes. */
static bool in_cargo(struct place *place)
{
    char *rest = after_last(place->path, "/registry/src/"), *name;

    if (!strsep(&rest, "/") || !(name = strsep(&rest, "/")) || !rest)
        return false;
    for (char *dash = name; (dash = strchr(dash, '-')); dash++) {
        if (starts_with_version(dash + 1)) {
            *dash = '\0';
            return claim(place, "cargo", NULL, name, dash + 1);
        }
    }
    return false;
}

/* MODULE@VERSION/, in which "!x" is "X". */
static bool in_go_modules(struct place *place)
{
    size_t length = strlen(place->go_modules);
    char *module =
        length && strncmp(place->path, place->go_modules, length) == 0 && place->path[length] == '/'
            ? place->path + length + 1
            : after_last(place->path, "/pkg/mod/");
    char *to = module, *version = module ? strstr(module, "@v") : NULL;

    if (!version || version[-1] == '/' || !strchr(version, '/'))
        return false;
    for (const char *from = module; *from; from++)
        *to++ = (char)(*from == '!' && from[1] >= 'a' && from[1] <= 'z' ? *++from ^ 0x20 : *from);
    *to = '\0';
    version = strstr(module, "@v");
    *version++ = '\0';
    version[strcspn(version, "/")] = '\0';

    const char *name = cut_last(module);
    return claim(place, "golang", name ? module : NULL, name ? name : module, version);
}

/* Scanners know Go's own library and tools as the module stdlib. */
static bool in_go_root(struct place *place)
{
    static const char *const marks[] = {"/src/", "/pkg/tool/", "/pkg/include/", "/bin/go"};
    struct lines lines;
    bool is_known = false;

    for (size_t i = 0; !is_known && i < TW_COUNT_OF(marks); i++) {
        for (char *at = place->path; !is_known && (at = strstr(at, marks[i])); *at++ = '/') {
            *at = '\0';
            lines_open(&lines, place->path, "VERSION");
            for (int count = 0; lines_next(&lines); count++)
                is_known |= !count && tw_word_starts_with(lines.text, "go1.") &&
                            claim(place, "golang", NULL, "stdlib", lines.text + strlen("go"));
        }
    }
    return is_known;
}

/* The folder's name may be an alias, so the name comes from package.json. */
static bool in_node_modules(struct place *place)
{
    char *folder = after_last(place->path, "/node_modules/");
    char *end = folder && *folder != '.' ? strchr(folder, '/') : NULL;
    struct lines lines;

    if (!end || (*folder == '@' && !(end = strchr(end + 1, '/'))))
        return false;
    *end = '\0';

    json_t *manifest = NULL;
    if (lines_open(&lines, place->path, "package.json")) {
        size_t length = fread(lines.text, 1, 3, lines.file);

        fseek(lines.file, (long)tw_text_bom_length(lines.text, length), SEEK_SET);
        manifest = json_loadf(lines.file, JSON_DECODE_INT_AS_REAL, NULL);
        fclose(lines.file);
    }

    const char *whole = json_string_value(json_object_get(manifest, "name"));
    snprintf(lines.text, sizeof(lines.text), "%s", whole ? whole : "");

    const char *name = cut_last(lines.text);
    if (!claim(place, "npm", name ? lines.text : NULL, name ? name : lines.text,
               json_string_value(json_object_get(manifest, "version"))))
        owners_note_damage(place->owners, place->path, "package.json");
    json_decref(manifest);
    return true;
}

/* Where the group starts in a repository that has no usual name: its POM names that group. */
static char *find_group(char *folder, const char *artifact, const char *version)
{
    char name[3 * NAME_MAX + 16], *longest = NULL;
    struct lines lines;

    snprintf(name, sizeof(name), "%s/%s/%s-%s.pom", artifact, version, artifact, version);
    lines_open(&lines, folder, name);
    for (char *line; (line = lines_next(&lines));) {
        for (char *group; (group = strstr(line, "<groupId>"));) {
            size_t length = strcspn(group += strlen("<groupId>"), "<");
            char *start = length < strlen(folder) ? folder + strlen(folder) - length : NULL;

            for (size_t i = 0; i < length; i++)
                group[i] = group[i] == '.' ? '/' : group[i];
            if (start && start[-1] == '/' && memcmp(start, group, length) == 0 &&
                (!longest || start < longest))
                longest = start;
            line = group;
        }
    }
    return longest;
}

/* GROUP/ARTIFACT/VERSION/ARTIFACT-VERSION.jar; a snapshot's file may have a date instead. */
static bool in_maven(struct place *place)
{
    const char *file = cut_last(place->path), *version = cut_last(place->path);
    const char *artifact = cut_last(place->path);

    if (!artifact || !tw_word_starts_with(file, artifact) || file[strlen(artifact)] != '-' ||
        strncmp(file + strlen(artifact) + 1, version, strcspn(version, "-")) != 0)
        return false;

    char *group = after_last(place->path, "/.m2/repository/");
    if (!group && !(group = find_group(place->path, artifact, version)) &&
        !(group = after_last(place->path, "/repository/")))
        return false;
    for (char *at = group; (at = strchr(at, '/'));)
        *at = '.';
    return claim(place, "maven", group, artifact, version);
}

void layouts_claim(struct owners *owners, uint32_t path, const char *go_modules)
{
    static bool (*const layouts[])(struct place *) = {in_node_modules, in_cargo, in_go_root,
                                                      in_go_modules, in_maven};
    struct place place = {owners, &owners->claims.items[path - 1], .go_modules = go_modules};

    for (size_t i = 0; !place.claim->package && i < TW_COUNT_OF(layouts); i++) {
        snprintf(place.path, sizeof(place.path), "%s", tw_intern_get(&owners->paths, path, NULL));
        if (layouts[i](&place))
            return;
    }
}
