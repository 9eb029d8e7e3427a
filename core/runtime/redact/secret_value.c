#include "runtime/redact/secret_value.h"

#include "runtime/redact/rules.h"

#include <tracewire/value.h>

#define NAME_BYTES LETTERS DIGITS "_"
#define PATH_BYTES LETTERS DIGITS "/._-~+@"

/* What may follow a closing quote. */
#define AFTER_QUOTE BLANKS ";,:.)]}&|>/"

#define MAX_LIST_NAME 40

bool value_looks_generated(struct slice value)
{
    return slice_length(value) >= 8 && slice_has(value, DIGITS) && slice_has(value, LETTERS);
}

bool value_looks_random(struct slice value)
{
    size_t changes = 0;

    if (slice_length(value) < 12 || memchr(value.start, '.', slice_length(value)))
        return false;
    for (const char *at = value.start + 1; at < value.end; at++) {
        if (is_alphanumeric(at[-1]) && is_alphanumeric(*at))
            changes += is_digit(at[-1]) != is_digit(*at) || is_capital(*at) > is_capital(at[-1]);
    }
    return changes * 4 >= slice_length(value) && slice_has(value, DIGITS) &&
           slice_has_only(value, TOKEN_BYTES);
}

bool value_is_amount(struct slice value)
{
    if (!slice_starts_with_any(slice_from(value, slice_skip(value, "(-")), DIGITS) ||
        slice_length(value) > 12)
        return false;
    if (slice_starts_with(value, "0x"))
        return slice_has_only(value, DIGITS "xabcdefABCDEFuUlL");
    return slice_has_only(value, DIGITS "()<*+-., uUlLkKMGsmhd");
}

bool value_is_reference(struct slice value)
{
    struct slice name = slice_from(value, slice_skip(value, "$\\"));

    if (name.start > value.start && name.start[-1] == '$')
        return slice_starts_with_any(name, "({") || slice_has_only(name, CAPITAL DIGITS "_@*") ||
               slice_has_only(name, LETTERS "_");
    if (slice_starts_with_any(value, "<%@[") && slice_ends_with_any(value, ">%@]"))
        return slice_has_only(value, LETTERS "<>%@[]_- ");
    return slice_starts_with(value, "{{") || slice_starts_with(value, "%s") ||
           slice_starts_with(value, ".*") || slice_starts_with(value, "[^") ||
           slice_starts_with(value, "\\(") ||
           (slice_starts_with(name, "`") && (slice_has(name, " ") || !slice_has(name, DIGITS))) ||
           slice_has_only(value, "*.-`");
}

/* A key in base64 may start with a slash too, but not with the name of a folder. */
static bool is_path(struct slice value)
{
    struct slice after_dots = slice_from(value, slice_skip(value, ".~"));
    struct slice folder = slice_from(value, slice_skip(after_dots, "/"));
    const char *extension = slice_skip_back(value, LETTERS DIGITS);

    folder.end = slice_find(folder, "/");
    if (slice_starts_with(after_dots, "/") && folder.end < value.end && slice_length(folder) > 2 &&
        slice_has_only(folder, SMALL))
        return true;
    if (!slice_has_only(value, PATH_BYTES))
        return false;
    if (extension > value.start && extension[-1] == '.' &&
        rules_have(RULE_EXTENSION, slice_from(value, extension)))
        return true;
    return slice_starts_with(after_dots, "/") &&
           (after_dots.start > value.start || slice_has_only(folder, SMALL "._-") ||
            !(value_looks_generated(folder) || value_looks_random(value)));
}

/* Such as 2.22.0, ^4.0.0 or 1:4.13+dfsg1-1. */
static bool is_version(struct slice value)
{
    struct slice number = slice_from(value, slice_skip(value, "v^~<>= "));
    const char *dot = slice_skip(number, DIGITS ":");

    return slice_length(value) <= 24 && dot > number.start && dot - number.start <= 4 &&
           value.end - dot >= 2 && *dot == '.' && is_digit(dot[1]);
}

bool value_is_harmless(struct slice value)
{
    struct slice source = slice_until(value, slice_find(value, ":="));

    /* As in openssl's -passin env:NAME, make's fifo:PATH and docker's --secret id=NAME. */
    if (source.end < value.end && slice_is_in(source, "env file fd fifo id type"))
        return true;
    return value_is_reference(value) || rules_have(RULE_SETTING, value) ||
           (slice_length(value) <= 3 && value_is_amount(value)) || is_version(value) ||
           is_path(value);
}

/* Whether a word ends there, after any further closing quotes. */
static bool is_boundary(struct slice rest)
{
    if (slice_starts_with(rest, "\\n"))
        return true;
    rest = slice_head(rest, 8);
    rest.start = slice_skip(rest, QUOTES);
    return rest.start == rest.end || is_one_of(*rest.start, AFTER_QUOTE);
}

/* The length of the quote that starts there, with the backslashes of any quoting around it. */
static size_t quote_length(struct slice rest)
{
    const char *quote = slice_skip(slice_head(rest, 4), "\\");

    return slice_starts_with_any(slice_from(rest, quote), "\"'") ? quote + 1 - rest.start : 0;
}

/* Where the quote that starts there is closed, or else the end. */
static const char *closing_quote(struct slice rest)
{
    size_t length = quote_length(rest);

    for (const char *at = rest.start + length; rest.end - at >= (ptrdiff_t)length; at++) {
        if (memcmp(at, rest.start, length) == 0)
            return at;
        at += *at == '\\' && *rest.start != '\'';
    }
    return rest.end;
}

static bool starts_next_item(struct slice rest)
{
    struct slice name = slice_head(slice_from(rest, rest.start + 1), MAX_LIST_NAME);

    name.start = slice_skip(name, *rest.start == ';' ? NAME_BYTES " " : NAME_BYTES ".-[]");
    return is_one_of(*rest.start, ";&,") &&
           name.start > rest.start + (*rest.start == '&' ? 1 : 2) && slice_starts_with(name, "=");
}

static bool ends_word(struct slice rest, bool is_script)
{
    if (is_one_of(*rest.start, BLANKS "\033") || (is_script && is_one_of(*rest.start, ";&|<>)`")))
        return true;
    if (is_one_of(*rest.start, ";&,"))
        return starts_next_item(rest) || slice_starts_with(rest, ",\"");
    return (quote_length(rest) && is_boundary(rest)) || slice_starts_with(rest, "</");
}

static const char *word_end(struct slice rest, bool is_script)
{
    for (; rest.start < rest.end; rest.start++) {
        if (is_alphanumeric(*rest.start) || *rest.start == '_' ||
            (*rest.start >= '-' && *rest.start <= '/'))
            continue;
        if (slice_starts_with(rest, TW_REDACTED_MARK))
            rest.start += strlen(TW_REDACTED_MARK) - 1;
        else if (ends_word(rest, is_script))
            break;

        const char *closer = is_one_of(*rest.start, "\"'")
                                 ? closing_quote(value_until(slice_head(rest, 256), '\n'))
                                 : rest.end;

        if (closer < rest.end && *closer == *rest.start)
            rest.start = closer;
        else if (*rest.start == '\\' && slice_length(rest) > 1 && rest.start[1] != '\n')
            rest.start++;
    }
    return rest.start;
}

struct slice value_at(struct slice rest, bool is_script)
{
    size_t quote = quote_length(rest);
    struct slice word = rest;

    if (quote) {
        const char *closer = closing_quote(rest);

        if (closer == rest.end || is_boundary(slice_from(rest, closer)))
            return (struct slice){rest.start + quote, closer};
        /* Then it closed an earlier string, as in print("token=" + name + "x"). */
        if (is_boundary(rest))
            return slice_head(rest, 0);
        rest.start = closer + quote;
    }
    word.end = word_end(rest, is_script);
    if (!is_script && !slice_has(word, "([{"))
        word.end = slice_skip_back(word, ")]};:,.&|`");
    return word;
}

struct slice value_until(struct slice rest, char closer)
{
    struct slice value = slice_until(rest, slice_find(rest, (char[]){'\n', '\r', closer, '\0'}));

    value.end -= slice_is_in(slice_tail(value, 2), "\\n") ? 2 : 0;
    return slice_until(value, slice_skip_back(value, value.end < rest.end ? " \\" : " "));
}

struct slice value_in_list(struct slice rest)
{
    for (const char *at = rest.start; at < rest.end; at++) {
        if (is_one_of(*at, ";&,") && starts_next_item(slice_from(rest, at)))
            return slice_until(rest, at);
    }
    return slice_until(rest, slice_skip_back(rest, ";"));
}
