#include <tracewire/sdk/base/duration.h>

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <string.h>

#define DIGITS "0123456789"

/* Nanoseconds in the unit; 0 if it is none. */
static int64_t unit_size(const char *name, size_t length)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {
        {"ns", 1},
        {"us", TW_MICROSECOND},
        {"\xc2\xb5s", TW_MICROSECOND}, /* the micro sign */
        {"\xce\xbcs", TW_MICROSECOND}, /* the Greek letter */
        {"ms", TW_MILLISECOND},
        {"s", TW_SECOND},
        {"m", 60 * TW_SECOND},
        {"min", 60 * TW_SECOND},
        {"h", 3600 * TW_SECOND},
        {"d", 86400 * TW_SECOND},
        {"w", 604800 * TW_SECOND},
    };

    for (size_t i = 0; i < TW_COUNT_OF(units); i++) {
        if (strlen(units[i].name) == length && memcmp(name, units[i].name, length) == 0)
            return units[i].size;
    }
    return 0;
}

/* Adds one number and its unit to `total`, with integers alone, so that 1.000000001s is exact. */
static int add_part(const char **text, int64_t *total)
{
    const char *whole = *text, *point = whole + strspn(whole, DIGITS);
    const char *fraction = point + (*point == '.'), *end = fraction + strspn(fraction, DIGITS);
    const char *name = end + strspn(end, " ");
    size_t length = strcspn(name, DIGITS ". ");
    int64_t unit = unit_size(name, length), number = 0, part = 0;

    if (!unit || (point == whole && end == fraction))
        return -EINVAL;
    for (; whole < point; whole++) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *whole - '0', &number))
            return -ERANGE;
    }
    while (end > fraction)
        part = (part + (*--end - '0') * unit) / 10;
    *text = name + length + strspn(name + length, " ");
    return __builtin_mul_overflow(number, unit, &number) ||
                   __builtin_add_overflow(*total, number, total) ||
                   __builtin_add_overflow(*total, part, total)
               ? -ERANGE
               : 0;
}

int tw_duration_parse(const char *text, int64_t *nanoseconds)
{
    int error = 0;

    *nanoseconds = 0;
    if (strcmp(text, "0") == 0)
        return 0;
    do
        error = add_part(&text, nanoseconds);
    while (error == 0 && *text);
    return error;
}
