#include "runtime/redact/secret_name.h"

#include <tracewire/sdk/base/array.h>

/* These count anywhere in a name, whatever separates their letters. */
static const char *const secret_parts[] = {
    "token",      "secret",     "password",  "passwd",        "passphrase",  "passcode",
    "credential", "apikey",     "accesskey", "authorization", "privatekey",  "privkey",
    "authkey",    "signingkey", "sshkey",    "encryptionkey", "deploykey",   "licensekey",
    "masterkey",  "accountkey", "webhook",   "otlpheaders",   "logsheaders", "tracesheaders",
};

/* These count only as whole words, since AUTHOR and BYPASS hold no secret. */
#define SECRET_WORDS                                                                               \
    "auth oauth bearer cookie cookies cred creds jwt otp pass pat pw pwd pswd psk dbpass keypass " \
    "pgpass sshpass storepass passin passout"

/* These count as a name's last word, and only if the value is long and is no path. */
#define DOUBTFUL_WORDS     "key keys sig signature session sessionid salt dsn"
#define MIN_DOUBTFUL_VALUE 12

/* With one of these, a name says something about a secret, and its value is of that sort. */
#define AMOUNT_WORDS                                                                               \
    "max min num len length size sz count limit ttl timeout lifetime expiry bits bytes width "     \
    "depth rounds retries version port debug enabled disabled required support"
#define SWITCH_WORDS "no have has use with without enable disable allow skip need require ask"
#define PLACE_WORDS  "file files filename path dir directory sock socket program h"
#define SORT_WORDS   "type t mode method scheme helper provider store prompt stdin user username"

/* A name in lower case: as words with a space after each, and as its letters alone. */
struct words {
    char text[2 * MAX_NAME + 2];
    char letters[MAX_NAME + 1];
    struct span first, last;
    bool has_lower_case;
};

/* Whether a capital starts a word, as the T of "authToken" and of "APIToken" do. */
static bool starts_word(struct span name, const char *at)
{
    if (at == name.start || !is_capital(*at) || !is_letter(at[-1]))
        return false;
    return !is_capital(at[-1]) || (at + 1 < name.end && is_letter(at[1]) && !is_capital(at[1]));
}

static void words_init(struct words *words, struct span name)
{
    char *text = words->text, *letters = words->letters;

    if (span_length(name) > MAX_NAME)
        name.start = name.end - MAX_NAME;
    words->has_lower_case = false;
    words->last = (struct span){text, text};
    for (const char *at = name.start; at < name.end; at++) {
        if (!is_letter(*at))
            continue;
        if (text > words->text && (!is_letter(at[-1]) || starts_word(name, at))) {
            *text++ = ' ';
            words->last.start = text;
        }
        words->has_lower_case |= !is_capital(*at);
        *text++ = *letters++ = (char)(*at | 0x20);
    }
    *text = *letters = '\0';
    words->last.end = text;
    words->first = (struct span){words->text, strchrnul(words->text, ' ')};
}

static bool has_word(const struct words *words, const char *wanted)
{
    for (const char *at = words->text, *end; at < words->last.end; at = end + 1) {
        end = strchrnul(at, ' ');
        if (span_is_in((struct span){at, end}, wanted))
            return true;
    }
    return false;
}

static bool has_secret_part(const struct words *words)
{
    for (size_t i = 0; i < TW_COUNT_OF(secret_parts); i++) {
        for (const char *at = words->letters; (at = strstr(at, secret_parts[i])); at++) {
            if (strncmp(at, "tokeniz", 7) != 0 || !strstr(words->text, "tokeniz"))
                return true;
        }
    }
    return false;
}

bool value_is_boolean(struct span value)
{
    return span_is_in(value, "0 1 on off yes no true false null none On Off Yes No True False None "
                             "ON OFF YES NO TRUE FALSE NULL NONE");
}

bool value_looks_generated(struct span value)
{
    return span_length(value) >= 8 && span_has(value, DIGITS) && span_has(value, LETTERS);
}

/* Such as 64, 0x40, 30s, 4096UL or (1<<16). */
static bool value_is_amount(struct span value)
{
    const char *number = span_skip(value, "(-");

    if (value_is_boolean(value))
        return true;
    if (number == value.end || !is_digit(*number) || span_length(value) > 12)
        return false;
    if (span_starts_with(value, "0x"))
        return span_has_only(value, DIGITS "xabcdefABCDEFuUlL");
    return span_has_only(value, DIGITS "()<*+-. uUlLkKMGsmhd");
}

static bool value_is_path(struct span value)
{
    return span_has_only(value, LETTERS DIGITS "/._-~<>") && span_length(value) > 0 &&
           (is_one_of(*value.start, "/.~") ||
            (span_length(value) > 5 && span_has((struct span){value.end - 5, value.end}, ".")) ||
            !span_has(value, DIGITS CAPITAL));
}

static bool only_describes(const struct words *words, struct span name, struct span value)
{
    bool is_macro = span_starts_with(name, "-D");

    if (value_is_amount(value) &&
        (has_word(words, AMOUNT_WORDS) || (value_is_boolean(value) && span_length(value) > 1) ||
         (has_word(words, SWITCH_WORDS) && value_is_boolean(value)) ||
         (is_macro && span_length(value) <= 3)))
        return true;
    if (span_is_in(words->last, PLACE_WORDS))
        return value_is_path(value);
    if (span_is_in(words->first, PLACE_WORDS) && span_starts_with(value, "/"))
        return value_is_path(value) && !span_has(value, CAPITAL);
    if (span_is_in(words->last, AMOUNT_WORDS) && is_macro)
        return span_has_only(value, CAPITAL "_"); /* another macro, as in TOKEN_MAX=PATH_MAX */
    return span_is_in(words->last, SORT_WORDS) &&
           (span_has_only(value, LETTERS "_-:. ") || (is_macro && span_has(value, "_")));
}

static struct span without_define(struct span name)
{
    return (struct span){name.start + (span_starts_with(name, "-D") ? 2 : 0), name.end};
}

bool name_holds_secret(struct span name, struct span value)
{
    struct words words;

    if (span_length(value) >= 2 && is_one_of(*value.start, "\"'") && value.end[-1] == *value.start)
        value = (struct span){value.start + 1, value.end - 1};
    words_init(&words, without_define(name));
    if (has_secret_part(&words))
        return !only_describes(&words, name, value);
    /* A lower-case name must end in the word, because of flags such as -pass-through. */
    if (words.has_lower_case ? span_is_in(words.last, SECRET_WORDS)
                             : has_word(&words, SECRET_WORDS))
        return !only_describes(&words, name, value) &&
               !(span_is_in(words.last, "pwd") && span_starts_with(value, "/")) &&
               !(span_length(value) == 1 && is_digit(*value.start));
    return span_is_in(words.last, DOUBTFUL_WORDS) && span_length(value) >= MIN_DOUBTFUL_VALUE &&
           !(value_is_path(value) && span_has(value, "/."));
}

bool name_may_hold_secret(struct span name)
{
    struct words words;

    words_init(&words, without_define(name));
    return has_secret_part(&words) || has_word(&words, SECRET_WORDS " " DOUBTFUL_WORDS);
}

bool name_is_switch(struct span name, struct span next)
{
    struct words words;

    words_init(&words, name);
    return (span_is_in(words.first, SWITCH_WORDS) && !value_looks_generated(next)) ||
           span_is_in(words.last, "stdin prompt");
}
