#include "select/pattern.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/*
 * The C library writes out every repetition, so that (a{999}){999} would take gigabytes, and its
 * time grows exponentially with the number of anchors that can match nothing in a row.
 */
#define MAX_SIZE    2048
#define MAX_ANCHORS 16

struct cost {
    size_t size;
    size_t anchors;
};

/* The last character of the bracket expression that starts there. */
static const char *skip_bracket(const char *at)
{
    at += 1 + (at[1] == '^');
    for (at += *at == ']'; *at && *at != ']'; at++) {
        const char *end = *at == '[' && at[1] && strchr(":.=", at[1])
                              ? strstr(at + 2, (char[]){at[1], ']', '\0'})
                              : NULL;

        if (end)
            at = end + 1;
    }
    return *at ? at : at - 1;
}

/* How many copies the repetition that starts there makes. Leaves `at` on its last character. */
static size_t read_repetition(const char **at)
{
    size_t most = 2;

    while (**at != '}' && !strchr("*+?", **at) && (*at)[1]) {
        size_t count = strtoul(++*at, NULL, 10);

        if (count > most)
            most = count < MAX_SIZE ? count : MAX_SIZE;
    }
    return most;
}

/* Measures up to the bracket that closes this group, or the end, where it leaves `at`. */
static int measure(const char **at, int depth, struct cost *total)
{
    struct cost branch = {0}, last = {0};

    *total = (struct cost){0};
    for (; **at && (**at != ')' || !depth); *at += **at != '\0') {
        if (strchr("*+?{", **at)) {
            size_t copies = read_repetition(at);

            total->size += last.size * (copies - 1);
            branch.anchors += last.anchors * (copies - 1);
            last = (struct cost){last.size * copies, last.anchors * copies};
        } else {
            last = (struct cost){1, **at == '^' || **at == '$'};
            if (**at == '(' &&
                (++*at, depth == TW_EXPRESSION_MAX_DEPTH || measure(at, depth + 1, &last)))
                return -E2BIG;
            if (**at == '[')
                *at = skip_bracket(*at);
            else if (**at == '\\' && (*at)[1])
                last.anchors = strchr("bB<>`'", *++*at) ? 2 : 0;
            else if (**at == '|')
                branch.anchors = 0;
            total->size += ++last.size;
            branch.anchors += last.anchors;
        }
        if (branch.anchors > total->anchors)
            total->anchors = branch.anchors;
        if (total->size > MAX_SIZE || total->anchors > MAX_ANCHORS)
            return -E2BIG;
    }
    return 0;
}

/* The C library would take \d for a plain d, and a back reference can take it for ever. */
static const char *find_foreign_escape(const char *at)
{
    for (; *at; at++) {
        if (*at == '[')
            at = skip_bracket(at);
        else if (*at == '\\' && at[1] && isalnum((unsigned char)*++at) && !strchr("bBsSwW", *at))
            return at;
    }
    return NULL;
}

int pattern_create(regex_t **regex, const char *pattern, const struct scanner *scanner,
                   const char *place)
{
    const char *at = pattern, *escape = find_foreign_escape(pattern);
    struct cost cost;
    char why[128];
    int code;

    if (escape)
        return scanner_fail(scanner, place, "an extended regular expression has no \\%c%s", *escape,
                            *escape == 'd' ? "; write [0-9]" : "");
    if (measure(&at, 0, &cost) < 0)
        return scanner_fail(scanner, place,
                            "this pattern is over the limit: it is too long or repeats too much");
    *regex = malloc(sizeof(**regex));
    code = *regex ? regcomp(*regex, pattern, REG_EXTENDED | REG_NOSUB) : REG_ESPACE;
    if (!code)
        return 0;
    regerror(code, *regex, why, sizeof(why));
    free(*regex);
    *regex = NULL;
    return code == REG_ESPACE ? -ENOMEM
                              : scanner_fail(scanner, place, "not a regular expression: %s", why);
}

void pattern_destroy(regex_t *regex)
{
    if (regex)
        regfree(regex);
    free(regex);
}
