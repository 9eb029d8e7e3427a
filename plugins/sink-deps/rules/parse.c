#include "rules/parse.h"

enum make_section { MAKE_RECIPES, MAKE_VARIABLES, MAKE_FILES, MAKE_END };
enum ninja_section { NINJA_OTHER, NINJA_INPUTS };

void parser_finish(struct parser *parser)
{
    tw_buffer_finish(&parser->rule);
    tw_intern_finish(&parser->recipe_names);
    TW_ARRAY_FINISH(&parser->found);
    TW_ARRAY_FINISH(&parser->words);
    TW_ARRAY_FINISH(&parser->recipe_lines);
}

static const char *after(const char *line, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(line, prefix, length) == 0 ? line + length : NULL;
}

static bool is_continued(const char *line)
{
    size_t length = strlen(line), slashes = 0;

    while (slashes < length && line[length - 1 - slashes] == '\\')
        slashes++;
    return slashes % 2 == 1;
}

/* --trace announces each recipe with "FILE:LINE: update target 'T' due to: ..." or the like. */
static bool read_announcement(struct parser *parser, const char *line)
{
    const char *start = strstr(line, ": update target '"), *end = NULL;

    if (start)
        end = strstr(start += strlen(": update target '"), "' due to: ");
    else if ((start = strstr(line, ": target '")))
        end = strstr(start += strlen(": target '"), "' does not exist");
    if (end && !(parser->target = tw_intern_add(&parser->recipe_names, start, end - start)))
        parser->graph->failed = true;
    return end != NULL;
}

static void read_recipe_line(struct parser *parser, const char *line)
{
    if (!parser->continues && read_announcement(parser, line))
        return;
    parser->command = graph_command_key(parser->continues ? parser->command : 0, line);
    parser->continues = is_continued(line);
    if (!parser->continues && parser->target)
        parser->graph->failed |=
            TW_ARRAY_ADD(&parser->recipe_lines,
                         (struct recipe_line){parser->command, parser->target}) < 0;
}

static void read_variable_line(struct parser *parser, const char *line)
{
    const char *value;

    if ((value = after(line, "CURDIR := ")) && !parser->graph->directory) {
        parser->graph->failed |= !(parser->graph->directory = strdup(value));
    } else if ((value = after(line, "MAKEFILE_LIST := "))) {
        tw_buffer_add_string(&parser->rule, value);
        parser->graph->failed |= parser->rule.failed;
    }
}

/* Adds what had to wait for the directory. */
static void begin_files(struct parser *parser)
{
    struct graph *graph = parser->graph;
    const char *at = tw_buffer_string(&parser->rule);

    for (size_t length; (length = strcspn(at += strspn(at, " "), " ")); at += length) {
        uint32_t target = graph_add_target(graph, at, length);

        if (target)
            graph->targets.items[target].is_makefile = true;
    }
    for (uint32_t i = 0; i < parser->recipe_lines.count; i++) {
        size_t length;
        struct recipe_line line = parser->recipe_lines.items[i];
        const char *name = tw_intern_get(&parser->recipe_names, line.name, &length);

        graph_add_command(graph, graph_add_target(graph, name, length), line.key);
    }
    parser->target = 0;
}

/*
 * The database does not escape a space in a name. So where a word names no file, the next words are
 * tried with it. Returns the length of the name at `at`.
 */
static size_t measure_name(struct parser *parser, const char *at)
{
    size_t first = strcspn(at, " "), length = first;

    for (int words = 1; words <= 4; words++) {
        if (tw_intern_find(&parser->graph->names, at, length))
            return length;
        if (!at[length])
            break;
        length += 1 + strcspn(at + length + 1, " ");
    }
    return first;
}

/* The rules are put off until every name is known, for the sake of those with a space. */
static void read_rule(struct parser *parser, const char *line)
{
    const char *colon = strstr(line, ": ");
    size_t length = strlen(line);

    colon = colon || length == 0 || line[length - 1] != ':' ? colon : line + length - 1;
    if (!colon || colon == line)
        return;

    const char *second = strchr(colon + (colon[1] ? 2 : 1), ' ');
    /* "TARGET: NAME = VALUE" gives a variable. */
    if (second && second[1 + strspn(second + 1, ":+?!")] == '=')
        return;
    parser->target = graph_add_target(parser->graph, line, colon - line - (colon[-1] == ':'));
    parser->graph->is_serial |= strcmp(line, ".NOTPARALLEL:") == 0 && !parser->continues;
    if (!colon[1] || !parser->target)
        return;
    parser->graph->failed |= TW_ARRAY_ADD(&parser->words, parser->target) < 0;
    tw_buffer_add(&parser->rule, colon + 2, strlen(colon + 2) + 1);
}

static void end_files(struct parser *parser)
{
    struct graph *graph = parser->graph;
    const char *at = parser->rule.data;

    graph->failed |= parser->rule.failed;
    for (uint32_t i = 0; i < parser->words.count && !graph->failed; i++, at++) {
        enum edge_kind kind = EDGE_NORMAL;

        for (size_t length; *(at += strspn(at, " ")); at += length) {
            length = measure_name(parser, at);
            if (length == 1 && *at == '|')
                kind = EDGE_ORDER_ONLY;
            else
                graph_add_edge(graph, parser->words.items[i], graph_add_target(graph, at, length),
                               kind);
        }
    }
    parser->is_whole = true;
}

/* A blank line ends each file's paragraph, and `continues` stands for "# Not a target:". */
static void read_file_line(struct parser *parser, const char *line)
{
    struct target *target = parser->target ? &parser->graph->targets.items[parser->target] : NULL;

    if (!*line) {
        parser->target = 0;
        parser->continues = false;
    } else if (*line != '#' && *line != '\t' && !target) {
        read_rule(parser, line);
    } else if (after(line, "# Not a target")) {
        parser->continues = true;
    } else if (target) {
        target->is_phony |= after(line, "#  Phony target") != NULL;
        target->has_recipe |= after(line, "#  recipe to execute") != NULL;
    }
}

void parse_make_line(struct parser *parser, const char *line)
{
    /* make prints a database each time that it starts again, but -n keeps it from doing that. */
    if (parser->section == MAKE_RECIPES && after(line, "# Make data base, printed on")) {
        parser->section = MAKE_VARIABLES;
    } else if (parser->section == MAKE_VARIABLES && strcmp(line, "# Files") == 0) {
        begin_files(parser);
        tw_buffer_clear(&parser->rule);
        parser->continues = false;
        parser->section = MAKE_FILES;
    } else if (parser->section == MAKE_FILES && after(line, "# files hash-table stats")) {
        end_files(parser);
        parser->section = MAKE_END;
    } else if (parser->section == MAKE_RECIPES) {
        read_recipe_line(parser, line);
    } else if (parser->section == MAKE_VARIABLES) {
        read_variable_line(parser, line);
    } else if (parser->section == MAKE_FILES) {
        read_file_line(parser, line);
    }
}

/* `section` is whether the colon has passed, and `words` holds the targets before it. */
static void end_depfile_word(struct parser *parser)
{
    struct graph *graph = parser->graph;

    graph->failed |= parser->rule.failed;
    if (parser->rule.length == 0)
        return;

    uint32_t word = graph_add_target(graph, parser->rule.data, parser->rule.length);
    parser->rule.length = 0;
    if (!parser->section && parser->words.count < 16)
        graph->failed |= TW_ARRAY_ADD(&parser->words, word) < 0;
    for (uint32_t i = 0; parser->section && i < parser->words.count; i++) {
        if (parser->demotes)
            graph_demote_edge(graph, parser->words.items[i], word);
        else
            graph_add_edge(graph, parser->words.items[i], word, EDGE_DISCOVERED);
    }
}

void parse_depfile_line(struct parser *parser, const char *line)
{
    bool continues = false;

    for (const char *at = line; *at && *at != '#' && !continues; at++) {
        if (*at == '\\' && (!at[1] || at[1] == '\r')) {
            continues = true;
        } else if ((*at == '\\' && strchr(" #:", at[1])) || (*at == '$' && at[1] == '$')) {
            tw_buffer_add_char(&parser->rule, *++at);
        } else if (strchr(" \t\r", *at) || (*at == ':' && !parser->section)) {
            end_depfile_word(parser);
            parser->section |= *at == ':';
        } else {
            tw_buffer_add_char(&parser->rule, *at);
        }
    }
    end_depfile_word(parser);
    if (!continues)
        parser->words.count = parser->section = 0;
}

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

void parse_ninja_query_line(struct parser *parser, const char *line)
{
    const char *input = after(line, "    "), *name;
    size_t length = strlen(line);

    if (input && parser->section == NINJA_INPUTS) {
        enum edge_kind kind = (name = after(input, "|| ")) ? EDGE_ORDER_ONLY : EDGE_NORMAL;

        if (!name && !(name = after(input, "| ")))
            name = input;
        graph_add_edge(parser->graph, parser->target,
                       graph_add_target(parser->graph, name, strlen(name)), kind);
    } else if (!input && *line == ' ') {
        parser->section = after(line, "  input: ") ? NINJA_INPUTS : NINJA_OTHER;
    } else if (!input && length > 1 && line[length - 1] == ':') {
        parser->target = graph_add_target(parser->graph, line, length - 1);
        parser->section = NINJA_OTHER;
    }
}

void parse_ninja_deps_line(struct parser *parser, const char *line)
{
    const char *input = after(line, "    "), *end = strstr(line, ": #deps ");

    if (input)
        graph_add_edge(parser->graph, parser->target,
                       graph_add_target(parser->graph, input, strlen(input)), EDGE_DISCOVERED);
    else
        parser->target = end ? graph_add_target(parser->graph, line, end - line) : 0;
}

void parse_ninja_clean_line(struct parser *parser, const char *line)
{
    const char *name = after(line, "Remove ");
    uint32_t file = name ? graph_add_target(parser->graph, name, strlen(name)) : 0;

    if (file && !parser->graph->targets.items[file].has_recipe)
        parser->graph->failed |= TW_ARRAY_ADD(&parser->found, file) < 0;
}
