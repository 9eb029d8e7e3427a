/* Reads the command line of a compiler, linker or archiver. */
#ifndef COMPDB_COMMAND_H
#define COMPDB_COMMAND_H

#include <tracewire/sdk/exec/exec_tree.h>

enum tool { TOOL_NONE, TOOL_COMPILER, TOOL_LINKER, TOOL_ARCHIVER };

/* The last thing that a command does. */
enum stage { STAGE_NONE, STAGE_CHECK, STAGE_ASSEMBLY, STAGE_OBJECT, STAGE_LINK };

enum role {
    ROLE_OTHER,
    ROLE_SOURCE,
    ROLE_DEPENDENCY, /* -MD and the like, which write makefile fragments and change no code */
};

struct word {
    const char *text;
    enum role role;
};

/* All zeros before the first use; free `words.items` after the last. */
struct command {
    enum tool tool;
    enum stage stage;
    TW_ARRAY(struct word) words; /* from the tool on, so without a launcher such as ccache */
    const char *output;          /* NULL if it names none */
    uint32_t sources;
};

/* Replaces the command with that of an exec. False without memory. */
bool command_read(struct command *command, const struct tw_exec_tree *tree, uint32_t node);

#endif
