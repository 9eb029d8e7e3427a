#include "answers/build/parse.h"

enum ninja_section { NINJA_OTHER, NINJA_INPUTS };

void parse_ninja_targets_line(struct parser *parser, const char *line)
{
    const char *space = strrchr(line, ' ');

    if (!space || space - line < 2 || space[-1] != ':')
        return;

    uint32_t target = graph_add_target(parser->graph, line, space - 1 - line);
    if (!target)
        return;
    parser->graph->targets.items[target].has_recipe = strcmp(space, " phony") != 0;
    parser->graph->failed |= TW_ARRAY_ADD(&parser->found, target) < 0;
}

/* The key of a command leaves out quotes and backslashes, so it needs no JSON reader. */
void parse_ninja_compdb_line(struct parser *parser, const char *line)
{
    struct tw_buffer *text = &parser->rule;
    const char *command = parse_after(line, "    \"command\": \"");
    const char *at = command ? command : parse_after(line, "    \"output\": \"");

    tw_buffer_clear(text);
    for (; at && *at && *at != '"'; at++) {
        bool is_escape = *at == '\\' && at[1];

        at += is_escape;
        tw_buffer_add_char(text, is_escape && *at == 't' ? '\t' : *at);
    }
    parser->graph->failed |= text->failed;
    if (command)
        parser->command = graph_command_key(0, tw_buffer_string(text));
    else if (at)
        graph_add_line(parser->graph, graph_add_target(parser->graph, text->data, text->length),
                       parser->command);
}

void parse_ninja_commands_line(struct parser *parser, const char *line)
{
    struct recipe_line command = {graph_command_key(0, line), 0};

    parser->graph->failed |= *line && TW_ARRAY_ADD(&parser->recipe_lines, command) < 0;
}

static bool have_same_inputs(const struct graph *graph, uint32_t first, uint32_t other)
{
    uint32_t at = graph->targets.items[other].first_edge;

    while (at && graph_find_edge(graph, first, graph->edges.items[at].input))
        at = graph->edges.items[at].next;
    return !at && graph->targets.items[other].first_edge;
}

/*
 * No tool of ninja lists the outputs of a statement. But `targets` has them in a row, and `compdb`
 * has the first of each statement that has an input.
 */
void parse_ninja_join_outputs(struct parser *parser)
{
    struct graph *graph = parser->graph;

    for (uint32_t i = 0, line = 1, first = 0; i < parser->found.count && !graph->failed; i++) {
        uint32_t target = parser->found.items[i];
        const struct target *targets = graph->targets.items;

        if (line < graph->lines.count && graph->lines.items[line].target == target) {
            first = target;
            line++;
        } else if (first && targets[first].has_recipe && targets[target].has_recipe &&
                   have_same_inputs(graph, first, target)) {
            graph_add_output(graph, first, target);
        } else {
            first = 0;
        }
    }
}

void parse_ninja_query_line(struct parser *parser, const char *line)
{
    const char *input = parse_after(line, "    "), *name;
    size_t length = strlen(line);

    if (input && parser->section == NINJA_INPUTS) {
        enum edge_kind kind = (name = parse_after(input, "|| ")) ? EDGE_ORDER_ONLY : EDGE_NORMAL;

        if (!name && !(name = parse_after(input, "| ")))
            name = input;
        graph_add_edge(parser->graph, parser->target,
                       graph_add_target(parser->graph, name, strlen(name)), kind);
    } else if (!input && *line == ' ') {
        parser->section = parse_after(line, "  input: ") ? NINJA_INPUTS : NINJA_OTHER;
    } else if (!input && length > 1 && line[length - 1] == ':') {
        parser->target = graph_add_target(parser->graph, line, length - 1);
        parser->section = NINJA_OTHER;
    }
}

void parse_ninja_deps_line(struct parser *parser, const char *line)
{
    const char *input = parse_after(line, "    "), *end = strstr(line, ": #deps ");

    if (input)
        graph_add_edge(parser->graph, parser->target,
                       graph_add_target(parser->graph, input, strlen(input)), EDGE_DISCOVERED);
    else
        parser->target = end ? graph_add_target(parser->graph, line, end - line) : 0;
}

void parse_ninja_clean_line(struct parser *parser, const char *line)
{
    const char *name = parse_after(line, "Remove ");
    uint32_t file = name ? graph_add_target(parser->graph, name, strlen(name)) : 0;

    if (file && !parser->graph->targets.items[file].has_recipe)
        parser->graph->failed |= TW_ARRAY_ADD(&parser->found, file) < 0;
}
