#include "select/operand.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/duration.h>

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
    const char *start = text + (is_negative || *text == '+');
    int64_t duration;
    char *end;

    if (!isdigit((unsigned char)start[*start == '.']))
        return -EINVAL;
    errno = 0;

    uint64_t magnitude = strtoull(start, &end, 0);
    int result = -errno;
    if (*end) {
        result = has_unit ? tw_duration_parse(start, &duration) : -EINVAL;
        if (result == -EINVAL) {
            *number = (struct number){.is_real = true};
            return parse_real(text, &number->real);
        }
        *has_unit = true;
        magnitude = result ? 0 : (uint64_t)duration;
    }
    if (result || (is_negative && magnitude > (uint64_t)INT64_MAX + 1))
        return -ERANGE;
    *number = (struct number){
        .is_negative = is_negative && magnitude,
        .bits = is_negative ? -magnitude : magnitude,
    };
    return 0;
}
