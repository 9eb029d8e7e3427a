/* Reads the command line of a compiler, linker or archiver. */
#ifndef COMPDB_COMMAND_H
#define COMPDB_COMMAND_H

#include "dialect.h"

#include <tracewire/sdk/exec/exec_tree.h>

enum role {
    ROLE_OTHER,
    ROLE_SOURCE,
    ROLE_DOUBTFUL,   /* while reading: a source, or else the value of an unknown option */
    ROLE_OUTPUT,     /* the option that names the output, and its value */
    ROLE_LINK,       /* of use only to the linker */
    ROLE_DEPENDENCY, /* -MD and the like, which write makefile fragments and change no code */
};

struct word {
    const char *text;
    const char *language; /* for a source: what -x said; NULL if its extension decides */
    enum role role;
};

/* Set `compilers` and leave the rest zero. Finish `words` after the last use. */
struct command {
    const struct tw_value *compilers; /* patterns for the names of further compilers */
    TW_ARRAY(struct word) words;      /* from the tool on, so without a launcher such as ccache */
    enum tool tool;
    const struct dialect *dialect; /* a compiler's */
    struct mode mode;
    const char *output; /* NULL if it names none */
    const char *folder; /* of the output; NULL if it names none */
    uint32_t sources;
};

/* Replaces the command with that of an exec. Returns 0 or -ENOMEM. */
int command_read(struct command *command, const struct tw_exec_tree *tree, uint32_t index);

/* Adds the path of the file that the command makes of a source; nothing if it makes none. */
void command_add_output(const struct command *command, const struct word *source,
                        struct tw_buffer *path);

/* Whether an exec of an unknown program has the arguments of a compiler. */
bool command_looks_like_compiler(const struct tw_exec_tree *tree, uint32_t node);

#endif
