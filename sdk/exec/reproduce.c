/*
 * No one tool can make every exec, so a command takes the first of three forms that is exact:
 *
 *   env -C DIR -u OLD NEW=1 FILE ARG...                      env cannot set argv[0]
 *   (cd DIR && unset OLD && NEW=1 exec -a ARGV0 FILE ARG...) bash cannot pass every name
 *   env -i -C DIR /usr/bin/perl -e '...' -- ...              the system call itself
 */
#include <tracewire/sdk/exec/reproduce.h>

#include <tracewire/names.h>
#include <tracewire/sdk/exec/env_diff.h>
#include <tracewire/sdk/exec/fd_diff.h>
#include <tracewire/sdk/exec/redirect.h>
#include <tracewire/sdk/text/text.h>

#include <fcntl.h>
#include <sys/syscall.h>

struct command {
    struct tw_buffer *out;
    struct tw_buffer file;
    const char *cwd; /* NULL if it is not known */
    const struct tw_value *argv;
    const struct tw_value *env;
    bool from_empty_env;
    struct tw_env_diff diff; /* from the shell's environment, or from an empty one */
    struct tw_buffer omitted;

    const struct tw_value *shell_env; /* even if the command starts from an empty one */
    struct tw_buffer needed;          /* " $NAME" for each secret that the shell may lack */
    bool lacks_secret;                /* an argument has one that no variable holds */
};

/* A value's bytes if all of them are known, and an exec could have passed them; or else NULL. */
static const char *whole_string(const struct tw_value *value)
{
    const char *data;
    size_t length;

    return tw_value_bytes(value, &data, &length) == TW_OK && strlen(data) == length ? data : NULL;
}

/* The same, but a secret may be hidden in it. */
static const char *known_string(const struct tw_value *value)
{
    const char *data;
    size_t length;

    if (tw_value_text(value, &data, &length) == TW_REDACTED && !*tw_value_reason(value))
        return strlen(data) == length ? data : NULL;
    return whole_string(value);
}

static bool list_is_known(const struct tw_value *list)
{
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        if (!known_string(item))
            return false;
    }
    return tw_value_state(list) == TW_OK && tw_value_type(list) == TW_TYPE_LIST;
}

static size_t shell_name_length(const char *text)
{
    return *text >= '0' && *text <= '9'
               ? 0
               : strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
}

static void add_text(struct tw_buffer *out, const char *text, const char *end)
{
    if (text < end)
        tw_text_quote(out, text, end - text);
}

/* `name` ends in '=', a comma or NUL, or in '#' if the variable had another value at first. */
static void add_reference(struct command *command, const char *name, bool is_in_shell)
{
    struct tw_buffer word = {0};
    int length = (int)shell_name_length(name);

    tw_buffer_printf(command->out, "\"$%.*s\"", length, name);
    tw_buffer_printf(&word, " $%.*s,", length, name);
    if (!is_in_shell && !strstr(tw_buffer_string(&command->needed), tw_buffer_string(&word)))
        tw_buffer_add(&command->needed, word.data, word.length);
    tw_buffer_finish(&word);
}

/* The shell's entry for the name that those bytes spell, or NULL. */
static const char *find_in_shell(const struct command *command, const char *start, size_t length)
{
    for (const struct tw_value *item = tw_value_first(command->shell_env); item;
         item = tw_value_next(item)) {
        const char *entry = known_string(item);

        if (entry && strncmp(entry, start, length) == 0 && entry[length] == '=')
            return entry;
    }
    return NULL;
}

/* The one variable of the shell's, such as a URL with a password, that the text ends in; or NULL.
 */
static const char *find_holder(const struct command *command, const char *text, const char *mark)
{
    const char *holder = NULL;

    for (const struct tw_value *item = tw_value_first(command->shell_env); item;
         item = tw_value_next(item)) {
        const char *entry = tw_value_state(item) == TW_REDACTED ? known_string(item) : NULL;
        size_t name = entry ? shell_name_length(entry) : 0;

        if (!name || entry[name] != '=' || strcmp(entry + name + 1, TW_REDACTED_MARK) == 0)
            continue;

        size_t length = strlen(entry + name + 1);
        if (length < strlen(mark) || length > strlen(text) ||
            strcmp(text + strlen(text) - length, entry + name + 1) != 0)
            continue;
        if (holder)
            return NULL;
        holder = entry;
    }
    return holder;
}

/* Adds a text with "$NAME" for each secret. False if one has no name, and so stays a mark. */
static bool add_with_references(struct command *command, const char *text, const char *variables)
{
    bool is_complete = true;

    for (const char *mark; (mark = strstr(text, TW_REDACTED_MARK));) {
        size_t name = shell_name_length(variables);
        const char *holder = name ? NULL : find_holder(command, text, mark);

        if (holder) {
            add_text(command->out, text, text + strlen(text) - strlen(strchr(holder, '=') + 1));
            add_reference(command, holder, true);
            return is_complete;
        }
        add_text(command->out, text, mark);
        if (name)
            add_reference(command, variables,
                          variables[name] != '#' && find_in_shell(command, variables, name));
        else
            tw_buffer_add_string(command->out, TW_REDACTED_MARK);
        is_complete &= name > 0;
        variables += strcspn(variables, ",");
        variables += *variables == ',';
        text = mark + strlen(TW_REDACTED_MARK);
    }
    add_text(command->out, text, text + strlen(text));
    return is_complete;
}

/* Finds the program's path without the descriptor of an execveat. False if it is not known. */
static bool find_file(struct tw_buffer *file, const struct tw_message *exec)
{
    const struct tw_value *filename = tw_message_get(exec, TW_FIELD_FILENAME);
    const struct tw_value *entry = tw_value_first(tw_message_get(exec, TW_FIELD_FDS));
    const char *name = "", *path;
    int64_t dirfd = AT_FDCWD;

    tw_value_bytes(filename, &name, NULL);
    tw_value_int(tw_message_get(exec, TW_FIELD_DIRFD), &dirfd);
    if (name[0] == '/' || dirfd == AT_FDCWD || !whole_string(filename)) {
        tw_buffer_add_string(file, name);
        return whole_string(filename);
    }

    while (entry && tw_fd_number(entry) != dirfd)
        entry = tw_value_next(entry);
    if ((path = whole_string(tw_value_get(entry, TW_FIELD_PATH)))) {
        tw_buffer_printf(file, "%s%s%s", path, name[0] ? "/" : "", name);
        return true;
    }
    path = whole_string(tw_message_get(exec, TW_FIELD_EXE));
    tw_buffer_add_string(file, path ? path : name);
    return path && tw_value_count(tw_message_get(exec, TW_FIELD_INTERPRETERS)) == 0;
}

static void add_word(struct tw_buffer *out, const char *word)
{
    tw_buffer_add_char(out, ' ');
    tw_text_quote(out, word, strlen(word));
}

static void add_arguments(struct command *command, const struct tw_value *item)
{
    for (; item; item = tw_value_next(item)) {
        const char *word = "";

        if (tw_value_text(item, &word, NULL) == TW_REDACTED) {
            tw_buffer_add_char(command->out, ' ');
            command->lacks_secret |= !add_with_references(command, word, tw_value_variables(item));
        } else {
            add_word(command->out, word);
        }
    }
}

/* Whether the command can set a variable: if it is hidden, that takes a name that the shell knows.
 */
static bool can_set(const struct tw_value *entry)
{
    const char *text = known_string(entry);

    return whole_string(entry) ||
           (text && shell_name_length(text) > 0 && text[shell_name_length(text)] == '=');
}

static bool change_is_named(const struct tw_env_change *change, const char *name)
{
    return strlen(name) == change->name_length &&
           memcmp(change->name, name, change->name_length) == 0;
}

/* Whether the command should make a change. The shell sets _ anew for each command. */
static bool change_matters(const struct command *command, const struct tw_env_change *change)
{
    if (change->after && !can_set(change->after))
        return false;
    return command->from_empty_env || !change_is_named(change, "_");
}

/* Whether bash takes the name as an ordinary variable's, and passes its value on untouched. */
static bool change_suits_bash(const struct tw_env_change *change)
{
    static const char *const special[] = {
        "DIRSTACK",        "EPOCHREALTIME", "EPOCHSECONDS", "EUID",    "FUNCNAME",
        "GROUPS",          "HISTCMD",       "LINENO",       "OPTIND",  "PIPESTATUS",
        "POSIXLY_CORRECT", "PPID",          "RANDOM",       "SECONDS", "SHELLOPTS",
        "SRANDOM",         "UID",
    };
    const char *name = change->name;

    for (size_t i = 0; i < sizeof(special) / sizeof(special[0]); i++) {
        if (change_is_named(change, special[i]))
            return false;
    }
    return strncmp(name, "BASH", 4) != 0 && shell_name_length(name) == change->name_length;
}

static bool changes_suit_bash(const struct command *command)
{
    for (size_t i = 0; i < command->diff.count; i++) {
        if (!change_suits_bash(&command->diff.changes[i]))
            return false;
    }
    return !command->from_empty_env;
}

/* Whether every entry is NAME=value, and no name is there twice. */
static bool env_is_ordinary(struct command *command, const struct tw_value *env)
{
    struct tw_env_diff *sorted = &command->diff;

    if (tw_env_diff_compute(sorted, NULL, env) < 0)
        command->out->failed = true;
    for (size_t i = 0; i < sorted->count; i++) {
        const struct tw_env_change *entry = &sorted->changes[i];

        if (entry->name_length == 0 || entry->name[entry->name_length] != '=')
            return false;
        if (i > 0 && entry[-1].name_length == entry->name_length &&
            memcmp(entry[-1].name, entry->name, entry->name_length) == 0)
            return false;
    }
    return true;
}

/* A value that cannot be put together from other variables is taken from its own. */
static void add_hidden_value(struct command *command, const struct tw_value *item)
{
    const char *entry = known_string(item), *value = strchr(entry, '=') + 1;
    const char *in_shell = find_in_shell(command, entry, value - 1 - entry);
    size_t start = command->out->length, needed = command->needed.length;

    if (add_with_references(command, value, tw_value_variables(item)))
        return;
    command->out->length = start;
    command->needed.length = needed;
    add_reference(command, entry, in_shell && strcmp(in_shell, entry) == 0);
}

/* Adds " NAME=value" with the value quoted apart, as an assignment in bash needs it. */
static void add_assignment(struct command *command, const struct tw_value *item)
{
    const char *entry = known_string(item), *value = strchrnul(entry, '=');

    tw_buffer_add_char(command->out, ' ');
    tw_text_quote(command->out, entry, (size_t)(value - entry));
    if (!*value++)
        return;
    tw_buffer_add_char(command->out, '=');
    if (tw_value_state(item) == TW_REDACTED)
        add_hidden_value(command, item);
    else
        add_text(command->out, value, value + strlen(value));
}

static void add_whole_env(struct command *command)
{
    for (const struct tw_value *item = tw_value_first(command->env); item;
         item = tw_value_next(item)) {
        if (can_set(item))
            add_assignment(command, item);
    }
}

static void add_env_start(const struct command *command, bool empty)
{
    tw_buffer_add_string(command->out, empty ? "env -i" : "env");
    if (command->cwd) {
        tw_buffer_add_string(command->out, " -C");
        add_word(command->out, command->cwd);
    }
}

static void write_env_form(struct command *command, const char *file)
{
    const struct tw_env_change *changes = command->diff.changes;
    struct tw_buffer *out = command->out;
    bool has_dash = file[0] == '-';

    add_env_start(command, command->from_empty_env);
    for (size_t i = 0; i < command->diff.count; i++) {
        has_dash = has_dash || changes[i].name[0] == '-';
        if (!changes[i].after && change_matters(command, &changes[i])) {
            tw_buffer_add_string(out, " -u ");
            tw_text_quote(out, changes[i].name, changes[i].name_length);
        }
    }
    if (has_dash)
        tw_buffer_add_string(out, " --");
    if (command->from_empty_env)
        add_whole_env(command);
    for (size_t i = 0; !command->from_empty_env && i < command->diff.count; i++) {
        if (changes[i].after && change_matters(command, &changes[i]))
            add_assignment(command, changes[i].after);
    }
    add_arguments(command, tw_value_first(command->argv));
}

/* Whether write_bash_form makes a change as it comes. Those that cd undoes it makes anyway. */
static bool bash_makes_change(const struct command *command, const struct tw_env_change *change)
{
    if (command->cwd && (change_is_named(change, "PWD") || change_is_named(change, "OLDPWD")))
        return false;
    return change_matters(command, change);
}

static void write_bash_form(struct command *command, const char *file)
{
    const struct tw_env_change *changes = command->diff.changes;
    const struct tw_value *argv0 = tw_value_first(command->argv);
    const struct tw_value *pwd = tw_env_find(command->env, "PWD");
    const struct tw_value *old_pwd = tw_env_find(command->env, "OLDPWD");
    struct tw_buffer *out = command->out;
    struct tw_buffer unset = {0};

    tw_buffer_add_char(out, '(');
    if (command->cwd) {
        tw_buffer_add_string(out, "cd");
        add_word(out, command->cwd);
        tw_buffer_add_string(out, " &&");
        tw_buffer_printf(&unset, "%s%s", can_set(pwd) ? "" : " PWD",
                         can_set(old_pwd) ? "" : " OLDPWD");
    }
    for (size_t i = 0; i < command->diff.count; i++) {
        if (changes[i].after || !bash_makes_change(command, &changes[i]))
            continue;
        /* The rest of the command may still refer to a secret. */
        if (tw_value_state(changes[i].before) == TW_REDACTED)
            tw_buffer_printf(out, " export -n %.*s &&", (int)changes[i].name_length,
                             changes[i].name);
        else
            tw_buffer_printf(&unset, " %.*s", (int)changes[i].name_length, changes[i].name);
    }
    if (unset.length > 0)
        tw_buffer_printf(out, " unset%s &&", tw_buffer_string(&unset));
    out->failed |= unset.failed;
    tw_buffer_finish(&unset);

    if (command->cwd && can_set(pwd) &&
        strcmp(known_string(pwd) + strlen("PWD="), command->cwd) != 0)
        add_assignment(command, pwd);
    if (command->cwd && can_set(old_pwd))
        add_assignment(command, old_pwd);
    for (size_t i = 0; i < command->diff.count; i++) {
        if (changes[i].after && bash_makes_change(command, &changes[i]))
            add_assignment(command, changes[i].after);
    }
    tw_buffer_add_string(out, " exec -a");
    add_word(out, whole_string(argv0));
    add_word(out, file);
    add_arguments(command, tw_value_next(argv0));
    tw_buffer_add_char(out, ')');
}

/* Every Debian system has perl. Its arguments are the file, argv, and then the environment. */
static void write_perl_form(struct command *command, const char *file)
{
    add_env_start(command, true);
    tw_buffer_printf(command->out,
                     " /usr/bin/perl -e '$f=shift; @a=splice @ARGV,0,%zu; syscall %d,$f,"
                     "pack(\"p*\",@a,undef),pack(\"p*\",@ARGV,undef); die \"$f: $!\\n\"' --",
                     tw_value_count(command->argv), SYS_execve);
    add_word(command->out, file);
    add_arguments(command, tw_value_first(command->argv));
    add_whole_env(command);
}

static void note_omitted_env(struct command *command)
{
    if (command->diff.incomplete)
        tw_buffer_add_string(&command->omitted, ", variables that are not known");
    for (size_t i = 0; i < command->diff.count; i++) {
        const struct tw_env_change *change = &command->diff.changes[i];

        if (change->after && !can_set(change->after)) {
            tw_buffer_add_string(&command->omitted, ", $");
            tw_text_escape(&command->omitted, change->name, change->name_length);
        }
    }
}

static void compare_env(struct command *command, const struct tw_value *shell_env)
{
    command->from_empty_env = !shell_env;
    if (tw_env_diff_compute(&command->diff, shell_env, command->env) < 0)
        command->out->failed = true;
}

static void write_command(struct command *command, const struct tw_value *shell_env)
{
    const char *file = tw_buffer_string(&command->file);
    const char *argv0 = whole_string(tw_value_first(command->argv));

    if (tw_value_state(shell_env) != TW_OK || !env_is_ordinary(command, shell_env))
        shell_env = NULL;

    bool is_ordinary = env_is_ordinary(command, command->env) && argv0;
    compare_env(command, shell_env);

    /* env would search PATH for a file without a slash, and take one with = for a variable. */
    if (is_ordinary && strcmp(argv0, file) == 0 && strchr(file, '/') && !strchr(file, '=')) {
        write_env_form(command, file);
    } else if (is_ordinary && file[0] == '/' && changes_suit_bash(command)) {
        write_bash_form(command, file);
    } else {
        compare_env(command, NULL);
        write_perl_form(command, file);
    }
    note_omitted_env(command);
}

/* Turns the line that starts there into a comment. */
static void comment_out(struct tw_buffer *out, size_t start, const char *why)
{
    size_t length = out->length - start;

    tw_buffer_add_string(out, why);
    if (!out->failed) {
        memmove(out->data + start + strlen(why), out->data + start, length);
        memcpy(out->data + start, why,
               strlen(why)); /* NOLINT(bugprone-not-null-terminated-result) */
    }
}

static void add_remarks(struct command *command)
{
    struct tw_buffer *out = command->out;

    if (command->omitted.length > 0 && !command->omitted.failed) {
        tw_buffer_add_string(out, " # without");
        tw_buffer_add_string(out, tw_buffer_string(&command->omitted) + strlen(","));
    }
    if (command->needed.length > 0)
        tw_buffer_printf(out, " # needs the " TW_REDACTED_MARK " value of%.*s",
                         (int)command->needed.length - 1, command->needed.data);
}

void tw_reproduce_exec(struct tw_buffer *out, const struct tw_message *exec,
                       const struct tw_message *source, unsigned flags)
{
    const struct tw_value *start = source ? tw_message_fields(source) : NULL;
    struct command command = {
        .out = out,
        .cwd = whole_string(tw_message_get(exec, TW_FIELD_CWD)),
        .argv = tw_message_get(exec, TW_FIELD_ARGV),
        .env = tw_message_get(exec, TW_FIELD_ENV),
        .shell_env = tw_value_get(start, TW_FIELD_ENV),
    };
    size_t line = out->length;
    bool has_file = find_file(&command.file, exec);

    if (tw_value_type(command.argv) == TW_TYPE_LIST)
        write_command(&command, flags & TW_REPRODUCE_WHOLE_ENV ? NULL : command.shell_env);
    else
        tw_text_quote(out, command.file.data, command.file.length);
    if (flags & (TW_REPRODUCE_STDIO | TW_REPRODUCE_FDS))
        tw_redirect_fds(out, &command.omitted, tw_value_get(start, TW_FIELD_FDS),
                        tw_message_get(exec, TW_FIELD_FDS),
                        flags & TW_REPRODUCE_FDS ? INT64_MAX : 2);
    add_remarks(&command);

    if (!has_file)
        comment_out(out, line, "# the program is not known in full: ");
    else if (!list_is_known(command.argv))
        comment_out(out, line, "# the arguments are not known in full: ");
    else if (command.lacks_secret)
        comment_out(out, line, "# the arguments hold a secret: ");
    else if (!command.cwd)
        comment_out(out, line, "# the directory is not known in full: ");

    out->failed |= command.file.failed || command.omitted.failed || command.needed.failed;
    tw_buffer_finish(&command.needed);
    tw_buffer_finish(&command.file);
    tw_buffer_finish(&command.omitted);
    tw_env_diff_finish(&command.diff);
}
