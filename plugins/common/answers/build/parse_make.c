#include "answers/build/parse.h"

#include <stdio.h>

#define MAX_DEPFILE_TARGETS 16

enum make_section { MAKE_RECIPES, MAKE_VARIABLES, MAKE_FILES, MAKE_END };

void parser_finish(struct parser *parser)
{
    tw_buffer_finish(&parser->rule);
    tw_intern_finish(&parser->recipe_names);
    TW_ARRAY_FINISH(&parser->found);
    TW_ARRAY_FINISH(&parser->words);
    TW_ARRAY_FINISH(&parser->recipe_lines);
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
    const char *version = parse_after(line, "# GNU Make ");

    if (version)
        parser->has_wait = strverscmp(version, "4.3.90") >= 0;
    if (!parser->continues && (version || read_announcement(parser, line))) {
        parser->target = version ? 0 : parser->target;
        return;
    }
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

    if ((value = parse_after(line, "CURDIR := ")) && !parser->graph->directory) {
        parser->graph->failed |= !(parser->graph->directory = strdup(value));
    } else if ((value = parse_after(line, "MAKEFILE_LIST := "))) {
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

        graph_add_line(graph, graph_add_target(graph, name, length), line.key);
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
    if (!parser->target)
        return;
    /* Before make 4.4, prerequisites make no difference to it. */
    if (parse_after(line, ".NOTPARALLEL:") && !parser->continues &&
        (!colon[1] || !parser->has_wait))
        parser->graph->is_serial = true;
    parser->is_bare = colon[-1] == ':' && !colon[1];
    if (!colon[1])
        return;
    parser->graph->failed |= TW_ARRAY_ADD(&parser->words, parser->target) < 0;
    tw_buffer_add(&parser->rule, colon + 2, strlen(colon + 2) + 1);
}

/* A target that no makefile can name, for the prerequisites on one side of a .WAIT. */
static uint32_t add_group(struct graph *graph)
{
    char name[32];

    return graph_add_target(graph, name,
                            snprintf(name, sizeof(name), "\n%u", graph->targets.count));
}

static void add_barrier(struct graph *graph, uint32_t before, uint32_t after)
{
    graph->failed |= TW_ARRAY_ADD(&graph->barriers, (struct barrier){before, after}) < 0;
}

static void read_prerequisites(struct parser *parser, uint32_t target, const char *at)
{
    struct graph *graph = parser->graph;
    bool is_serial = strcmp(graph_name(graph, target), ".NOTPARALLEL") == 0;
    uint32_t group = parser->has_wait && strstr(at, ".WAIT ") ? add_group(graph) : 0;
    uint32_t later = 0; /* has those since the last .WAIT, and `group` has all so far */
    enum edge_kind kind = EDGE_NORMAL;

    for (size_t length; *(at += strspn(at, " ")); at += length) {
        length = measure_name(parser, at);
        if (length == 1 && *at == '|') {
            kind = EDGE_ORDER_ONLY;
        } else if (group && parse_after(at, ".WAIT ")) {
            uint32_t before = group;

            add_barrier(graph, before, later = add_group(graph));
            graph_add_edge(graph, group = add_group(graph), before, EDGE_ORDER_ONLY);
        } else {
            uint32_t input = graph_add_target(graph, at, length);

            graph_add_edge(graph, target, input, kind);
            graph_add_edge(graph, group, input, EDGE_ORDER_ONLY);
            graph_add_edge(graph, later, input, EDGE_ORDER_ONLY);
            if (is_serial)
                add_barrier(graph, input, input);
        }
    }
}

static void end_files(struct parser *parser)
{
    const char *at = parser->rule.data;

    parser->graph->failed |= parser->rule.failed;
    for (uint32_t i = 0; i < parser->words.count && !parser->graph->failed; i++) {
        read_prerequisites(parser, parser->words.items[i], at);
        at += strlen(at) + 1;
    }
    parser->is_whole = true;
}

static void read_other_outputs(struct parser *parser, const char *at)
{
    for (size_t length; *(at += strspn(at, " ")); at += length) {
        length = measure_name(parser, at);
        graph_add_output(parser->graph, parser->target,
                         graph_add_target(parser->graph, at, length));
    }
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
    } else if (parse_after(line, "# Not a target")) {
        parser->continues = true;
    } else if (target && parse_after(line, "#  Also makes:")) {
        read_other_outputs(parser, line + strlen("#  Also makes:"));
    } else if (target && parse_after(line, "#  recipe to execute")) {
        target->has_recipe = true;
        target->always_runs |= parser->is_bare;
    } else if (target) {
        target->is_phony |= parse_after(line, "#  Phony target") != NULL;
        target->may_skip |=
            *line == '\t' && (strstr(line, "$(") || strstr(line, "${") || strstr(line, "$?"));
    }
}

void parse_make_line(struct parser *parser, const char *line)
{
    /* make prints a database each time that it starts again, but -n keeps it from doing that. */
    if (parser->section == MAKE_RECIPES && parse_after(line, "# Make data base, printed on")) {
        parser->section = MAKE_VARIABLES;
    } else if (parser->section == MAKE_VARIABLES && strcmp(line, "# Files") == 0) {
        begin_files(parser);
        tw_buffer_clear(&parser->rule);
        parser->continues = false;
        parser->section = MAKE_FILES;
    } else if (parser->section == MAKE_FILES && parse_after(line, "# files hash-table stats")) {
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

    bool is_needed = parser->section || parser->words.count < MAX_DEPFILE_TARGETS;
    uint32_t word = is_needed ? graph_add_target(graph, parser->rule.data, parser->rule.length) : 0;
    parser->rule.length = 0;
    if (!parser->section && word)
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
    const char *list = parser->demotes && parse_after(line, "deps_") ? strstr(line, " := ") : NULL;
    bool continues = false;

    /* Kbuild's depfiles keep the list in a variable, which they later give to the target. */
    if (list && !parser->section) {
        parser->graph->failed |= TW_ARRAY_ADD(&parser->words, parser->demotes) < 0;
        parser->section = 1;
        line = list + strlen(" := ");
    }
    for (const char *at = line; *at && *at != '#' && !continues; at++) {
        if (*at == '\\' && (!at[1] || at[1] == '\r')) {
            continues = true;
        } else if ((*at == '\\' && strchr(" #:", at[1])) || (*at == '$' && at[1] == '$')) {
            tw_buffer_add_char(&parser->rule, *++at);
        } else if (strchr(" \t\r", *at) || (*at == ':' && at[1] != '=' && !parser->section)) {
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
