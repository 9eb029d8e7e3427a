/* The one way in which a user's regular expression is compiled and matched. */
#include "select/scanner.h"

#include <errno.h>
#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* So that no text takes more than some milliseconds. */
#define BACKTRACK_LIMIT 500000

#define WORKSPACE_SIZE 4096

struct tw_pattern {
    pcre2_code *code;
    pcre2_match_context *context;
    unsigned flags;
};

static uint32_t compile_options(unsigned flags)
{
    uint32_t options = (flags & TW_PATTERN_ANY_CASE ? PCRE2_CASELESS : 0) |
                       (flags & TW_PATTERN_LINES ? PCRE2_UTF : 0);

    if (flags & TW_PATTERN_LITERAL)
        return options | PCRE2_LITERAL;
    return options | PCRE2_NEVER_BACKSLASH_C |
           (flags & TW_PATTERN_LINES ? PCRE2_MULTILINE
                                     : PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_UTF);
}

static int compile(struct tw_pattern *pattern, const struct scanner *scanner)
{
    PCRE2_UCHAR why[128];
    PCRE2_SIZE offset;
    int error;

    pattern->code = pcre2_compile((PCRE2_SPTR)scanner->text, PCRE2_ZERO_TERMINATED,
                                  compile_options(pattern->flags), &error, &offset, NULL);
    if (!pattern->code) {
        pcre2_get_error_message(error, why, sizeof(why));
        return scanner_fail(scanner, scanner->text + offset, "not a regular expression: %s", why);
    }
    /* Where executable memory is refused, the interpreter does the same work. */
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    pattern->context = pcre2_match_context_create(NULL);
    return pattern->context ? pcre2_set_match_limit(pattern->context, BACKTRACK_LIMIT) : -ENOMEM;
}

struct tw_pattern *tw_pattern_create(const char *text, unsigned flags,
                                     struct tw_syntax_error *error)
{
    struct tw_pattern *pattern = calloc(1, sizeof(*pattern));
    struct scanner scanner;
    int result = scanner_init(&scanner, text, error);

    if (!result && pattern)
        pattern->flags = flags;
    if (!result && !(result = pattern ? compile(pattern, &scanner) : -ENOMEM))
        return pattern;
    tw_pattern_destroy(pattern);
    scanner_report(&scanner, result);
    return NULL;
}

void tw_pattern_destroy(struct tw_pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->context);
    pcre2_code_free(pattern->code);
    free(pattern);
}

/* Slower as a rule, but it never backtracks. */
static int match_breadth_first(const struct tw_pattern *pattern, const char *text, size_t length,
                               pcre2_match_data *data)
{
    int workspace[WORKSPACE_SIZE];

    return pcre2_dfa_match(pattern->code, (PCRE2_SPTR)text, length, 0, PCRE2_DFA_SHORTEST, data,
                           pattern->context, workspace, WORKSPACE_SIZE);
}

int tw_pattern_find(const struct tw_pattern *pattern, const char *text, size_t length,
                    size_t range[2])
{
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    uint32_t options = PCRE2_NO_UTF_CHECK | (range ? PCRE2_NOTEMPTY : 0);

    if (!data)
        return -ENOMEM;

    int result = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, range ? range[1] : 0, options,
                             data, pattern->context);
    if (result < PCRE2_ERROR_NOMATCH && !range && !(pattern->flags & TW_PATTERN_LINES))
        result = match_breadth_first(pattern, text, length, data);
    for (size_t i = 0; range && result >= 0 && i < 2; i++)
        range[i] = pcre2_get_ovector_pointer(data)[i];
    pcre2_match_data_free(data);
    return result >= 0 ? 1 : result == PCRE2_ERROR_NOMATCH ? 0 : -E2BIG;
}
