#include "select/expression.h"

#include <tracewire/sdk/base/utf8.h>

#include <errno.h>
#include <stdio.h>
#include <strings.h>

/* How many bytes of a long expression are shown on each side of a mistake. */
#define CONTEXT_BYTES 60

struct parser {
    struct scanner scanner;
    struct tw_expression *expression;
    int depth;
};

/*
 * Each part is compiled as if it stood alone, with exits to STEP_TRUE and STEP_FALSE. This points
 * the exits with one result, among the steps from `first` on, to `target`.
 */
static void redirect(struct tw_expression *expression, uint32_t first, int result, int target)
{
    for (uint32_t i = first; i < expression->steps.count; i++) {
        for (int *next = expression->steps.items[i].next, j = 0; j < 2; j++) {
            if (next[j] == result)
                next[j] = target;
        }
    }
}

static void negate(struct tw_expression *expression, uint32_t first)
{
    const int spare = STEP_FALSE - 1;

    redirect(expression, first, STEP_TRUE, spare);
    redirect(expression, first, STEP_FALSE, STEP_TRUE);
    redirect(expression, first, spare, STEP_FALSE);
}

static int parse_comparison(struct parser *parser)
{
    struct tw_expression *expression = parser->expression;
    int result =
        TW_ARRAY_ADD(&expression->steps, (struct expression_step){.next = {STEP_FALSE, STEP_TRUE}});

    return result
               ? result
               : comparison_init(&expression->steps.items[expression->steps.count - 1].comparison,
                                 &parser->scanner);
}

/* Explains why what follows a whole comparison cannot stand there. */
static int refuse_rest(const struct parser *parser)
{
    const struct scanner *scanner = &parser->scanner;
    const struct tw_expression *expression = parser->expression;
    const struct comparison *last =
        &expression->steps.items[expression->steps.count - 1].comparison;

    if (*scanner->at == ')')
        return scanner_fail(scanner, scanner->at, "this bracket was never opened");
    if (strncasecmp(scanner->at, "and ", 4) == 0 || strncasecmp(scanner->at, "or ", 3) == 0 ||
        strcasecmp(last->path.name, "not") == 0)
        return scanner_fail(scanner, scanner->at, "write && for and, || for or, and ! for not");
    return scanner_fail(scanner, scanner->at, "%s",
                        last->op == OP_EXISTS
                            ? "expected one of == != < <= > >= & ~ =~ && ||"
                            : "expected && or ||; a value with spaces needs quotes");
}

static int parse_either(struct parser *parser);

static int parse_term(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    const char *start = scanner_skip_blanks(scanner);
    uint32_t first = parser->expression->steps.count;
    int result;

    if (*start != '!' && *start != '(')
        return parse_comparison(parser);
    if (++parser->depth > TW_EXPRESSION_MAX_DEPTH)
        return scanner_fail(scanner, start, "it is nested deeper than the limit of %d",
                            TW_EXPRESSION_MAX_DEPTH);
    scanner->at++;
    result = *start == '!' ? parse_term(parser) : parse_either(parser);
    parser->depth--;
    if (*start == '!')
        negate(parser->expression, first);
    else if (!result && !scanner_accept(scanner, ")"))
        return *scanner->at ? refuse_rest(parser)
                            : scanner_fail(scanner, start, "this bracket is never closed");
    return result;
}

/* Parts that `joint` separates, of which the next is tried when one has the result `goes_on`. */
static int parse_chain(struct parser *parser, int (*parse_part)(struct parser *), const char *joint,
                       int goes_on)
{
    struct tw_expression *expression = parser->expression;

    for (;;) {
        uint32_t first = expression->steps.count;
        int result = parse_part(parser);

        if (result || !scanner_accept(&parser->scanner, joint))
            return result;
        redirect(expression, first, goes_on, (int)expression->steps.count);
    }
}

static int parse_both(struct parser *parser)
{
    return parse_chain(parser, parse_term, "&&", STEP_TRUE);
}

static int parse_either(struct parser *parser)
{
    return parse_chain(parser, parse_both, "||", STEP_FALSE);
}

struct tw_expression *tw_expression_create(const char *text, struct tw_syntax_error *error)
{
    struct parser parser = {.expression = calloc(1, sizeof(*parser.expression))};
    int result = scanner_init(&parser.scanner, text, error);

    if (!result && (!parser.expression || !(parser.expression->text = strdup(text))))
        result = -ENOMEM;
    if (!result)
        result = parse_either(&parser);
    if (!result && *scanner_skip_blanks(&parser.scanner))
        result = refuse_rest(&parser);
    if (!result)
        return parser.expression;
    tw_expression_destroy(parser.expression);
    scanner_report(&parser.scanner, result);
    return NULL;
}

void tw_expression_destroy(struct tw_expression *expression)
{
    if (!expression)
        return;
    for (uint32_t i = 0; i < expression->steps.count; i++)
        comparison_finish(&expression->steps.items[i].comparison);
    free(expression->steps.items);
    free(expression->text);
    free(expression);
}

static int visit_comparison(const void *comparison, const struct operand *operand)
{
    return comparison_holds(comparison, operand);
}

int tw_expression_test(const struct tw_expression *expression, const struct tw_message *message)
{
    int at = 0;

    while (at >= 0) {
        const struct expression_step *step = &expression->steps.items[at];

        at = step->next[path_walk(&step->comparison.path, message, visit_comparison,
                                  &step->comparison)];
    }
    return at == STEP_TRUE;
}

/* Appends the text around the mistake, one column for each character, and a caret below it. */
static void add_excerpt(struct tw_buffer *out, const char *text, size_t offset)
{
    const char *place = text + offset, *at = offset > CONTEXT_BYTES ? place - CONTEXT_BYTES : text;
    size_t column = at > text ? 3 : 0;

    tw_buffer_add_string(out, at > text ? "\n  ..." : "\n  ");
    for (size_t length; *at && at - place < CONTEXT_BYTES; at += length ? length : 1) {
        unsigned char lead = *at;

        length = tw_text_decode(at, strnlen(at, 4), &(uint32_t){0});
        column += at < place;
        if (!length || lead < ' ' || lead == 0x7f || (lead == 0xc2 && (unsigned char)at[1] < 0xa0))
            tw_buffer_add_char(out, strchr("\t\r\n", lead) ? ' ' : '?');
        else
            tw_buffer_add(out, at, length);
    }
    tw_buffer_printf(out, "%s\n  %*s^", *at ? "..." : "", (int)column, "");
}

struct tw_expression *expression_create(const char *text, const char *setting, struct error *error)
{
    struct tw_syntax_error mistake;
    struct tw_expression *expression = tw_expression_create(text, &mistake);
    struct tw_buffer excerpt = {0};
    size_t used;

    if (expression)
        return expression;
    error_set(error, -errno, "%s%s: %s", error->place.file ? "" : "--", setting, mistake.message);
    used = strlen(error->text);
    add_excerpt(&excerpt, text, mistake.offset);
    snprintf(error->text + used, sizeof(error->text) - used, "%s", tw_buffer_string(&excerpt));
    tw_buffer_finish(&excerpt);
    return NULL;
}
