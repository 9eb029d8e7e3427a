#include "binary/label/evaluate.h"

#include "format/directive.h"
#include "format/print_fmt.h"

#include <tracewire/sdk/base/array.h>

/* The table of GFP flags nests some 30 deep. */
#define MAX_DEPTH 200

struct reader {
    struct evaluation in;
    struct span text;
    unsigned depth;
    bool failed; /* the text is no expression that is understood */
};

/* The texts of an operator's two bytes come before those of its first alone. */
static const struct {
    char text[3];
    int rank;
} operators[] = {
    [OPERATOR_OR] = {"||", 1},         [OPERATOR_AND] = {"&&", 2},
    [OPERATOR_EQUAL] = {"==", 6},      [OPERATOR_UNEQUAL] = {"!=", 6},
    [OPERATOR_LEFT_SHIFT] = {"<<", 8}, [OPERATOR_RIGHT_SHIFT] = {">>", 8},
    [OPERATOR_AT_MOST] = {"<=", 7},    [OPERATOR_AT_LEAST] = {">=", 7},
    [OPERATOR_LESS] = {"<", 7},        [OPERATOR_GREATER] = {">", 7},
    [OPERATOR_BIT_OR] = {"|", 3},      [OPERATOR_BIT_XOR] = {"^", 4},
    [OPERATOR_BIT_AND] = {"&", 5},     [OPERATOR_ADD] = {"+", 9},
    [OPERATOR_SUBTRACT] = {"-", 9},    [OPERATOR_MULTIPLY] = {"*", 10},
    [OPERATOR_DIVIDE] = {"/", 10},     [OPERATOR_REMAINDER] = {"%", 10},
};

static struct operand read_expression(struct reader *reader);
static struct operand read_unary(struct reader *reader);

static void skip_blanks(struct reader *reader)
{
    while (!span_empty(reader->text) && is_blank(*reader->text.at))
        reader->text.at++;
}

static bool take(struct reader *reader, const char *token)
{
    skip_blanks(reader);
    return span_take(&reader->text, token);
}

/* Nothing is left to read after a failure, which ends every loop. */
static struct operand fail(struct reader *reader)
{
    reader->failed = true;
    reader->text.at = reader->text.end;
    return OPERAND_NONE;
}

static void expect(struct reader *reader, const char *token)
{
    if (!take(reader, token))
        fail(reader);
}

/* Takes all up to the bracket that closes an open one, and that bracket. */
static struct span take_rest_of_brackets(struct reader *reader)
{
    struct span inside = {reader->text.at, expression_find_outside(reader->text, ')')};

    reader->text.at = inside.end;
    expect(reader, ")");
    return span_trim(inside);
}

/* All that was added to the texts from that length on. */
static struct operand text_since(const struct reader *reader, size_t start)
{
    size_t length = reader->in.texts->length - start;

    if (reader->in.texts->failed || length > DIRECTIVE_TEXT_LIMIT)
        return OPERAND_NONE;
    return (struct operand){.kind = OPERAND_TEXT, .size = (uint32_t)length, .bits = start};
}

static void text_repeat(struct tw_buffer *texts, struct operand text)
{
    if (text.size > 0 && tw_buffer_reserve(texts, text.size))
        tw_buffer_add(texts, texts->data + text.bits, text.size);
}

/* Reads a string, or several in a row, or a character. */
static struct operand read_quoted(struct reader *reader, const char *quote)
{
    struct span *text = &reader->text;
    size_t start = reader->in.texts->length;
    bool is_known = true;

    while (take(reader, quote)) {
        while (!span_empty(*text) && *text->at != *quote) {
            char c = *text->at++;

            if (c == '\\' && !span_empty(*text)) {
                is_known &= span_starts_any(*text, "nt\\\"'");
                c = *text->at == 'n' ? '\n' : *text->at == 't' ? '\t' : *text->at;
                text->at++;
            }
            tw_buffer_add_char(reader->in.texts, c);
        }
        expect(reader, quote);
    }
    struct operand read = is_known ? text_since(reader, start) : OPERAND_NONE;

    if (*quote == '"')
        return read;
    return read.size == 1 ? operand_of(reader->in.texts->data[start], 1, false) : OPERAND_NONE;
}

static struct operand field_text(struct reader *reader, const struct format_field *field)
{
    size_t start = reader->in.texts->length;
    struct span text;

    if (!field_read_text(reader->in.layout, reader->in.record, field, &text))
        return OPERAND_NONE;
    tw_buffer_add(reader->in.texts, text.at, span_length(text));
    return text_since(reader, start);
}

static struct operand field_element(const struct reader *reader, const struct format_field *field,
                                    struct operand index)
{
    const struct page_layout *layout = reader->in.layout;
    uint32_t size = format_field_element_size(field, layout->long_size);
    struct span bytes;

    if (field->shape != FIELD_ARRAY || index.kind != OPERAND_NUMBER ||
        !bytes_is_integer_size(size) || !field_locate(layout, reader->in.record, field, &bytes) ||
        index.bits >= span_length(bytes) / size)
        return OPERAND_NONE;
    return operand_of(bytes_load(bytes.at + index.bits * size, size, layout->big_endian), size,
                      field->is_signed);
}

/* Reads what follows "REC->". */
static struct operand read_field(struct reader *reader)
{
    skip_blanks(reader);
    const struct format_field *field =
        format_find_field(reader->in.format, span_take_word(&reader->text));
    uint64_t bits;

    if (take(reader, "[")) {
        struct operand index = read_expression(reader);

        expect(reader, "]");
        return field ? field_element(reader, field, index) : OPERAND_NONE;
    }
    if (field && field->is_text)
        return field_text(reader, field);
    if (!field || field->shape != FIELD_SCALAR || strchr(field->type, '*') ||
        !field_read_number(reader->in.layout, reader->in.record, field, &bits))
        return OPERAND_NONE;
    return operand_of(bits, field->size, field->is_signed);
}

/* What __print_flags or __print_symbolic has made of its table so far. */
struct naming {
    uint64_t left; /* the bits that have no name yet */
    bool is_flags;
    bool is_known;
    bool is_over;
    struct operand delimiter;
    struct operand names[64];
    size_t count;
};

static void naming_try(struct naming *naming, struct operand number, struct operand name)
{
    bool is_match = naming->is_flags ? (naming->left & number.bits) == number.bits
                                     : naming->left == number.bits;

    /* A NULL name ends the table. */
    naming->is_over |= name.kind == OPERAND_NUMBER || (naming->is_flags && naming->left == 0);
    if (naming->is_over || (number.kind == OPERAND_NUMBER && !is_match))
        return;
    if (number.kind != OPERAND_NUMBER || name.kind != OPERAND_TEXT ||
        naming->count == TW_COUNT_OF(naming->names)) {
        naming->is_known = false;
        naming->is_over = true;
        return;
    }
    naming->names[naming->count++] = name;
    naming->left &= ~number.bits;
    naming->is_over = !naming->is_flags;
    if (!naming->is_flags && name.size == 0) { /* the kernel takes that for no match */
        naming->left = number.bits;
        naming->count = 0;
    }
}

static struct operand naming_print(struct reader *reader, const struct naming *naming)
{
    struct tw_buffer *texts = reader->in.texts;
    size_t start = texts->length;
    bool has_rest = naming->is_flags ? naming->left != 0 : naming->count == 0;

    if (!naming->is_known)
        return OPERAND_NONE;
    for (size_t i = 0; i < naming->count; i++) {
        text_repeat(texts, naming->names[i]);
        if (i + 1 < naming->count || has_rest)
            text_repeat(texts, naming->delimiter);
    }
    if (has_rest) {
        tw_buffer_add_string(texts, "0x");
        tw_buffer_add_hex(texts, naming->left);
    }
    return text_since(reader, start);
}

/* Reads the arguments of __print_flags or __print_symbolic, whose numbers have that size. */
static struct operand read_table(struct reader *reader, bool is_flags, uint32_t size)
{
    struct operand value = read_expression(reader);
    struct naming naming = {.left = bytes_extend(value.bits, size, false),
                            .is_flags = is_flags,
                            .is_known = value.kind == OPERAND_NUMBER};

    if (is_flags) {
        expect(reader, ",");
        naming.delimiter = read_expression(reader);
        naming.is_known &= naming.delimiter.kind == OPERAND_TEXT;
    }
    while (take(reader, ",") && take(reader, "{")) {
        if (take(reader, "}")) {
            naming.is_over = true;
            continue;
        }
        struct operand number = read_expression(reader);

        expect(reader, ",");
        number.bits = bytes_extend(number.bits, size, false);
        naming_try(&naming, number, read_expression(reader));
        take(reader, ",");
        expect(reader, "}");
    }
    expect(reader, ")");
    return naming_print(reader, &naming);
}

/* Reads the arguments of __print_hex or __print_hex_str: an array, and its length. */
static struct operand read_hex_dump(struct reader *reader, bool spaced)
{
    struct span array = {reader->text.at, expression_find_outside(reader->text, ',')};
    const struct format_field *field =
        format_find_field(reader->in.format, expression_whole_field(array));
    struct span bytes;

    reader->text.at = array.end;
    expect(reader, ",");
    struct operand length = read_expression(reader);
    size_t start = reader->in.texts->length;

    expect(reader, ")");
    if (!field || field->shape == FIELD_SCALAR || length.kind != OPERAND_NUMBER ||
        !field_locate(reader->in.layout, reader->in.record, field, &bytes) ||
        length.bits > span_length(bytes) || length.bits > DIRECTIVE_TEXT_LIMIT)
        return OPERAND_NONE;
    for (size_t i = 0; i < length.bits; i++) {
        tw_buffer_add(reader->in.texts, " ", spaced && i > 0);
        tw_buffer_add_hex_bytes(reader->in.texts, bytes.at + i, 1);
    }
    return text_since(reader, start);
}

/* Reads what follows "name(". */
static struct operand read_call(struct reader *reader, struct span name)
{
    uint32_t long_size = reader->in.layout->long_size;
    uint32_t size = span_take_suffix(&name, "_u64") ? 8 : long_size;
    struct span bytes;

    if (span_is(name, "__print_flags") || span_is(name, "__print_symbolic"))
        return read_table(reader, span_ends(name, "flags"), size);
    if (span_is(name, "__print_hex") || span_is(name, "__print_hex_str"))
        return read_hex_dump(reader, span_ends(name, "hex"));

    struct span inside = take_rest_of_brackets(reader);
    const struct format_field *field = format_find_field(reader->in.format, inside);

    if (span_is(name, "__get_str") || span_is(name, "__get_rel_str"))
        return field_text(reader, field);
    if (span_ends(name, "_dynamic_array_len") && field &&
        field_locate(reader->in.layout, reader->in.record, field, &bytes))
        return operand_of(span_length(bytes), 4, true);
    if (span_is(name, "sizeof") && operand_is_type(inside) && operand_type_size(inside, long_size))
        return operand_of(operand_type_size(inside, long_size), long_size, false);
    /* Macros test this to pick one of two forms with the same value. */
    return span_is(name, "__builtin_constant_p") ? operand_of(0, 4, true) : OPERAND_NONE;
}

/* Reads what follows a bracket: a cast and its operand, or an expression. */
static struct operand read_bracketed(struct reader *reader)
{
    skip_blanks(reader);
    if (span_take(&reader->text, "REC)->"))
        return read_field(reader);
    if (span_starts(reader->text, "{")) { /* statements */
        take_rest_of_brackets(reader);
        return OPERAND_NONE;
    }
    if (operand_is_type(reader->text)) {
        struct span type = take_rest_of_brackets(reader);

        return operand_cast(read_unary(reader), type, reader->in.layout->long_size);
    }
    struct operand inside = read_expression(reader);

    expect(reader, ")");
    return inside;
}

static struct operand read_primary(struct reader *reader)
{
    struct span *text = &reader->text;

    if (take(reader, "("))
        return read_bracketed(reader);
    if (span_starts_any(*text, "\"'"))
        return read_quoted(reader, *text->at == '"' ? "\"" : "'");
    if (!span_empty(*text) && is_digit(*text->at))
        return operand_take_number(text, reader->in.layout->long_size);
    struct span name = span_take_word(text);

    if (span_empty(name))
        return fail(reader);
    if (span_is(name, "REC") && take(reader, "->"))
        return read_field(reader);
    return take(reader, "(") ? read_call(reader, name) : operand_of_constant(name);
}

static struct operand read_unary(struct reader *reader)
{
    struct operand result;

    if (++reader->depth > MAX_DEPTH)
        result = fail(reader);
    else if (take(reader, "!"))
        result = operand_apply(OPERATOR_EQUAL, read_unary(reader), operand_of(0, 4, true));
    else if (take(reader, "~"))
        result = operand_apply(OPERATOR_BIT_XOR, read_unary(reader), operand_of(-1, 4, true));
    else if (take(reader, "-"))
        result = operand_apply(OPERATOR_SUBTRACT, operand_of(0, 4, true), read_unary(reader));
    else
        result = read_primary(reader);
    reader->depth--;
    return result;
}

/* Reads operands that are joined by operators of that rank or higher. */
static struct operand read_binary(struct reader *reader, int rank)
{
    struct operand left = read_unary(reader);

    for (;;) {
        size_t kind = 0;

        skip_blanks(reader);
        if (!span_starts_any(reader->text, "|&=!<>^+-*/%"))
            return left;
        while (kind < TW_COUNT_OF(operators) && !span_starts(reader->text, operators[kind].text))
            kind++;
        if (kind == TW_COUNT_OF(operators) || operators[kind].rank < rank)
            return left;
        span_take(&reader->text, operators[kind].text);
        left = operand_apply(kind, left, read_binary(reader, operators[kind].rank + 1));
    }
}

static struct operand read_expression(struct reader *reader)
{
    struct operand result = ++reader->depth > MAX_DEPTH ? fail(reader) : read_binary(reader, 1);

    if (take(reader, "?")) {
        struct operand yes = result; /* GNU C lets it be left out */

        if (!take(reader, ":")) {
            yes = read_expression(reader);
            expect(reader, ":");
        }
        result = operand_choose(result, yes, read_expression(reader));
    }
    reader->depth--;
    return result;
}

struct operand evaluate(const struct evaluation *evaluation, struct span expression)
{
    struct reader reader = {.in = *evaluation, .text = expression};
    struct operand result = read_expression(&reader);

    return reader.failed || !span_empty(span_trim(reader.text)) ? OPERAND_NONE : result;
}
