#include "contents/unreproducible.h"

#include "contents/flow.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

/* The searches for what each cause reached share so many edges, and each may have a few more. */
#define SHARED_EDGES 4000000
#define OWN_EDGES    64

#define LONGEST_PIPELINE 16

struct search {
    struct unreproducible *found;
    struct runs *runs;
    struct excerpts *excerpts;
    struct flow flow;
    bool *differs; /* by file of the second run: it is among `different` */
    bool has_hidden_values;
    struct tw_buffer texts[SIDES];
};

static const struct tw_access *last_write(const struct tw_accesses *accesses, uint32_t file)
{
    return tw_accesses_writer(accesses,
                              tw_accesses_origin(accesses, accesses->files.items[file].version));
}

/* What CMake and Meson write for themselves is full of paths, and counts only by its effects. */
static bool is_build_file(const struct runs *runs, uint32_t file)
{
    uint32_t node = last_write(runs->accesses[SECOND], file)->node;
    struct tw_exec_list args =
        tw_exec_tree_list(runs->tree, tw_exec_tree_node(runs->tree, node)->args);
    const char *path =
        tw_exec_tree_text(runs->tree, runs->accesses[SECOND]->files.items[file].path);
    const char *mode = tw_exec_tree_text(runs->tree, args.count > 1 ? args.items[1] : 0);

    return tw_accesses_kind(runs->accesses[SECOND], file) == TW_FILE_HELPER ||
           (tw_tool_is(runs_program(runs, node), TW_TOOL_GENERATOR) &&
            (strstr(path, "/CMakeFiles/") ||
             !tw_word_is_in(mode, "-E -P --install install --internal")));
}

static int compare_file(struct search *search, uint32_t index)
{
    const struct runs *runs = search->runs;
    const struct tw_accesses *first = runs->accesses[FIRST], *second = runs->accesses[SECOND];
    const struct tw_file *file = &second->files.items[index];
    const struct tw_file *other = &first->files.items[runs->file_partners[SECOND][index]];
    uint32_t version =
        tw_file_is_output(other)
            ? other->version
            : runs->version_partners[SECOND][tw_accesses_origin(second, file->version)];
    const uint32_t hashes[SIDES] = {tw_accesses_hash(first, version),
                                    tw_accesses_hash(second, file->version)};

    if (runs_ignore_file(runs, SECOND, index))
        return 0;
    search->found->unhashed += file->is_input && other->is_input && !file->is_gone &&
                               (!file->first_hash || !other->first_hash);
    if (!tw_file_is_output(file) || !version ||
        second->versions.items[tw_accesses_origin(second, file->version)].is_symlink ||
        is_build_file(runs, index))
        return 0;
    if (!hashes[FIRST] || !hashes[SECOND])
        search->found->unhashed++;
    else if (hashes[FIRST] == hashes[SECOND])
        search->found->equal++;
    else
        search->differs[index] = true;
    return search->differs[index] ? TW_ARRAY_ADD(&search->found->different, file->path) : 0;
}

static uint32_t step_of(const struct runs *runs, uint32_t node)
{
    for (uint32_t parent;
         (parent = tw_exec_tree_node(runs->tree, node)->parent) && runs_partner(runs, parent) &&
         tw_tool_is(runs_program(runs, parent), TW_TOOL_COMPILER | TW_TOOL_LINKER);)
        node = parent;
    return node;
}

/* Finds the outputs that a version reached, and the name under which its step left it. */
static int find_reached(struct search *search, struct first_cause *cause, uint32_t version)
{
    const struct runs *runs = search->runs;
    const struct tw_accesses *accesses = runs->accesses[SECOND];
    struct flow *flow = &search->flow;
    struct unreproducible *found = search->found;
    bool is_named = false;

    cause->first_reached = found->reached.count;
    cause->reached_more = !spread_search(&flow->spread, flow->first_version + version,
                                         SHARED_EDGES / flow->causes.count + OWN_EDGES);
    for (uint32_t i = 0; i < flow->spread.reached.count; i++) {
        uint32_t vertex = flow->spread.reached.items[i], file = vertex - flow->first_file;

        if (vertex < flow->first_file)
            continue;
        if (!is_named && step_of(runs, last_write(accesses, file)->node) == cause->nodes[SECOND] &&
            !runs_ignore_file(runs, SECOND, file)) {
            is_named = true;
            cause->path = accesses->files.items[file].path;
            cause->first_path =
                runs->accesses[FIRST]->files.items[runs->file_partners[SECOND][file]].path;
        }
        if (search->differs[file] &&
            TW_ARRAY_ADD(&found->reached, accesses->files.items[file].path) < 0)
            return -ENOMEM;
    }
    cause->reached_count = found->reached.count - cause->first_reached;
    return flow->spread.failed ? -ENOMEM : 0;
}

/* Puts the arguments of the step in `texts`, without those that differ only by a temporary name. */
static bool load_arguments(struct search *search, const uint32_t nodes[SIDES])
{
    const struct tw_exec_tree *tree = search->runs->tree;
    struct tw_exec_list args[SIDES];

    if (!match_arguments(tree, nodes, args))
        return false;
    for (int side = 0; side < SIDES; side++) {
        tw_buffer_clear(&search->texts[side]);
        for (uint32_t i = 0; i < args[side].count; i++) {
            uint32_t form =
                normalizer_form(&search->runs->normalizer, nodes[side], args[side].items[i]);
            const char *normal = tw_exec_tree_text(tree, form);

            /* Most commands name the build's folder, and few write it down. */
            if (!strstr(normal, NORMAL_RANDOM))
                tw_buffer_printf(&search->texts[side], "%s ",
                                 strstr(normal, NORMAL_START) && !tw_word_starts_with(normal, "-D")
                                     ? normal
                                     : tw_exec_tree_text(tree, args[side].items[i]));
        }
    }
    return strcmp(tw_buffer_string(&search->texts[FIRST]),
                  tw_buffer_string(&search->texts[SECOND])) != 0;
}

static int explain_by_texts(struct search *search, struct first_cause *cause, bool is_arguments)
{
    struct evidence evidence;
    struct bytes texts[SIDES];

    for (int side = 0; side < SIDES; side++) {
        if (search->texts[side].failed)
            return -ENOMEM;
        texts[side] =
            (struct bytes){tw_buffer_string(&search->texts[side]), search->texts[side].length};
    }
    if (cause_find(search->runs, cause->writers, texts, &evidence) < 0)
        return -ENOMEM;
    if (is_arguments && cause->folders[FIRST]) {
        cause->evidence.cause = evidence.cause;
        cause->evidence.variable = evidence.variable;
        return 0;
    }
    cause->evidence = evidence;
    cause->is_in_arguments = is_arguments;

    bool is_unexplained = evidence.cause == CAUSE_UNKNOWN || evidence.cause == CAUSE_RANDOM ||
                          evidence.cause == CAUSE_ORDER;
    enum caution caution = !search->has_hidden_values || is_arguments ? HIDE_KNOWN_FORMS
                           : is_unexplained                           ? HIDE_THE_DIFFERENCE
                                                                      : HIDE_CODE_WORDS;
    for (int side = 0; side < SIDES; side++)
        excerpts_add(search->excerpts, &cause->excerpts[side], texts[side], evidence.offsets[side],
                     caution);
    return cause->excerpts[FIRST].failed || cause->excerpts[SECOND].failed ? -ENOMEM : 0;
}

static bool load_contents(struct search *search, struct first_cause *cause)
{
    for (int side = 0; side < SIDES; side++)
        cause->folders[side] = excerpts_load(
            search->excerpts, tw_exec_tree_text(search->runs->tree, cause->hashes[side]),
            &search->texts[side]);
    if (cause->folders[FIRST] && cause->folders[SECOND])
        return true;
    cause->folders[FIRST] = cause->folders[SECOND] = NULL;
    search->found->not_kept += search->excerpts->folders != NULL;
    return false;
}

/* The bytes say most, then the arguments, and then the kind of program that the data came from. */
static int explain(struct search *search, struct first_cause *cause)
{
    const struct runs *runs = search->runs;
    enum cause by_program = cause_of_program(runs_program(runs, cause->writers[SECOND]));
    int error = load_contents(search, cause) ? explain_by_texts(search, cause, false) : 0;

    if (error == 0 && !cause->evidence.cause && load_arguments(search, cause->nodes))
        error = explain_by_texts(search, cause, true);
    for (uint32_t at = cause->writers[SECOND], i = 0;
         i < LONGEST_PIPELINE && (at = search->flow.pipes[at].input); i++) {
        cause->feeder = at;
        by_program = by_program ? by_program : cause_of_program(runs_program(runs, at));
    }
    if (by_program && (!cause->evidence.cause || cause->evidence.cause == CAUSE_RANDOM))
        cause->evidence.cause = by_program;
    return error;
}

/* A difference that reached no output, such as one in a list of temporary names, does no harm. */
static int add_cause(struct search *search, uint32_t version)
{
    const struct runs *runs = search->runs;
    const uint32_t versions[SIDES] = {runs->version_partners[SECOND][version], version};
    const struct tw_access *write = tw_accesses_writer(runs->accesses[SECOND], version);
    struct unreproducible *found = search->found;
    struct first_cause cause = {.nodes[SECOND] = step_of(runs, write->node)};

    cause.nodes[FIRST] = runs_partner(runs, cause.nodes[SECOND]);
    cause.path = cause.written_path = runs->accesses[SECOND]->files.items[write->file].path;
    for (int side = 0; side < SIDES; side++) {
        cause.writers[side] = tw_accesses_writer(runs->accesses[side], versions[side])->node;
        cause.hashes[side] = tw_accesses_hash(runs->accesses[side], versions[side]);
    }
    if (find_reached(search, &cause, version) < 0)
        return -ENOMEM;
    if (!cause.reached_count && !cause.reached_more)
        return 0;
    return TW_ARRAY_ADD(&found->causes, cause) < 0
               ? -ENOMEM
               : explain(search, &found->causes.items[found->causes.count - 1]);
}

int unreproducible_find(struct unreproducible *found, struct runs *runs,
                        const struct changes *changes, struct excerpts *excerpts)
{
    uint32_t files = runs->accesses[SECOND]->files.count;
    struct search search = {found, runs, excerpts, .differs = calloc(files, sizeof(bool)),
                            .has_hidden_values =
                                runs->tree->gaps.redacted || changes->hidden.count};
    int error = search.differs ? 0 : -ENOMEM;

    for (uint32_t i = 1; error == 0 && i < files; i++)
        error = compare_file(&search, i);
    if (error == 0 && found->different.count)
        error = flow_follow(&search.flow, runs, changes);
    for (uint32_t i = 0; error == 0 && i < search.flow.causes.count; i++)
        error = add_cause(&search, search.flow.causes.items[i]);
    flow_finish(&search.flow);
    free(search.differs);
    tw_buffer_finish(&search.texts[FIRST]);
    tw_buffer_finish(&search.texts[SECOND]);
    return error;
}

void unreproducible_finish(struct unreproducible *found)
{
    for (uint32_t i = 0; i < found->causes.count; i++) {
        tw_buffer_finish(&found->causes.items[i].excerpts[FIRST]);
        tw_buffer_finish(&found->causes.items[i].excerpts[SECOND]);
    }
    TW_ARRAY_FINISH(&found->causes);
    TW_ARRAY_FINISH(&found->reached);
    TW_ARRAY_FINISH(&found->different);
}
