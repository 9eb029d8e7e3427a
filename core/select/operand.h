/* What a comparison looks at: a message's value, or something worked out from the message. */
#ifndef TW_OPERAND_H
#define TW_OPERAND_H

#include <tracewire/value.h>

#include <stdbool.h>

/* An integer from INT64_MIN to UINT64_MAX, or a real number. */
struct number {
    bool is_real;
    bool is_negative; /* for an integer, whose bits are then in two's complement */
    uint64_t bits;
    double real;
};

struct operand {
    uint8_t type;  /* TW_TYPE_INT stands for every number */
    uint8_t state; /* TW_OK and so on */
    struct number number;
    const char *text; /* of bytes, with a NUL after them */
    size_t length;
    const struct tw_value *value; /* NULL for what was worked out */
    const struct tw_value *label;
};

static inline struct number number_of_int(int64_t value)
{
    return (struct number){.is_negative = value < 0, .bits = (uint64_t)value};
}

static inline struct operand operand_of_number(struct number number)
{
    return (struct operand){.type = TW_TYPE_INT, .number = number};
}

static inline struct operand operand_of_text(const char *text, size_t length)
{
    return (struct operand){.type = TW_TYPE_BYTES, .text = text, .length = length};
}

struct operand operand_of_value(const struct tw_value *value, const struct tw_value *label);

/* Returns -1, 0 or 1, or NUMBERS_UNORDERED if either is not a number. */
#define NUMBERS_UNORDERED 2
int number_compare(const struct number *a, const struct number *b);

/*
 * Reads a whole text as a number in C's notation. If `has_unit` is not NULL, a unit of time may
 * follow, and the number is then in nanoseconds. Returns 0, -EINVAL or -ERANGE.
 */
int number_parse(const char *text, struct number *number, bool *has_unit);

#endif
