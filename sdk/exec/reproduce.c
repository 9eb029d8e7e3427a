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
};

/* A value's bytes if all of them are known, and an exec could have passed them; or else NULL. */
static const char *whole_string(const struct tw_value *value)
{
    const char *data;
    size_t length;

    return tw_value_bytes(value, &data, &length) == TW_OK && strlen(data) == length ? data : NULL;
}

static bool list_is_whole(const struct tw_value *list)
{
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        if (!whole_string(item))
            return false;
    }
    return tw_value_state(list) == TW_OK && tw_value_type(list) == TW_TYPE_LIST;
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

static void add_arguments(struct tw_buffer *out, const struct tw_value *item)
{
    for (; item; item = tw_value_next(item)) {
        const char *word = "";

        tw_value_bytes(item, &word, NULL);
        add_word(out, word);
    }
}

static bool change_is_named(const struct tw_env_change *change, const char *name)
{
    return strlen(name) == change->name_length &&
           memcmp(change->name, name, change->name_length) == 0;
}

/* Whether the command should make a change. The shell sets _ anew for each command. */
static bool change_matters(const struct command *command, const struct tw_env_change *change)
{
    if (change->after && !whole_string(change->after))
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
    return strncmp(name, "BASH", 4) != 0 && !(name[0] >= '0' && name[0] <= '9') &&
           strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") ==
               change->name_length;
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

/* Adds " NAME=value" with the value quoted apart, as an assignment in bash needs it. */
static void add_assignment(struct tw_buffer *out, const char *entry)
{
    const char *value = strchrnul(entry, '=');

    tw_buffer_add_char(out, ' ');
    tw_text_quote(out, entry, (size_t)(value - entry));
    if (*value++) {
        tw_buffer_add_char(out, '=');
        if (*value)
            tw_text_quote(out, value, strlen(value));
    }
}

static void add_whole_env(const struct command *command)
{
    for (const struct tw_value *item = tw_value_first(command->env); item;
         item = tw_value_next(item)) {
        if (whole_string(item))
            add_assignment(command->out, whole_string(item));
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

static void write_env_form(const struct command *command, const char *file)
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
            add_assignment(out, whole_string(changes[i].after));
    }
    add_arguments(out, tw_value_first(command->argv));
}

/* Whether write_bash_form makes a change as it comes. Those that cd undoes it makes anyway. */
static bool bash_makes_change(const struct command *command, const struct tw_env_change *change)
{
    if (command->cwd && (change_is_named(change, "PWD") || change_is_named(change, "OLDPWD")))
        return false;
    return change_matters(command, change);
}

static void write_bash_form(const struct command *command, const char *file)
{
    const struct tw_env_change *changes = command->diff.changes;
    const struct tw_value *argv0 = tw_value_first(command->argv);
    const char *pwd = whole_string(tw_env_find(command->env, "PWD"));
    const char *old_pwd = whole_string(tw_env_find(command->env, "OLDPWD"));
    struct tw_buffer *out = command->out;
    struct tw_buffer unset = {0};

    tw_buffer_add_char(out, '(');
    if (command->cwd) {
        tw_buffer_add_string(out, "cd");
        add_word(out, command->cwd);
        tw_buffer_add_string(out, " &&");
        tw_buffer_printf(&unset, "%s%s", pwd ? "" : " PWD", old_pwd ? "" : " OLDPWD");
    }
    for (size_t i = 0; i < command->diff.count; i++) {
        if (!changes[i].after && bash_makes_change(command, &changes[i]))
            tw_buffer_printf(&unset, " %.*s", (int)changes[i].name_length, changes[i].name);
    }
    if (unset.length > 0)
        tw_buffer_printf(out, " unset%s &&", tw_buffer_string(&unset));
    out->failed |= unset.failed;
    tw_buffer_finish(&unset);

    if (command->cwd && pwd && strcmp(pwd + strlen("PWD="), command->cwd) != 0)
        add_assignment(out, pwd);
    if (command->cwd && old_pwd)
        add_assignment(out, old_pwd);
    for (size_t i = 0; i < command->diff.count; i++) {
        if (changes[i].after && bash_makes_change(command, &changes[i]))
            add_assignment(out, whole_string(changes[i].after));
    }
    tw_buffer_add_string(out, " exec -a");
    add_word(out, whole_string(argv0));
    add_word(out, file);
    add_arguments(out, tw_value_next(argv0));
    tw_buffer_add_char(out, ')');
}

/* Every Debian system has perl. Its arguments are the file, argv, and then the environment. */
static void write_perl_form(const struct command *command, const char *file)
{
    add_env_start(command, true);
    tw_buffer_printf(command->out,
                     " /usr/bin/perl -e '$f=shift; @a=splice @ARGV,0,%zu; syscall %d,$f,"
                     "pack(\"p*\",@a,undef),pack(\"p*\",@ARGV,undef); die \"$f: $!\\n\"' --",
                     tw_value_count(command->argv), SYS_execve);
    add_word(command->out, file);
    add_arguments(command->out, tw_value_first(command->argv));
    add_whole_env(command);
}

static void note_omitted_env(struct command *command)
{
    if (command->diff.incomplete)
        tw_buffer_add_string(&command->omitted, ", variables that are not known");
    for (size_t i = 0; i < command->diff.count; i++) {
        const struct tw_env_change *change = &command->diff.changes[i];

        if (change->after && !whole_string(change->after)) {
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

void tw_reproduce_exec(struct tw_buffer *out, const struct tw_message *exec,
                       const struct tw_message *source, unsigned flags)
{
    const struct tw_value *start = source ? tw_message_fields(source) : NULL;
    struct command command = {
        .out = out,
        .cwd = whole_string(tw_message_get(exec, TW_FIELD_CWD)),
        .argv = tw_message_get(exec, TW_FIELD_ARGV),
        .env = tw_message_get(exec, TW_FIELD_ENV),
    };

    if (!find_file(&command.file, exec))
        tw_buffer_add_string(out, "# the program is not known in full: ");
    else if (!list_is_whole(command.argv))
        tw_buffer_add_string(out, "# the arguments are not known in full: ");
    else if (!command.cwd)
        tw_buffer_add_string(out, "# the directory is not known in full: ");

    if (tw_value_type(command.argv) == TW_TYPE_LIST)
        write_command(&command,
                      flags & TW_REPRODUCE_WHOLE_ENV ? NULL : tw_value_get(start, TW_FIELD_ENV));
    else
        tw_text_quote(out, command.file.data, command.file.length);
    if (flags & (TW_REPRODUCE_STDIO | TW_REPRODUCE_FDS))
        tw_redirect_fds(out, &command.omitted, tw_value_get(start, TW_FIELD_FDS),
                        tw_message_get(exec, TW_FIELD_FDS),
                        flags & TW_REPRODUCE_FDS ? INT64_MAX : 2);
    if (command.omitted.length > 0 && !command.omitted.failed) {
        tw_buffer_add_string(out, " # without");
        tw_buffer_add_string(out, tw_buffer_string(&command.omitted) + strlen(","));
    }

    out->failed |= command.file.failed || command.omitted.failed;
    tw_buffer_finish(&command.file);
    tw_buffer_finish(&command.omitted);
    tw_env_diff_finish(&command.diff);
}
