#include "roles.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <fnmatch.h>

/* What any program reads for itself. */
#define TOOL_SETTINGS   "*/go/telemetry/* */pyvenv.cfg"
#define SYSTEM_SETTINGS "/etc/* */locale/* */gconv/* */zoneinfo/* */terminfo/* /sys/* /proc/*"

/* Maven loads these into the JVM that also reads the project's libraries. */
#define MAVENS_OWN                                                                                 \
    "*/org/apache/maven/* */org/codehaus/* */org/sonatype/* */org/eclipse/sisu/* "                 \
    "*/org/eclipse/aether/* *.pom *.repositories *.sha1 *.lastUpdated"

#define NODE_MODULES "node_modules/"

struct reader reader_of(const struct tw_file_report *files, uint32_t node,
                        const struct tw_access *first_read)
{
    const struct tw_exec_tree *tree = &files->report.tree;
    struct reader reader = {files, .node = tw_exec_tree_node(tree, node)};

    reader.program = tw_exec_tree_text(tree, reader.node->program);
    reader.is_linker = tw_tool_is(reader.program, TW_TOOL_LINKER);
    reader.args = tw_exec_tree_list(tree, reader.node->args);
    reader.script = tw_exec_tree_text(tree, reader.node->is_script
                                                ? files->accesses.files.items[first_read->file].path
                                            : reader.args.count > 1 ? reader.args.items[1]
                                                                    : 0);
    return reader;
}

static bool matches(const char *path, const char *patterns)
{
    char pattern[64];

    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, length) = '\0';
        if (fnmatch(pattern, path, 0) == 0)
            return true;
    }
    return false;
}

static bool is_shared_object(const char *path)
{
    const char *at = strstr(tw_word_basename(path), ".so");

    while (at && at[3] && at[3] != '.')
        at = strstr(at + 1, ".so");
    return at && (!at[3] || (at[4] >= '0' && at[4] <= '9'));
}

/* The argument before the first that is `word`; NULL if there is none. */
static const char *argument_before(const struct reader *reader, const char *word)
{
    for (uint32_t i = 1; i < reader->args.count; i++) {
        if (strcmp(tw_exec_tree_text(&reader->files->report.tree, reader->args.items[i]), word) ==
            0)
            return tw_exec_tree_text(&reader->files->report.tree, reader->args.items[i - 1]);
    }
    return NULL;
}

/* Most are loaded to run the program itself, but tar and its like may pack one. */
static enum role role_of_shared_object(const struct reader *reader, const char *path)
{
    /* GCC offers libgcc_s to every C program in a way that drops it again unless it is needed. */
    const char *option = strstr(path, "/libgcc_s.so") ? argument_before(reader, "-lgcc_s") : NULL;

    if (reader->is_linking)
        return option && strcmp(option, "--as-needed") == 0 ? ROLE_TOOL : ROLE_RUNTIME;
    return tw_tool_is(reader->program, TW_TOOL_UTILITY) &&
                   (tw_place_of(&reader->files->places, path) != TW_PLACE_SYSTEM ||
                    argument_before(reader, path))
               ? ROLE_INPUT
               : ROLE_TOOL;
}

static bool is_in_package_of_script(const struct reader *reader, const char *path)
{
    const char *package = strstr(path, NODE_MODULES), *own = strstr(reader->script, NODE_MODULES);
    size_t length = strlen(NODE_MODULES);

    return package && own && strncmp(package, own, length + strcspn(own + length, "/") + 1) == 0;
}

/* For a program that runs code which it reads, as Python and Java do. */
static bool is_code_to_run(const struct reader *reader, const char *path)
{
    enum tw_place place = tw_place_of(&reader->files->places, path);
    const char *exe = tw_exec_tree_text(&reader->files->report.tree, reader->node->exe),
               *bin = strstr(exe, "/bin/");
    bool is_python = tw_tool_is(tw_word_basename(exe), TW_TOOL_PYTHON);

    if (tw_tool_is(reader->program, TW_TOOL_UTILITY | TW_TOOL_ARCHIVER | TW_TOOL_LINKER) ||
        (tw_tool_is(reader->program, TW_TOOL_COMPILER) && strcmp(reader->program, "javac") != 0))
        return false;
    if (is_python && (place != TW_PLACE_PROJECT || strstr(path, "-packages/")) &&
        matches(path, "*.py *.pyc *.pth *-info/*"))
        return true;
    if (tw_word_starts_with(tw_word_basename(exe), "java"))
        return matches(path, MAVENS_OWN) || (bin && strncmp(path, exe, bin - exe + 1) == 0) ||
               (place == TW_PLACE_SYSTEM && strcmp(reader->program, "javac") != 0);
    return is_in_package_of_script(reader, path) ||
           (place == TW_PLACE_SYSTEM && tw_tool_is(tw_word_basename(exe), TW_TOOL_INTERPRETER) &&
            !strstr(path, "/node_modules/"));
}

enum role reader_role_of(struct reader *reader, const struct tw_access *read)
{
    const char *path = tw_exec_tree_text(&reader->files->report.tree, read->path);
    bool is_system = tw_place_of(&reader->files->places, path) >= TW_PLACE_SYSTEM;

    reader->is_linking |=
        reader->is_linker && tw_word_is_in(tw_word_extension(path), "o a lo rlib");
    if (read->is_loaded || matches(path, TOOL_SETTINGS) ||
        (is_system && matches(path, SYSTEM_SETTINGS)))
        return ROLE_TOOL;
    if (is_shared_object(path))
        return role_of_shared_object(reader, path);
    return is_code_to_run(reader, path) ? ROLE_TOOL : ROLE_INPUT;
}
