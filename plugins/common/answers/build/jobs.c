/*
 * A command is known by its text if only one recipe has that, or else by the target that it wrote,
 * or else by the line that ran just before or after it.
 */
#include "answers/build/jobs.h"

#include "answers/build/ask.h"

#include <tracewire/sdk/base/words.h>

/* Of the commands that ended last, so many may be the one that a new command follows. */
#define NEIGHBOURS 4

struct matcher {
    struct builds *builds;
    struct graph *graph;
    const struct tw_steps *steps;
    const struct tw_accesses *accesses;
    struct command *commands;
    TW_ARRAY(uint32_t) by_start, by_end;
    struct tw_idmap taken; /* the lines that a command has */
};

static const char *path_of(const struct matcher *matcher, uint32_t file)
{
    return tw_exec_tree_text(matcher->steps->tree, matcher->accesses->files.items[file].path);
}

static void take_line(struct matcher *matcher, uint32_t node, uint32_t line)
{
    matcher->commands[node].line = line;
    matcher->commands[node].target = matcher->graph->lines.items[line].target;
    matcher->builds->failed |= tw_idmap_put(&matcher->taken, line, 1) < 0;
}

/* A line of a recipe is run either as words or through a shell. */
static void match_by_text(struct matcher *matcher, uint32_t node)
{
    const struct tw_exec_tree *tree = matcher->steps->tree;
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, node)->argv);
    uint64_t key = 0;

    for (uint32_t i = 0; i < args.count; i++)
        key = graph_command_key(key, tw_exec_tree_text(tree, args.items[i]));
    if (!graph_find_line(matcher->graph, 0, key) && args.count >= 3)
        key = graph_command_key(0, tw_exec_tree_text(tree, args.items[args.count - 1]));

    uint32_t line = graph_find_line(matcher->graph, 0, key);
    matcher->commands[node].key = line ? key : 0;
    if (line && !matcher->graph->lines.items[line].next_alike)
        take_line(matcher, node, line);
}

/* Any other target that a command wrote stands for its own. */
static void match_by_outputs(struct matcher *matcher, uint32_t node)
{
    const struct tw_steps *steps = matcher->steps;
    struct command *command = &matcher->commands[node];
    struct graph *graph = matcher->graph;

    for (uint32_t at = steps->nodes[node].first_access; at; at = steps->next_access[at]) {
        const struct tw_access *access = &matcher->accesses->list.items[at];
        bool makes = tw_access_produces(access) || access->op == TW_ACCESS_TOUCH;
        uint32_t target = makes ? graph_find(graph, path_of(matcher, access->file)) : 0;
        uint32_t line = target ? graph_find_line(graph, target, command->key) : 0;

        if (!target || !graph->targets.items[target].has_recipe)
            continue;
        if (!command->target && line)
            take_line(matcher, node, line);
        if (graph->targets.items[target].is_makefile ||
            matcher->accesses->files.items[access->file].is_folder)
            continue;
        if (!command->target)
            command->target = target;
        else if (target != command->target)
            graph_add_edge(graph, target, command->target, EDGE_ALIAS);
    }
}

/* Gives a command the line that is `distance` from its neighbour's, if that has the same text. */
static void match_beside(struct matcher *matcher, uint32_t node, uint32_t neighbour, int distance)
{
    const struct graph *graph = matcher->graph;
    uint32_t known = matcher->commands[neighbour].line, line = known + distance;

    if (!matcher->commands[node].target && known && line && line < graph->lines.count &&
        graph->lines.items[line].key == matcher->commands[node].key &&
        graph->lines.items[line].target == graph->lines.items[known].target &&
        !tw_idmap_get(&matcher->taken, line))
        take_line(matcher, node, line);
}

/* How many commands had ended when that one started. */
static uint32_t count_ended(const struct matcher *matcher, uint32_t node)
{
    uint64_t start_ns = tw_exec_tree_node(matcher->steps->tree, node)->start_ns;
    uint32_t low = 0, high = matcher->by_end.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (matcher->steps->nodes[matcher->by_end.items[middle]].end_ns <= start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void match_by_neighbours(struct matcher *matcher, bool forwards)
{
    for (uint32_t i = 0, count = matcher->by_start.count; i < count; i++) {
        uint32_t later = matcher->by_start.items[forwards ? i : count - 1 - i];
        uint32_t ended = count_ended(matcher, later);

        for (uint32_t back = 1; back <= NEIGHBOURS && back <= ended; back++) {
            uint32_t earlier = matcher->by_end.items[ended - back];

            if (forwards)
                match_beside(matcher, later, earlier, 1);
            else
                match_beside(matcher, earlier, later, -1);
        }
    }
}

/* If as many commands as lines are left with one text, they ran in the order of those lines. */
static void match_in_order(struct matcher *matcher)
{
    const struct line *lines = matcher->graph->lines.items;
    struct tw_idmap left = {0}, cursors = {0};
    int error = 0;

    for (uint32_t i = 1; error == 0 && i < matcher->graph->lines.count; i++) {
        if (!tw_idmap_get(&matcher->taken, i))
            error = tw_idmap_put(&left, lines[i].key, tw_idmap_get(&left, lines[i].key) + 1);
    }
    for (uint32_t i = 0; error == 0 && i < matcher->by_start.count; i++) {
        const struct command *command = &matcher->commands[matcher->by_start.items[i]];

        if (command->key && !command->target)
            error = tw_idmap_put(&left, command->key, tw_idmap_get(&left, command->key) - 1);
    }
    for (uint32_t i = 0; error == 0 && i < matcher->by_start.count; i++) {
        const struct command *command = &matcher->commands[matcher->by_start.items[i]];
        uint32_t line = tw_idmap_get(&cursors, command->key);

        if (!command->key || command->target || tw_idmap_get(&left, command->key))
            continue;
        line = line ? line : graph_find_line(matcher->graph, 0, command->key);
        while (tw_idmap_get(&matcher->taken, line))
            line = lines[line].next_alike;
        take_line(matcher, matcher->by_start.items[i], line);
        error = tw_idmap_put(&cursors, command->key, line);
    }
    matcher->builds->failed |= error < 0;
    tw_idmap_finish(&left);
    tw_idmap_finish(&cursors);
}

/* In `gen > tmp` and then `mv tmp $@`, the first line is for the second's target. */
static void adopt_earlier_lines(struct matcher *matcher, uint32_t node)
{
    const struct tw_accesses *accesses = matcher->accesses;
    const struct tw_steps *steps = matcher->steps;

    for (uint32_t at = steps->nodes[node].first_access; at; at = steps->next_access[at]) {
        const struct tw_access *access = &accesses->list.items[at];
        uint32_t earlier = steps->nodes[tw_accesses_writer(accesses, access->version)->node].step;

        if (earlier && tw_access_consumes(access) && accesses->files.items[access->file].is_gone &&
            !matcher->commands[earlier].target &&
            tw_exec_tree_node(steps->tree, earlier)->parent ==
                tw_exec_tree_node(steps->tree, node)->parent)
            matcher->commands[earlier].target = matcher->commands[node].target;
    }
}

/*
 * A depfile that a job wrote on the side says what to rebuild, but orders nothing in a clean build.
 * The makefiles of CMake take theirs in only at the start of the next build.
 */
static void read_depfiles(struct matcher *matcher, uint32_t node)
{
    struct graph *graph = matcher->graph;
    uint32_t own = matcher->commands[node].target;

    for (uint32_t at = matcher->steps->nodes[node].first_access; at;
         at = matcher->steps->next_access[at]) {
        const struct tw_access *access = &matcher->accesses->list.items[at];
        const struct tw_file *file = &matcher->accesses->files.items[access->file];

        if (access->op != TW_ACCESS_WRITE || access->version != file->version || file->is_gone)
            continue;

        const char *path = path_of(matcher, access->file);
        uint32_t target = graph_find(graph, path);
        if (target && graph->targets.items[target].is_makefile) {
            if (own && !graph->targets.items[own].is_makefile)
                ask_depfile(graph, path, own);
        } else if (strstr(path, "/CMakeFiles/") && strcmp(tw_word_extension(path), "d") == 0) {
            ask_depfile(graph, path, 0);
        }
    }
}

/* A step is named for its target, if it wrote that. */
static void name_step(struct matcher *matcher, uint32_t node)
{
    const char *path = graph_path(matcher->graph, matcher->commands[node].target);
    uint32_t file = tw_accesses_find(matcher->accesses, matcher->steps->tree, path);
    uint32_t writer =
        tw_accesses_writer(matcher->accesses, matcher->accesses->files.items[file].version)->node;

    if (matcher->steps->nodes[writer].step == node)
        matcher->steps->nodes[node].output = file;
}

/* make reads its makefiles before it starts any job. */
static void link_commands(struct matcher *matcher, struct build *build)
{
    struct tw_idmap last_by_target = {0};

    for (uint32_t i = 0; i < matcher->by_start.count; i++) {
        uint32_t node = matcher->by_start.items[i];
        struct command *command = &matcher->commands[node];

        if (command->target) {
            name_step(matcher, node);
            command->previous = tw_idmap_get(&last_by_target, command->target);
            matcher->builds->failed |= tw_idmap_put(&last_by_target, command->target, node) < 0;
        } else if (build->text.has_shell && !command->key && last_by_target.count == 0) {
            command->is_shell_call = true;
        } else if (!build->is_ninja) {
            command->is_expansion = tw_steps_is_expansion(matcher->steps, node);
        }
    }
    tw_idmap_finish(&last_by_target);
}

static int compare_ends(const void *left, const void *right, void *steps)
{
    const struct tw_step_node *nodes = ((const struct tw_steps *)steps)->nodes;

    return TW_ARRAY_ORDER(nodes[*(const uint32_t *)left].end_ns,
                          nodes[*(const uint32_t *)right].end_ns);
}

static void match_all(struct matcher *matcher, struct build *build)
{
    const uint32_t *nodes = matcher->by_start.items, count = matcher->by_start.count;

    qsort_r(matcher->by_end.items, count, sizeof(*nodes), compare_ends, (void *)matcher->steps);
    for (uint32_t i = 0; i < count; i++)
        match_by_text(matcher, nodes[i]);
    for (uint32_t i = 0; i < count; i++) {
        if (!matcher->steps->nodes[nodes[i]].is_scheduler)
            match_by_outputs(matcher, nodes[i]);
    }
    match_by_neighbours(matcher, true);
    match_by_neighbours(matcher, false);
    match_in_order(matcher);
    for (uint32_t i = count; !build->is_ninja && i-- > 0;)
        adopt_earlier_lines(matcher, nodes[i]);
    for (uint32_t i = 0; !build->is_ninja && i < count; i++)
        read_depfiles(matcher, nodes[i]);
    link_commands(matcher, build);
}

void jobs_find(struct builds *builds, struct build *build)
{
    const struct tw_exec_tree *tree = builds->steps->tree;
    struct matcher matcher = {builds, &build->graph, builds->steps, &builds->files->accesses,
                              .commands = builds->jobs};

    for (uint32_t at = tw_exec_tree_node(tree, build->node)->first_child; at;
         at = tw_exec_tree_node(tree, at)->next_sibling) {
        const struct tw_exec_node *child = tw_exec_tree_node(tree, at);

        /* A program that make could not find has no later attempt. */
        if (child->link == TW_LINK_SPAWN &&
            (child->result == 0 || (tw_exec_tree_process(tree, at)->attempt == at)))
            builds->failed |=
                TW_ARRAY_ADD(&matcher.by_start, at) < 0 || TW_ARRAY_ADD(&matcher.by_end, at) < 0;
    }
    if (!builds->failed && matcher.by_start.count > 0)
        match_all(&matcher, build);
    TW_ARRAY_FINISH(&matcher.by_start);
    TW_ARRAY_FINISH(&matcher.by_end);
    tw_idmap_finish(&matcher.taken);
}
