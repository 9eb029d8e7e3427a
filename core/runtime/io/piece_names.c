#include "runtime/io/piece_names.h"

#include <tracewire/sdk/base/words.h>

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#define DIGITS 8

/* Where the last extension before `end` begins, or `end`. A name's first dot begins none. */
static const char *extension_before(const char *path, const char *end)
{
    const char *name = tw_word_basename(path), *dot = memrchr(name, '.', end - name);

    return dot && dot > name ? dot : end;
}

/* Where the name ends without its compression, which may have been added to a piece afterwards. */
static const char *plain_end(const char *path)
{
    const char *end = path + strlen(path), *suffix = extension_before(path, end);

    return tw_word_is_in(suffix, ".zst .gz .xz") ? suffix : end;
}

int piece_path(const char *output, uint32_t number, char path[PATH_MAX])
{
    const char *end = plain_end(output);
    const char *place =
        extension_before(output, strcmp(end, ".zst") == 0 ? end : end + strlen(end));
    int length = snprintf(path, PATH_MAX, "%.*s.%0*" PRIu32 "%s", (int)(place - output), output,
                          DIGITS, number, place);

    return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static bool is_number(const char *dot, const char *end)
{
    return end - dot == 1 + DIGITS && strspn(dot + 1, "0123456789") == DIGITS;
}

/* The dot before a piece's number, or NULL. */
static const char *find_number(const char *path)
{
    const char *end = plain_end(path), *last = extension_before(path, end),
               *dot = extension_before(path, last);

    return is_number(dot, last) ? dot : is_number(last, end) ? last : NULL;
}

uint32_t piece_number(const char *path)
{
    const char *dot = find_number(path);

    return dot ? (uint32_t)strtoul(dot + 1, NULL, 10) : 0;
}

/* The output of a piece, without compression. */
static void output_of(const char *piece, char output[PATH_MAX])
{
    const char *dot = find_number(piece), *rest = dot + 1 + DIGITS;

    snprintf(output, PATH_MAX, "%.*s%.*s", (int)(dot - piece), piece,
             (int)(plain_end(piece) - rest), rest);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Lists the folder that the first `length` bytes name: the pieces of `wanted`, or else the outputs.
 */
static int list(const char *prefix, int length, const char *wanted, struct strings *found)
{
    char path[PATH_MAX], output[PATH_MAX];
    const struct dirent *entry;
    int result = 0;
    DIR *folder;

    snprintf(path, sizeof(path), "%.*s.", length, prefix);
    if (!(folder = opendir(path)))
        return -errno;
    while (!result && (entry = readdir(folder))) {
        snprintf(path, sizeof(path), "%.*s%s", length, prefix, entry->d_name);
        if (!piece_number(path))
            continue;
        output_of(path, output);
        if (wanted ? strcmp(output, wanted) == 0 : !strings_contain(found, output))
            result = strings_append(found, wanted ? path : output);
    }
    closedir(folder);
    TW_ARRAY_SORT(found, compare_paths);
    return result;
}

int piece_paths(const char *output, struct strings *paths)
{
    char first[PATH_MAX], wanted[PATH_MAX];
    int result = piece_path(output, 1, first);

    if (result || !piece_number(first))
        return result;
    output_of(first, wanted);
    return list(output, (int)(tw_word_basename(output) - output), wanted, paths);
}

int piece_outputs(const char *folder, struct strings *outputs)
{
    char prefix[PATH_MAX];

    snprintf(prefix, sizeof(prefix), "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    return list(prefix, (int)strlen(prefix), NULL, outputs);
}

bool piece_paths_include(const char *output, const char *path)
{
    struct strings paths = {0};
    struct stat wanted, piece;
    bool listed = stat(path, &wanted) == 0 && piece_paths(output, &paths) == 0, found = false;

    for (uint32_t i = 0; listed && !found && i < paths.count; i++)
        found = stat(paths.items[i], &piece) == 0 && piece.st_dev == wanted.st_dev &&
                piece.st_ino == wanted.st_ino;
    strings_finish(&paths);
    return found;
}
