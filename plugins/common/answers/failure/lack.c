#include "answers/failure/lack.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>
#include <tracewire/sdk/graph/places.h>

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

struct search {
    struct tw_exec_tree *tree;
    const struct tw_accesses *accesses;
    const char *words; /* NULL if they were not recorded */
    uint32_t culprit, job, tool, build;
    uint32_t *jobs;                  /* by node: the innermost job that it is part of; 0 for none */
    uint32_t *builds;                /* by node: the outermost build tool above it */
    struct tw_buffer *path, *folder; /* scratch space */
    tw_rule_finder *has_rule;
    void *context;
};

static void find_jobs(struct search *search)
{
    const struct tw_exec_tree *tree = search->tree;

    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        uint32_t parent = tw_exec_tree_node(tree, i)->parent;
        bool is_job = tw_tool_is(tw_exec_tree_text(tree, tw_exec_tree_node(tree, parent)->program),
                                 TW_TOOL_RULES);

        search->jobs[i] = is_job ? i : search->jobs[parent];
        search->builds[i] = is_job && !search->builds[parent] ? parent : search->builds[parent];
    }
    search->job = search->jobs[search->culprit];
    search->tool = tw_exec_tree_node(tree, search->job)->parent;
    search->build = search->builds[search->culprit];
    /* make itself looks for the program of a recipe, and for a prerequisite without a rule. */
    if (tw_tool_is(tw_exec_tree_text(tree, tw_exec_tree_node(tree, search->culprit)->program),
                   TW_TOOL_RULES)) {
        search->job = 0;
        search->tool = search->culprit;
        search->build = search->build ? search->build : search->culprit;
    }
}

static bool has_name(const char *text, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = text; length && (at = strstr(at, name)); at++) {
        if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[length]))
            return true;
    }
    return false;
}

/* The linker speaks of libx.a as -lx. */
static bool is_named(const struct search *search, const char *path)
{
    const char *name = tw_word_basename(path);
    char option[NAME_MAX + 1] = "";

    if (tw_word_starts_with(name, "lib") && tw_word_is_in(tw_word_extension(name), "a so"))
        snprintf(option, sizeof(option), "-l%.*s", (int)(strrchr(name, '.') - name - 3), name + 3);
    return !search->words || has_name(search->words, name) || has_name(search->words, option);
}

static bool is_other_job(const struct search *search, uint32_t node)
{
    return search->build && search->jobs[node] != search->job &&
           search->builds[node] == search->build;
}

/* The other job's exec that first wrote the file after that time. */
static uint32_t find_later_maker(const struct search *search, uint32_t file, uint64_t time_ns)
{
    const struct tw_accesses *accesses = search->accesses;
    uint32_t maker = 0;

    for (uint32_t at = accesses->files.items[file].version; at;
         at = accesses->versions.items[at].previous) {
        const struct tw_access *write = tw_accesses_writer(accesses, at);

        if (tw_access_time(write, search->tree) < time_ns)
            break;
        if (is_other_job(search, write->node))
            maker = write->node;
    }
    return maker;
}

static bool try_missing(struct search *search, const char *path, uint64_t time_ns,
                        struct tw_lack *lack)
{
    uint32_t maker =
        find_later_maker(search, tw_accesses_find(search->accesses, search->tree, path), time_ns);

    if (!maker && !(search->tool && search->has_rule &&
                    search->has_rule(search->context, search->tool, search->job, path)))
        return false;
    *lack = (struct tw_lack){TW_LACK_NOT_YET_MADE,
                             tw_exec_store_add_text(&search->tree->store, path, strlen(path)),
                             maker, 0};
    return true;
}

/* A write that finds nothing lacks the folder. */
static bool try_lookup(struct search *search, const struct tw_access *access, struct tw_lack *lack)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s", tw_exec_tree_text(search->tree, access->path));
    if (access->is_writing && strrchr(path, '/'))
        *strrchr(path, '/') = '\0';
    return try_missing(search, path, tw_access_time(access, search->tree), lack);
}

static bool try_read(const struct search *search, const struct tw_access *access,
                     struct tw_lack *lack)
{
    const struct tw_access *write = tw_accesses_writer(search->accesses, access->version);
    const struct tw_file *file = &search->accesses->files.items[access->file];

    if (!is_other_job(search, write->node) || !search->words || file->is_folder ||
        file->is_special || search->accesses->versions.items[access->version].is_moved ||
        tw_exec_tree_node(search->tree, write->node)->end_ns <=
            tw_access_time(access, search->tree))
        return false;
    *lack = (struct tw_lack){TW_LACK_HALF_MADE, access->path, write->node, 0};
    return true;
}

/* From the last access back, since a search that ended in a file that was found lacked nothing. */
static int try_accesses(struct search *search, struct tw_lack *lack)
{
    struct tw_intern found = {0};
    int error = 0;

    for (uint32_t i = search->accesses->list.count; i-- > 1 && !lack->kind && error == 0;) {
        const struct tw_access *access = &search->accesses->list.items[i];
        const char *path = tw_exec_tree_text(search->tree, access->path),
                   *name = tw_word_basename(path);

        if (access->node != search->culprit || (!search->job && access->op != TW_ACCESS_DENIED) ||
            !is_named(search, path) || tw_intern_find(&found, name, strlen(name)))
            continue;
        if (access->op == TW_ACCESS_DENIED && search->words)
            *lack = (struct tw_lack){TW_LACK_REFUSED, access->path, 0, access->result};
        else if (access->op == TW_ACCESS_MISSING)
            try_lookup(search, access, lack);
        else if (access->op == TW_ACCESS_READ && !try_read(search, access, lack))
            error = tw_intern_add(&found, name, strlen(name)) ? 0 : -ENOMEM;
    }
    tw_intern_finish(&found);
    return error;
}

/* The folder that a name counts from. make -C changes its own, which shows in its children. */
static const char *find_folder(const struct search *search)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(search->tree, search->culprit);
    struct tw_exec_list args = tw_exec_tree_list(search->tree, exec->args);

    if (search->tool == search->culprit && exec->first_child)
        return tw_exec_tree_text(search->tree,
                                 tw_exec_tree_node(search->tree, exec->first_child)->cwd);
    tw_buffer_clear(search->folder);
    for (uint32_t i = 2; search->tool == search->culprit && i < args.count; i++) {
        if (tw_word_is(tw_exec_tree_text(search->tree, args.items[i - 1]), "-C")) {
            tw_place_add_absolute(search->folder, tw_exec_tree_text(search->tree, exec->cwd),
                                  tw_exec_tree_text(search->tree, args.items[i]));
            return tw_buffer_string(search->folder);
        }
    }
    return tw_exec_tree_text(search->tree, exec->cwd);
}

/* It passes over a file that was there before the culprit started. */
static void try_name(struct search *search, const char *name, size_t length, struct tw_lack *lack)
{
    uint64_t start_ns = tw_exec_tree_node(search->tree, search->culprit)->start_ns;
    char word[PATH_MAX];

    snprintf(word, sizeof(word), "%.*s", (int)length, name);
    tw_buffer_clear(search->path);
    tw_place_add_absolute(search->path, find_folder(search), word);

    const char *path = tw_buffer_string(search->path);
    const struct tw_file *file =
        &search->accesses->files.items[tw_accesses_find(search->accesses, search->tree, path)];

    if (!file->first_access || (file->mtime_ns == TW_MTIME_ABSENT &&
                                tw_access_time(&search->accesses->list.items[file->first_access],
                                               search->tree) > start_ns))
        try_missing(search, path, start_ns, lack);
}

/* A lookup by stat is only in a trace with --probes, but the message has the name. */
static void try_words(struct search *search, struct tw_lack *lack)
{
    static const char *const signs[] = {": No such file", ": not found", "No rule to make target ",
                                        "ninja: error: "};
    const struct tw_exec_node *exec = tw_exec_tree_node(search->tree, search->culprit);
    const char *filename = tw_exec_tree_text(search->tree, exec->filename);

    if (exec->result == -ENOENT && !lack->kind)
        try_name(search, filename, strlen(filename), lack);
    for (size_t i = 0; search->words && i < TW_COUNT_OF(signs) && !lack->kind; i++) {
        const char *at = strstr(search->words, signs[i]), *end = at;

        if (!at)
            continue;
        if (*signs[i] == ':') {
            while (at > search->words && !strchr(" \n", at[-1]))
                at--;
        } else {
            at += strlen(signs[i]);
            end = at + strcspn(at, ", \n");
        }
        at += at < end && strchr("'`\"", *at);
        while (end > at && strchr("'\".", end[-1]))
            end--;
        if (end > at)
            try_name(search, at, end - at, lack);
    }
}

int tw_lack_find(struct tw_lack *lack, struct tw_exec_tree *tree,
                 const struct tw_accesses *accesses, const struct tw_evidence *evidence,
                 const struct tw_failure *failure, tw_rule_finder *has_rule, void *context)
{
    *lack = (struct tw_lack){0};
    if (accesses->list.count == 0 || failure->wait || failure->stopped)
        return 0;

    struct tw_buffer path = {0}, folder = {0};
    struct search search = {
        tree,
        accesses,
        tw_evidence_words(evidence, tree, failure->speaker).text,
        failure->culprit,
        .jobs = calloc(tree->nodes.count, sizeof(uint32_t)),
        .builds = calloc(tree->nodes.count, sizeof(uint32_t)),
        .path = &path,
        .folder = &folder,
        .has_rule = has_rule,
        .context = context,
    };
    int error = search.jobs && search.builds ? 0 : -ENOMEM;

    if (error == 0) {
        find_jobs(&search);
        error = try_accesses(&search, lack);
    }
    if (error == 0)
        try_words(&search, lack);
    error = path.failed || folder.failed ? -ENOMEM : error;
    tw_buffer_finish(&path);
    tw_buffer_finish(&folder);
    free(search.jobs);
    free(search.builds);
    return error;
}
