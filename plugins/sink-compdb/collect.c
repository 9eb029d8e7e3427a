#include "collect.h"

#include "command.h"
#include "entry.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/text/text.h>

/* What an exec hands down to those below it. */
struct context {
    uint32_t wrapper;  /* the nearest script that passes for a tool */
    uint32_t unknown;  /* the nearest unknown program with a compiler's arguments */
    bool in_tool;      /* a real tool runs it, for its own purposes */
    bool in_configure; /* all that it compiles is a probe */
    bool is_command;   /* not handed down: this exec gets entries */
    bool is_unknown;   /* not handed down: it is `unknown`, and nothing below it does its job */
};

struct collector {
    struct collection *collection;
    const struct tw_exec_tree *tree;
    struct command command;
};

static bool is_configure(const struct tw_exec_tree *tree, uint32_t node)
{
    struct tw_exec_name name = tw_exec_tree_name(tree, node);
    const char *program = tw_exec_tree_text(tree, tw_exec_tree_node(tree, node)->program);

    if (tw_exec_name_is_shell(program) && name.text[name.program_length] == ' ')
        program = name.text + name.program_length + 1;
    return tw_word_is_in(program, "configure Configure configure.sh configure.gnu config.guess");
}

static bool is_probe(const struct command *command, const char *directory)
{
    for (uint32_t i = 0; i < command->words.count; i++) {
        if (command->words.items[i].role == ROLE_SOURCE &&
            tw_exec_name_is_probe_path(command->words.items[i].text))
            return true;
    }
    return tw_exec_name_is_probe_path(directory) ||
           (command->output && tw_exec_name_is_probe_path(command->output));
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
static int choose_exec(struct collector *collector, struct context *contexts, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(collector->tree, index);
    struct context *context = &contexts[index];
    struct command *command = &collector->command;

    *context = contexts[node->parent];
    context->is_command = context->is_unknown = false;
    context->in_configure |= is_configure(collector->tree, index);
    if (context->in_tool || node->result != 0)
        return 0;
    if (command_read(command, collector->tree, index) < 0)
        return -ENOMEM;
    if (command->tool == TOOL_NONE) {
        if (!context->wrapper && !context->in_configure &&
            command_looks_like_compiler(collector->tree, index)) {
            contexts[context->unknown].is_unknown = false;
            context->unknown = index;
            context->is_unknown = true;
        }
        return 0;
    }
    context->is_command = command->mode.stage != STAGE_NONE;
    if (context->is_command && context->wrapper && does_job_of(collector, context->wrapper))
        contexts[context->wrapper].is_command = false;
    /* An unknown compiler may well run a known assembler. */
    if (command->tool == TOOL_COMPILER && (command->dialect->is_gnu || command->dialect->is_msvc))
        contexts[context->unknown].is_unknown = false;
    if (node->is_script)
        context->wrapper = index;
    else
        context->in_tool = true;
    return 0;
}

static bool is_utf8(const struct command *command, const char *directory)
{
    for (uint32_t i = 0; i < command->words.count; i++) {
        if (!tw_text_is_utf8(command->words.items[i].text, strlen(command->words.items[i].text)))
            return false;
    }
    return tw_text_is_utf8(directory, strlen(directory));
}

static int add_command(struct collector *collector, uint32_t index, bool in_configure)
{
    const struct tw_exec_tree *tree = collector->tree;
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    const char *directory = tw_exec_tree_text(tree, node->cwd);
    struct collection *collection = collector->collection;
    struct command *command = &collector->command;
    int error = command_read(command, tree, index);
    bool links = collection->links && command->mode.stage == STAGE_LINK;

    if (error < 0)
        return error;
    if (in_configure || is_probe(command, directory)) {
        collection->probes += command->sources > 0;
        return 0;
    }
    collection->unexpanded += node->has_unread_file && (links || command->tool == TOOL_COMPILER);
    if (tw_exec_tree_list(tree, node->args).state == TW_REDACTED ||
        tw_exec_store_state(&tree->store, node->filename) == TW_REDACTED ||
        tw_exec_store_state(&tree->store, node->cwd) == TW_REDACTED ||
        !search_paths_are_whole(&collection->search_paths, &tree->store, index)) {
        collection->redacted += command->sources > 0 || links || command->mode.stage != STAGE_LINK;
        return 0;
    }
    if (command->sources == 0 && !links)
        return 0;
    if (node->is_partial || *directory != '/') {
        collection->unreadable++;
        return 0;
    }
    if (!is_utf8(command, directory)) {
        collection->not_utf8++;
        return 0;
    }
    for (uint32_t i = 0; error == 0 && i < command->words.count; i++) {
        if (command->words.items[i].role == ROLE_SOURCE)
            error = entry_add(collection, tree, index, command, &command->words.items[i]);
    }
    return error == 0 && links ? entry_add(collection, tree, index, command, NULL) : error;
}

static int count_unknown(struct collection *collection, uint32_t program)
{
    return tw_idmap_put(&collection->unknown, program,
                        tw_idmap_get(&collection->unknown, program) + 1);
}

enum verdict { VERDICT_NONE, VERDICT_COMMAND, VERDICT_PROBE, VERDICT_UNKNOWN };

/* A verdict for each exec, to be freed; NULL without memory. */
static uint8_t *choose_execs(struct collector *collector)
{
    uint32_t count = collector->tree->nodes.count;
    struct context *contexts = calloc(count, sizeof(*contexts));
    int error = contexts ? 0 : -ENOMEM;

    for (uint32_t i = 1; error == 0 && i < count; i++)
        error = choose_exec(collector, contexts, i);

    uint8_t *verdicts = error == 0 ? calloc(count, sizeof(*verdicts)) : NULL;
    for (uint32_t i = 1; verdicts && i < count; i++) {
        if (contexts[i].is_command)
            verdicts[i] = contexts[i].in_configure ? VERDICT_PROBE : VERDICT_COMMAND;
        else if (contexts[i].is_unknown)
            verdicts[i] = VERDICT_UNKNOWN;
    }
    free(contexts);
    return verdicts;
}

int collect_entries(struct collection *collection, const struct tw_exec_tree *tree)
{
    struct collector collector = {collection, tree, {.compilers = collection->compilers}};
    uint8_t *verdicts = choose_execs(&collector);
    int error = verdicts ? 0 : -ENOMEM;

    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++) {
        if (verdicts[i] == VERDICT_UNKNOWN)
            error = count_unknown(collection, tw_exec_tree_node(tree, i)->program);
        else if (verdicts[i] != VERDICT_NONE)
            error = add_command(&collector, i, verdicts[i] == VERDICT_PROBE);
    }
    free(verdicts);
    TW_ARRAY_FINISH(&collector.command.words);
    return error;
}
