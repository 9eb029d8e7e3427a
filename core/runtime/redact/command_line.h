/* Finds the secrets that earlier words of a command line give away. */
#ifndef TW_COMMAND_LINE_H
#define TW_COMMAND_LINE_H

#include "runtime/redact/finder.h"

#define MAX_OPERANDS 8

/* Fills in special_words. */
void command_line_prepare(struct finder *finder);

struct command_line {
    bool is_text;            /* its words come from a script or from output, with their quotes */
    struct slice earlier[3]; /* the words before, the nearest first */
    bool expects_value;      /* the word before may say something of the next */
    bool has_shell;
    bool is_in_key; /* after the first line of a private key, which the shell has split */

    struct slice program; /* the last that any rule is for */
    struct slice operands[MAX_OPERANDS];
    size_t operand_count;
};

static inline void command_line_init(struct command_line *line, bool is_text)
{
    static const char none[] = "";

    line->is_text = is_text;
    line->expects_value = line->has_shell = line->is_in_key = false;
    line->earlier[0] = line->earlier[1] = line->earlier[2] = (struct slice){none, none};
    line->program.start = NULL;
}

/* Takes the next word. Returns whether it would matter on any command line. */
bool command_line_add(struct finder *finder, struct command_line *line, struct slice word);

/* Whether the next word's meaning can depend on those before it. */
static inline bool command_line_is_waiting(const struct command_line *line)
{
    return line->expects_value || line->program.start || line->is_in_key;
}

/* Takes a word that does not matter, in place of command_line_add, while nothing waits for it. */
static inline void command_line_skip(struct command_line *line, struct slice word)
{
    line->earlier[2] = line->earlier[1];
    line->earlier[1] = line->earlier[0];
    line->earlier[0] = word;
}

/* Whether the next word is a script for a shell. */
bool command_line_expects_script(const struct command_line *line);

#endif
