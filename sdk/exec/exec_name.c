#include <tracewire/sdk/exec/exec_name.h>

#include <tracewire/names.h>
#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <stdio.h>

#define PROGRAM_LIMIT 48
#define SUBJECT_LIMIT 48

/* How well an argument tells one run of a program from the others. */
enum rank { RANK_NONE, RANK_OPERAND, RANK_FILE, RANK_OUTPUT, RANK_SOURCE };

bool tw_exec_name_is_source(const char *path)
{
    return tw_word_is_in(tw_word_extension(path),
                         "c cc cp cpp cxx c++ C CPP i ii m mm M s S sx cu hip "
                         "f for f90 f95 f03 f08 F F90 F95 F03 F08");
}

bool tw_exec_name_is_shell(const char *program)
{
    return tw_tool_is(program, TW_TOOL_SHELL);
}

bool tw_exec_name_is_build_tool(const char *program)
{
    return tw_tool_is(program, TW_TOOL_BUILD);
}

bool tw_exec_name_is_probe_path(const char *path)
{
    const char *cmake = strstr(path, "CMakeFiles/");

    return tw_word_starts_with(tw_word_basename(path), "conftest.") ||
           strstr(path, "meson-private") ||
           (cmake && (strstr(cmake, "/CMakeTmp") || strstr(cmake, "/CMakeScratch") ||
                      strstr(cmake, "/CompilerId") || strstr(cmake, "/_CMakeLTOTest-")));
}

/* The text of a value, or "". */
static const char *text_of(const struct tw_value *value)
{
    const char *text;

    return tw_value_bytes(value, &text, NULL) <= TW_REDACTED ? text : "";
}

/* Appends at most `limit` bytes, with one space for each run of white space. */
static void name_append(struct tw_exec_name *name, const char *text, size_t limit)
{
    char *out = name->text + name->length;
    size_t length = 0;

    while (*text && length < limit) {
        size_t blanks = (unsigned char)*text <= ' ' ? strspn(text, " \t\n") : 0;

        out[length++] = blanks ? ' ' : *text;
        text += blanks ? blanks : 1;
    }
    if (*text) {
        length = tw_text_cut(out, length, length - 3);
        memcpy(out + length, "...", 3);
        length += 3;
    }
    out[length] = '\0';
    name->length += length;
}

static const char *find_program(const struct tw_message *exec, const struct tw_value *argv)
{
    const char *path = text_of(tw_message_get(exec, TW_FIELD_FILENAME));

    if (!*path || tw_word_starts_with(path, "/proc/") || tw_word_starts_with(path, "/dev/fd/")) {
        const char *exe = text_of(tw_message_get(exec, TW_FIELD_EXE));

        path = *exe ? exe : path;
    }
    if (!*path)
        path = text_of(tw_value_first(argv));
    return *path ? tw_word_basename(path) : "?";
}

/* The script of `sh -c SCRIPT`, or NULL. */
static const char *find_script(const struct tw_value *arg)
{
    bool inline_script = false;

    for (; arg && text_of(arg)[0] == '-'; arg = tw_value_next(arg))
        inline_script |= text_of(arg)[1] != '-' && strchr(text_of(arg), 'c');
    return inline_script && arg ? text_of(arg) + strspn(text_of(arg), " \t\n") : NULL;
}

static enum rank rank_argument(const char *previous, const char *word)
{
    if (!*word || *word == '-')
        return RANK_NONE;
    if (strcmp(previous, "-o") == 0)
        return RANK_OUTPUT;
    if (*previous == '-' &&
        tw_word_is_in(previous, "-D -I -L -MF -MQ -MT -include -isystem -imultiarch -dumpbase "
                                "-dumpbase-ext -dumpdir -main-file-name -plugin --plugin -x -j"))
        return RANK_NONE;

    const char *extension = tw_word_extension(word);
    /* An assembler's input is nearly always a compiler's temporary, so its output says more. */
    if (strcmp(extension, "s") != 0 && (tw_exec_name_is_source(word) || !strcmp(extension, "rs")))
        return RANK_SOURCE;
    if (strchr(word, '='))
        return RANK_NONE;
    return *extension && !strchr(word, ' ') ? RANK_FILE : RANK_OPERAND;
}

static const char *find_subject(const struct tw_value *arg, enum rank highest)
{
    enum rank best = RANK_NONE;
    const char *subject = "";
    const char *previous = "";

    for (; arg && best < highest; arg = tw_value_next(arg)) {
        const char *word = text_of(arg);
        enum rank rank = rank_argument(previous, word);

        if (rank > best) {
            best = rank;
            subject = word;
        }
        previous = word;
    }
    /* A sed script or a sentence has slashes too. */
    return strpbrk(subject, " \n;*^$\\") ? subject : tw_word_basename(subject);
}

/* The last operand of make is its goal, or else the folder or makefile that it was given. */
static const char *find_goal(const struct tw_value *arg)
{
    const char *goal = "";

    for (; arg; arg = tw_value_next(arg)) {
        const char *word = text_of(arg);

        if (*word != '-' && !strchr(word, '=') && word[strspn(word, "0123456789")])
            goal = word;
    }
    return goal;
}

/* The argument after an option; NULL if there is none. */
static const char *find_value(const struct tw_value *arg, const char *option)
{
    while (arg && strcmp(text_of(arg), option) != 0)
        arg = tw_value_next(arg);
    return arg && tw_value_next(arg) ? text_of(tw_value_next(arg)) : NULL;
}

/* cargo keeps the build script of a package in .../build/NAME-HASH. `end` ends that folder. */
static void append_cargo_package(struct tw_exec_name *name, const char *path, const char *end)
{
    const char *start = memrchr(path, '/', end - path);
    const char *hash = start ? memrchr(start, '-', end - start) : NULL;
    char package[SUBJECT_LIMIT];

    if (!hash)
        return;
    snprintf(package, sizeof(package), " %.*s", (int)(hash - start - 1), start + 1);
    name_append(name, package, SUBJECT_LIMIT - sizeof(" build.rs"));
}

/* The tools of cargo, go and pip work on files with the same names whatever they build. */
static const char *find_package(struct tw_exec_name *name, const struct tw_message *exec,
                                const char *program, const struct tw_value *args)
{
    const char *file = text_of(tw_message_get(exec, TW_FIELD_FILENAME));

    if (tw_word_is_in(program, "rustc rustdoc clippy-driver")) {
        const char *crate = find_value(args, "--crate-name");
        const char *folder = find_value(args, "--out-dir");

        if (!crate || !folder || !tw_word_starts_with(crate, "build_script_"))
            return crate;
        append_cargo_package(name, folder, folder + strlen(folder));
        return "build.rs";
    }
    if (tw_word_starts_with(program, "build-script-") && strchr(file, '/')) {
        append_cargo_package(name, file, strrchr(file, '/'));
        return "";
    }
    if (strstr(file, "/pkg/tool/"))
        return find_value(args, strcmp(program, "cgo") == 0 ? "-importpath" : "-p");
    if (!args || !tw_tool_is(program, TW_TOOL_PYTHON))
        return NULL;
    if (strcmp(tw_word_basename(text_of(args)), "_in_process.py") == 0)
        return text_of(tw_value_next(args));
    return strcmp(tw_word_basename(text_of(args)), "__pip-runner__.py") == 0 ? "pip" : NULL;
}

/*
 * Under `#!/usr/bin/env node` a script becomes its interpreter at once, and should keep its name.
 * The kernel has given the process the first 15 bytes of that name. Returns the script's argument.
 */
static const struct tw_value *find_own_script(const struct tw_message *exec,
                                              const struct tw_value *arg)
{
    const char *comm = text_of(tw_message_get(exec, TW_FIELD_COMM));
    int64_t result = 0;
    uint64_t parent;

    tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result);
    if (result != 0 || !*comm || tw_message_parent(exec, &parent) != TW_LINK_BECOME)
        return NULL;
    while (arg && text_of(arg)[0] == '-')
        arg = tw_value_next(arg);
    return strncmp(tw_word_basename(text_of(arg)), comm, 15) == 0 ? arg : NULL;
}

static const char *choose_subject(const char *program, const struct tw_value *args)
{
    if (tw_tool_is(program, TW_TOOL_RULES))
        return find_goal(args);
    if (tw_tool_is(program, TW_TOOL_INTERPRETER | TW_TOOL_SUBCOMMAND))
        return find_subject(args, RANK_OPERAND);
    return find_subject(args, RANK_SOURCE);
}

void tw_exec_name_init(struct tw_exec_name *name, const struct tw_message *exec)
{
    const struct tw_value *argv = tw_message_get(exec, TW_FIELD_ARGV);
    const struct tw_value *args = tw_value_next(tw_value_first(argv));
    const char *program = find_program(exec, argv);
    const struct tw_value *script =
        tw_tool_is(program, TW_TOOL_INTERPRETER) ? find_own_script(exec, args) : NULL;
    const char *subject = NULL;

    if (script) {
        program = tw_word_basename(text_of(script));
        args = tw_value_next(script);
    }
    name->length = 0;
    name_append(name, program, PROGRAM_LIMIT);
    name->program_length = name->length;

    if (tw_tool_is(program, TW_TOOL_SHELL) && (subject = find_script(args)))
        name_append(name, " -c", 3);
    else if (!(subject = find_package(name, exec, program, args)))
        subject = choose_subject(program, args);
    if (*subject) {
        name_append(name, " ", 1);
        name_append(name, subject, SUBJECT_LIMIT);
    }
}
