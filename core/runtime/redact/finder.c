#include "runtime/redact/finder.h"

#include "runtime/redact/secret_name.h"

#include <fnmatch.h>

/* Only a URL is followed further than this, which keeps the work linear in the length of a text. */
#define MAX_VALUE 512

/* The most texts that are noted as harmless, and the longest. */
#define MAX_HARMLESS        2048
#define MAX_HARMLESS_LENGTH 4096

#define BEFORE_NAME BLANKS "=;&|(){'\"`,:?/"
#define AFTER_VALUE BLANKS QUOTES ";&|`,}"

/* A user name this long in a URL is taken for a token, as GitHub and others allow. */
#define MIN_TOKEN_AS_USER 20

/* Short flags mean a password only to some programs. */
static const struct password_flag {
    const char *programs; /* or subcommands */
    const char *flag;
    bool takes_next; /* the password may be the next word, and not only joined to the flag */
} password_flags[] = {
    {"sshpass login twine mongo mongosh mongodump", "-p", true},
    {"mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za", "-p", false},
    {"zip unzip sqlcmd", "-P", true},
    {"redis-cli valkey-cli", "-a", true},
    {"ldapsearch ldapadd ldapmodify", "-w", true},
    {"curl", "-b", true},
};

/* Tokens that their issuers mark with a prefix, and the least that follows it. */
static const struct {
    const char *prefix;
    size_t length;
} token_shapes[] = {
    {"ghp_", 30},     {"gho_", 30},   {"ghs_", 30},    {"ghu_", 30},  {"github_pat_", 30},
    {"glpat-", 20},   {"npm_", 36},   {"pypi-Ag", 30}, {"xoxb-", 20}, {"xoxp-", 20},
    {"sk_live_", 20}, {"sk-", 32},    {"hf_", 30},     {"AKIA", 16},  {"ASIA", 16},
    {"AIza", 35},     {"eyJhbG", 30}, {"eyJ0eX", 30},
};

static struct span ahead(const char *start, const char *end)
{
    return (struct span){start, end - start > MAX_VALUE ? start + MAX_VALUE : end};
}

/* Goes back from `end` over the bytes that are in the set, or over those that are not. */
static const char *back(struct span text, const char *end, const char *set, bool in_set)
{
    const char *limit = end - text.start > MAX_NAME ? end - MAX_NAME : text.start;

    while (end > limit && end[-1] && is_one_of(end[-1], set) == in_set)
        end--;
    return end;
}

/* The value at the start of that text: what is in quotes, or else the first word. */
static struct span value_at(struct span rest)
{
    const char *start = span_skip(rest, QUOTES);
    char closers[] = {start > rest.start ? start[-1] : '\0', '\\', '\n', '\0'};
    bool is_quoted = is_one_of(closers[0], "\"'");

    rest.start = start;
    return (struct span){start, span_find(rest, is_quoted ? closers : AFTER_VALUE)};
}

static void remember(struct finder *finder, struct span value)
{
    /* $TOKEN in a script is a reference to a secret, and not one. */
    if (span_starts_with(value, "$") && span_has_only(value, CAPITAL DIGITS "$_{}()"))
        return;
    if (known_values_add(&finder->known, value) < 0)
        finder->error = -ENOMEM;
}

/* A password in a URL is percent-encoded, and programs pass it on decoded. */
static void remember_decoded(struct finder *finder, struct span value)
{
    char decoded[MAX_VALUE];
    size_t length = 0;

    for (const char *at = value.start; at < value.end && length < sizeof(decoded); at++) {
        if (*at == '%' && value.end - at > 2 &&
            span_has_only((struct span){at + 1, at + 3}, DIGITS "abcdefABCDEF")) {
            decoded[length++] = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            decoded[length++] = *at;
        }
    }
    remember(finder, (struct span){decoded, decoded + length});
}

/* Hides the text from `start` on, and remembers the value, and the secret within it if it has one.
 */
static void hide(struct finder *finder, const char *start, struct span value)
{
    const char *colon = span_find(value, ":");

    if (!finder->first || start < finder->first)
        finder->first = start;
    remember(finder, value);
    if (span_has(value, "%"))
        remember_decoded(finder, value);
    if (colon < value.end && value_looks_generated((struct span){colon + 1, value.end}))
        remember(finder, (struct span){colon + 1, value.end});
}

/* The same for a value of unknown length. In "Bearer abc", the secret is the second word. */
static void hide_rest(struct finder *finder, struct span rest)
{
    struct span value = value_at(rest);
    struct span scheme = {value.start, span_find(value, " ")};

    if (span_is_in(scheme, "Bearer bearer Basic basic Token token Digest Negotiate ApiKey"))
        value =
            value_at((struct span){span_skip((struct span){scheme.end, rest.end}, " "), rest.end});
    hide(finder, rest.start, value);
}

/* The same for a value that is known to fill the rest of its text, spaces and all. */
static void hide_whole(struct finder *finder, struct span value)
{
    value = ahead(value.start, value.end);
    hide(finder, value.start, value);
    if (span_has(value, AFTER_VALUE) &&
        (span_has(value, QUOTES) || value_looks_generated(value_at(value)) ||
         span_is_in(value_at(value), "Bearer bearer Basic basic Token token")))
        hide_rest(finder, value);
}

static bool glob_matches(const struct finder *finder, struct span name)
{
    char text[MAX_NAME + 1];

    if (!finder->patterns.count || name.start >= name.end)
        return false;
    if (span_length(name) > MAX_NAME)
        name.start = name.end - MAX_NAME;
    *(char *)mempcpy(text, name.start, span_length(name)) = '\0';
    for (size_t i = 0; i < finder->patterns.count; i++) {
        if (fnmatch(finder->patterns.items[i], text, 0) == 0)
            return true;
    }
    return false;
}

/* Without memory it notes nothing, which costs only time. */
static void note_harmless(struct tw_intern *pool, struct span text)
{
    if (pool->count == MAX_HARMLESS)
        tw_intern_finish(pool);
    if (span_length(text) <= MAX_HARMLESS_LENGTH)
        tw_intern_add(pool, text.start, span_length(text));
}

static bool is_usual_secret(struct finder *finder, struct span name, struct span value)
{
    if (!finder->finds_usual ||
        tw_intern_find(&finder->harmless_names, name.start, span_length(name)))
        return false;
    if (name_may_hold_secret(name))
        return name_holds_secret(name, value);
    note_harmless(&finder->harmless_names, name);
    return false;
}

/* Whether NAME, -NAME, -DNAME or --NAME is one to hide. */
static bool is_secret(struct finder *finder, struct span name, struct span value)
{
    if (glob_matches(finder, name) || is_usual_secret(finder, name, value))
        return true;
    return span_length(name) > 2 && *name.start == '-' &&
           (glob_matches(finder, (struct span){name.start + 1, name.end}) ||
            glob_matches(finder, (struct span){name.start + 2, name.end}));
}

/* Whether only a prompt or indentation, or the start of a string, comes before the name. */
static bool opens_line(struct span text, const char *name)
{
    const char *start = back(text, name, " \t<>-", true);

    return start == text.start || is_one_of(start[-1], "\n\r\"'{,=");
}

/* NAME=x, make's NAME:=x and NAME+=x, CMake's NAME:STRING=x, name = "x" and "name" => "x". */
static void scan_assignment(struct finder *finder, struct span text, const char *equals)
{
    const char *end = back(text, equals, ":?+!", true), *type = back(text, end, CAPITAL, true);
    struct span rest = ahead(equals + 1, text.end), name;
    bool is_spaced = end > text.start && is_one_of(end[-1], " \t");

    if (type < end && type > text.start && type[-1] == ':' &&
        span_is_in((struct span){type, end}, "STRING BOOL PATH FILEPATH INTERNAL UNINITIALIZED"))
        end = type - 1;
    end = back(text, back(text, end, " \t", true), QUOTES "]", true);
    name = (struct span){back(text, end, BEFORE_NAME, false), end};
    if (is_spaced)
        rest.start = span_skip(rest, "> \t");

    struct span value = value_at(rest);
    /* A compiler's message may quote source code, such as `token = next();`. */
    if (is_spaced && value.start == rest.start && !opens_line(text, name.start) &&
        !value_looks_generated(value))
        return;
    if (!is_secret(finder, name, value))
        return;
    hide_rest(finder, rest);
    if (name.start == text.start && !span_has(rest, BLANKS))
        hide(finder, rest.start, rest);
}

/* The header "Name: x", and the "name": "x" of JSON and YAML. */
static void scan_colon(struct finder *finder, struct span text, const char *colon)
{
    const char *end = back(text, back(text, colon, " ", true), QUOTES, true);
    struct span name = {back(text, end, BEFORE_NAME, false), end},
                rest = ahead(colon + 1, text.end);
    const char *after_type = span_skip(rest, CAPITAL);
    bool is_quoted = end < colon && *end != ' ';

    if (rest.start == rest.end || is_one_of(*rest.start, ":=") ||
        (after_type < rest.end && *after_type == '=' && after_type + 1 < rest.end))
        return;
    /* Paths, as in "/opt/secret:/bin" and "token.c:12: error", are no names. */
    if (!is_quoted &&
        (*rest.start == '/' || (name.start > text.start && name.start[-1] == '/') ||
         span_has((struct span){span_length(name) > 4 ? end - 4 : name.start, end}, ".")))
        return;
    rest.start = span_skip(rest, " \t");
    if (rest.start < rest.end && !is_one_of(*rest.start, "\r\n") &&
        is_secret(finder, name, value_at(rest)) &&
        (is_quoted || opens_line(text, name.start) || value_looks_generated(value_at(rest))))
        hide_rest(finder, rest);
}

/* The "user:password@" that may start `rest`. The password may hold an @ or a slash of its own. */
static void scan_user_info(struct finder *finder, struct span rest)
{
    const char *colon = span_find(rest, ":/@?#" BLANKS);
    struct span user = {rest.start, colon}, after = {colon + (colon < rest.end), rest.end};
    const char *port_end = span_skip(after, DIGITS), *at = colon;

    if (colon == rest.end || span_starts_with(rest, "["))
        return;
    if (*colon == ':') {
        if (port_end > after.start && port_end < rest.end && is_one_of(*port_end, "/?#,"))
            return;
        after.end = span_find(after, BLANKS "\"");
        at = span_find(after, "@");
        if (at == after.end)
            return;
        after.end = span_find((struct span){at, after.end}, "/,");
        at = memrchr(at, '@', after.end - at);
        if (at > after.start)
            hide(finder, after.start, (struct span){after.start, at});
    } else if (*colon == '@') {
        /* The user may be an e-mail address. */
        after.end = span_find(after, "/" BLANKS);
        if (span_has(after, ":") && span_has(after, "@"))
            scan_user_info(finder, (struct span){span_find(after, ":"), after.end});
    }
    if (*at == '@' && (span_length(user) >= MIN_TOKEN_AS_USER ||
                       (at - colon <= 1 && value_looks_generated(user))))
        hide(finder, user.start, user);
}

/* A token in a URL may be thousands of bytes long, so only the next URL bounds the search. */
static void scan_url(struct finder *finder, struct span rest)
{
    const char *next = memmem(rest.start, span_length(rest), "://", strlen("://"));

    if (finder->finds_usual)
        scan_user_info(finder, (struct span){rest.start, next ? next : rest.end});
}

/* A proxy may be given without its scheme. */
static void scan_proxy(struct finder *finder, struct span proxy)
{
    if (!memmem(proxy.start, span_length(proxy), "://", strlen("://")))
        scan_user_info(finder, proxy);
}

/* <password>x</password> */
static void scan_element(struct finder *finder, struct span text, const char *bracket)
{
    struct span name = {back(text, bracket, LETTERS "_-.", true), bracket};
    struct span value = ahead(bracket + 1, text.end);

    if (name.start == text.start || name.start[-1] != '<')
        return;
    value.end = span_find(value, "<\n");
    if ((span_length(value) == MAX_VALUE ||
         span_starts_with((struct span){value.end, text.end}, "</")) &&
        is_secret(finder, name, value))
        hide(finder, value.start, value);
}

/* What gives itself away: "Bearer x", a private key, and tokens with a well-known prefix. */
static void scan_shapes(struct finder *finder, struct span rest)
{
    if (span_starts_with(rest, "Bearer ") || span_starts_with(rest, "bearer ")) {
        struct span token = value_at((struct span){rest.start + strlen("Bearer "), rest.end});

        if (span_length(token) >= 8 && !span_has_only(token, LETTERS))
            hide(finder, token.start, token);
    } else if (span_starts_with(rest, "PRIVATE KEY")) {
        rest.start = span_skip((struct span){span_find(rest, "-"), rest.end}, "-");
        if (rest.start < rest.end && rest.start[-1] == '-')
            hide(finder, rest.start, (struct span){rest.start, rest.start});
    }
    for (size_t i = 0; i < TW_COUNT_OF(token_shapes); i++) {
        if (*rest.start != *token_shapes[i].prefix ||
            !span_starts_with(rest, token_shapes[i].prefix))
            continue;

        struct span body = {rest.start + strlen(token_shapes[i].prefix), rest.end};
        body.end = span_skip(body, token_shapes[i].prefix[0] == 'n' ? LETTERS DIGITS
                                                                    : LETTERS DIGITS "_-");
        if (span_length(body) >= token_shapes[i].length && span_has(body, CAPITAL DIGITS))
            hide(finder, rest.start, (struct span){rest.start, body.end});
        return;
    }
}

/* The "user:password" of curl's -u. The "1000:1000" and "root:root" of other programs is none. */
static void scan_user_flag(struct finder *finder, struct span value)
{
    const char *colon = span_find(value, ":");
    struct span user = {value.start, colon}, password = {colon + (colon < value.end), value.end};
    bool repeats = span_length(user) == span_length(password) &&
                   memcmp(user.start, password.start, span_length(user)) == 0;

    if (colon == value.end || repeats || span_has_only(value, DIGITS ":") ||
        span_starts_with(password, "//") || span_starts_with(password, ":"))
        return;
    if (span_length(user) >= MIN_TOKEN_AS_USER || password.start == password.end)
        hide(finder, user.start, user);
    if (password.start < password.end)
        hide(finder, password.start, password);
}

static bool is_user_flag(struct span flag)
{
    return span_is_in(flag, "-U --user --proxy-user --userpwd") ||
           (span_length(flag) <= 7 && span_starts_with(flag, "-") && flag.end[-1] == 'u' &&
            span_has_only((struct span){flag.start + 1, flag.end}, LETTERS));
}

/* Whether the word before is a name that takes this one as its secret value. */
static bool follows_secret_name(struct finder *finder, const struct command_line *line,
                                struct span word)
{
    struct span name = line->previous;

    if (span_length(name) < 2 || span_starts_with(word, "--") ||
        (span_starts_with(word, "-") && !value_looks_generated(word)) || span_has(name, "=" BLANKS))
        return false;
    if (*name.start != '-') {
        /* As in `npm config set NAME x`, or the "login me password x" of a .netrc file. */
        return (span_is_in(line->before_previous, "set setenv config --global --local --add") ||
                (span_is_in(name, "password") && line->password_flag)) &&
               is_secret(finder, (struct span){back(name, name.end, "/:", false), name.end}, word);
    }
    /* A compiler's -DTOKEN, -Isecret, -lpasswd and -fno-token take no value. */
    return !is_one_of(name.start[1], CAPITAL "lfm") && !span_has(name, "/") &&
           is_secret(finder, name, word) && !name_is_switch(name, word);
}

static void scan_program_flags(struct finder *finder, struct command_line *line, struct span word)
{
    const struct password_flag *known = line->password_flag;
    struct span program = {back(word, word.end, "/", false), word.end};

    if (is_user_flag(line->previous))
        scan_user_flag(finder, word);
    else if (span_starts_with(word, "--user=") || span_starts_with(word, "--proxy-user="))
        scan_user_flag(finder, (struct span){span_find(word, "=") + 1, word.end});
    else if (span_starts_with(word, "-u") &&
             !span_has((struct span){word.start, span_find(word, ":")}, "=,"))
        scan_user_flag(finder, (struct span){word.start + 2, word.end});
    else if (span_is_in(line->previous, "-x --proxy"))
        scan_proxy(finder, word);

    if (known && known->takes_next && span_is_in(line->previous, known->flag)) {
        hide_whole(finder, word);
        line->password_flag = NULL;
    } else if (known && span_starts_with(word, known->flag) && span_length(word) > 2) {
        hide_whole(finder, (struct span){word.start + 2, word.end});
    } else if (line->has_cargo && known && *word.start != '-' &&
               !span_is_in(line->previous, "--registry")) {
        hide_whole(finder, word); /* cargo login TOKEN */
        line->has_cargo = false;
    }
    line->has_cargo |= span_is_in(program, "cargo");
    for (size_t i = 0; i < TW_COUNT_OF(password_flags); i++) {
        if (span_is_in(program, password_flags[i].programs))
            line->password_flag = &password_flags[i];
    }
}

void finder_scan_word(struct finder *finder, struct command_line *line, struct span word)
{
    word = ahead(word.start, word.end);
    if (word.start == word.end)
        return;
    if (follows_secret_name(finder, line, word))
        hide_whole(finder, word);
    if (finder->finds_usual)
        scan_program_flags(finder, line, word);
    line->before_previous = line->previous;
    line->previous = word;
}

/* Takes the text for a script or a response file. A quote that does not close is only a byte. */
static void scan_words(struct finder *finder, struct span text)
{
    struct command_line line = {0};

    while ((text.start = span_skip(text, BLANKS "\\")) < text.end) {
        struct span word = {text.start, span_find(text, BLANKS)},
                    rest = ahead(text.start, text.end);
        const char *closer = memchr(rest.start + 1, *rest.start, span_length(rest) - 1);

        text.start = word.end;
        if (is_one_of(*word.start, "\"'") && closer && closer >= word.end &&
            span_starts_with(line.previous, "-"))
            word.end = closer;
        word.start = span_skip(word, "\"'[(");
        word.end = back(word, word.end, "\"';,)]", true);
        finder_scan_word(finder, &line, word);
    }
}

void finder_scan_text(struct finder *finder, struct span text)
{
    bool has_words = false;

    for (const char *at = text.start; at < text.end; at++) {
        if (*at == '=') {
            scan_assignment(finder, text, at);
        } else if (*at == ':' && span_starts_with((struct span){at, text.end}, "://")) {
            scan_url(finder, (struct span){at + strlen("://"), text.end});
        } else if (*at == ':') {
            scan_colon(finder, text, at);
        } else if (*at == '>') {
            scan_element(finder, text, at);
        } else if (*at == ' ' || *at == '\n' || *at == '\t') {
            has_words = true;
        } else if (finder->finds_usual && is_letter(*at) &&
                   (at == text.start || !is_alphanumeric(at[-1]))) {
            scan_shapes(finder, ahead(at, text.end));
        }
    }
    if (has_words)
        scan_words(finder, text);
}

void finder_scan_variable(struct finder *finder, struct span entry)
{
    struct span name = {entry.start, span_find(entry, "=")};
    struct span value = ahead(name.end + (name.end < entry.end), entry.end);

    if (tw_intern_find(&finder->harmless_variables, entry.start, span_length(entry)))
        return;
    if (name.end < entry.end && is_secret(finder, name, value))
        hide_whole(finder, value);
    if (finder->finds_usual && span_length(name) >= 5 &&
        span_is_in((struct span){name.end - 5, name.end}, "proxy PROXY"))
        scan_proxy(finder, value);
    finder_scan_text(finder, entry);
    if (!finder->first)
        note_harmless(&finder->harmless_variables, entry);
}

void finder_scan_member(struct finder *finder, struct span key, struct span value, bool by_glob)
{
    value = ahead(value.start, value.end);
    if ((by_glob && glob_matches(finder, key)) || is_usual_secret(finder, key, value))
        hide_whole(finder, value);
}

void finder_finish(struct finder *finder)
{
    strings_finish(&finder->patterns);
    tw_intern_finish(&finder->harmless_variables);
    tw_intern_finish(&finder->harmless_names);
    known_values_finish(&finder->known);
}
