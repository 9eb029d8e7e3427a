#include "runtime/redact/named_values.h"

#include "runtime/redact/rules.h"
#include "runtime/redact/secret_value.h"

#define NAME_BYTES LETTERS DIGITS "_.-"

/* The text before that place, as far as a name can reach. */
static struct slice before(struct text text, const char *end)
{
    return slice_tail(slice_until(text.all, end), MAX_NAME);
}

static struct slice name_before(struct text text, const char *end)
{
    while (end > text.all.start && (end[-1] == ']' || is_one_of(end[-1], QUOTES)))
        end--;

    struct slice name = {end, end}, earlier = before(text, end);
    while (name.start > earlier.start &&
           (is_alphanumeric(name.start[-1]) || is_one_of(name.start[-1], "_.-")))
        name.start--;
    return name;
}

/* In {"name": "TOKEN", "value": "x"} and key="token" value="x", the name stands further back. */
static struct slice real_name(struct text text, struct slice name)
{
    if (!slice_is_in_any_case(name, "value parametervalue"))
        return name;
    return name_before(text, slice_skip_back(before(text, name.start), BLANKS QUOTES ","));
}

/* Whether only a prompt or indentation, or the start of a string, comes before the name. */
static bool opens_line(struct text text, struct slice name)
{
    struct slice earlier =
        slice_until(text.all, slice_skip_back(before(text, name.start), " \t<>-"));

    return earlier.start == earlier.end || slice_ends_with_any(earlier, "\n\r\"'{,=");
}

/* The word at the start of `rest`, and in "Bearer x" the second word too. */
static struct slice word_at(struct text text, struct slice rest)
{
    struct slice value = value_at(rest, text.kind == TEXT_SCRIPT),
                 next = slice_from(rest, value.end);

    if (slice_starts_with(next, " ") && rules_have(RULE_SCHEME, value))
        value.end = value_at(slice_from(next, next.start + 1), text.kind == TEXT_SCRIPT).end;
    return value;
}

/* The quote that was opened just before a name, as in -e 'NAME=a b', or else 0. */
static char quote_before(struct text text, struct slice name)
{
    struct slice earlier = before(text, name.start);

    return (char)(slice_ends_with_any(earlier, "\"'") ? earlier.end[-1] : '\0');
}

/* Whether the name starts an argument, or the value of its flag, so that blanks do not end it. */
static bool starts_argument(struct text text, struct slice name)
{
    struct slice earlier = slice_until(text.all, name.start);

    return text.kind == TEXT_ARGUMENT &&
           (earlier.start == earlier.end ||
            (slice_length(earlier) < MAX_NAME && slice_starts_with_any(earlier, "-/") &&
             slice_ends_with_any(earlier, "=:") && !slice_has(earlier, BLANKS)));
}

static struct slice assigned_value(struct text text, struct slice name, struct slice rest)
{
    struct slice earlier = before(text, name.start), value = word_at(text, rest);
    char quote = quote_before(text, name);
    bool is_flag = slice_starts_with(name, "-");

    if (value.start > rest.start || rest.start > name.end + 1)
        return value;
    if (slice_starts_with(rest, "{") && slice_ends_with_any(earlier, ";"))
        return value_until(slice_from(rest, rest.start + 1), '}');
    if (starts_argument(text, name))
        return is_flag ? rest : value_in_list(rest);
    if (quote && !slice_starts_with(slice_tail(earlier, 3), "c "))
        return is_flag ? value_until(rest, quote) : value_in_list(value_until(rest, quote));
    /* The values of a connection string may have blanks. */
    if (slice_ends_with_any(earlier, ";") && text.kind != TEXT_SCRIPT) {
        struct slice item = value_until(rest, ';');

        return slice_has(item, "\"'=") || (item.end < rest.end && *item.end != ';') ? value : item;
    }
    return value;
}

/* A compiler's message or a traceback may quote source code, such as `token = next();`. */
static bool is_code(struct text text, struct slice name, struct slice value, bool is_spaced)
{
    struct slice earlier = before(text, name.start), after = slice_from(text.all, value.end);
    struct slice callee = slice_until(value, slice_skip(value, LETTERS "_.:>-"));

    if (slice_ends_with_any(earlier, "$"))
        return !value_looks_generated(value);
    if (slice_ends_with_any(before(text, value.start), "\"'"))
        return slice_starts_with_any(value, BLANKS ",)") && !value_looks_generated(value);
    if (text.kind == TEXT_ARGUMENT)
        return false;
    if (slice_starts_with_any(slice_from(value, callee.end), "([") && slice_has(name, SMALL))
        return true;
    if (value_looks_generated(value))
        return false;
    if (is_spaced)
        return !opens_line(text, name) || slice_has(value, ".") ||
               name_kind(value) != NAME_HARMLESS || slice_starts_with_any(after, ";, ");
    return callee.end == value.end && slice_has(name, SMALL) &&
           (slice_ends_with_any(earlier, "(") || slice_starts_with_any(after, ",)"));
}

/* Where the name before an equals sign ends. */
static const char *before_operator(struct text text, const char *equals)
{
    const char *end = equals > text.all.start && is_one_of(equals[-1], ":?+") ? equals - 1 : equals;
    struct slice type = {end, end};

    while (type.start > text.all.start && end - type.start < 16 && is_capital(type.start[-1]))
        type.start--;
    if (slice_ends_with_any(before(text, type.start), ":") &&
        slice_is_in(type, "STRING BOOL PATH FILEPATH INTERNAL UNINITIALIZED"))
        return type.start - 1;
    return end;
}

const char *scan_assignment(struct finder *finder, struct text text, const char *equals)
{
    const char *sign = before_operator(text, equals);
    const char *end = slice_skip_back(before(text, sign), " \t");
    struct slice name = real_name(text, name_before(text, end));
    struct slice rest = slice_from(text.all, equals + 1);

    if (finder_name_kind(finder, name) == NAME_HARMLESS || slice_starts_with(rest, "="))
        return rest.start;
    if (end < sign || slice_starts_with(rest, ">"))
        rest.start = slice_skip(slice_head(rest, MAX_JUDGED), "> \t");

    struct slice value = assigned_value(text, name, slice_head(rest, MAX_JUDGED));
    if (is_code(text, name, value, end < sign) || !finder_is_secret(finder, name, value))
        return equals + 1;
    value = assigned_value(text, name, rest);
    finder_hide(finder, value);
    return value.end;
}

/* Whether all the rest of the line is the secret, as it is for a header or a passphrase. */
static bool takes_line(struct slice name)
{
    return slice_is_in_any_case(slice_tail(name, 13), "authorization") ||
           slice_is_in_any_case(slice_tail(name, 6), "cookie") ||
           slice_is_in(slice_tail(name, 8), "password PASSWORD ssphrase SSPHRASE");
}

/* Whether a value is all that its line or its item has, unlike the first word of a sentence. */
static bool is_alone(struct text text, struct slice name, struct slice value)
{
    struct slice line = value_until(slice_head(slice_from(text.all, value.end), MAX_JUDGED), '#');

    return line.start == line.end || slice_starts_with_any(line, QUOTES) ||
           (slice_starts_with_any(line, ",}") && slice_starts_with_any(name, SMALL));
}

/* Without quotes, a colon follows a name in much that is no setting, such as "passwd:amd64". */
static bool is_bare_label(struct text text, struct slice name, struct slice value, bool is_spaced)
{
    struct slice earlier = before(text, name.start);
    bool is_header = slice_has(name, CAPITAL) && (slice_has(name, "-") || takes_line(name));
    bool is_code = slice_starts_with(slice_from(text.all, value.end), ";");

    if (slice_ends_with_any(earlier, "/$:") || slice_is_in(name, "PASS") ||
        slice_has(slice_tail(name, 4), ".") || slice_starts_with_any(value, BLANKS ",)"))
        return false;
    if (!is_spaced && !is_header)
        return value_looks_random(value);
    if (value_looks_generated(value) &&
        !slice_has(slice_until(value, slice_skip_back(value, "=")), "=("))
        return true;
    return opens_line(text, name) &&
           (is_header || is_alone(text, name, value) || (takes_line(name) && !is_code));
}

/* As in "name": "x", and not in the message: cannot open 'name': No such file. */
static bool is_quoted_label(struct text text, struct slice label, struct slice value)
{
    if (!slice_ends_with_any(before(text, label.start), "\"'"))
        return false;
    if (slice_ends_with_any(before(text, value.start), "\"'"))
        return !slice_starts_with_any(value, BLANKS);
    return value_looks_generated(value) || value_is_amount(value);
}

static struct slice labelled_value(struct text text, struct slice name, struct slice rest)
{
    struct slice value = word_at(text, rest);
    bool is_quoted = name.end < text.all.end && is_one_of(*name.end, QUOTES);

    if (value.start == rest.start && !is_quoted && takes_line(name) && opens_line(text, name) &&
        (text.kind != TEXT_SCRIPT || quote_before(text, name)))
        return value_until(rest, quote_before(text, name));
    return value;
}

const char *scan_label(struct finder *finder, struct text text, const char *colon)
{
    const char *end = slice_skip_back(before(text, colon), " ");
    struct slice label = name_before(text, end), name = real_name(text, label);
    struct slice rest = slice_from(text.all, colon + 1);

    if (finder_name_kind(finder, name) == NAME_HARMLESS || slice_starts_with_any(rest, ":=") ||
        before_operator(text, slice_find(slice_head(rest, 16), "=")) == colon)
        return rest.start;
    /* The default in ${TOKEN:-x} */
    if (slice_starts_with(rest, "-") && slice_ends_with_any(before(text, name.start), "{"))
        rest = value_until(slice_head(slice_from(rest, rest.start + 1), MAX_JUDGED), '}');
    rest.start = slice_skip(slice_head(rest, MAX_JUDGED), " \t");

    struct slice value = word_at(text, slice_head(rest, MAX_JUDGED));
    bool is_label = label.end < end ? is_quoted_label(text, label, value)
                                    : is_bare_label(text, name, value, rest.start > colon + 1);
    if (!is_label || slice_starts_with_any(rest, "{[|") || value.start == value.end ||
        (finder_name_kind(finder, name) != NAME_SECRET && label.end == end &&
         !value_looks_random(value) && !slice_has(name, CAPITAL)) ||
        !finder_is_secret(finder, name, value))
        return colon + 1;
    value = labelled_value(text, name, rest);
    finder_hide(finder, value);
    return value.end;
}

const char *scan_element(struct finder *finder, struct text text, const char *bracket)
{
    struct slice name = name_before(text, bracket), value = slice_from(text.all, bracket + 1);

    if (!slice_ends_with_any(before(text, name.start), "<") ||
        finder_name_kind(finder, name) == NAME_HARMLESS)
        return value.start;
    value.end = slice_find(value, "<\n");
    if (!slice_starts_with(slice_from(text.all, value.end), "</") ||
        !finder_is_secret(finder, name, value))
        return value.start;
    finder_hide(finder, value);
    return value.end;
}
