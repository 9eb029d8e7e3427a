#include "collect.h"

#include <errno.h>
#include <unistd.h>

#include "command.h"
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/text.h>

/* What an exec hands down to those below it. */
struct context {
    uint32_t wrapper;  /* the nearest script that passes for a tool */
    bool in_tool;      /* a real tool runs it, for its own purposes */
    bool in_configure; /* all that it compiles is a probe */
    bool is_command;   /* not handed down: this exec gets entries */
};

struct collector {
    struct database *database;
    const struct tw_exec_tree *tree;
    struct omissions *omissions;
    struct command command;
    struct tw_buffer json, name;
};

static bool is_configure(const struct tw_exec_tree *tree, const struct tw_exec_node *node)
{
    const char *name = tw_exec_tree_text(tree, node->name);
    const char *program = tw_exec_tree_text(tree, node->program);

    if (tw_exec_name_is_shell(program) && name[strlen(program)] == ' ')
        program = name + strlen(program) + 1;
    return tw_word_is_in(program, "configure Configure configure.sh configure.gnu config.guess");
}

/* Whether a path is one that Autoconf, CMake or Meson uses to try the compiler out. */
static bool is_probe_path(const char *path)
{
    const char *cmake = strstr(path, "CMakeFiles/");

    return tw_word_starts_with(tw_word_basename(path), "conftest.") ||
           strstr(path, "meson-private") ||
           (cmake && (strstr(cmake, "/CMakeTmp") || strstr(cmake, "/CMakeScratch") ||
                      strstr(cmake, "/CompilerId") || strstr(cmake, "/_CMakeLTOTest-")));
}

static bool is_probe(const struct command *command, const char *directory)
{
    for (uint32_t i = 0; i < command->words.count; i++) {
        if (command->words.items[i].role == ROLE_SOURCE &&
            is_probe_path(command->words.items[i].text))
            return true;
    }
    return is_probe_path(directory) || (command->output && is_probe_path(command->output));
}

/* Whether the command does the job that a wrapper was given, by the name of a source or output. */
static bool does_job_of(const struct collector *collector, uint32_t wrapper)
{
    const struct command *command = &collector->command;
    const struct tw_exec_tree *tree = collector->tree;
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, wrapper)->args);
    const char *job = command->output;

    for (uint32_t i = command->words.count; i-- > 0;) {
        if (command->words.items[i].role == ROLE_SOURCE)
            job = command->words.items[i].text;
    }
    for (uint32_t i = 1; job && i < args.count; i++) {
        if (strcmp(tw_word_basename(tw_exec_tree_text(tree, args.items[i])),
                   tw_word_basename(job)) == 0)
            return true;
    }
    return false;
}

/*
 * Of a chain of wrappers, the first real tool counts: it has the flags that scripts above it added,
 * and what runs below it is its own business. A script counts if no tool does its job.
 */
static bool choose_exec(struct collector *collector, struct context *contexts, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(collector->tree, index);
    struct context *context = &contexts[index];
    struct command *command = &collector->command;

    *context = contexts[node->parent];
    context->is_command = false;
    context->in_configure |= is_configure(collector->tree, node);
    if (context->in_tool || node->result != 0)
        return true;
    if (!command_read(command, collector->tree, index))
        return false;
    if (command->tool == TOOL_NONE)
        return true;

    context->is_command = command->stage != STAGE_NONE;
    if (context->is_command && context->wrapper && does_job_of(collector, context->wrapper))
        contexts[context->wrapper].is_command = false;
    if (node->is_script)
        context->wrapper = index;
    else
        context->in_tool = true;
    return true;
}

static uint32_t add_output(struct collector *collector, const char *directory, const char *source)
{
    const struct command *command = &collector->command;
    const char *base = source ? tw_word_basename(source) : "";
    const char *dot = strrchr(base, '.');

    if (command->output)
        return database_add_path(collector->database, directory, command->output);
    if (command->stage == STAGE_LINK)
        return database_add_path(collector->database, directory, "a.out");
    tw_buffer_clear(&collector->name);
    tw_buffer_add(&collector->name, base, dot ? (size_t)(dot - base) : strlen(base));
    tw_buffer_add_string(&collector->name, command->stage == STAGE_ASSEMBLY ? ".s" : ".o");
    return collector->name.failed ? 0
                                  : database_add_path(collector->database, directory,
                                                      tw_buffer_string(&collector->name));
}

/* Adds the entry for one of the command's sources or, with NULL, for its link. */
static bool add_entry(struct collector *collector, const char *directory, const struct word *source)
{
    struct database *database = collector->database;
    const struct command *command = &collector->command;
    struct tw_buffer *json = &collector->json;
    struct entry entry = {
        .directory = database_add_path(database, directory, "."),
        .output = add_output(collector, directory, source ? source->text : NULL),
    };

    entry.file = source ? database_add_path(database, directory, source->text) : entry.output;
    if (!entry.directory || !entry.file || !entry.output)
        return false;

    const char *file = tw_intern_get(&database->texts, entry.file, NULL);
    if (source && access(file, F_OK) < 0 && errno == ENOENT && access(directory, F_OK) == 0) {
        collector->omissions->vanished++;
        return true;
    }
    tw_buffer_clear(json);
    tw_json_write_open(json, NULL, '{');
    tw_json_write_string(json, "directory", directory);
    tw_json_write_string(json, "file", file);
    tw_json_write_string(json, "output", tw_intern_get(&database->texts, entry.output, NULL));
    tw_json_write_open(json, "arguments", '[');
    for (uint32_t i = 0; i < command->words.count; i++) {
        const struct word *word = &command->words.items[i];

        if (word->role == ROLE_OTHER || word == source || !source)
            tw_json_write_string(json, NULL, word->text);
    }
    tw_buffer_add_string(json, "]}");
    entry.json = json->failed ? 0 : tw_intern_add(&database->texts, json->data, json->length);
    return entry.json && database_put(database, entry);
}

static bool is_utf8(const struct command *command, const char *directory)
{
    for (uint32_t i = 0; i < command->words.count; i++) {
        if (!tw_text_is_utf8(command->words.items[i].text, strlen(command->words.items[i].text)))
            return false;
    }
    return tw_text_is_utf8(directory, strlen(directory));
}

static bool add_command(struct collector *collector, uint32_t index, bool in_configure, bool links)
{
    const struct tw_exec_node *node = tw_exec_tree_node(collector->tree, index);
    const char *directory = tw_exec_tree_text(collector->tree, node->cwd);
    struct omissions *omissions = collector->omissions;
    struct command *command = &collector->command;

    if (!command_read(command, collector->tree, index))
        return false;
    links = links && command->stage == STAGE_LINK;
    if (in_configure || is_probe(command, directory)) {
        omissions->probes += command->sources > 0;
        return true;
    }
    omissions->unexpanded += node->has_unread_file && (links || command->tool == TOOL_COMPILER);
    if (command->sources == 0 && !links)
        return true;
    if (node->is_partial || *directory != '/') {
        omissions->unreadable++;
        return true;
    }
    if (!is_utf8(command, directory)) {
        omissions->not_utf8++;
        return true;
    }
    for (uint32_t i = 0; i < command->words.count; i++) {
        const struct word *word = &command->words.items[i];

        if (word->role == ROLE_SOURCE && !add_entry(collector, directory, word))
            return false;
    }
    return !links || add_entry(collector, directory, NULL);
}

bool collect_entries(struct database *database, const struct tw_exec_tree *tree, bool links,
                     struct omissions *omissions)
{
    struct collector collector = {.database = database, .tree = tree, .omissions = omissions};
    struct context *contexts = calloc(tree->nodes.count, sizeof(*contexts));
    bool ok = contexts != NULL;

    for (uint32_t i = 1; ok && i < tree->nodes.count; i++)
        ok = choose_exec(&collector, contexts, i);
    for (uint32_t i = 1; ok && i < tree->nodes.count; i++)
        ok = !contexts[i].is_command || add_command(&collector, i, contexts[i].in_configure, links);
    free(contexts);
    free(collector.command.words.items);
    tw_buffer_finish(&collector.json);
    tw_buffer_finish(&collector.name);
    return ok;
}
