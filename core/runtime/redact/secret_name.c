#include "runtime/redact/secret_name.h"

#include "runtime/redact/rules.h"
#include "runtime/redact/secret_value.h"

#define MIN_DOUBTFUL_VALUE 12

/* A name's letters in lower case, without a -D, and where its words end among them. */
struct words {
    char letters[MAX_NAME + 1];
    uint8_t ends[MAX_NAME];
    size_t count;
};

/* Whether a capital starts a word, as the T of "authToken" and of "APIToken" do. */
static bool starts_word(struct slice name, const char *at)
{
    if (at == name.start || !is_letter(at[-1]))
        return true;
    return is_capital(*at) &&
           (!is_capital(at[-1]) || (at + 1 < name.end && is_letter(at[1]) && !is_capital(at[1])));
}

static void words_init(struct words *words, struct slice name)
{
    size_t length = 0;

    name.start += slice_starts_with(name, "-D") ? 2 : 0;
    name = slice_tail(name, MAX_NAME);
    words->count = 0;
    for (const char *at = name.start; at < name.end; at++) {
        if (!is_letter(*at))
            continue;
        words->count += starts_word(name, at);
        words->letters[length++] = (char)(*at | 0x20);
        words->ends[words->count - 1] = length;
    }
    words->letters[length] = '\0';
}

/* An empty slice if there is no such word. */
static struct slice word_at(const struct words *words, size_t index)
{
    if (index >= words->count)
        return (struct slice){words->letters, words->letters};
    return (struct slice){words->letters + (index ? words->ends[index - 1] : 0),
                          words->letters + words->ends[index]};
}

static struct slice last_word(const struct words *words)
{
    return word_at(words, words->count - 1);
}

static bool has_word(const struct words *words, enum rule_kind kind)
{
    for (size_t i = 0; i < words->count; i++) {
        if (rules_have(kind, word_at(words, i)))
            return true;
    }
    return false;
}

/* What a secret part that ends at that letter makes of the name. It may be in the plural. */
static enum name_kind kind_of_part(const struct words *words, size_t end)
{
    for (size_t i = 0; i < words->count; i++) {
        if (words->ends[i] == end || (words->ends[i] == end + 1 && words->letters[end] == 's'))
            return i + 1 == words->count ? NAME_SECRET : NAME_MENTIONS;
    }
    return strncmp(words->letters + end, "iz", 2) == 0 ? NAME_HARMLESS : NAME_DOUBTFUL;
}

static enum name_kind kind_of_parts(const struct words *words)
{
    const char *parts = rules_from(RULE_NAME_PART)->words, *end = last_word(words).end;
    enum name_kind kind = NAME_HARMLESS;

    for (struct slice part; next_word(&parts, &part);) {
        for (const char *at = words->letters;
             (at = memmem(at, end - at, part.start, slice_length(part))); at++) {
            enum name_kind found = kind_of_part(words, at + slice_length(part) - words->letters);

            kind = found > kind ? found : kind;
        }
    }
    return kind;
}

static bool is_host(const struct words *words)
{
    return words->count > 1 && rules_have(RULE_DOMAIN_WORD, last_word(words)) &&
           !strstr(words->letters, "mirror");
}

bool name_is_host(struct slice name)
{
    struct words words;

    words_init(&words, name);
    return slice_has(name, ".") && is_host(&words);
}

static enum name_kind kind_of_words(const struct words *words, struct slice name)
{
    enum name_kind kind = kind_of_parts(words);

    if (kind == NAME_SECRET || rules_have(RULE_NAME_WORD, last_word(words)))
        return NAME_SECRET;
    if (slice_starts_with(name, "BUNDLE_") && slice_contains(name, "__") && is_host(words))
        return NAME_SECRET;
    if (kind == NAME_MENTIONS)
        return kind;
    /* Flags such as -pass-through are too common for such a word to count in lower case. */
    if (has_word(words, RULE_NAME_WORD))
        return slice_has(name, SMALL) ? NAME_DOUBTFUL : NAME_MENTIONS;
    return has_word(words, RULE_DOUBTFUL_WORD) ? NAME_DOUBTFUL : kind;
}

enum name_kind name_kind(struct slice name)
{
    struct words words;

    words_init(&words, name);
    return kind_of_words(&words, name);
}

/* Whether the name only describes a secret. A webhook's address is one, however. */
static bool is_about(const struct words *words, struct slice value)
{
    if (value_is_amount(value) && has_word(words, RULE_AMOUNT_WORD))
        return true;
    if (strstr(words->letters, "webhook") && slice_contains(value, "://"))
        return false;
    if (slice_is_in(last_word(words), "id ids fingerprint"))
        return !strstr(words->letters, "secretid");
    return rules_have(RULE_ABOUT_WORD, last_word(words)) &&
           (slice_has(value, "/_-") || !value_looks_random(value));
}

static bool is_doubtful_secret(const struct words *words, struct slice name, struct slice value)
{
    bool is_fingerprint = slice_has_only(value, DIGITS "xABCDEF") &&
                          (strstr(words->letters, "gpg") || slice_starts_with(name, "-"));

    if (slice_length(value) < MIN_DOUBTFUL_VALUE || has_word(words, RULE_PUBLIC_WORD) ||
        is_fingerprint || slice_contains(value, "://"))
        return false;
    if (!rules_have(RULE_DOUBTFUL_WORD, last_word(words)))
        return value_looks_random(value) ||
               (value_looks_generated(value) && slice_has_only(value, LETTERS DIGITS "+/="));
    if (slice_has(value, BLANKS) || (slice_has(value, "/") && !value_looks_random(value)))
        return false;
    return value_looks_generated(value) ||
           (!slice_has(name, SMALL "-") && words->count > 1 &&
            slice_is_in(last_word(words), "key salt") && !slice_has(value, "._"));
}

bool name_holds_secret(struct slice name, struct slice value)
{
    struct words words;

    words_init(&words, name);
    switch (kind_of_words(&words, name)) {
    case NAME_HARMLESS:
        return false;
    case NAME_DOUBTFUL:
        if (!is_doubtful_secret(&words, name, value))
            return false;
        break;
    case NAME_MENTIONS:
        /* Macros and options speak of tokens far more often than they hold one. */
        if (slice_starts_with(name, "-") && !value_looks_generated(value) &&
            !slice_is_in(last_word(&words), "string value key"))
            return false;
        break;
    case NAME_SECRET:
        /* The working directory, and a pass of a compiler. */
        if ((slice_is_in(name, "PWD OLD_PWD") && slice_starts_with(value, "/")) ||
            (slice_is_in(name, "PASS pass") && slice_length(value) < 6))
            return false;
    }
    /* As in --password=PASSWORD, or where one variable names another. */
    if (slice_has_only(value, CAPITAL "_") && name_kind(value) == NAME_SECRET)
        return false;
    return !value_is_harmless(value) && !is_about(&words, value);
}

bool name_is_switch(struct slice name)
{
    struct words words;

    words_init(&words, name);
    return rules_have(RULE_SWITCH_WORD, word_at(&words, 0)) ||
           slice_is_in(last_word(&words), "stdin prompt");
}
