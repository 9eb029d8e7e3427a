#include "select/operand.h"

#include <tracewire/sdk/base/array.h>

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

struct operand operand_of_value(const struct tw_value *value, const struct tw_value *label)
{
    struct operand operand = {
        .type = tw_value_type(value),
        .state = tw_value_state(value),
        .value = value,
        .label = label,
    };
    int64_t integer = 0;
    int flag = 0;

    switch (operand.type) {
    case TW_TYPE_BOOL:
        tw_value_bool(value, &flag);
        operand.number.bits = flag;
        break;
    case TW_TYPE_INT:
        tw_value_int(value, &integer);
        operand.number = number_of_int(integer);
        break;
    case TW_TYPE_UINT:
        tw_value_uint(value, &operand.number.bits);
        operand.type = TW_TYPE_INT;
        break;
    case TW_TYPE_REAL:
        tw_value_real(value, &operand.number.real);
        operand.number.is_real = true;
        operand.type = TW_TYPE_INT;
        break;
    default:
        operand.text = "";
        tw_value_text(value, &operand.text, &operand.length);
    }
    return operand;
}

static double as_real(const struct number *number)
{
    if (number->is_real)
        return number->real;
    return number->is_negative ? (double)(int64_t)number->bits : (double)number->bits;
}

int number_compare(const struct number *a, const struct number *b)
{
    if (a->is_real || b->is_real) {
        double x = as_real(a), y = as_real(b);

        return __builtin_isunordered(x, y) ? NUMBERS_UNORDERED : TW_ARRAY_ORDER(x, y);
    }
    if (a->is_negative != b->is_negative)
        return a->is_negative ? -1 : 1;
    return TW_ARRAY_ORDER(a->bits, b->bits);
}

/* Nanoseconds in the unit; 0 if it is none. */
static uint64_t unit_size(const char *name)
{
    static const struct {
        const char *name;
        uint64_t size;
    } units[] = {
        {"ns", 1},         {"us", 1000},       {"\xc2\xb5s", 1000},  {"ms", 1000000},
        {"s", 1000000000}, {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000},
    };

    for (size_t i = 0; i < TW_COUNT_OF(units); i++) {
        if (strcmp(name, units[i].name) == 0)
            return units[i].size;
    }
    return 0;
}

/* Reads "12" or "12.5" and a unit with integers alone, so that 1.000000001s is exact. */
static int parse_duration(const char *text, uint64_t unit, uint64_t *nanoseconds)
{
    char *end;

    errno = 0;
    if (__builtin_mul_overflow(strtoull(text, &end, 10), unit, nanoseconds) || errno)
        return -ERANGE;
    for (end += *end == '.'; isdigit((unsigned char)*end); end++) {
        unit /= 10;
        if (__builtin_add_overflow(*nanoseconds, unit * (*end - '0'), nanoseconds))
            return -ERANGE;
    }
    return 0;
}

/* A sink may have set a locale whose decimal point is a comma, which strtod would follow. */
static int parse_real(const char *text, double *real)
{
    locale_t plain;
    char *end;

    if (text[strspn(text, DIGITS ".eE+-")] || !strpbrk(text, ".eE"))
        return -EINVAL;
    plain = newlocale(LC_ALL_MASK, "C", NULL);
    *real = strtod_l(text, &end, plain);
    freelocale(plain);
    return *end || end == text ? -EINVAL : 0;
}

int number_parse(const char *text, struct number *number, bool *has_unit)
{
    bool is_negative = *text == '-';
    const char *start = text + (is_negative || *text == '+'), *rest = start + strspn(start, DIGITS);
    uint64_t unit, magnitude;
    char *end;
    int result;

    if (!isdigit((unsigned char)start[*start == '.']))
        return -EINVAL;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, DIGITS);
    unit = has_unit ? unit_size(rest) : 0;
    if (has_unit)
        *has_unit = unit != 0;
    errno = 0;
    magnitude = strtoull(start, &end, 0);
    if (!unit && *end) {
        *number = (struct number){.is_real = true};
        return parse_real(text, &number->real);
    }
    result = unit ? parse_duration(start, unit, &magnitude) : -errno;
    if (result || (is_negative && magnitude > (uint64_t)INT64_MAX + 1))
        return -ERANGE;
    *number = (struct number){
        .is_negative = is_negative && magnitude,
        .bits = is_negative ? -magnitude : magnitude,
    };
    return 0;
}
