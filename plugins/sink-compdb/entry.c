#include "entry.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/text/json_writer.h>

struct draft {
    struct collection *collection;
    const struct tw_exec_tree *tree;
    uint32_t node;
    struct command command; /* a copy, whose output may be dropped */
    const struct word *source;
    const char *directory;
    bool drops_output;
    struct tw_buffer text;
};

static bool is_within(const char *path, const char *folder)
{
    return *folder && tw_word_starts_with(path, folder) && path[strlen(folder)] == '/';
}

/*
 * Whether the build made a folder for its own use and removed it. A path may also be absent because
 * the recording is from another machine or the build ran in a container, and then its entry stays.
 */
static bool was_scratch(const struct draft *draft, const char *path)
{
    const struct tw_exec_source *source = tw_exec_tree_source(draft->tree, draft->node);
    const char *start = tw_exec_tree_text(draft->tree, source->cwd);
    uint32_t tmpdir = tw_exec_store_getenv(&draft->tree->store, source->env, "TMPDIR");

    if (!path_is_gone(path))
        return false;
    if (path_is_in_go_work_folder(path))
        return true;
    if (!*start || path_is_gone(start))
        return false;
    if (is_within(path, start))
        return draft->collection->is_live;
    return is_within(path, "/tmp") || is_within(path, "/var/tmp") ||
           is_within(path, tw_exec_env_value(tw_exec_tree_text(draft->tree, tmpdir)));
}

static const char *text_of(const struct draft *draft, uint32_t text)
{
    return tw_intern_get(&draft->collection->database.texts, text, NULL);
}

/* Leaves 0 in `output` if the command makes no file. */
static int find_output(struct draft *draft, uint32_t *output)
{
    tw_buffer_clear(&draft->text);
    command_add_output(&draft->command, draft->source, &draft->text);
    *output = draft->text.length == 0
                  ? 0
                  : database_add_path(&draft->collection->database, draft->directory,
                                      tw_buffer_string(&draft->text));
    return draft->text.failed || (draft->text.length > 0 && !*output) ? -ENOMEM : 0;
}

/* cgo compiles a package's C files into a folder that is gone, so they get the usual output. */
static int choose_output(struct draft *draft, uint32_t *output)
{
    int error = find_output(draft, output);
    const char *path = text_of(draft, *output);

    if (error < 0 || !*output || !draft->source || !draft->command.output)
        return error;
    tw_buffer_clear(&draft->text);
    tw_buffer_add(&draft->text, path, tw_word_basename(path) - path);
    draft->drops_output = was_scratch(draft, tw_buffer_string(&draft->text));
    if (!draft->drops_output)
        return 0;
    draft->command.output = draft->command.folder = NULL;
    return find_output(draft, output);
}

static void write_arguments(struct draft *draft)
{
    const struct command *command = &draft->command;
    const struct search_paths *paths = &draft->collection->search_paths;
    struct tw_buffer *json = &draft->text;
    /* Without the other sources it could not link, so it stops before that. */
    bool stops_early = draft->source && command->sources > 1 && command->mode.stage == STAGE_LINK &&
                       command->dialect->is_gnu;
    bool has_added = false;

    for (uint32_t i = 0; i <= command->words.count; i++) {
        const struct word *word = i < command->words.count ? &command->words.items[i] : NULL;

        if (!has_added && (!word || strcmp(word->text, "--") == 0)) {
            search_paths_write(paths, &draft->tree->store, draft->node, command, draft->source,
                               json);
            if (stops_early)
                tw_json_write_string(json, NULL, "-c");
            if (stops_early && !command->output)
                tw_json_write_string(json, NULL, "-oa.out");
            has_added = true;
        }
        if (word && (!draft->source || word == draft->source || word->role == ROLE_OTHER ||
                     (word->role == ROLE_OUTPUT && !draft->drops_output) ||
                     (word->role == ROLE_LINK && !stops_early)))
            tw_json_write_string(json, NULL, word->text);
    }
}

static int add_draft(struct draft *draft)
{
    struct database *database = &draft->collection->database;
    struct entry entry = {.node = draft->node,
                          .directory = database_add_path(database, draft->directory, ".")};

    if (!entry.directory || choose_output(draft, &entry.output) < 0)
        return -ENOMEM;
    if (!draft->source && !entry.output)
        return 0;
    entry.file = draft->source ? database_add_path(database, draft->directory, draft->source->text)
                               : entry.output;
    if (!entry.file)
        return -ENOMEM;

    const char *file = text_of(draft, entry.file);
    if (was_scratch(draft, draft->directory) || was_scratch(draft, file) ||
        (draft->source && path_is_gone(file) && !path_is_gone(draft->directory))) {
        draft->collection->vanished++;
        return 0;
    }
    entry.source = draft->source ? draft->source - draft->command.words.items + 1 : 0;
    entry.drops_output = draft->drops_output;
    return TW_ARRAY_ADD(&database->entries, entry);
}

int entry_add(struct collection *collection, const struct tw_exec_tree *tree, uint32_t node,
              const struct command *command, const struct word *source)
{
    struct draft draft = {collection, tree, node, *command, source, NULL, false, {0}};

    draft.directory = tw_exec_tree_text(tree, tw_exec_tree_node(tree, node)->cwd);

    int error = add_draft(&draft);
    tw_buffer_finish(&draft.text);
    return error;
}

static int write_traced(struct draft *draft, const struct entry *entry)
{
    struct tw_buffer *json = &draft->text;

    if (command_read(&draft->command, draft->tree, entry->node) < 0)
        return -ENOMEM;
    draft->node = entry->node;
    draft->source = entry->source ? &draft->command.words.items[entry->source - 1] : NULL;
    draft->drops_output = entry->drops_output;
    if (draft->drops_output)
        draft->command.output = draft->command.folder = NULL;
    tw_buffer_clear(json);
    tw_json_write_open(json, NULL, '{');
    tw_json_write_string(
        json, "directory",
        tw_exec_tree_text(draft->tree, tw_exec_tree_node(draft->tree, entry->node)->cwd));
    tw_json_write_string(json, "file", text_of(draft, entry->file));
    if (entry->output)
        tw_json_write_string(json, "output", text_of(draft, entry->output));
    tw_json_write_open(json, "arguments", '[');
    write_arguments(draft);
    tw_buffer_add_string(json, "]}");
    return json->failed ? -ENOMEM : 0;
}

int entries_write(struct collection *collection, const struct tw_exec_tree *tree,
                  struct tw_output *output)
{
    struct draft draft = {
        .collection = collection, .tree = tree, .command.compilers = collection->compilers};
    int error = 0;

    tw_output_write(output, "[", 1);
    for (uint32_t i = 0; error == 0 && i < collection->database.entries.count; i++) {
        const struct entry *entry = &collection->database.entries.items[i];

        error = entry->json ? 0 : write_traced(&draft, entry);
        tw_output_printf(output, "%s\n  %s", i ? "," : "",
                         entry->json ? text_of(&draft, entry->json)
                                     : tw_buffer_string(&draft.text));
    }
    tw_output_write(output, "\n]\n", 3);
    TW_ARRAY_FINISH(&draft.command.words);
    tw_buffer_finish(&draft.text);
    return error;
}
