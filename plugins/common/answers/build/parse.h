/* Fills a graph from what make and ninja print, and from depfiles, a line at a time. */
#ifndef ANSWERS_PARSE_H
#define ANSWERS_PARSE_H

#include "answers/build/graph.h"

/* Set `graph` and leave the rest zero. */
struct parser {
    struct graph *graph;
    uint32_t target; /* that the lines are about */
    int section;
    bool continues; /* the last line ended in a backslash */
    bool is_whole;  /* the end of make's database has been seen */
    bool has_wait;  /* this make is 4.4 or later */
    bool is_bare;   /* the rule has two colons and no prerequisite */
    uint32_t
        demotes; /* for a depfile that make has read too: the target of the job that wrote it */

    uint64_t command;
    struct tw_buffer rule;
    TW_ARRAY(uint32_t) found; /* the targets or depfiles that ninja listed */
    TW_ARRAY(uint32_t) words;
    struct tw_intern recipe_names; /* make names its directory only after its recipes */
    TW_ARRAY(struct recipe_line {
        uint64_t key;
        uint32_t name;
    })
    recipe_lines;
};

void parser_finish(struct parser *parser);

/* Each takes one line without its newline. */
typedef void parse_line(struct parser *parser, const char *line);

parse_line parse_make_line;           /* make -n -p --trace */
parse_line parse_depfile_line;        /* end with an empty line */
parse_line parse_ninja_targets_line;  /* ninja -t targets all */
parse_line parse_ninja_compdb_line;   /* ninja -t compdb */
parse_line parse_ninja_commands_line; /* ninja -t commands -s */
parse_line parse_ninja_query_line;    /* ninja -t query */
parse_line parse_ninja_deps_line;     /* ninja -t deps */
parse_line parse_ninja_clean_line;    /* ninja -n -v -t clean, which alone names the depfiles */

/* Call it once ninja's targets, their inputs and their commands are in. */
void parse_ninja_join_outputs(struct parser *parser);

/* What follows the prefix; NULL if the line does not start with it. */
static inline const char *parse_after(const char *line, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(line, prefix, length) == 0 ? line + length : NULL;
}

#endif
