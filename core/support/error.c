#include "support/error.h"

#include <tracewire/sdk/base/utf8.h>

#include <tracewire/plugin.h>

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_NAME 63

static bool is_control(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static void copy_escaped(char out[ERROR_SIZE], const char *text)
{
    size_t used = 0;

    while (*text && used < ERROR_SIZE - sizeof("\\xff...")) {
        size_t length =
            is_control(text) ? 0 : tw_text_decode(text, strnlen(text, 4), &(uint32_t){0});

        if (length) {
            memcpy(out + used, text, length);
            used += length;
            text += length;
        } else {
            used += snprintf(out + used, ERROR_SIZE - used, "\\x%02x", (unsigned char)*text++);
        }
    }
    snprintf(out + used, ERROR_SIZE - used, "%s", *text ? "..." : "");
}

int error_set_list(struct error *error, int code, const char *format, va_list arguments)
{
    const struct place *place = &error->place;
    char raw[2 * ERROR_SIZE];
    int used = 0;

    if (place->file)
        used =
            snprintf(raw, sizeof(raw), "%.512s:%u:%u: ", place->file, place->line, place->column);
    vsnprintf(raw + used, sizeof(raw) - used, format, arguments);
    copy_escaped(error->text, raw);
    return code;
}

int error_set(struct error *error, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error_set_list(error, code, format, arguments);
    va_end(arguments);
    return code;
}

int error_no_memory(struct error *error)
{
    return error_set(error, -ENOMEM, "out of memory");
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits that turn one name into the other, where a swap of neighbours is one and case is free. */
static size_t distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, MAX_NAME), b_length = strnlen(b, MAX_NAME);
    unsigned char cost[MAX_NAME + 1][MAX_NAME + 1];

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;

            if (i && j) {
                bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);

                best = smaller(cost[i - 1][j - 1] + differ,
                               smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *tw_nearest_name(const char *name, const char *const *valid)
{
    size_t length = strlen(name), best = length / 3 + 2;
    const char *nearest = NULL;

    for (; valid && *valid; valid++) {
        size_t edits =
            length >= 3 && strncmp(*valid, name, length) == 0 ? 1 : distance(name, *valid);

        if (edits < best && edits < length) {
            best = edits;
            nearest = *valid;
        }
    }
    return nearest;
}

int error_unknown(struct error *error, const char *what, const char *name, const char *const *valid)
{
    const char *nearest = tw_nearest_name(name, valid);
    char list[ERROR_SIZE / 2] = "";
    size_t used = 0;

    if (nearest)
        return error_set(error, -EINVAL, "unknown %s '%.100s'; did you mean '%s'?", what, name,
                         nearest);
    for (; valid && *valid && used < sizeof(list); valid++)
        used += snprintf(list + used, sizeof(list) - used, "%s%s", used ? ", " : "", *valid);
    return error_set(error, -EINVAL, "unknown %s '%.100s'; %s%s", what, name,
                     used ? "expected one of: " : "there are none", list);
}
