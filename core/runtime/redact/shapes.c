#include "runtime/redact/shapes.h"

#include "runtime/redact/rules.h"
#include "runtime/redact/secret_value.h"

/* A user name this long in a URL is taken for a token, as GitHub and others allow. */
#define MIN_TOKEN_AS_USER 20

#define PRIVATE_KEY "PRIVATE KEY"
#define ORACLE      "oracle:thin:"

static void prepare_words(struct finder *finder, const char *words)
{
    for (struct slice word; next_word(&words, &word);) {
        /* A marker of three bytes takes its fourth from the token. */
        const char *fourth = slice_length(word) > 3 ? (char[]){word.start[3], '\0'} : TOKEN_BYTES;

        for (; *fourth; fourth++) {
            const char start[] = {word.start[0], word.start[1], word.start[2], *fourth};

            finder->marker_starts[marker_start(start)] = true;
        }
    }
}

void shapes_prepare(struct finder *finder)
{
    for (const struct rule *rule = rules_from(RULE_TOKEN); rule->kind <= RULE_PHRASE; rule++)
        prepare_words(finder, rule->words);
    prepare_words(finder, "Bearer bearer PRIVATE");
}

static bool starts_with_marker(struct slice text, const struct rule *rule, struct slice marker)
{
    size_t length = slice_length(marker);

    for (size_t i = 0; i < length && length <= slice_length(text); i++) {
        bool is_space = rule->kind == RULE_PHRASE && is_one_of(marker.start[i], rule->bytes);

        if (text.start[i] != (is_space ? ' ' : marker.start[i]))
            return false;
    }
    return length <= slice_length(text);
}

/* The secret that a marker gives away, or an empty slice. `rest` follows the marker. */
static struct slice marked_secret(const struct rule *rule, const char *marker, struct slice rest)
{
    struct slice none = slice_head(rest, 0), body = none;

    if (rule->kind == RULE_PHRASE) {
        body = value_at(slice_head(rest, MAX_JUDGED), false);
        return slice_starts_with_any(rest, "'\\") && body.start > rest.start &&
                       !slice_starts_with_any(body, BLANKS) && !value_is_harmless(body)
                   ? body
                   : none;
    }
    if (rule->kind == RULE_URL) {
        body.end = slice_skip(rest, LETTERS DIGITS "/_-:@");
        return slice_length(body) >= rule->count ? body : none;
    }
    while (body.end < rest.end &&
           (is_alphanumeric(*body.end) || (rule->bytes && is_one_of(*body.end, rule->bytes))))
        body.end++;
    body.end = slice_skip_back(body, ".");
    return slice_length(body) >= rule->count &&
                   slice_has(slice_head(body, MAX_JUDGED), CAPITAL DIGITS)
               ? slice_from(body, marker)
               : none;
}

/* What follows the first line of a key in PEM, up to its last line. */
static struct slice private_key_body(struct slice rest)
{
    struct slice line = slice_head(rest, strlen(PRIVATE_KEY " BLOCK-----"));
    const char *dashes = slice_find(line, "-");

    if (!slice_starts_with(slice_from(line, dashes), "-----"))
        return slice_head(rest, 0);
    rest.start = slice_skip(slice_from(rest, dashes + strlen("-----")), BLANKS);
    rest.end = slice_find_text(rest, "-----END");
    return slice_until(rest, slice_skip_back(rest, BLANKS));
}

static struct slice find_marked(struct slice rest)
{
    if (slice_starts_with(rest, "Bearer ") || slice_starts_with(rest, "bearer ")) {
        struct slice token = slice_from(rest, rest.start + strlen("Bearer "));

        token.end = slice_skip(token, TOKEN_BYTES ".~");
        token.end = slice_skip_back(token, ".");
        if (slice_length(token) >= 8 && !slice_has_only(token, LETTERS))
            return token;
    }
    for (const struct rule *rule = rules_from(RULE_TOKEN); rule->kind <= RULE_PHRASE; rule++) {
        const char *words = rule->words;

        for (struct slice word; next_word(&words, &word);) {
            if (!starts_with_marker(rest, rule, word))
                continue;

            struct slice secret =
                marked_secret(rule, rest.start, slice_from(rest, rest.start + slice_length(word)));
            if (secret.start < secret.end)
                return secret;
        }
    }
    return slice_head(rest, 0);
}

/* Whether "-----BEGIN RSA " or the like comes before that place. */
static bool follows_begin(struct slice text, const char *at)
{
    struct slice earlier = slice_tail(slice_until(text, at), strlen("BEGIN ENCRYPTED "));

    return slice_contains(earlier, "BEGIN ");
}

const char *scan_marker(struct finder *finder, struct slice text, const char *at)
{
    struct slice rest = slice_from(text, at);
    struct slice secret = slice_starts_with(rest, PRIVATE_KEY) && follows_begin(text, at)
                              ? private_key_body(rest)
                              : find_marked(rest);

    if (secret.start == secret.end)
        return at + 1;
    finder_hide(finder, secret);
    return secret.end;
}

static void hide_unless_reference(struct finder *finder, struct slice secret)
{
    if (!value_is_reference(secret))
        finder_hide(finder, secret);
}

/* A password may hold an @ or a slash of its own, but so may the path after a host. */
static const char *last_at_sign(struct slice rest)
{
    struct slice host = slice_until(rest, slice_find(rest, "/,"));
    struct slice path = slice_from(rest, host.end);

    if (!slice_has(host, ".:") && !slice_contains(path, "/@") && slice_has(path, "@"))
        return slice_find(path, "@");
    return memrchr(host.start, '@', slice_length(host));
}

void scan_user_info(struct finder *finder, struct slice rest)
{
    const char *colon = slice_find(rest, ":/@?#" BLANKS);
    struct slice user = {rest.start, colon}, after = {colon + (colon < rest.end), rest.end};
    const char *port_end = slice_skip(after, DIGITS), *at = colon;

    if (colon == rest.end || slice_starts_with(rest, "["))
        return;
    if (*colon == ':') {
        if (port_end > after.start && port_end < rest.end && is_one_of(*port_end, "/?#,;"))
            return;
        after.end = slice_find(after, BLANKS "\"");
        at = slice_find(after, "@");
        if (at == after.end)
            return;
        at = last_at_sign(slice_from(after, at));
        hide_unless_reference(finder, slice_until(after, at));
    } else if (*colon == '@') {
        /* The user may be an e-mail address. */
        after.end = slice_find(after, "/" BLANKS);
        if (slice_has(after, ":") && slice_has(slice_from(after, slice_find(after, ":")), "@"))
            scan_user_info(finder, slice_from(after, slice_find(after, ":")));
    }
    if (*at == '@' && (slice_length(user) >= MIN_TOKEN_AS_USER || at - colon <= 1) &&
        value_looks_generated(user))
        hide_unless_reference(finder, user);
}

void scan_bare_user_info(struct finder *finder, struct slice text, const char *at_sign)
{
    struct slice word = slice_tail(slice_until(text, at_sign), MAX_NAME);
    struct slice host = slice_head(slice_from(text, at_sign + 1), MAX_NAME);
    bool is_certain = slice_starts_with(host, "tcp(") || slice_starts_with(host, "unix(");

    for (const char *at = word.start; at < word.end; at++) {
        if (is_one_of(*at, BLANKS "\"'") || (*at == '=' && !slice_has(slice_until(word, at), ":")))
            word.start = at + 1;
    }

    bool oracle = slice_contains(word, ORACLE);
    word.start = oracle ? slice_find_text(word, ORACLE) + strlen(ORACLE) : word.start;

    struct slice user = slice_until(word, slice_skip(word, LETTERS DIGITS "_.-"));
    if (user.start == user.end ||
        !slice_starts_with(slice_from(word, user.end), oracle ? "/" : ":"))
        return;

    struct slice password = slice_from(word, user.end + 1);
    struct slice name = slice_until(host, slice_skip(host, LETTERS DIGITS ".-"));
    /* Not IMAGE:TAG@DIGEST, npm:NAME@VERSION or mailto:NAME@HOST. */
    if (!slice_starts_with(password, "//") &&
        (is_certain || oracle ||
         (value_looks_generated(password) && !slice_has(password, "/:") &&
          !value_is_harmless(password) && name.start < name.end &&
          !slice_is_in(name, "sha256 sha512") && !slice_is_in(user, "mailto npm sip"))))
        hide_unless_reference(finder, password);
}
