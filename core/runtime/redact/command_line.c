#include "runtime/redact/command_line.h"

#include "runtime/redact/rules.h"
#include "runtime/redact/secret_value.h"
#include "runtime/redact/shapes.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/value.h>

#define SHELLS   "sh bash dash ash ksh zsh su runuser ssh"
#define SETTERS  "set setenv config --global --local --add"
#define KEY_ENDS "KEY----- BLOCK-----"

#define MAX_SPECIAL_WORD 16

static size_t special_slot(struct slice word)
{
    return tw_hash_bytes(word.start, slice_length(word)) % SPECIAL_SLOTS;
}

static void prepare_words(struct finder *finder, const char *words)
{
    for (struct slice word; next_word(&words, &word);)
        finder->special_words[special_slot(word)] = true;
}

void command_line_prepare(struct finder *finder)
{
    for (const struct rule *rule = rules_from(RULE_FLAG); rule->words; rule++)
        prepare_words(finder, rule->programs);
    prepare_words(finder, SHELLS " " SETTERS " " KEY_ENDS " password");
}

static bool is_flag(struct slice word)
{
    return slice_length(word) > 1 && *word.start == '-';
}

static struct slice base_name(struct slice word)
{
    const char *slash = memrchr(word.start, '/', slice_length(word));

    return slash ? slice_from(word, slash + 1) : word;
}

static struct slice unquoted(const struct command_line *line, struct slice word)
{
    if (line->is_text && slice_length(word) >= 2 && is_one_of(*word.start, "\"'") &&
        word.end[-1] == *word.start)
        return (struct slice){word.start + 1, word.end - 1};
    return word;
}

/* Without a password, or with a long user, the user is the token. */
static void hide_in_pair(struct finder *finder, struct slice pair, const char *separators)
{
    struct slice user = slice_until(pair, slice_find(pair, separators));
    struct slice password = slice_from(pair, user.end + (user.end < pair.end));

    if (user.end == pair.end)
        return;
    if (*separators == '/')
        password.end = slice_find(password, "@");
    if (*separators == ':' && (password.start == password.end || slice_length(user) >= 20) &&
        value_looks_generated(user) && !value_is_harmless(user))
        finder_hide(finder, user);
    if (!value_is_reference(password))
        finder_hide(finder, password);
}

static void hide_argument(struct finder *finder, const struct rule *rule, struct slice value)
{
    bool is_port_map = slice_has_only(value, DIGITS ".:") && slice_has(value, ":");

    if (rule->bytes)
        hide_in_pair(finder, value, rule->bytes);
    else if (!value_is_reference(value) && !is_port_map)
        finder_hide(finder, value);
}

/* How many operands have followed the rule's subcommand, or -1 if there was none. */
static int count_operands(const struct command_line *line, const struct rule *rule)
{
    for (size_t i = 0; rule->subcommands && i < line->operand_count && i < MAX_OPERANDS; i++) {
        if (slice_is_in(line->operands[i], rule->subcommands))
            return (int)(line->operand_count - i - 1);
    }
    return rule->subcommands ? -1 : (int)line->operand_count;
}

/* Whether the word is one of the flags. A short one may end a cluster, as in curl's -sSu. */
static bool is_one_of_flags(struct slice word, const struct rule *rule)
{
    if (slice_is_in(word, rule->words))
        return true;
    if (!rule->bytes || !is_flag(word) || slice_length(word) > 7 ||
        !slice_has_only(slice_from(word, word.start + 1), LETTERS))
        return false;

    const char flag[] = {'-', word.end[-1]};
    return slice_is_in((struct slice){flag, flag + sizeof(flag)}, rule->words);
}

static void apply_flag(struct finder *finder, const struct command_line *line,
                       const struct rule *rule, struct slice word)
{
    struct slice name =
        slice_until(word, slice_find(slice_head(word, MAX_NAME), *word.start == '/' ? ":" : "="));

    if (rule->kind == RULE_FLAG && is_one_of_flags(line->earlier[0], rule))
        hide_argument(finder, rule, word);
    else if (name.end < word.end && slice_is_in(name, rule->words))
        hide_argument(finder, rule, unquoted(line, slice_from(word, name.end + 1)));
    /* openssl's -key is no -k with a value. */
    else if (slice_length(word) > 2 && is_flag(word) &&
             slice_is_in(slice_head(word, 2), rule->words) &&
             (rule->kind == RULE_JOINED_FLAG || rule->bytes ||
              !slice_has_only(slice_from(word, word.start + 2), SMALL "-_")))
        hide_argument(finder, rule, unquoted(line, slice_from(word, word.start + 2)));
}

static void apply_program_rules(struct finder *finder, struct command_line *line, struct slice word)
{
    bool is_operand = !is_flag(word) && !slice_is_in(line->earlier[0], "--registry");

    for (const struct rule *rule = rules_from(RULE_FLAG); rule->words; rule++) {
        size_t found = finder->secrets.count;
        int count = slice_is_in(line->program, rule->programs) ? count_operands(line, rule) : -1;

        if (count >= 0 && rule->kind != RULE_OPERAND)
            apply_flag(finder, line, rule, word);
        else if (count >= 0 && is_operand &&
                 (rule->count ? count + 1 == rule->count : name_is_host(line->earlier[0])) &&
                 !slice_has(slice_until(word, slice_skip_back(word, "=")), "="))
            hide_argument(finder, rule, word);
        if (count >= 0 && rule->count &&
            (finder->secrets.count > found || slice_contains(word, TW_REDACTED_MARK))) {
            line->program.start = NULL;
            return;
        }
    }
    if (slice_is_in(line->earlier[0], "-x --proxy") && !slice_contains(word, "://"))
        scan_user_info(finder, word);
    if (is_operand && line->operand_count++ < MAX_OPERANDS)
        line->operands[line->operand_count - 1] = word;
}

/* A compiler's -DTOKEN, -Isecret, -lpasswd and -fno-token take no value. */
static bool is_secret_flag(struct finder *finder, struct slice word)
{
    return is_flag(word) && !is_one_of(word.start[1], "DIULWlfm") &&
           slice_length(word) <= MAX_NAME && !memchr(word.start, '=', slice_length(word)) &&
           finder_name_kind(finder, word) != NAME_HARMLESS && !slice_has(word, "/" BLANKS);
}

/* Whether the word before is a name that takes this one as its secret value. */
static bool follows_secret_name(struct finder *finder, const struct command_line *line,
                                struct slice word)
{
    struct slice name = line->earlier[0];

    if (slice_starts_with(word, "--") ||
        (is_flag(word) && !value_looks_random(word) &&
         (!value_looks_generated(word) || slice_has(slice_from(word, word.start + 1), "-=/.,"))) ||
        slice_length(name) > MAX_NAME || slice_has(name, "=" BLANKS))
        return false;
    if (is_flag(name))
        return is_secret_flag(finder, name) && finder_is_secret(finder, name, word) &&
               (!name_is_switch(name) || (slice_starts_with(name, "--with-") &&
                                          value_looks_generated(word) && !slice_has(word, "=./_")));
    /* As in `npm config set NAME x`, a line of .netrc, and "invalid token x". */
    return (slice_is_in(line->earlier[1], SETTERS) ||
            (slice_is_in(name, "password") && slice_is_in(line->earlier[2], "login")) ||
            (!slice_has(name, "/") && value_looks_random(word) &&
             finder_name_kind(finder, name) == NAME_SECRET)) &&
           finder_is_secret(finder, base_name(name), word);
}

static bool is_program_of_a_rule(struct slice program)
{
    const struct rule *rule = rules_from(RULE_FLAG);

    while (rule->words && !slice_is_in(program, rule->programs))
        rule++;
    return rule->words;
}

/* Any word may be the program, since one can run another, as sudo and `docker exec` do. */
static void follow_programs(const struct finder *finder, struct command_line *line,
                            struct slice name)
{
    line->has_shell |= slice_is_in(name, SHELLS);
    /* A file, a host or a subcommand may have a program's name. */
    if (finder->finds_usual && is_program_of_a_rule(name) &&
        !slice_is_in(line->earlier[0], "-o -C --name") &&
        (!line->program.start || slice_is_in(line->program, "docker podman kubectl oc"))) {
        line->program = name;
        line->operand_count = 0;
    }
}

static bool starts_key(const struct finder *finder, const struct command_line *line,
                       struct slice word)
{
    return finder->finds_usual && !line->is_text && slice_is_in(word, KEY_ENDS) &&
           slice_is_in(line->earlier[0], "PRIVATE KEY") &&
           !slice_is_in(line->earlier[1], "-----END") && !slice_is_in(line->earlier[2], "-----END");
}

bool command_line_add(struct finder *finder, struct command_line *line, struct slice word)
{
    struct slice name = base_name(word);
    size_t found = finder->secrets.count;
    bool is_special =
        slice_length(name) <= MAX_SPECIAL_WORD && finder->special_words[special_slot(name)];
    bool is_random = value_looks_random(word);

    line->is_in_key = line->is_in_key && !slice_starts_with(word, "-----END");
    if (line->is_in_key ||
        ((line->expects_value || is_random) && follows_secret_name(finder, line, word)))
        finder_hide(finder, word);
    if (line->program.start)
        apply_program_rules(finder, line, word);
    if (is_special && finder->secrets.count == found) {
        follow_programs(finder, line, name);
        line->is_in_key = starts_key(finder, line, word);
    }
    line->expects_value = (line->expects_value && slice_is_in(line->earlier[0], SETTERS)) ||
                          (is_special && slice_is_in(word, SETTERS " password")) ||
                          is_secret_flag(finder, word);
    command_line_skip(line, word);
    return is_special || is_random || line->expects_value;
}

bool command_line_expects_script(const struct command_line *line)
{
    struct slice previous = line->earlier[0];

    return line->has_shell &&
           ((is_flag(previous) && slice_length(previous) <= 6 && slice_has(previous, "c")) ||
            slice_is_in(base_name(line->earlier[1]), "ssh") || slice_has(previous, "@"));
}
