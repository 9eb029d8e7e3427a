#include "answers/build/make_command.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>

#include <unistd.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* These tell make itself what to read or run. */
#define MAKES_OWN "MAKEFLAGS GNUMAKEFLAGS MFLAGS MAKEFILES MAKEOVERRIDES MAKE MAKE_COMMAND SHELL"

/* The long options that have a value, with their short forms. */
static const struct {
    const char *name;
    char letter;
} valued[] = {
    {"directory", 'C'}, {"include-dir", 'I'}, {"file", 'f'},       {"makefile", 'f'},
    {"eval", 'E'},      {"old-file", 'o'},    {"assume-old", 'o'}, {"what-if", 'W'},
    {"new-file", 'W'},  {"assume-new", 'W'},
};

/* What a recording says, sorted by what it may be used for. */
struct selection {
    struct question *question;
    TW_ARRAY(const char *) values; /* arguments that set a variable */
    char letter;                   /* of the option whose value comes next */
    bool only_operands;
    bool steers_commands; /* some of it could reach a $(shell) */
    struct tw_buffer word;
};

static void add(struct question *question, const char *argument)
{
    question->graph->failed |= TW_ARRAY_ADD(&question->argv, argument) < 0;
}

static void add_variable(struct question *question, const char *entry)
{
    question->graph->failed |= TW_ARRAY_ADD(&question->env, entry) < 0;
}

static const char *keep_word(struct question *question, struct tw_buffer *word)
{
    uint32_t id = tw_intern_add(&question->words, word->data, word->length);

    question->graph->failed |= !id || word->failed;
    tw_buffer_clear(word);
    return tw_intern_get(&question->words, id, NULL);
}

/* Our own entry with that name; NULL if there is none. */
static const char *find_own(const char *entry)
{
    size_t length = tw_exec_env_name_length(entry);

    for (char **own = environ; *own; own++) {
        if (strncmp(*own, entry, length) == 0 && (*own)[length] == '=')
            return *own;
    }
    return NULL;
}

static bool is_named(const char *entry, const char *names)
{
    char name[32] = "";
    size_t length = strcspn(entry, ":+?=");

    return length < sizeof(name) && tw_word_is_in(memcpy(name, entry, length), names);
}

/* A makefile may include the file that a value names. */
static bool may_name_recording(const char *value)
{
    return strstr(value, ".json") || strstr(value, "/proc/");
}

/* A setting from the environment goes in as a line of a makefile, which no program inherits. */
static void select_setting(struct selection *selection, const char *setting, bool is_argument)
{
    struct question *question = selection->question;
    size_t length = strspn(setting, LETTERS "-");
    const char *sign = setting + length + strspn(setting + length, ":+?");
    bool is_used = build_text_mentions(question->text, setting, strcspn(setting, ":+?!="));

    if (length == 0 || *sign != '=' || may_name_recording(sign) ||
        strpbrk(sign, is_argument ? "$\n" : "$\n#\\") || is_named(setting, MAKES_OWN) ||
        (!is_argument && sign != setting + length)) {
        question->lacks_input |= is_used || is_argument;
        return;
    }
    selection->steers_commands |= is_used;
    tw_buffer_printf(&selection->word, "%s%s", is_argument ? "" : "--eval=", setting);
    question->graph->failed |=
        TW_ARRAY_ADD(&selection->values, keep_word(question, &selection->word)) < 0;
}

/* The recording itself could be named as one, and then be code. */
static bool is_named_like_makefile(const char *path)
{
    const char *name = tw_word_basename(path);

    return (strcasestr(name, "makefile") && !may_name_recording(name)) ||
           tw_word_is(name, "rules") || tw_word_is_in(tw_word_extension(name), "mk mak make");
}

static void select_value(struct selection *selection, char letter, const char *value)
{
    struct question *question = selection->question;

    selection->letter = *value ? '\0' : letter;
    if (!*value || letter == 'o' || letter == 'W')
        return;
    if (letter == 'f' && !is_named_like_makefile(value) && question->problem.length == 0)
        tw_buffer_add_string(&question->problem,
                             "a recording may name only makefiles such as Makefile.x or x.mk");
    /* make puts these names into variables, and from there they get into commands. */
    selection->steers_commands |= letter != 'C' && value[strspn(value, LETTERS "+-./@~,")];
    if (letter == 'E' || strchr(value, '$')) {
        question->lacks_input = true;
        return;
    }
    tw_buffer_printf(&selection->word, "-%c%s", letter, value);
    add(question, keep_word(question, &selection->word));
}

static void select_long_option(struct selection *selection, const char *name)
{
    size_t length = strcspn(name, "=");

    if (tw_word_is_in(name, "no-builtin-rules no-builtin-variables"))
        add(selection->question, strchr(name, 'v') ? "-R" : "-r");
    selection->question->lacks_input |= tw_word_starts_with(name, "en");
    for (size_t i = 0; i < TW_COUNT_OF(valued) && length > 1; i++) {
        if (strncmp(name, valued[i].name, length) == 0) {
            select_value(selection, valued[i].letter, name + length + (name[length] == '='));
            return;
        }
    }
}

static void select_letters(struct selection *selection, const char *at)
{
    for (; *at && !strchr("jlO", *at); at++) {
        if (strchr("CIfEoW", *at)) {
            select_value(selection, *at, at + 1);
            return;
        }
        if (strchr("rR", *at))
            add(selection->question, *at == 'r' ? "-r" : "-R");
        /* The environment would win over the makefile, which our form of it does not. */
        selection->question->lacks_input |= *at == 'e';
    }
}

static void select_word(struct selection *selection, const char *word)
{
    bool is_option = *word == '-' && !selection->only_operands;

    if (selection->letter)
        select_value(selection, selection->letter, word);
    else if (is_option && word[1] == '-' && !word[2])
        selection->only_operands = true;
    else if (is_option && word[1] == '-')
        select_long_option(selection, word + 2);
    else if (is_option)
        select_letters(selection, word + 1);
    else if (strchr(word, '='))
        select_setting(selection, word, true);
    else if (*word == '-' || strchr(word, '$'))
        selection->question->lacks_input = true;
    /* A number belongs to -j. */
    else if (word[strspn(word, "0123456789.")])
        add(selection->question, word);
    selection->steers_commands |=
        !is_option && !strchr(word, '=') && word[strspn(word, LETTERS "+-./@~,")];
}

/* MAKEFLAGS has words with backslashes before their spaces, and the first may lack its dash. */
static void select_flags(struct selection *selection, const char *at)
{
    struct tw_buffer word = {0};

    if (*at && !strchr(" -", *at) && at[strcspn(at, " =")] != '=')
        tw_buffer_add_char(&word, '-');
    for (;; at++) {
        if (*at && *at != ' ')
            tw_buffer_add(&word, at += *at == '\\' && at[1], 1);
        else if (word.length > 0)
            select_word(selection, keep_word(selection->question, &word));
        if (!*at)
            break;
    }
    selection->letter = selection->only_operands = false;
    tw_buffer_finish(&word);
}

static void select_variable(struct selection *selection, const char *entry)
{
    const char *own = find_own(entry), *value = tw_exec_env_value(entry);

    if (is_named(entry, "MAKEFLAGS GNUMAKEFLAGS"))
        select_flags(selection, value);
    else if (is_named(entry, "MAKELEVEL") ? !value[strspn(value, "0123456789")]
                                          : own && strcmp(own, entry) == 0)
        add_variable(selection->question, entry);
    else if (!is_named(entry, "MFLAGS MAKEOVERRIDES SHELL PWD OLDPWD SHLVL _"))
        select_setting(selection, entry, false);
}

/* A secret's value is taken not to matter, unless the makefiles use its variable outside recipes.
 */
static const char *with_stand_ins(struct selection *selection, uint32_t word)
{
    struct question *question = selection->question;
    const char *text = tw_exec_tree_text(question->tree, word), *at = text;

    if (tw_exec_store_state(&question->tree->store, word) != TW_REDACTED)
        return text;
    for (const char *mark; (mark = strstr(at, TW_REDACTED_MARK));
         at = mark + strlen(TW_REDACTED_MARK)) {
        const char *space = memrchr(text, ' ', mark - text), *name = space ? space + 1 : text;

        question->lacks_input |= build_text_mentions(question->text, name, strcspn(name, ":+?=")) ||
                                 build_text_mentions(question->text, text, strcspn(text, ":+?="));
        tw_buffer_printf(&selection->word, "%.*shidden", (int)(mark - at), at);
    }
    tw_buffer_add_string(&selection->word, at);
    return keep_word(question, &selection->word);
}

/* make gives up if the jobserver or the lock that it is told of is gone. */
static const char *without_jobserver(struct selection *selection, const char *entry)
{
    if (!is_named(entry, "MAKEFLAGS"))
        return entry;
    for (const char *end; *entry; entry = end) {
        end = strchrnul(entry + 1, ' ');
        if (!tw_word_starts_with(entry, " --jobserver-") &&
            !tw_word_starts_with(entry, " --sync-mutex"))
            tw_buffer_add(&selection->word, entry, end - entry);
    }
    return keep_word(selection->question, &selection->word);
}

static void add_environment(struct question *question, struct selection *selection)
{
    struct tw_exec_list env = tw_exec_tree_list(question->tree, question->node->env);

    for (uint32_t i = 0; i < env.count; i++) {
        const char *entry = tw_exec_tree_text(question->tree, env.items[i]);
        int state = tw_exec_store_state(&question->tree->store, env.items[i]);

        if (is_named(entry, "TMPDIR LANGUAGE LD_PRELOAD"))
            continue;
        if (state != TW_OK && find_own(entry) && !is_named(entry, "MAKEFLAGS"))
            add_variable(question, find_own(entry));
        else if (state != TW_OK && state != TW_REDACTED)
            question->lacks_input = true;
        else if (question->is_live)
            add_variable(question,
                         without_jobserver(selection, with_stand_ins(selection, env.items[i])));
        else
            select_variable(selection, with_stand_ins(selection, env.items[i]));
    }
    question->lacks_input |= !question->node->env;
    /* The shells need a PATH, and ours is as good as any. */
    if (!question->is_live && find_own("PATH"))
        add_variable(question, find_own("PATH"));
}

void make_command_add(struct question *question)
{
    /* Even under -n, make runs some recipes. With `sh -n` they do nothing. */
    static const char *const ours[] = {
        "-npBki",
        "-j1",
        "-Onone",
        "--trace",
        "--no-print-directory",
        "--eval=%: override .SHELLFLAGS := -nc",
    };
    struct tw_exec_list args = tw_exec_tree_list(question->tree, question->node->argv);
    struct selection selection = {.question = question};
    uint32_t rest = 1;

    add(question, tw_exec_tree_text(question->tree,
                                    question->is_live ? args.items[0] : question->node->program));
    add_environment(question, &selection);
    for (; rest < args.count; rest++) {
        const char *word = with_stand_ins(&selection, args.items[rest]);

        if (!question->is_live)
            select_word(&selection, word);
        else if (tw_word_is(word, "--"))
            break;
        else
            add(question, word);
    }
    for (size_t i = 0; i < TW_COUNT_OF(ours); i++)
        add(question, ours[i]);
    for (; rest < args.count; rest++)
        add(question, with_stand_ins(&selection, args.items[rest]));
    question->may_fork =
        question->is_live || (question->text->has_shell && !selection.steers_commands);
    for (uint32_t i = 0; !question->may_fork && i < selection.values.count; i++)
        add(question, selection.values.items[i]);
    TW_ARRAY_FINISH(&selection.values);
    tw_buffer_finish(&selection.word);
}
