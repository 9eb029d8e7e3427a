#include "runtime/redact/scan.h"

#include "runtime/redact/command_line.h"
#include "runtime/redact/rules.h"
#include "runtime/redact/secret_value.h"
#include "runtime/redact/shapes.h"

#include <tracewire/value.h>

enum byte_kind { BYTE_OTHER, BYTE_IN_WORD, BYTE_JOINER, BYTE_SIGN, BYTE_BLANK };

static const uint8_t byte_kinds[256] = {
    ['0' ... '9'] = BYTE_IN_WORD,
    ['A' ... 'Z'] = BYTE_IN_WORD,
    ['a' ... 'z'] = BYTE_IN_WORD,
    [' '] = BYTE_BLANK,
    ['\t'] = BYTE_BLANK,
    ['\n'] = BYTE_BLANK,
    ['='] = BYTE_SIGN,
    [':'] = BYTE_SIGN,
    ['>'] = BYTE_SIGN,
    ['@'] = BYTE_SIGN,
    ['-'] = BYTE_JOINER,
    ['_'] = BYTE_JOINER,
    ['/'] = BYTE_JOINER,
    ['.'] = BYTE_JOINER,
};

static enum byte_kind kind_of(char byte)
{
    return byte_kinds[(unsigned char)byte];
}

static bool ends_command(struct slice gap, bool is_script)
{
    return slice_has(gap, is_script ? ";&|" : ";|") ||
           (is_script && slice_has(gap, "\n") && !slice_has(gap, "\\"));
}

/* The word at the start if a single space follows it and it has no punctuation, as most have. */
static struct slice plain_word(struct slice rest)
{
    const char *end = rest.start;

    while (end < rest.end && (kind_of(*end) == BYTE_IN_WORD || kind_of(*end) == BYTE_JOINER))
        end++;
    return slice_until(rest, end > rest.start && end < rest.end && *end == ' ' && end[-1] != '.'
                                 ? end
                                 : rest.start);
}

/*
 * Takes any word, and returns where the next may start. A quoted string is one word after a flag,
 * and several after anything else, since it may be a command itself.
 */
static const char *scan_word(struct finder *finder, struct command_line *line, struct slice rest,
                             bool is_script)
{
    struct slice gap = slice_until(rest, slice_skip(rest, BLANKS "\\;&|([`,"));
    bool is_value = slice_starts_with(line->earlier[0], "-") && command_line_is_waiting(line) &&
                    !slice_is_in(line->earlier[0], "-c");
    size_t found = finder->secrets.count;

    if (ends_command(gap, is_script || !is_value))
        command_line_init(line, true);
    rest.start = is_value ? gap.end : slice_skip(slice_from(rest, gap.end), QUOTES "[(");

    struct slice word = value_at(slice_head(rest, 8 * MAX_JUDGED), is_script);
    if (word.start < word.end)
        command_line_add(finder, line, word);
    if (finder->secrets.count == found)
        word.end = slice_find(word, BLANKS);
    rest.start = word.end > rest.start || rest.start == rest.end ? word.end : rest.start + 1;
    return slice_skip(rest, "\"')]");
}

/* Takes a text for a command line. */
static void scan_words(struct finder *finder, struct text text)
{
    struct command_line line;

    command_line_init(&line, true);
    for (struct slice rest = text.all; rest.start < rest.end;) {
        struct slice word = plain_word(slice_from(rest, rest.start + (*rest.start == ' ')));

        if (word.start < word.end)
            command_line_add(finder, &line, word);
        rest.start = word.start < word.end
                         ? word.end
                         : scan_word(finder, &line, rest, text.kind == TEXT_SCRIPT);
    }
}

/* A token in a URL may be thousands of bytes long, so only the next URL bounds the search. */
static void scan_url(struct finder *finder, struct slice rest)
{
    scan_user_info(finder, slice_until(rest, slice_find_text(rest, "://")));
}

static const char *scan_sign(struct finder *finder, struct text text, const char *at)
{
    if (*at == '=')
        return scan_assignment(finder, text, at);
    if (*at == '>')
        return scan_element(finder, text, at);
    if (*at == ':' && !slice_starts_with(slice_from(text.all, at), "://"))
        return scan_label(finder, text, at);
    if (finder->finds_usual && *at == '@')
        scan_bare_user_info(finder, text.all, at);
    else if (finder->finds_usual)
        scan_url(finder, slice_from(text.all, at + strlen("://")));
    return at + 1;
}

static bool reads_secret(struct slice command)
{
    bool reads = slice_contains(command, "sudo -S");

    for (struct slice word = command; !reads && word.start < command.end; word.start = word.end) {
        word.start = slice_skip(slice_from(command, word.start), BLANKS);
        word.end = slice_find(slice_from(command, word.start), BLANKS);
        reads = rules_have(RULE_READER, word);
    }
    return reads;
}

/* As in `echo x | docker login --password-stdin`. */
static void scan_echoes(struct finder *finder, struct slice rest)
{
    while ((rest.start = slice_find_text(rest, "echo ")) < rest.end) {
        rest.start += strlen("echo ");
        rest.start += slice_starts_with(rest, "-n ") ? strlen("-n ") : 0;

        struct slice near = slice_head(rest, MAX_JUDGED), value = value_at(near, true);
        struct slice next = slice_from(near, slice_skip(slice_from(near, value.end), QUOTES " "));
        if (!slice_starts_with(next, "|"))
            continue;
        next.start++;
        if (reads_secret(slice_until(next, slice_find(next, ";&|\n"))) && !slice_has(value, "$`"))
            finder_hide(finder, value);
    }
}

void scan_text(struct finder *finder, struct text text)
{
    const char *at = text.all.start, *end = text.all.end;
    bool has_blanks = false;

    finder->is_unsure = text.kind == TEXT_PROSE || text.kind == TEXT_SCRIPT;
    while (at < end) {
        enum byte_kind kind = kind_of(*at);

        if (kind == BYTE_SIGN) {
            at = scan_sign(finder, text, at);
        } else if (kind != BYTE_IN_WORD) {
            has_blanks |= kind == BYTE_BLANK;
            at++;
        } else {
            if (end - at > 3 && finder->marker_starts[marker_start(at)])
                at = scan_marker(finder, text.all, at);
            while (at < end && kind_of(*at) == BYTE_IN_WORD)
                at++;
        }
    }
    if (has_blanks)
        scan_words(finder, text);
    if (finder->finds_usual && text.kind == TEXT_SCRIPT)
        scan_echoes(finder, text.all);
    finder->is_unsure = false;
}

static bool is_shell_name(struct slice name)
{
    return slice_has_only(name, LETTERS DIGITS "_") && !slice_starts_with_any(name, DIGITS);
}

bool scan_variable(struct finder *finder, struct slice entry)
{
    struct slice name = slice_until(entry, slice_find(entry, "="));
    struct slice value = slice_from(entry, name.end + (name.end < entry.end));
    bool is_secret = name.end < entry.end && finder_is_secret(finder, name, value);

    if (is_secret)
        finder_hide(finder, value);
    if (is_secret && !slice_contains(value, TW_REDACTED_MARK))
        known_values_add(&finder->known, value, is_shell_name(name) ? name : slice_head(name, 0));
    if (finder->finds_usual && slice_is_in(slice_tail(name, 5), "proxy PROXY") &&
        !slice_contains(value, "://"))
        scan_user_info(finder, value);
    scan_text(finder, (struct text){value, TEXT_VARIABLE});
    return is_secret;
}

void scan_copies(struct finder *finder, struct slice text, const char *from, bool is_cut)
{
    for (struct slice copy; from < text.end; from = copy.end) {
        copy = known_values_find(&finder->known, text, from, is_cut);
        if (copy.start < copy.end)
            finder_note(finder, copy);
    }
}
