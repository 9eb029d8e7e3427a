#include "runtime/io/pieces.h"

#include <tracewire/sdk/base/array.h>

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS      8
#define LAST_NUMBER 99999999

struct series {
    const char *output;
    int name_at;                /* where the base name starts in `output` */
    int extension_at;           /* and where the number goes */
    TW_ARRAY(uint32_t) numbers; /* of the pieces that exist, rising */
};

static void split(struct series *series)
{
    const char *output = series->output, *slash = strrchr(output, '/');
    const char *name = slash ? slash + 1 : output, *end = name + strlen(name), *dot;

    if (end - name > 4 && strcmp(end - 4, ".zst") == 0)
        end -= 4;
    dot = memrchr(name, '.', end - name);
    series->name_at = (int)(name - output);
    series->extension_at = (int)((dot && dot > name ? dot : end) - output);
}

/* 0 if the file is no piece of the series. */
static uint32_t number_of(const struct series *series, const char *file)
{
    size_t stem = series->extension_at - series->name_at;

    if (strncmp(file, series->output + series->name_at, stem) != 0 || file[stem] != '.' ||
        strspn(file + stem + 1, "0123456789") != DIGITS ||
        strcmp(file + stem + 1 + DIGITS, series->output + series->extension_at) != 0)
        return 0;
    return (uint32_t)strtoul(file + stem + 1, NULL, 10);
}

static int path_of(const struct series *series, uint32_t number, char path[PATH_MAX])
{
    int length = snprintf(path, PATH_MAX, "%.*s.%0*" PRIu32 "%s", series->extension_at,
                          series->output, DIGITS, number, series->output + series->extension_at);

    return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static int compare_numbers(const void *a, const void *b)
{
    return TW_ARRAY_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Free the numbers afterwards, whatever the result. */
static int list(struct series *series, const char *output)
{
    const struct dirent *entry;
    char path[PATH_MAX];
    int result = 0;
    DIR *folder;

    *series = (struct series){.output = output};
    split(series);
    snprintf(path, sizeof(path), "%.*s.", series->name_at, output);
    folder = opendir(path);
    if (!folder)
        return -errno;
    while (!result && (entry = readdir(folder))) {
        uint32_t number = number_of(series, entry->d_name);

        if (number)
            result = TW_ARRAY_ADD(&series->numbers, number);
    }
    closedir(folder);
    TW_ARRAY_SORT(&series->numbers, compare_numbers);
    return result;
}

bool pieces_remove_if_empty(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 &&
           unlink(path) == 0;
}

int pieces_next_path(const char *output, char **path)
{
    struct series series;
    char name[PATH_MAX];
    int result = list(&series, output);
    uint32_t last = series.numbers.count ? series.numbers.items[series.numbers.count - 1] : 0;

    if (!result && last && path_of(&series, last, name) == 0 && pieces_remove_if_empty(name))
        last--;
    if (!result)
        result = last < LAST_NUMBER ? path_of(&series, last + 1, name) : -EOVERFLOW;
    free(series.numbers.items);
    *path = result ? NULL : strdup(name);
    return result ? result : *path ? 0 : -ENOMEM;
}

int pieces_prune(const char *output, uint32_t keep)
{
    struct series series;
    char path[PATH_MAX];
    int result = list(&series, output);

    for (uint32_t i = 0; !result && series.numbers.count - i > keep; i++) {
        result = path_of(&series, series.numbers.items[i], path);
        if (!result && unlink(path) < 0 && errno != ENOENT)
            result = -errno;
    }
    free(series.numbers.items);
    return result;
}

bool pieces_include(const char *output, const char *path)
{
    struct stat wanted, piece;
    struct series series = {0};
    char name[PATH_MAX];
    bool listed = stat(path, &wanted) == 0 && list(&series, output) == 0, found = false;

    for (uint32_t i = 0; listed && !found && i < series.numbers.count; i++)
        found = path_of(&series, series.numbers.items[i], name) == 0 && stat(name, &piece) == 0 &&
                piece.st_dev == wanted.st_dev && piece.st_ino == wanted.st_ino;
    free(series.numbers.items);
    return found;
}
