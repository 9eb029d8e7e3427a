#include "command.h"

#include <ctype.h>

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>

#define COMPILERS                                                                                  \
    "cc c++ CC gcc g++ clang clang++ c89 c99 c11 tcc pcc icc icpc icx icpx nvc nvc++ nvcc hipcc "  \
    "emcc em++ armclang xlc xlC xgcc xg++ gfortran flang ifort ifx f77 f95"
#define LAUNCHERS "ccache sccache distcc icecc buildcache"

#define OPTIONS_WITH_VALUE                                                                         \
    "-A -B -D -F -G -I -L -T -U -e -l -u -z -arch -aux-info -dumpbase -dumpbase-ext -dumpdir "     \
    "-framework -idirafter -imacros -imultiarch -imultilib -include -include-pch -iprefix "        \
    "-iquote -isysroot -isystem -ivfsoverlay -iwithprefix -iwithprefixbefore -mllvm -specs "       \
    "-target -wrapper -Xassembler -Xclang -Xcompiler -Xlinker -Xpreprocessor --config --include "  \
    "--param --serialize-diagnostics --sysroot"

/* Takes off a target and a version: "aarch64-linux-gnu-gcc-12" is "gcc", "ld.gold" is "ld". */
static enum tool find_tool(const char *path)
{
    char name[128];
    const char *base = tw_word_basename(path);
    size_t length = strlen(base);

    if (length >= sizeof(name))
        return TOOL_NONE;
    memcpy(name, base, length + 1);
    for (char *dash;; *dash = '\0') {
        dash = strrchr(name, '-');
        char *last = dash ? dash + 1 : name;

        if (tw_word_is_in(last, COMPILERS))
            return TOOL_COMPILER;
        if (tw_word_is_in(last, "ld ld.bfd ld.gold ld.lld ld.mold mold"))
            return TOOL_LINKER;
        if (strcmp(last, "ar") == 0)
            return TOOL_ARCHIVER;
        if (dash && (isdigit((unsigned char)*last) || tw_word_is_in(last, "posix win32 new")))
            continue;

        /* The BSDs write "gcc12". */
        char *digits = last + strcspn(last, "0123456789");
        if (digits[strspn(digits, "0123456789.")] != '\0')
            return TOOL_NONE;
        *digits = '\0';
        return tw_word_is_in(last, "gcc g++ clang clang++ gfortran") ? TOOL_COMPILER : TOOL_NONE;
    }
}

static void lower_stage(struct command *command, enum stage stage)
{
    command->stage = stage < command->stage ? stage : command->stage;
}

static void read_mode(struct command *command, const char *option)
{
    if (strcmp(option, "-c") == 0 || strcmp(option, "--precompile") == 0)
        lower_stage(command, STAGE_OBJECT);
    else if (strcmp(option, "-S") == 0)
        lower_stage(command, STAGE_ASSEMBLY);
    else if (strcmp(option, "-fsyntax-only") == 0)
        lower_stage(command, STAGE_CHECK);
    else if (tw_word_is_in(option, "-E -M -MM -### -cc1 -cc1as -fc1 --version --help -dumpversion "
                                   "-dumpmachine") ||
             tw_word_starts_with(option, "-print-") || tw_word_starts_with(option, "--print-"))
        lower_stage(command, STAGE_NONE);
}

/* `language` is what -x last said. */
static bool is_source(const char *operand, const char *language)
{
    if (*operand == '@' || tw_word_starts_with(operand, "/dev/") ||
        tw_word_starts_with(operand, "/proc/"))
        return false;
    return strcmp(language, "none") != 0 || tw_exec_name_is_source(operand) ||
           tw_word_is_in(tw_word_extension(operand), "h hh hpp hxx cppm ixx");
}

static void read_compiler_arguments(struct command *command)
{
    const char *language = "none";
    bool has_input = false;

    for (uint32_t i = 1; i < command->words.count; i++) {
        struct word *word = &command->words.items[i];
        const char *text = word->text;
        bool has_next = i + 1 < command->words.count;

        if (*text != '-') {
            word->role = *text && is_source(text, language) ? ROLE_SOURCE : ROLE_OTHER;
            command->sources += word->role == ROLE_SOURCE;
            has_input = true;
        } else if (text[1] == 'o' || text[1] == 'x') {
            const char *value = text[2] || !has_next ? text + 2 : command->words.items[++i].text;

            *(text[1] == 'o' ? &command->output : &language) = value;
        } else if (tw_word_is_in(text, "-MF -MT -MQ -MJ") && has_next) {
            word->role = command->words.items[++i].role = ROLE_DEPENDENCY;
        } else if (tw_word_is_in(text, "-MD -MMD -MP") || tw_word_starts_with(text, "-Wp,-MD,") ||
                   tw_word_starts_with(text, "-Wp,-MMD,") ||
                   (text[1] == 'M' && text[2] && strchr("FTQJ", text[2]))) {
            word->role = ROLE_DEPENDENCY;
        } else if (tw_word_is_in(text, OPTIONS_WITH_VALUE)) {
            i++;
        } else {
            read_mode(command, text);
        }
    }
    if (!has_input)
        command->stage = STAGE_NONE;
}

static void read_linker_arguments(struct command *command)
{
    for (uint32_t i = 1; i + 1 < command->words.count; i++) {
        if (strcmp(command->words.items[i].text, "-o") == 0)
            command->output = command->words.items[++i].text;
    }
    if (!command->output)
        command->stage = STAGE_NONE;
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
        command->stage = STAGE_NONE;
}

bool command_read(struct command *command, const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    struct tw_exec_list args = tw_exec_tree_list(tree, node->args);
    const char *program = tw_exec_tree_text(tree, node->filename);
    uint32_t first = 0;

    *command = (struct command){.words = {command->words.items, 0, command->words.capacity}};
    if (args.count == 0)
        return true;
    /* On a cache hit no compiler runs, so the launcher's own line has to do. */
    while (tw_word_is_in(tw_word_basename(program), LAUNCHERS) && first + 1 < args.count)
        program = tw_exec_tree_text(tree, args.items[++first]);
    command->tool = find_tool(program);
    if (command->tool == TOOL_NONE && first == 0)
        command->tool = find_tool(program = tw_exec_tree_text(tree, args.items[0]));
    if (command->tool == TOOL_NONE)
        return true;

    for (uint32_t i = first; i < args.count; i++) {
        struct word word = {i == first ? program : tw_exec_tree_text(tree, args.items[i]),
                            ROLE_OTHER};

        if (!TW_ARRAY_PUSH(&command->words, word))
            return false;
    }
    command->stage = STAGE_LINK;
    if (command->tool == TOOL_COMPILER)
        read_compiler_arguments(command);
    else if (command->tool == TOOL_LINKER)
        read_linker_arguments(command);
    else
        read_archiver_arguments(command);
    return true;
}
