#include "origin.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/exec/tools.h>

#include <stdio.h>

/* What may stand on either side of a word within a shell script or a compound option. */
#define WORD_BREAKS " \t\n'\"`=,;:()|&<>\\"

/* What is known of one exec. */
struct mark {
    uint32_t entry;  /* the variable, or the first argument with the text; 0 if it has none */
    uint32_t origin; /* from 1; 0 if it has no entry */
    uint32_t hint;   /* the exec from which on every one down to this has had the hint */
    bool unknown;
};

struct search {
    struct origins *origins;
    const struct tw_exec_tree *tree;
    const char *text;
    struct mark *marks; /* by node */
    struct tw_idmap groups;
    struct tw_idmap answers; /* by list, one more than the item that was found in it */
};

/* What stands in the place of a secret is no part of the text. */
static bool is_in_mark(const char *text, const char *at, size_t length)
{
    size_t reach = strlen(TW_REDACTED_MARK) - 1,
           before = (size_t)(at - text) < reach ? (size_t)(at - text) : reach;

    return memmem(at - before, before + strnlen(at, length + reach), TW_REDACTED_MARK, reach + 1);
}

static bool has_text(const char *in, const char *text, bool inside_words)
{
    size_t length = strlen(text);

    for (const char *at = in; (at = strstr(at, text)); at++) {
        bool starts = at == in || strchr(WORD_BREAKS, at[-1]) || strchr(WORD_BREAKS, text[0]);
        bool ends = strchr(WORD_BREAKS, at[length]) || strchr(WORD_BREAKS, text[length - 1]);

        if ((inside_words || (starts && ends)) && !is_in_mark(in, at, length))
            return true;
    }
    return false;
}

/* The first item of the list with the text; 0 if there is none. */
static uint32_t find_text(const struct tw_exec_tree *tree, uint32_t list, const char *text,
                          bool inside_words)
{
    struct tw_exec_list words = tw_exec_tree_list(tree, list);

    for (uint32_t i = 0; i < words.count; i++) {
        if (has_text(tw_exec_tree_text(tree, words.items[i]), text, inside_words))
            return words.items[i];
    }
    return 0;
}

/* Remembering is only an optimisation, so a failure to is no error. */
static uint32_t remember(struct search *search, uint32_t list, uint32_t item)
{
    tw_idmap_put(&search->answers, list, (uint64_t)item + 1);
    return item;
}

/* Programs are alike if they have one name or, for interpreters, run one script. */
static uint64_t program_key(const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    const char *program = tw_exec_tree_text(tree, node->program);
    struct tw_exec_name name = tw_exec_tree_name(tree, index);
    bool runs_script = tw_tool_is(program, TW_TOOL_INTERPRETER);
    bool by_name = runs_script && !tw_word_starts_with(name.text + name.program_length, " -c");

    return tw_hash_bytes(name.text, by_name ? name.length : name.program_length);
}

/* Counts the change, and marks the exec that shows it. */
static int add_origin(struct search *search, struct origin origin, uint64_t key)
{
    struct origins *origins = search->origins;

    key = tw_hash_add(tw_hash_add(key, program_key(search->tree, origin.by)),
                      program_key(search->tree, origin.hint_by));
    uint32_t place = tw_idmap_get(&search->groups, key);
    if (!place) {
        if (TW_ARRAY_ADD(&origins->list, origin) < 0 ||
            tw_idmap_put(&search->groups, key, origins->list.count) < 0)
            return -ENOMEM;
        place = origins->list.count;
    }
    origins->list.items[place - 1].times++;
    search->marks[origin.seen_in].origin = place;
    return 0;
}

static void search_finish(struct search *search)
{
    for (uint32_t i = 1; search->marks && i < search->tree->nodes.count; i++) {
        if (search->marks[i].origin)
            search->origins->list.items[search->marks[i].origin - 1].reached++;
    }
    free(search->marks);
    tw_idmap_finish(&search->groups);
    tw_idmap_finish(&search->answers);
}

static void mark_hint(struct search *search, uint32_t node, bool has_hint)
{
    uint32_t earlier = search->marks[tw_exec_tree_node(search->tree, node)->parent].hint;

    search->marks[node].hint = !has_hint ? 0 : earlier ? earlier : node;
}

/* `assignment` is "NAME=", and `only` is the one entry of interest, or NULL for any. */
static int mark_variable(struct search *search, uint32_t index, const char *assignment,
                         const char *only)
{
    const struct tw_exec_tree *tree = search->tree;
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    struct mark *mark = &search->marks[index], parent = search->marks[node->parent];
    uint64_t known = tw_idmap_get(&search->answers, node->env);

    mark_hint(search, index, find_text(tree, node->args, assignment, false));
    mark->entry = known ? known - 1
                        : remember(search, node->env,
                                   tw_exec_store_getenv(&tree->store, node->env, search->text));
    mark->unknown = !mark->entry && !tw_exec_env_is_whole(tw_exec_tree_list(tree, node->env));
    search->origins->hidden += tw_exec_store_state(&tree->store, mark->entry) == TW_REDACTED;
    if (mark->unknown || mark->entry == parent.entry) {
        mark->entry = parent.entry;
        mark->origin = parent.origin;
        return 0;
    }
    if (only && (tw_exec_store_state(&tree->store, mark->entry) == TW_REDACTED ||
                 strcmp(tw_exec_tree_text(tree, mark->entry), only) != 0))
        return 0;

    struct origin origin = {
        .by = node->parent,
        .seen_in = index,
        .before = parent.entry,
        .after = mark->entry,
        .hint = parent.hint && mark->entry ? HINT_ARGUMENTS : HINT_NONE,
        .hint_by = mark->entry ? tw_exec_tree_node(tree, parent.hint)->parent : 0,
        .uncertain = parent.unknown,
    };
    return add_origin(search, origin, tw_idmap_key(origin.before, origin.after));
}

int origins_find_variable(struct origins *origins, const struct tw_exec_tree *tree,
                          const char *query)
{
    size_t length = tw_exec_env_name_length(query);
    char *name = strndup(query, length);
    char *assignment = malloc(length + 2);
    struct search search = {.origins = origins, .tree = tree, .text = name};

    search.marks = calloc(tree->nodes.count, sizeof(*search.marks));
    int error = name && assignment && search.marks ? 0 : -ENOMEM;
    if (error == 0)
        memcpy(mempcpy(assignment, name, length), "=", 2);
    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++) {
        if (tw_exec_tree_node(tree, i)->result == 0)
            error = mark_variable(&search, i, assignment, query[length] ? query : NULL);
    }
    search_finish(&search);
    free(assignment);
    free(name);
    return error;
}

static bool value_has_text(const struct tw_exec_tree *tree, uint32_t entry, const char *text,
                           bool inside_words)
{
    return has_text(tw_exec_env_value(tw_exec_tree_text(tree, entry)), text, inside_words);
}

static uint32_t find_variable_with_text(struct search *search, uint32_t env)
{
    uint64_t known = tw_idmap_get(&search->answers, env);
    struct tw_exec_list entries = tw_exec_tree_list(search->tree, env);

    for (uint32_t i = 0; !known && i < entries.count; i++) {
        if (value_has_text(search->tree, entries.items[i], search->text,
                           search->origins->inside_words))
            return remember(search, env, entries.items[i]);
    }
    return known ? known - 1 : remember(search, env, 0);
}

/* Whether each word of a variable's value is in the arguments, as after `cc $CFLAGS`. */
static bool was_passed_whole(const struct tw_exec_tree *tree, const char *value, uint32_t args)
{
    for (size_t length; *(value += strspn(value, " \t")); value += length) {
        char word[256];

        length = strcspn(value, " \t");
        snprintf(word, sizeof(word), "%.*s", (int)length, value);
        if (!find_text(tree, args, word, length >= sizeof(word)))
            return false;
    }
    return true;
}

/* One that people set beats a tool's own copy, and one that was passed whole beats both. */
static int rank_variable(const struct tw_exec_tree *tree, const struct origin *origin,
                         uint32_t entry)
{
    const char *text = tw_exec_tree_text(tree, entry);

    if (tw_word_starts_with(text, "MAKEFLAGS=") || tw_word_starts_with(text, "COLLECT_GCC_"))
        return 1;
    return 2 + was_passed_whole(tree, tw_exec_env_value(text),
                                tw_exec_tree_node(tree, origin->seen_in)->args);
}

uint32_t origin_find_variables(const struct origins *origins, const struct origin *origin,
                               const struct tw_exec_tree *tree, const char *text,
                               uint32_t entries[MAX_HINTS])
{
    struct tw_exec_list env = tw_exec_tree_list(tree, tw_exec_tree_node(tree, origin->by)->env);
    uint32_t count = 0;
    int best = 1;

    for (uint32_t i = 0; i < env.count; i++) {
        int rank = value_has_text(tree, env.items[i], text, origins->inside_words)
                       ? rank_variable(tree, origin, env.items[i])
                       : 0;

        count = rank > best ? 0 : count;
        best = rank > best ? rank : best;
        if (rank == best && count < MAX_HINTS)
            entries[count++] = env.items[i];
    }
    return count;
}

static int mark_argument(struct search *search, uint32_t index)
{
    const struct tw_exec_tree *tree = search->tree;
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    const struct tw_exec_node *by = tw_exec_tree_node(tree, node->parent);
    struct mark *mark = &search->marks[index], parent = search->marks[node->parent];
    bool inside_words = search->origins->inside_words;

    mark_hint(search, index, find_variable_with_text(search, node->env));
    mark->entry = find_text(tree, node->args, search->text, inside_words);
    mark->unknown = !mark->entry && tw_exec_tree_list(tree, node->args).state != TW_OK;
    search->origins->hidden +=
        !mark->entry && tw_exec_tree_list(tree, node->args).state == TW_REDACTED;
    if (!mark->entry || parent.entry) {
        mark->origin = mark->entry ? parent.origin : 0;
        return 0;
    }

    struct origin origin = {
        .by = node->parent,
        .seen_in = index,
        .after = mark->entry,
        .hint = parent.hint ? HINT_VARIABLE : HINT_NONE,
        .hint_by = tw_exec_tree_node(tree, parent.hint)->parent,
        .in_response_file = !find_text(tree, node->argv, search->text, inside_words),
        .uncertain = parent.unknown,
    };
    return add_origin(search, origin,
                      tw_idmap_key(by->cwd, find_variable_with_text(search, by->env)));
}

int origins_find_argument(struct origins *origins, const struct tw_exec_tree *tree,
                          const char *text)
{
    struct search search = {.origins = origins, .tree = tree, .text = text};

    /* So that -g finds -g and not x86_64-linux-gnu, while NDEBUG still finds -DNDEBUG. */
    origins->inside_words = true;
    for (uint32_t i = 1; origins->inside_words && i < tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);

        origins->inside_words = node->result != 0 || !find_text(tree, node->args, text, false);
    }
    search.marks = calloc(tree->nodes.count, sizeof(*search.marks));
    int error = search.marks ? 0 : -ENOMEM;
    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++) {
        if (tw_exec_tree_node(tree, i)->result == 0)
            error = mark_argument(&search, i);
    }
    search_finish(&search);
    return error;
}
