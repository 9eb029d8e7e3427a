#include "binary/label/operand.h"

#include "base/bytes.h"

#include <tracewire/sdk/base/array.h>

#define INT_SIZE 4U

struct operand operand_of(uint64_t bits, uint32_t size, bool is_signed)
{
    return (struct operand){OPERAND_NUMBER, is_signed || size < INT_SIZE,
                            size < INT_SIZE ? INT_SIZE : size, bytes_extend(bits, size, is_signed)};
}

static struct operand truth_of(bool truth)
{
    return operand_of(truth, INT_SIZE, true);
}

struct operand operand_take_number(struct span *text, uint32_t long_size)
{
    struct span word = span_take_word(text);
    unsigned base = span_take(&word, "0x") || span_take(&word, "0X") ? 16
                    : span_starts(word, "0")                         ? 8
                                                                     : 10;
    bool is_unsigned = false;
    unsigned longs = 0;
    uint64_t bits;

    if (!span_take_number(&word, base, &bits))
        return OPERAND_NONE;
    for (; span_starts_any(word, "uUlL"); word.at++) {
        is_unsigned |= (*word.at | 0x20) == 'u';
        longs += (*word.at | 0x20) == 'l';
    }
    uint32_t size = longs == 0 ? INT_SIZE : longs == 1 ? long_size : 8;

    if (bits > (is_unsigned || base != 10 ? UINT32_MAX : INT32_MAX))
        size = 8;
    is_unsigned |= bits >> (8 * size - 1);
    return span_empty(word) ? operand_of(bits, size, !is_unsigned) : OPERAND_NONE;
}

/* Each family's members are numbered in this order, and "-" is a number that has none. */
struct operand operand_of_constant(struct span name)
{
    static const struct {
        const char *prefix;
        const char *members;
    } families[] = {
        {"HRTIMER_MODE_", "ABS REL ABS_PINNED REL_PINNED ABS_SOFT REL_SOFT ABS_PINNED_SOFT "
                          "REL_PINNED_SOFT ABS_HARD REL_HARD ABS_PINNED_HARD REL_PINNED_HARD"},
        {"IOPRIO_CLASS_", "NONE RT BE IDLE - - - INVALID"},
        {"TCP_", "- ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT "
                 "LAST_ACK LISTEN CLOSING NEW_SYN_RECV"},
        {"", "HI_SOFTIRQ TIMER_SOFTIRQ NET_TX_SOFTIRQ NET_RX_SOFTIRQ BLOCK_SOFTIRQ "
             "BLOCK_IOPOLL_SOFTIRQ TASKLET_SOFTIRQ SCHED_SOFTIRQ HRTIMER_SOFTIRQ RCU_SOFTIRQ"},
        {"", "false true"},
        {"", "NULL"},
    };

    for (size_t i = 0; i < TW_COUNT_OF(families); i++) {
        struct span members = span_of_string(families[i].members);
        struct span member = name;

        if (!span_take(&member, families[i].prefix) || span_empty(member))
            continue;
        for (uint64_t number = 0; !span_empty(members); number++) {
            if (span_equals(span_take_word(&members), member))
                return operand_of(number, INT_SIZE, true);
            span_take(&members, "-");
            span_take(&members, " ");
        }
    }
    return OPERAND_NONE;
}

struct integer_type {
    const char *name;
    uint32_t size; /* 0 for a long */
    bool is_signed;
};

static const struct integer_type *integer_type_named(struct span name)
{
    static const struct integer_type types[] = {
        {"int", 4, true},       {"long", 0, true},        {"short", 2, true},
        {"char", 1, false},     {"unsigned", 4, false},   {"signed", 4, true},
        {"bool", 1, false},     {"_Bool", 1, false},      {"u8", 1, false},
        {"u16", 2, false},      {"u32", 4, false},        {"u64", 8, false},
        {"s8", 1, true},        {"s16", 2, true},         {"s32", 4, true},
        {"s64", 8, true},       {"be16", 2, false},       {"be32", 4, false},
        {"le16", 2, false},     {"le32", 4, false},       {"uint8_t", 1, false},
        {"uint16_t", 2, false}, {"uint32_t", 4, false},   {"uint64_t", 8, false},
        {"int32_t", 4, true},   {"int64_t", 8, true},     {"size_t", 0, false},
        {"ssize_t", 0, true},   {"loff_t", 8, true},      {"gfp_t", 4, false},
        {"fmode_t", 4, false},  {"blk_opf_t", 4, false},  {"dev_t", 4, false},
        {"pid_t", 4, true},     {"vm_flags_t", 0, false},
    };

    span_take(&name, "__");
    for (size_t i = 0; i < TW_COUNT_OF(types); i++) {
        if (span_is(name, types[i].name))
            return &types[i];
    }
    return NULL;
}

bool operand_is_type(struct span words)
{
    struct span first = span_take_word(&words);

    return integer_type_named(first) || span_ends(first, "_t") || span_is(first, "void") ||
           span_is(first, "const") || span_is(first, "struct") || span_is(first, "enum");
}

/* The size is 0 if the type is unknown. */
static struct integer_type integer_type_parse(struct span words, uint32_t long_size)
{
    struct integer_type type = {NULL, 0, true};
    bool has_sign = false;

    if (span_find(words, "*"))
        return (struct integer_type){NULL, long_size, false};
    if (span_starts(words, "enum "))
        return (struct integer_type){NULL, INT_SIZE, false};
    for (struct span word; !span_empty(word = span_take_word(&words)); span_take_spaces(&words)) {
        const struct integer_type *named = integer_type_named(word);
        bool is_sign = span_ends(word, "signed");

        if (!named || (span_is(word, "int") && type.size))
            continue;
        if (!is_sign || !type.size)
            type.size = span_is(word, "long") && span_starts(words, " long") ? 8
                        : named->size                                        ? named->size
                        : type.size == 8                                     ? 8
                                                                             : long_size;
        if (is_sign || !has_sign)
            type.is_signed = named->is_signed;
        has_sign |= is_sign;
    }
    return type;
}

uint32_t operand_type_size(struct span type, uint32_t long_size)
{
    return integer_type_parse(type, long_size).size;
}

struct operand operand_cast(struct operand operand, struct span type, uint32_t long_size)
{
    struct integer_type integer = integer_type_parse(type, long_size);

    /* Arithmetic on a pointer needs the size of what it points to, so only NULL stays a number. */
    if (span_find(type, "*"))
        return operand.kind == OPERAND_NUMBER && operand.bits != 0 ? OPERAND_NONE : operand;
    if (operand.kind != OPERAND_NUMBER)
        return OPERAND_NONE;
    if (span_is(type, "bool") || span_is(type, "_Bool"))
        return truth_of(operand.bits != 0);
    if (span_is(type, "char") && (operand.bits & 0x80)) /* its sign is the machine's */
        return OPERAND_NONE;
    if (integer.size > 0)
        return operand_of(operand.bits, integer.size, integer.is_signed);
    /* The kernel casts its flag constants to their own typedefs, which hold them. */
    return operand.bits <= INT32_MAX ? operand : OPERAND_NONE;
}

/* C's usual arithmetic conversions. */
static void operands_balance(struct operand *left, struct operand *right)
{
    uint32_t size = left->size > right->size ? left->size : right->size;
    bool is_signed =
        (left->is_signed || left->size < size) && (right->is_signed || right->size < size);

    *left = operand_of(left->bits, size, is_signed);
    *right = operand_of(right->bits, size, is_signed);
}

static struct operand logic_apply(bool decisive, struct operand left, struct operand right)
{
    bool left_known = left.kind == OPERAND_NUMBER;
    bool right_known = right.kind == OPERAND_NUMBER;

    if ((left_known && (left.bits != 0) == decisive) ||
        (right_known && (right.bits != 0) == decisive))
        return truth_of(decisive);
    return left_known && right_known ? truth_of(!decisive) : OPERAND_NONE;
}

static struct operand shift_apply(bool to_left, struct operand value, uint64_t count)
{
    if (count >= UINT64_C(8) * value.size)
        return OPERAND_NONE;
    uint64_t bits = to_left           ? value.bits << count
                    : value.is_signed ? (uint64_t)((int64_t)value.bits >> count)
                                      : value.bits >> count;

    return operand_of(bits, value.size, value.is_signed);
}

static struct operand division_apply(bool remainder, struct operand left, struct operand right)
{
    if (right.bits == 0 || (left.is_signed && (int64_t)left.bits == INT64_MIN))
        return OPERAND_NONE;
    uint64_t quotient = left.is_signed ? (uint64_t)((int64_t)left.bits / (int64_t)right.bits)
                                       : left.bits / right.bits;

    return operand_of(remainder ? left.bits - quotient * right.bits : quotient, left.size,
                      left.is_signed);
}

struct operand operand_apply(enum operator_kind kind, struct operand left, struct operand right)
{
    if (kind == OPERATOR_OR || kind == OPERATOR_AND)
        return logic_apply(kind == OPERATOR_OR, left, right);
    if (left.kind != OPERAND_NUMBER || right.kind != OPERAND_NUMBER)
        return OPERAND_NONE;
    if (kind == OPERATOR_LEFT_SHIFT || kind == OPERATOR_RIGHT_SHIFT)
        return shift_apply(kind == OPERATOR_LEFT_SHIFT, left, right.bits);
    operands_balance(&left, &right);

    uint64_t a = left.bits;
    uint64_t b = right.bits;
    int order = left.is_signed ? TW_ARRAY_ORDER((int64_t)a, (int64_t)b) : TW_ARRAY_ORDER(a, b);

    switch (kind) {
    case OPERATOR_EQUAL:
        return truth_of(order == 0);
    case OPERATOR_UNEQUAL:
        return truth_of(order != 0);
    case OPERATOR_AT_MOST:
        return truth_of(order <= 0);
    case OPERATOR_AT_LEAST:
        return truth_of(order >= 0);
    case OPERATOR_LESS:
        return truth_of(order < 0);
    case OPERATOR_GREATER:
        return truth_of(order > 0);
    case OPERATOR_BIT_OR:
        return operand_of(a | b, left.size, left.is_signed);
    case OPERATOR_BIT_XOR:
        return operand_of(a ^ b, left.size, left.is_signed);
    case OPERATOR_BIT_AND:
        return operand_of(a & b, left.size, left.is_signed);
    case OPERATOR_ADD:
        return operand_of(a + b, left.size, left.is_signed);
    case OPERATOR_SUBTRACT:
        return operand_of(a - b, left.size, left.is_signed);
    case OPERATOR_MULTIPLY:
        return operand_of(a * b, left.size, left.is_signed);
    default:
        return division_apply(kind == OPERATOR_REMAINDER, left, right);
    }
}

struct operand operand_choose(struct operand test, struct operand yes, struct operand no)
{
    if (test.kind != OPERAND_NUMBER)
        return OPERAND_NONE;
    if (yes.kind == OPERAND_NUMBER && no.kind == OPERAND_NUMBER)
        operands_balance(&yes, &no);
    return test.bits ? yes : no;
}
