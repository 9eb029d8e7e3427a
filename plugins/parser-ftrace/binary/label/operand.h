/* The values of a print fmt's expressions, and C's arithmetic on them for the traced machine. */
#ifndef FTRACE_BINARY_LABEL_OPERAND_H
#define FTRACE_BINARY_LABEL_OPERAND_H

#include "base/span.h"

/* All zeros is a value that is unknown, and whatever is worked out from one is unknown too. */
struct operand {
    enum { OPERAND_UNKNOWN, OPERAND_NUMBER, OPERAND_TEXT } kind;
    bool is_signed;
    uint32_t size; /* of a number's type, or the length of a text */
    uint64_t bits; /* a number, extended by its sign, or where a text starts in its buffer */
};

#define OPERAND_NONE ((struct operand){0})

enum operator_kind {
    OPERATOR_OR,
    OPERATOR_AND,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LEFT_SHIFT,
    OPERATOR_RIGHT_SHIFT,
    OPERATOR_AT_MOST,
    OPERATOR_AT_LEAST,
    OPERATOR_LESS,
    OPERATOR_GREATER,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_BIT_AND,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_REMAINDER,
};

/* The low `size` bytes as that type, which is then promoted to an int if it is smaller. */
struct operand operand_of(uint64_t bits, uint32_t size, bool is_signed);

/* Takes a number such as 0x10UL, and gives it the type that C would. */
struct operand operand_take_number(struct span *text, uint32_t long_size);

/* A name that kernels leave unresolved in print fmts, if its value is the same in all of them. */
struct operand operand_of_constant(struct span name);

/* Whether the words, such as "unsigned long" or "struct page *", can only be a type. */
bool operand_is_type(struct span words);

/* The size of an integer type or a pointer; 0 for any other. */
uint32_t operand_type_size(struct span type, uint32_t long_size);

struct operand operand_cast(struct operand operand, struct span type, uint32_t long_size);
struct operand operand_apply(enum operator_kind kind, struct operand left, struct operand right);

/* test ? yes : no */
struct operand operand_choose(struct operand test, struct operand yes, struct operand no);

#endif
