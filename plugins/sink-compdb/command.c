#include "command.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>

#define LAUNCHERS "ccache sccache distcc icecc buildcache"

/* Intel's and Oracle's compilers have options such as -xHost, which name no language. */
#define LANGUAGES                                                                                  \
    "c c++ c-header c++-header c++-module c++-system-header c++-user-header cpp-output "           \
    "c++-cpp-output objective-c objective-c++ objective-c-header objective-c++-header assembler "  \
    "assembler-with-cpp cu cuda hip cl clcpp ir f77 f95 f77-cpp-input f95-cpp-input none"

/* They are given sources and options such as -c, and compile nothing. */
#define NOT_COMPILERS                                                                              \
    "asm awk bzip2 cat clang-tidy cmake cmp cp cppcheck cscope ctags cut diff echo env git grep "  \
    "gzip "                                                                                        \
    "head install libtool ls make md5sum ninja od printf rm sed sha256sum sort sparse stat tail "  \
    "tar test touch wc xz zstd"

struct reader {
    struct command *command;
    uint32_t at;
    const char *language;
    bool after_unknown; /* the previous word is an option that might take a value */
    bool only_operands;
    bool has_input;
};

static bool has_word(const struct command *command, const char *text)
{
    for (uint32_t i = 1; i < command->words.count; i++) {
        if (strcmp(command->words.items[i].text, text) == 0)
            return true;
    }
    return false;
}

/* Gives the current word a role, and the next one too if it is the option's value. */
static const char *take_words(struct reader *reader, enum role role, bool with_next)
{
    struct word *words = reader->command->words.items;

    words[reader->at].role = role;
    if (with_next && reader->at + 1 < reader->command->words.count)
        words[++reader->at].role = role;
    return words[reader->at].text;
}

/* If the current word is one of the options, takes it and returns its value. */
static const char *take_value(struct reader *reader, const char *options, enum role role)
{
    const char *text = reader->command->words.items[reader->at].text;

    for (size_t length; options && *options; options += length + (options[length] == ' ')) {
        length = strcspn(options, " ");
        if (strncmp(text + 1, options + 1, length - 1) != 0)
            continue;
        if (text[length] == '\0')
            return take_words(reader, role, true);
        if (text[length] == '=' && length > 2)
            return take_words(reader, role, false) + length + 1;
        if (length == 2 || reader->command->dialect->is_msvc)
            return take_words(reader, role, false) + length;
    }
    return NULL;
}

static bool is_listed(const char *option, const char *options)
{
    char dashed[64] = "-";

    /* The first byte is a dash, or in Microsoft's dialect perhaps a slash. */
    return memccpy(dashed + 1, option + 1, '\0', sizeof(dashed) - 1) &&
           tw_word_is_in(dashed, options);
}

/* These start with -o and name no output. */
static bool only_looks_like_output(const struct command *command, const char *text)
{
    if (text[1] != 'o' || !text[2])
        return false;
    return tw_word_starts_with(text + 1, "openmp") || tw_word_starts_with(text + 1, "opt-") ||
           tw_word_starts_with(text + 1, "options:") || tw_word_starts_with(text + 1, "objcmt-") ||
           tw_word_starts_with(text + 1, "object-file-name") ||
           (!command->dialect->is_gnu && strchr("01234", text[2]) && !text[3]);
}

static bool read_gnu_option(struct reader *reader, const char *text)
{
    const char *language = take_value(reader, "-x --language", ROLE_OTHER);

    if (language) {
        if (tw_word_is_in(language, LANGUAGES))
            reader->language = strcmp(language, "none") == 0 ? NULL : language;
    } else if (tw_word_is_in(text, "-MD -MMD -MP") || tw_word_starts_with(text, "-Wp,-MD,") ||
               tw_word_starts_with(text, "-Wp,-MMD,") ||
               (text[1] == 'M' && text[2] && strchr("FTQJ", text[2]))) {
        take_words(reader, ROLE_DEPENDENCY, tw_word_is_in(text, "-MF -MT -MQ -MJ"));
    } else if (text[1] == 'l' || text[1] == 'L' || tw_word_starts_with(text, "-Wl,") ||
               tw_word_starts_with(text, "-fuse-ld=") ||
               tw_word_is_in(text, "-Xlinker -shared -rdynamic -pie -no-pie -s")) {
        take_words(reader, ROLE_LINK, tw_word_is_in(text, "-l -L -Xlinker"));
    } else if (tw_word_starts_with(text, "-print-") || tw_word_starts_with(text, "--print-")) {
        reader->command->mode.stage = STAGE_NONE;
    } else {
        return false;
    }
    return true;
}

static bool read_mode(struct command *command, const char *text)
{
    for (const struct mode *mode = command->dialect->modes; mode->options; mode++) {
        if (!is_listed(text, mode->options))
            continue;
        if (mode->stage < command->mode.stage)
            command->mode = (struct mode){NULL, mode->stage, mode->suffix};
        return true;
    }
    return false;
}

static void read_option(struct reader *reader, const char *text)
{
    struct command *command = reader->command;
    const struct dialect *dialect = command->dialect;
    const char *value;

    reader->after_unknown = false;
    if (strcmp(text, "--") == 0)
        reader->only_operands = true;
    else if (dialect->is_msvc && strcmp(text + 1, "link") == 0)
        reader->at = command->words.count;
    else if (read_mode(command, text) || (dialect->is_gnu && read_gnu_option(reader, text)))
        return;
    else if (is_listed(text, dialect->valued))
        reader->at++;
    else if ((value = take_value(reader, dialect->folder, ROLE_OUTPUT)))
        command->folder = value;
    else if (!only_looks_like_output(command, text) &&
             (value = take_value(reader, dialect->output, ROLE_OUTPUT)))
        command->output = value;
    else
        reader->after_unknown = !strchr(text, '=') && !strchr("DIOUW", text[1]);
}

static void read_operand(struct reader *reader, struct word *word)
{
    const char *extensions = reader->command->dialect->extensions;
    bool any = reader->language || (extensions && *extensions == '*');

    reader->has_input = true;
    word->language = reader->language;
    if (!*word->text || *word->text == '@' || tw_word_starts_with(word->text, "/dev/") ||
        tw_word_starts_with(word->text, "/proc/"))
        word->role = ROLE_OTHER;
    else if (dialect_is_source(word->text) ||
             (extensions && tw_word_is_in(tw_word_extension(word->text), extensions)))
        word->role = ROLE_SOURCE;
    else if (any || dialect_is_header(word->text))
        word->role = reader->after_unknown ? ROLE_DOUBTFUL : ROLE_SOURCE;
    else if (!reader->after_unknown || tw_word_is_in(tw_word_extension(word->text), "o a so"))
        word->role = ROLE_LINK;
    reader->after_unknown = false;
}

/*
 * No table has every option that takes a value. So an operand after an unknown option is a source
 * only if its name says so, or if the command has no other. And one output has one source.
 */
static void settle_sources(struct command *command)
{
    bool has_one = command->output && command->mode.stage != STAGE_LINK &&
                   command->mode.stage != STAGE_CHECK && !command->dialect->is_msvc;
    struct word *doubtful = NULL;

    for (uint32_t i = command->words.count; i-- > 1;) {
        struct word *word = &command->words.items[i];

        if (word->role == ROLE_DOUBTFUL && !doubtful)
            doubtful = word;
        if (word->role == ROLE_DOUBTFUL ||
            (word->role == ROLE_SOURCE && has_one && command->sources > 0))
            word->role = ROLE_OTHER;
        command->sources += word->role == ROLE_SOURCE;
    }
    if (command->sources == 0 && doubtful) {
        doubtful->role = ROLE_SOURCE;
        command->sources = 1;
    }
}

/* To clang-cl, /src/a.c is a file and /Ia.c an option. */
static bool is_option(const struct reader *reader, const char *text)
{
    if (reader->only_operands)
        return false;
    if (*text != '/' || !reader->command->dialect->is_msvc)
        return *text == '-';
    return !dialect_is_source(text) || (text[1] && strchr("DFIUY", text[1]));
}

static void read_compiler_arguments(struct command *command)
{
    struct reader reader = {.command = command};

    if (has_word(command, "--driver-mode=cl"))
        command->dialect = &dialect_msvc;
    command->mode = command->dialect->usual;
    for (reader.at = 1; reader.at < command->words.count; reader.at++) {
        struct word *word = &command->words.items[reader.at];

        if (!is_option(&reader, word->text))
            read_operand(&reader, word);
        else if (word->text[1])
            read_option(&reader, word->text);
    }
    settle_sources(command);
    if (!reader.has_input)
        command->mode.stage = STAGE_NONE;
}

static void read_linker_arguments(struct command *command)
{
    for (uint32_t i = 1; i + 1 < command->words.count; i++) {
        if (strcmp(command->words.items[i].text, "-o") == 0)
            command->output = command->words.items[++i].text;
    }
    if (!command->output)
        command->mode.stage = STAGE_NONE;
}

/* `ar [OPTIONS] KEYS ARCHIVE MEMBERS` builds an archive if its keys have r or q. */
static void read_archiver_arguments(struct command *command)
{
    bool has_keys = false, adds = false;

    for (uint32_t i = 1; i < command->words.count && !command->output; i++) {
        const char *text = command->words.items[i].text;

        if (tw_word_starts_with(text, "--")) {
            i += tw_word_is_in(text, "--plugin --target --output");
        } else if (!has_keys || *text == '-') {
            has_keys = true;
            adds |= strpbrk(text, "rq") != NULL;
        } else {
            command->output = text;
        }
    }
    if (!adds || !command->output)
        command->mode.stage = STAGE_NONE;
}

int command_read(struct command *command, const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    struct tw_exec_list args = tw_exec_tree_list(tree, node->args);
    const char *program = tw_exec_tree_text(tree, node->filename);
    uint32_t first = 0;

    *command = (struct command){.compilers = command->compilers, .words = command->words};
    command->words.count = 0;
    if (args.count == 0)
        return 0;
    /* On a cache hit no compiler runs, so the launcher's own line has to do. */
    while (tw_word_is_in(tw_word_basename(program), LAUNCHERS) && first + 1 < args.count)
        program = tw_exec_tree_text(tree, args.items[++first]);

    bool is_zig = strcmp(tw_word_basename(program), "zig") == 0 && first + 1 < args.count &&
                  tw_word_is_in(tw_exec_tree_text(tree, args.items[first + 1]), "cc c++");
    command->tool =
        dialect_identify(is_zig ? "cc" : program, command->compilers, &command->dialect);
    if (command->tool == TOOL_NONE && first == 0) {
        program = tw_exec_tree_text(tree, args.items[0]);
        command->tool = dialect_identify(program, command->compilers, &command->dialect);
    }
    if (command->tool == TOOL_NONE)
        return 0;

    for (uint32_t i = first; i < args.count; i++) {
        struct word word = {.text = i == first ? program : tw_exec_tree_text(tree, args.items[i])};

        if (TW_ARRAY_ADD(&command->words, word) < 0)
            return -ENOMEM;
    }
    command->mode.stage = STAGE_LINK;
    if (command->tool == TOOL_COMPILER)
        read_compiler_arguments(command);
    else if (command->tool == TOOL_LINKER)
        read_linker_arguments(command);
    else
        read_archiver_arguments(command);
    if (is_zig)
        command->words.items[1].role = ROLE_OTHER;
    return 0;
}

/* NASM names its output after the format, and a flat binary has no extension. */
static const char *find_nasm_suffix(const struct command *command)
{
    const char *format = "bin";

    for (uint32_t i = 1; i < command->words.count; i++) {
        const char *text = command->words.items[i].text;

        if (tw_word_starts_with(text, "-f"))
            format = text[2] || i + 1 == command->words.count ? text + 2
                                                              : command->words.items[i + 1].text;
    }
    if (strcmp(format, "bin") == 0)
        return "";
    return tw_word_starts_with(format, "win") || strcmp(format, "obj") == 0 ? ".obj" : ".o";
}

static const char *find_suffix(const struct command *command)
{
    const char *suffix = command->mode.suffix;

    if (command->dialect == &dialect_nasm)
        return find_nasm_suffix(command);
    if (tw_word_is_in(suffix, ".o .s") && has_word(command, "-emit-llvm"))
        return command->mode.stage == STAGE_OBJECT ? ".bc" : ".ll";
    return suffix;
}

void command_add_output(const struct command *command, const struct word *source,
                        struct tw_buffer *path)
{
    const char *output = command->output, *folder = command->folder;

    if (command->mode.stage == STAGE_CHECK || (output && strcmp(output, "-") == 0))
        return;
    if (output && *output && output[strlen(output) - 1] == '/') {
        folder = output;
    } else if (output) {
        tw_buffer_add_string(path, output);
        if (command->tool == TOOL_COMPILER && command->dialect->is_msvc &&
            !*tw_word_extension(output))
            tw_buffer_add_string(path, command->mode.suffix);
        return;
    }
    if (source && (source->language ? strstr(source->language, "-header") != NULL
                                    : dialect_is_header(source->text))) {
        tw_buffer_printf(path, "%s.gch", source->text);
    } else if (!command->mode.suffix) {
        tw_buffer_add_string(path, command->mode.options);
    } else if (source) {
        /* NASM writes beside the source, and the others in the current directory. */
        const char *name =
            command->dialect == &dialect_nasm ? source->text : tw_word_basename(source->text);
        const char *dot = strrchr(tw_word_basename(name), '.');

        if (folder)
            tw_buffer_printf(path, "%s/", folder);
        tw_buffer_add(path, name, dot ? (size_t)(dot - name) : strlen(name));
        tw_buffer_add_string(path, find_suffix(command));
    }
}

bool command_looks_like_compiler(const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    const char *program = tw_exec_tree_text(tree, node->program);
    struct tw_exec_list args = tw_exec_tree_list(tree, node->args);
    bool has_source = false, compiles = false;

    if (tw_exec_name_is_shell(program) || tw_word_is_in(program, NOT_COMPILERS) ||
        tw_word_starts_with(program, "python"))
        return false;
    for (uint32_t i = 1; i < args.count; i++) {
        const char *text = tw_exec_tree_text(tree, args.items[i]);
        const char *previous = tw_exec_tree_text(tree, args.items[i - 1]);
        bool is_output = strcmp(previous, "-o") == 0;

        has_source |= *text != '-' && !is_output && !strchr(text, ' ') && dialect_is_source(text);
        compiles |=
            tw_word_is_in(text, "-c /c --compile --compile_only --compile-only") ||
            ((is_output || *text == '-') && tw_word_is_in(tw_word_extension(text), "o obj rel"));
    }
    return has_source && compiles;
}
