/* Decides again what make or ninja decided, from its rule and the times that it saw. */
#include "rebuild/ninja_log.h"

#include "answers/failure/make_option.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <limits.h>

/* Each run of a tool is asked for its rules, which takes time. Past so many, reads must do. */
#define MAX_ASKED 32

/* How deep make's intermediate files, and ninja's names for groups of files, are followed. */
#define MAX_ALIASES 8

struct rule {
    struct walk *walk;
    struct link *link;
    const struct build *build;
    const struct graph *graph;
    uint32_t target;
    int64_t old_ns;       /* of its oldest output */
    uint32_t always;      /* a prerequisite that is never up to date */
    struct tw_idmap seen; /* by target */
};

static const struct target *target_at(const struct rule *rule, uint32_t target)
{
    return &rule->graph->targets.items[target];
}

/* The path under which the trace knows a target: its own, or that behind any link. */
static const char *path_of(const struct rule *rule, uint32_t target, char real[PATH_MAX])
{
    const struct walk *walk = rule->walk;
    const char *path = graph_path(rule->graph, target);

    return walk_file(walk, tw_accesses_find(walk->accesses, walk->tree, path))->first_access ||
                   !realpath(path, real)
               ? path
               : real;
}

static const struct tw_file *file_of(const struct rule *rule, const char *path)
{
    return walk_file(rule->walk, tw_accesses_find(rule->walk->accesses, rule->walk->tree, path));
}

static void check_output(struct rule *rule, uint32_t target)
{
    char real[PATH_MAX];
    const char *path = path_of(rule, target, real);
    bool is_folder;
    int64_t time_ns = walk_old_time(rule->walk, path, &is_folder);

    if (time_ns == TW_MTIME_ABSENT)
        walk_offer(rule->walk, rule->link,
                   tw_file_is_output(file_of(rule, path)) ? REASON_ABSENT_OUTPUT
                                                          : REASON_NEVER_MADE,
                   path);
    else if (time_ns != TW_MTIME_UNKNOWN && time_ns < rule->old_ns)
        rule->old_ns = time_ns;
}

/* Chains the outputs of each rule that has several, from its first. Key 0 says that it is done. */
static void chain_outputs(struct walk *walk, const struct build *build)
{
    struct tw_idmap *next = &walk->next_outputs;

    for (uint32_t i = 1; i < build->graph.targets.count; i++) {
        uint32_t first = build->graph.targets.items[i].first_output;
        uint64_t head = tw_idmap_key(build->node, first), rest = tw_idmap_get(next, head);

        if (first && first != i)
            walk->failed |= (rest && tw_idmap_put(next, tw_idmap_key(build->node, i), rest) < 0) ||
                            tw_idmap_put(next, head, i) < 0;
    }
    walk->failed |= tw_idmap_put(next, tw_idmap_key(build->node, 0), 1) < 0;
}

static void check_outputs(struct rule *rule)
{
    const struct tw_idmap *next = &rule->walk->next_outputs;
    uint32_t tool = rule->build->node, at = target_at(rule, rule->target)->first_output;

    if (at && !tw_idmap_get(next, tw_idmap_key(tool, 0)))
        chain_outputs(rule->walk, rule->build);
    check_output(rule, rule->target);
    for (; at; at = tw_idmap_get(next, tw_idmap_key(tool, at)))
        check_output(rule, at);
}

static void check_inputs(struct rule *rule, uint32_t target, int depth)
{
    const struct graph *graph = rule->graph;

    for (uint32_t at = target_at(rule, target)->first_edge; at; at = graph->edges.items[at].next) {
        const struct edge *edge = &graph->edges.items[at];
        const struct target *input = target_at(rule, edge->input);
        char real[PATH_MAX];

        if ((!edge->normal && !edge->is_discovered) || tw_idmap_get(&rule->seen, edge->input))
            continue;
        rule->walk->failed |= tw_idmap_put(&rule->seen, edge->input, 1) < 0;

        const char *path = path_of(rule, edge->input, real);
        bool is_absent = input->is_phony || (walk_try_input(rule->walk, rule->link, rule->old_ns,
                                                            path) == TW_MTIME_ABSENT &&
                                             !tw_file_is_output(file_of(rule, path)));
        bool is_group = rule->build->is_ninja && !input->has_recipe && input->first_edge;

        if (is_absent && (is_group || tw_file_is_temporary(file_of(rule, path)))) {
            if (depth < MAX_ALIASES)
                check_inputs(rule, edge->input, depth + 1);
        } else if (is_absent && (!rule->always || input->is_phony)) {
            rule->always = edge->input;
        }
    }
}

/* Kbuild and gyp force every rule, and compare its command with one that they saved. */
static bool saves_command(const struct rule *rule)
{
    const struct walk *walk = rule->walk;
    const char *name = graph_name(rule->graph, rule->always);

    for (uint32_t at = walk->steps.nodes[rule->link->step].first_access;
         tw_word_is(name, "FORCE") && at; at = walk->steps.next_access[at]) {
        if (tw_word_is(tw_word_extension(walk_path(walk, walk->accesses->list.items[at].file)),
                       "cmd"))
            return true;
    }
    return tw_word_is(name, "FORCE_DO_CMD");
}

static void judge(struct rule *rule)
{
    const struct target *target = target_at(rule, rule->target);
    const char *name = graph_name(rule->graph, rule->target);
    struct walk *walk = rule->walk;
    struct link *link = rule->link;

    if (target->is_phony || target->always_runs)
        walk_offer(walk, link, REASON_ALWAYS, name);
    check_outputs(rule);
    if (link->reason != REASON_NO_INPUT)
        return;
    if (rule->old_ns == INT64_MAX)
        rule->old_ns = walk_file(walk, link->file)->mtime_ns;
    check_inputs(rule, rule->target, 0);
    if (walk->newer > 0)
        return;
    if (rule->build->is_ninja && ninja_log_has_new_command(walk, rule->build->node, name)) {
        walk_offer(walk, link, REASON_COMMAND, NULL);
    } else if (rule->always && saves_command(rule)) {
        walk_offer(walk, link, REASON_COMMAND, NULL);
        link->is_probable = true;
    } else if (rule->always) {
        walk_offer(walk, link,
                   target_at(rule, rule->always)->is_phony ? REASON_PHONY_INPUT
                                                           : REASON_ABSENT_INPUT,
                   graph_name(rule->graph, rule->always));
    }
}

static uint32_t find_target(const struct walk *walk, const struct graph *graph, uint32_t file,
                            uint32_t job)
{
    uint32_t target = graph_find(graph, walk_path(walk, file));

    return target && graph->targets.items[target].has_recipe ? target
                                                             : walk->builds.jobs[job].target;
}

static const struct build *find_build(struct walk *walk, uint32_t job)
{
    uint32_t tool = tw_exec_tree_node(walk->tree, job)->parent;
    bool may_ask =
        walk->builds.by_node.count < MAX_ASKED || tw_idmap_get(&walk->builds.by_node, tool);
    const struct build *build = may_ask ? builds_get(&walk->builds, tool) : NULL;

    return build && build->reading != READING_CHANGED ? build : NULL;
}

static void judge_job(struct walk *walk, struct link *link, uint32_t job)
{
    struct rule rule = {walk, link, find_build(walk, job), .old_ns = INT64_MAX};

    if (!rule.build)
        return;
    rule.graph = &rule.build->graph;
    if ((rule.target = find_target(walk, rule.graph, link->file, job)))
        judge(&rule);
    link->is_probable |= rule.build->reading == READING_PARTIAL && link->reason != REASON_NO_INPUT;
    tw_idmap_finish(&rule.seen);
}

/* The job of another make in which a tool ran; 0 if there is none. */
static uint32_t find_outer_job(const struct walk *walk, uint32_t tool)
{
    while (tool && !tw_tool_is(walk_program(walk, tw_exec_tree_node(walk->tree, tool)->parent),
                               TW_TOOL_RULES))
        tool = tw_exec_tree_node(walk->tree, tool)->parent;
    return tool;
}

/* The file may be that job's target, or be made on the side. */
static void judge_outer_job(struct walk *walk, struct link link, uint32_t job)
{
    const struct build *build = find_build(walk, job);
    uint32_t target = build ? walk->builds.jobs[job].target : 0;

    link.file =
        target ? tw_accesses_find(walk->accesses, walk->tree, graph_path(&build->graph, target))
               : 0;
    if (!link.file)
        return;
    link.path = walk_file(walk, link.file)->path;
    link.reason = REASON_NO_INPUT;
    judge_job(walk, &link, job);
}

bool explain_by_rule(struct walk *walk, struct link *link)
{
    uint32_t tool = tw_exec_tree_node(walk->tree, link->step)->parent;

    if (tw_tool_is(walk_program(walk, tool), TW_TOOL_GNU_MAKE) &&
        tw_make_has_option(walk->tree, tool, 'B', "--always-make"))
        walk_offer(walk, link, REASON_FORCED, NULL);
    else
        judge_job(walk, link, link->step);
    /* A recipe such as `$(MAKE) config` runs a phony goal only when its own target is stale. */
    for (uint32_t job = tool;
         link->reason == REASON_ALWAYS && walk->newer == 0 && (job = find_outer_job(walk, job));
         job = tw_exec_tree_node(walk->tree, job)->parent) {
        judge_outer_job(walk, *link, job);
    }
    return walk->newer > 0 || link->reason != REASON_NO_INPUT;
}
