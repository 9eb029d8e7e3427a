#include "answer/causes.h"

#include "names/quote.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#define HEADERS "h hh H hpp hxx inc def"

static bool has_depfile(const struct graph *graph, uint32_t target)
{
    uint32_t at = graph->targets.items[target].first_edge;

    while (at && !graph->edges.items[at].is_discovered)
        at = graph->edges.items[at].next;
    return at != 0;
}

static bool lacks_depfile(const struct problem *problem, const struct tw_exec_tree *tree)
{
    return problem->kind == PROBLEM_MISSING && !problem->build->text.generator &&
           tw_word_is_in(tw_word_extension(tw_exec_tree_text(tree, problem->path)), HEADERS) &&
           tw_tool_is(tw_exec_tree_text(tree, tw_exec_tree_node(tree, problem->reader)->program),
                      TW_TOOL_COMPILER | TW_TOOL_LAUNCHER) &&
           !has_depfile(&problem->build->graph, problem->target);
}

static uint64_t key_of(const struct finding *finding, enum cause_kind kind)
{
    const struct problem *problem = finding->problem;
    uint64_t tool = problem->build ? problem->build->node : 0;
    uint64_t shared = kind == CAUSE_FILE ? problem->path
                      : kind == CAUSE_TARGET
                          ? tw_idmap_key(tool, tool ? problem->target : problem->reader)
                          : 0;

    return tw_hash_add(tw_idmap_key(problem->kind << 2 | finding->is_known << 1 | !tool, kind),
                       shared);
}

static int count_key(struct tw_idmap *counts, uint64_t key)
{
    return tw_idmap_put(counts, key, tw_idmap_get(counts, key) + 1);
}

/* The cause is what most problems share. */
static enum cause_kind choose(const struct tw_idmap *counts, const struct finding *finding)
{
    enum cause_kind best = CAUSE_FILE;

    for (enum cause_kind kind = CAUSE_TARGET; kind <= finding->cause_kind; kind++) {
        if (tw_idmap_get(counts, key_of(finding, kind)) >
            tw_idmap_get(counts, key_of(finding, best)))
            best = kind;
    }
    return best;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    return a->cause != b->cause ? TW_ARRAY_ORDER(a->cause, b->cause)
                                : TW_ARRAY_ORDER(a->problem, b->problem);
}

int causes_group(struct finding *findings, uint32_t count, const struct tw_exec_tree *tree)
{
    struct tw_idmap counts = {0}, numbers = {0};
    int error = 0;

    for (struct finding *finding = findings; error == 0 && finding < findings + count; finding++) {
        finding->cause_kind = lacks_depfile(finding->problem, tree)    ? CAUSE_NO_DEPFILE
                              : finding->problem->kind >= PROBLEM_READ ? CAUSE_TARGET
                                                                       : CAUSE_FILE;
        for (enum cause_kind kind = 0; error == 0 && kind <= finding->cause_kind; kind++)
            error = count_key(&counts, key_of(finding, kind));
    }
    for (struct finding *finding = findings; error == 0 && finding < findings + count; finding++) {
        uint64_t key = key_of(finding, finding->cause_kind = choose(&counts, finding));

        if (!(finding->cause = tw_idmap_get(&numbers, key)))
            error = tw_idmap_put(&numbers, key, finding->cause = numbers.count + 1);
    }
    qsort(findings, count, sizeof(*findings), compare_findings);
    tw_idmap_finish(&counts);
    tw_idmap_finish(&numbers);
    return error;
}

void causes_add_line(struct tw_buffer *line, const struct problem *problem,
                     const struct tw_exec_tree *tree)
{
    const struct graph *graph = &problem->build->graph;
    struct tw_buffer name = {0};

    if (problem->input)
        tw_buffer_add_string(&name, graph_name(graph, problem->input));
    else
        tw_place_add_relative(&name, graph->directory, tw_exec_tree_text(tree, problem->path));
    if (problem->build->is_ninja) {
        tw_buffer_add_string(line, "build ");
        quote_for_ninja(line, graph_name(graph, problem->target));
        tw_buffer_add_string(line, problem->is_order_only ? ": ... || " : ": ... | ");
        quote_for_ninja(line, tw_buffer_string(&name));
    } else {
        quote_for_make(line, graph_name(graph, problem->target));
        tw_buffer_add_string(line, problem->kind == PROBLEM_RUNS_TWICE ? " "
                                   : problem->is_order_only            ? ": | "
                                                                       : ": ");
        quote_for_make(line, tw_buffer_string(&name));
        tw_buffer_add_string(line, problem->kind == PROBLEM_RUNS_TWICE ? " &: ..." : "");
    }
    line->failed |= name.failed;
    tw_buffer_finish(&name);
}

const char *causes_advise(const struct finding *finding)
{
    /* NOLINTBEGIN(bugprone-suspicious-missing-comma): long sentences are split */
    static const char *const advice[][PROBLEM_MISSING + 1] = {
        [GENERATOR_NONE] =
            {
                [PROBLEM_RUNS_TWICE] = "Make one rule for both with &:, which needs make 4.3.",
                [PROBLEM_WRITE] = "Give each job a file of its own, or order them.",
            },
        [GENERATOR_AUTOMAKE] =
            {
                [PROBLEM_RUNS_TWICE] = "In Makefile.am, give the recipe to one of them, and have "
                                       "the other depend on it.",
                [PROBLEM_WRITE] = "In Makefile.am, give each job a file of its own, or order them.",
                [PROBLEM_FOLDER] = "In Makefile.am, start the recipe with $(MKDIR_P) $(@D).",
                [PROBLEM_READ] =
                    "Add the line to Makefile.am, or list a generated header in BUILT_SOURCES.",
                [PROBLEM_MISSING] =
                    "Add the line to Makefile.am, or for a link use EXTRA_..._DEPENDENCIES.",
            },
        [GENERATOR_CMAKE] =
            {
                [PROBLEM_RUNS_TWICE] =
                    "In CMakeLists.txt, have one add_custom_target own the command's outputs.",
                [PROBLEM_WRITE] = "In CMakeLists.txt, have one add_custom_target own the file, and "
                                  "name that in add_dependencies.",
                [PROBLEM_FOLDER] = "In CMakeLists.txt, make the folder with file(MAKE_DIRECTORY).",
                [PROBLEM_READ] = "In CMakeLists.txt, list the file among the target's sources or "
                                 "in DEPENDS, or name its maker in add_dependencies.",
                [PROBLEM_MISSING] = "In CMakeLists.txt, add the file to the command's DEPENDS, or "
                                    "to the property LINK_DEPENDS or OBJECT_DEPENDS.",
            },
        [GENERATOR_MESON] =
            {
                [PROBLEM_WRITE] = "In meson.build, give each custom_target a file of its own, as "
                                  "below @PRIVATE_DIR@.",
                [PROBLEM_FOLDER] =
                    "In meson.build, name the folder's maker in the target's depends.",
                [PROBLEM_READ] = "In meson.build, add the file's custom_target to the target's "
                                 "sources or depends.",
                [PROBLEM_MISSING] = "In meson.build, add the file to the custom_target's "
                                    "depend_files, or to the target's link_depends.",
            },
    };
    /* NOLINTEND(bugprone-suspicious-missing-comma) */
    const struct problem *problem = finding->problem;

    if (finding->cause_kind == CAUSE_NO_DEPFILE)
        return problem->build->is_ninja
                   ? "Compile with -MD -MF $out.d, and give the rule depfile = $out.d and deps = "
                     "gcc."
                   : "Compile with -MMD -MP, and -include the .d files that this writes.";
    return problem->build ? advice[problem->build->text.generator][problem->kind] : NULL;
}
