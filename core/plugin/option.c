#include "plugin/option.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KEY 255

bool parse_bool(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

    for (size_t i = 0; i < TW_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *parse_leading_int(const char *text, int64_t *value)
{
    char *end;

    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno || end == text || isspace((unsigned char)*text) ? NULL : end;
}

static bool parse_int(const char *text, int64_t *value)
{
    const char *rest = parse_leading_int(text, value);

    return rest && !*rest;
}

bool parse_size(const char *text, int64_t *value)
{
    static const char units[] = "KMG";
    const char *rest = parse_leading_int(text, value), *unit;
    int shift = 0;

    if (!rest || *value < 0)
        return false;
    rest += *rest == ' ';
    unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        shift = 10 * (int)(unit - units + 1);
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || *value > INT64_MAX >> shift)
        return false;
    *value <<= shift;
    return true;
}

/*
 * The word of "a|b|c" that the text means, and its length; NULL if none. YAML tools rewrite on and
 * off as true and false, so any spelling of a boolean matches any other.
 */
static const char *find_choice(const char *choices, const char *text, size_t *length)
{
    const char *alike = NULL;
    bool wanted, given;

    for (const char *word = choices; *word; word += *length + (word[*length] == '|')) {
        char copy[8];

        *length = strcspn(word, "|");
        if (strlen(text) == *length && strncasecmp(word, text, *length) == 0)
            return word;
        snprintf(copy, sizeof(copy), "%.*s", (int)*length, word);
        if (parse_bool(copy, &wanted) && parse_bool(text, &given) && wanted == given)
            alike = word;
    }
    *length = alike ? strcspn(alike, "|") : 0;
    return alike;
}

/* What the text should have been; NULL if it is that. */
static const char *expectation(const struct tw_option *option, const char *text)
{
    int64_t number;
    size_t length;
    bool flag;

    switch (option->type) {
    case TW_OPTION_BOOL:
        return parse_bool(text, &flag) ? NULL : "true or false";
    case TW_OPTION_INT:
        return parse_int(text, &number) ? NULL : "a whole number";
    case TW_OPTION_SIZE:
        return parse_size(text, &number) ? NULL : "a size such as 4096, 64K or 8M";
    case TW_OPTION_CHOICE:
        return find_choice(option->value_name, text, &length) ? NULL : option->value_name;
    case TW_OPTION_MAP:
        length = strcspn(text, "=");
        return length && length <= MAX_KEY && text[length] ? NULL : "KEY=VALUE";
    default:
        return NULL;
    }
}

int option_check(const struct tw_option *option, const char *text, struct error *error)
{
    const char *expected = expectation(option, text);

    if (!expected)
        return 0;
    return error_set(error, -EINVAL, "'%s' takes %s, not '%.100s'", option->name, expected, text);
}

bool option_takes_many(const struct tw_option *option)
{
    return option->type == TW_OPTION_LIST || option->type == TW_OPTION_MAP;
}

static void build_one(const struct tw_option *option, const char *text, struct tw_builder *builder)
{
    char key[MAX_KEY + 1];
    int64_t number = 0;
    bool flag = false;
    size_t length;

    switch (option->type) {
    case TW_OPTION_BOOL:
        parse_bool(text, &flag);
        tw_build_bool(builder, option->name, flag);
        break;
    case TW_OPTION_INT:
    case TW_OPTION_SIZE:
        (option->type == TW_OPTION_INT ? parse_int : parse_size)(text, &number);
        tw_build_int(builder, option->name, number);
        break;
    case TW_OPTION_CHOICE:
        text = find_choice(option->value_name, text, &length);
        tw_build_bytes(builder, option->name, text, length);
        break;
    case TW_OPTION_MAP:
        length = strcspn(text, "=");
        snprintf(key, sizeof(key), "%.*s", (int)length, text);
        tw_build_string(builder, key, text + length + 1);
        break;
    default:
        tw_build_string(builder, option->name, text);
    }
}

void option_build(const struct tw_option *option, const struct strings *texts,
                  struct tw_builder *builder)
{
    const char *fallback = option->default_value;

    if (!fallback && option->type == TW_OPTION_BOOL)
        fallback = "false";
    if (!texts->count && !fallback)
        return;
    if (option_takes_many(option))
        (option->type == TW_OPTION_MAP ? tw_build_map : tw_build_list)(builder, option->name);
    if (!texts->count)
        build_one(option, fallback, builder);
    for (size_t i = 0; i < texts->count; i++)
        build_one(option, texts->items[i], builder);
    if (option_takes_many(option))
        tw_build_close(builder);
}
