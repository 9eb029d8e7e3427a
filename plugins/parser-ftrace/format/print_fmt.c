#include "format/print_fmt.h"

#include <errno.h>
#include <stdlib.h>

/* Old kernels do not escape quotes, so this many are tried as the string's end. */
#define MAX_STRING_ENDS 16

/* Just past the quote that closes the string or character that opens at `at`. */
static const char *quoted_end(const char *at, const char *end)
{
    char quote = *at++;

    while (at < end && *at != quote)
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end ? at + 1 : end;
}

const char *expression_find_outside(struct span text, char stop)
{
    size_t depth = 0;

    while (!span_empty(text) && (depth > 0 || *text.at != stop)) {
        if (*text.at == '"' || *text.at == '\'') {
            text.at = quoted_end(text.at, text.end);
            continue;
        }
        if (strchr("([{", *text.at))
            depth++;
        else if (strchr(")]}", *text.at) && depth > 0)
            depth--;
        text.at++;
    }
    return text.at;
}

static bool arguments_take(struct span *arguments, struct span *argument)
{
    *arguments = span_trim(*arguments);
    if (!span_take(arguments, ","))
        return false;
    *argument = (struct span){arguments->at, expression_find_outside(*arguments, ',')};
    arguments->at = argument->end;
    return true;
}

static bool is_type_name(struct span text)
{
    for (; !span_empty(text); text.at++) {
        if (!is_word(*text.at) && *text.at != ' ' && *text.at != '*')
            return false;
    }
    return true;
}

/* Removes the casts and parentheses around an expression. */
static struct span expression_unwrap(struct span text)
{
    for (int layers = 0; layers < 16; layers++) {
        struct span inside = text = span_trim(text);

        if (!span_take(&inside, "("))
            break;
        inside.end = expression_find_outside(inside, ')');
        if (inside.end + 1 == text.end)
            text = inside;
        else if (inside.end < text.end && is_type_name(inside) && !span_is(inside, "REC"))
            text.at = inside.end + 1;
        else
            break;
    }
    return text;
}

struct span expression_take_reference(struct span *text)
{
    struct span word = span_take_word(text);

    if ((span_is(word, "REC") &&
         (span_take(text, "->") || span_take(text, ")->") || span_take(text, " ->"))) ||
        (span_starts(word, "__get_") && span_take(text, "("))) {
        span_take_spaces(text);
        return span_take_word(text);
    }
    if (span_empty(word) && !span_empty(*text))
        text->at = *text->at == '"' ? quoted_end(text->at, text->end) : text->at + 1;
    return span_of(text->at, 0);
}

/* The only field that an expression names; empty if it names none or several. */
static struct span expression_field(struct span text)
{
    struct span field = span_of(text.at, 0);

    while (!span_empty(text)) {
        struct span name = expression_take_reference(&text);

        if (span_empty(name))
            continue;
        if (!span_empty(field) && !span_equals(name, field))
            return span_of(text.at, 0);
        field = name;
    }
    return field;
}

struct span expression_whole_field(struct span text)
{
    text = expression_unwrap(text);
    bool is_call = span_starts(text, "__get_");

    span_take(&text, "(");
    struct span name = expression_take_reference(&text);

    return span_is(span_trim(text), is_call ? ")" : "") ? name : span_of(text.at, 0);
}

/* What "test ? value : 0" gives if the test holds; any other expression as it is. */
static struct span expression_skip_test(struct span text)
{
    struct span whole = expression_unwrap(text);
    struct span branch = {expression_find_outside(whole, '?'), whole.end};

    return span_take(&branch, "?") && span_take_suffix(&branch, " : 0") ? branch : text;
}

static void conversion_find_named(struct conversion *conversion)
{
    const char *call = span_find(conversion->argument, "__print_symbolic");
    struct span text = {call ? call : span_find(conversion->argument, "__print_flags"),
                        conversion->argument.end};

    if (!text.at || span_empty(span_take_word(&text)) || !span_take(&text, "("))
        return;
    text.end = expression_find_outside(text, ',');
    conversion->named = expression_field(expression_skip_test(text));
    conversion->names_all_bits = !span_empty(expression_whole_field(text));
}

static void conversion_set_argument(struct conversion *conversion, struct span argument)
{
    struct span text = expression_unwrap(argument);
    bool is_string = span_starts(text, "__get_str(") || span_starts(text, "__get_rel_str(");
    bool is_member = span_starts(text, "REC->") || span_take(&text, "(REC");

    conversion->is_hex_dump = span_starts(text, "__print_hex");
    if (span_take(&text, "__print_array(")) {
        conversion->field =
            expression_field((struct span){text.at, expression_find_outside(text, ',')});
        conversion->use = span_empty(conversion->field) ? ARGUMENT_OTHER : ARGUMENT_LIST;
        return;
    }
    conversion->field = expression_field(argument);
    conversion->use = span_empty(conversion->field) ? ARGUMENT_OTHER : ARGUMENT_DERIVED;
    if (conversion->use == ARGUMENT_OTHER || !(is_string || is_member) ||
        conversion->field.end > text.end)
        return;
    text.at = conversion->field.end;
    if (span_is(text, is_string ? ")" : ""))
        conversion->use = ARGUMENT_PLAIN;
    else if (span_take(&text, "[") && span_take_int(&text, &conversion->element) &&
             span_is(text, is_string ? "])" : "]"))
        conversion->use = ARGUMENT_ELEMENT;
}

static void conversion_bind(struct conversion *conversion, struct span argument)
{
    struct span branch = expression_skip_test(argument);

    conversion->argument = argument;
    conversion_find_named(conversion);
    if (branch.at != argument.at) {
        conversion_set_argument(conversion, branch);
        conversion->or_zero = conversion->use == ARGUMENT_PLAIN;
    }
    if (!conversion->or_zero)
        conversion_set_argument(conversion, argument);
}

/* Takes what follows a '%', with the arguments that it uses. */
static bool conversion_take(struct conversion *conversion, struct span *text,
                            struct span *arguments)
{
    struct directive *directive = &conversion->directive;
    struct span argument;

    if (!directive_take(text, directive) || !strchr("diuxXoscp", directive->letter))
        return false;
    for (int i = (directive->width == AMOUNT_STAR) + (directive->precision == AMOUNT_STAR); i >= 0;
         i--) {
        if (!arguments_take(arguments, &argument))
            return false;
    }
    conversion->letter = directive->extension[0] == 'x' ? 'x' : directive->letter;
    conversion_bind(conversion, argument);
    return true;
}

/* Copies a string's inside without its escapes, and joins adjacent literals. Returns the end. */
static char *string_unescape(char *out, struct span text)
{
    while (!span_empty(text)) {
        char c = *text.at++;
        struct span next = span_trim(text);

        if (c == '"' && span_take(&next, "\"")) {
            text.at = next.at;
            continue;
        }
        if (c == '\\' && !span_empty(text)) {
            c = *text.at++;
            c = c == 'n' ? '\n' : c == 't' ? '\t' : c;
        }
        *out++ = c;
    }
    return out;
}

static bool quotes_pair_off(struct span text)
{
    bool open = false;

    for (; !span_empty(text); text.at++) {
        if (span_starts(text, "\\\"") || span_starts(text, "'\"'"))
            text.at++;
        else
            open ^= *text.at == '"';
    }
    return !open;
}

/* Succeeds only if the conversions and the arguments pair off. */
static bool print_fmt_split(struct print_fmt *parsed, struct span string, struct span arguments)
{
    struct span text = {parsed->text, string_unescape(parsed->text, string)};
    char *out = parsed->text; /* never ahead of `text` */

    parsed->count = 0;
    parsed->tail.at = out;
    while (!span_empty(text)) {
        char c = *text.at++;

        if (c != '%' || span_take(&text, "%")) {
            *out++ = c;
            continue;
        }
        if (parsed->count == PRINT_FMT_MAX_CONVERSIONS)
            return false;
        parsed->conversions[parsed->count] = (struct conversion){.literal = {parsed->tail.at, out}};
        if (!conversion_take(&parsed->conversions[parsed->count++], &text, &arguments))
            return false;
        parsed->tail.at = out;
    }
    parsed->tail.end = out;
    arguments = span_trim(arguments);
    return span_empty(arguments) || span_is(arguments, ",");
}

int print_fmt_parse(struct print_fmt *parsed, const char *source)
{
    struct span text = span_trim(span_of_string(source));
    int tries = 0;

    if (!span_take(&text, "\""))
        return -EINVAL;
    parsed->text = calloc(1, span_length(text) + 1);
    if (!parsed->text)
        return -ENOMEM;
    for (const char *at = text.at; at < text.end && tries < MAX_STRING_ENDS; at++) {
        struct span rest = {at + 1, text.end};

        if (*at == '\\' && at + 1 < text.end) {
            at++;
        } else if (*at == '"' && (span_empty(rest) || span_starts(span_trim(rest), ","))) {
            if (quotes_pair_off(rest) && print_fmt_split(parsed, (struct span){text.at, at}, rest))
                return 0;
            tries++;
        }
    }
    free(parsed->text);
    parsed->text = NULL;
    return -EINVAL;
}
