#include "select/comparison.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

/* Less than this, a time without a unit was surely not meant as nanoseconds. */
#define LEAST_PLAIN_TIME 1000000

/* In the order of enum comparator, which has each before any that it starts with. */
static const char *const spellings[] = {"", "==", "!=", "=~", "<=", ">=", "<", ">", "~", "&"};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int read_operator(struct comparison *comparison, struct scanner *scanner)
{
    const char *start = scanner_skip_blanks(scanner);

    for (size_t op = OP_EQUAL; op < TW_COUNT_OF(spellings) && !starts_with(start, "&&"); op++) {
        if (scanner_accept(scanner, spellings[op])) {
            comparison->op = op;
            return 0;
        }
    }
    if (*start == '=')
        return scanner_fail(scanner, start, "write == to compare");
    if (starts_with(start, "!~"))
        return scanner_fail(scanner, start, "there is no !~; write !(PATH ~ PATTERN)");
    return 0;
}

/* A single | belongs to a word, as in the label GFP_KERNEL|__GFP_ZERO. */
static bool ends_word(const char *at)
{
    return scanner_blank_length(at) || strchr("()&\"'", *at) || starts_with(at, "||");
}

static int read_literal(struct comparison *comparison, struct scanner *scanner)
{
    const char *start = scanner->at;

    if (*start == '"' || *start == '\'')
        return scanner_read_quoted(scanner, &comparison->literal);
    if (starts_with(start, "\xe2\x80"))
        return scanner_fail(scanner, start, "this is a typographic character; write \" to quote");
    if (*start == '(' && comparison->op == OP_REGEX)
        return scanner_fail(scanner, start, "put a pattern that has brackets in quotes");
    if (ends_word(start) || strchr("=<>!~|", *start))
        return scanner_fail(scanner, start, "expected a value after %s", spellings[comparison->op]);
    while (!ends_word(scanner->at))
        tw_buffer_add_char(&comparison->literal, *scanner->at++);
    if (*scanner->at == '(')
        return scanner_fail(scanner, scanner->at, "put a value that has brackets in quotes");
    return 0;
}

static bool is_ordering(enum comparator op)
{
    return op >= OP_LESS_EQUAL && op <= OP_GREATER;
}

/* Reads the literal as a number too, and refuses one that the operator cannot use. */
static int settle_number(struct comparison *comparison, struct scanner *scanner, const char *place)
{
    const struct number *number = &comparison->number;
    bool has_unit = false;
    int result = number_parse(comparison->literal.data, &comparison->number, &has_unit);

    comparison->is_number = result == 0;
    if (result == -ERANGE && (is_ordering(comparison->op) || comparison->op == OP_BITS))
        return scanner_fail(scanner, place, "this number does not fit in 64 bits");
    if (result && is_ordering(comparison->op))
        return scanner_fail(scanner, place, "%s needs a number, or a duration such as 20ms",
                            spellings[comparison->op]);
    if (!result && comparison->op == OP_BITS && (number->is_real || has_unit))
        return scanner_fail(scanner, place, "& needs a whole number, or the name of a flag");
    if (!result && strcmp(comparison->path.name, "time") == 0 && !has_unit &&
        (number->is_real || (number->bits && number->bits < LEAST_PLAIN_TIME)))
        return scanner_fail(scanner, place, "a time needs a unit: ns, us, ms, s, min or h");
    return 0;
}

static int compile_pattern(struct comparison *comparison, struct scanner *scanner,
                           const char *place)
{
    struct tw_syntax_error error;

    comparison->pattern = tw_pattern_create(comparison->literal.data, 0, &error);
    if (comparison->pattern)
        return 0;
    return errno == ENOMEM ? -ENOMEM : scanner_fail(scanner, place, "%s", error.message);
}

int comparison_init(struct comparison *comparison, struct scanner *scanner)
{
    const char *place;
    int result;

    *comparison = (struct comparison){0};
    result = path_init(&comparison->path, scanner);
    if (!result)
        result = read_operator(comparison, scanner);
    if (result || comparison->op == OP_EXISTS)
        return result;
    place = scanner_skip_blanks(scanner);
    result = read_literal(comparison, scanner);
    tw_buffer_add_char(&comparison->literal, '\0');
    if (result || comparison->literal.failed)
        return result ? result : -ENOMEM;
    comparison->literal.length--;
    if (comparison->op == OP_REGEX)
        return compile_pattern(comparison, scanner, place);
    return comparison->op == OP_GLOB ? 0 : settle_number(comparison, scanner, place);
}

void comparison_finish(struct comparison *comparison)
{
    path_finish(&comparison->path);
    tw_buffer_finish(&comparison->literal);
    tw_pattern_destroy(comparison->pattern);
}

static bool holds_for_number(const struct comparison *comparison, const struct number *number)
{
    int order;

    if (comparison->op == OP_BITS)
        return !number->is_real && (number->bits & comparison->number.bits);
    order = number_compare(number, &comparison->number);
    switch (comparison->op) {
    case OP_LESS:
        return order == -1;
    case OP_LESS_EQUAL:
        return order <= 0;
    case OP_GREATER:
        return order == 1;
    case OP_GREATER_EQUAL:
        return order == 0 || order == 1;
    default:
        return order == 0;
    }
}

/* Whether the name is one of those that | separates in the text. */
static bool has_flag(const char *text, const struct tw_buffer *name)
{
    for (size_t length; *text; text += length + (text[length] == '|')) {
        length = strcspn(text, "|");
        if (length == name->length && memcmp(text, name->data, length) == 0)
            return true;
    }
    return false;
}

static bool holds_for_text(const struct comparison *comparison, const char *text, size_t length)
{
    const struct tw_buffer *literal = &comparison->literal;
    struct number number;

    switch (comparison->op) {
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return length == literal->length && memcmp(text, literal->data, length) == 0;
    case OP_GLOB:
        return fnmatch(literal->data, text, 0) == 0;
    case OP_REGEX:
        return tw_pattern_find(comparison->pattern, text, length, NULL) > 0;
    default:
        if (!comparison->is_number)
            return has_flag(text, literal);
        return number_parse(text, &number, NULL) == 0 && holds_for_number(comparison, &number);
    }
}

/* A pattern sees the label, as it would in the kernel's text, or else the decimal number. */
static bool holds_for_labelled(const struct comparison *comparison, const struct operand *operand)
{
    const struct number *number = &operand->number;
    char digits[24];
    const char *label;
    size_t length;

    if (comparison->is_number)
        return holds_for_number(comparison, number);
    if (tw_value_bytes(operand->label, &label, &length) == TW_OK)
        return holds_for_text(comparison, label, length);
    if (number->is_real || (comparison->op != OP_GLOB && comparison->op != OP_REGEX))
        return false;
    length = snprintf(digits, sizeof(digits), "%s%" PRIu64, number->is_negative ? "-" : "",
                      number->is_negative ? -number->bits : number->bits);
    return holds_for_text(comparison, digits, length);
}

bool comparison_reads_label(const struct comparison *comparison)
{
    return comparison->op != OP_EXISTS && !comparison->is_number &&
           comparison->path.root == ROOT_FIELDS;
}

static bool holds_for_any_item(const struct comparison *comparison, const struct operand *list)
{
    const struct tw_value *label = tw_value_first(list->label);

    for (const struct tw_value *item = tw_value_first(list->value); item;
         item = tw_value_next(item), label = tw_value_next(label)) {
        struct operand operand = operand_of_value(item, label);

        if (comparison_holds(comparison, &operand))
            return true;
    }
    return false;
}

bool comparison_holds(const struct comparison *comparison, const struct operand *operand)
{
    const char *word = operand->number.bits ? "true" : "false";
    bool is_negated = comparison->op == OP_NOT_EQUAL;

    if (comparison->op == OP_EXISTS)
        return operand->state != TW_ABSENT &&
               (operand->type != TW_TYPE_NULL || operand->state != TW_OK);
    /* A pattern can match what is left of a redacted text, but its value is not known. */
    if (operand->state > TW_REDACTED ||
        (operand->state == TW_REDACTED && comparison->op != OP_GLOB && comparison->op != OP_REGEX))
        return false;
    switch (operand->type) {
    case TW_TYPE_INT:
        return holds_for_labelled(comparison, operand) != is_negated;
    case TW_TYPE_BYTES:
        return holds_for_text(comparison, operand->text, operand->length) != is_negated;
    case TW_TYPE_BOOL:
        return (comparison->is_number
                    ? holds_for_number(comparison, &operand->number)
                    : holds_for_text(comparison, word, strlen(word))) != is_negated;
    case TW_TYPE_LIST:
        return holds_for_any_item(comparison, operand);
    default:
        return false;
    }
}
