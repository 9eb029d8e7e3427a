/* The compilers that compdb knows by name, and how each family spells its options. */
#ifndef COMPDB_DIALECT_H
#define COMPDB_DIALECT_H

#include <tracewire/value.h>

#include <stdbool.h>

enum tool { TOOL_NONE, TOOL_COMPILER, TOOL_LINKER, TOOL_ARCHIVER };

/* The last thing that a command does. Of several options, the earliest stage wins. */
enum stage { STAGE_NONE, STAGE_CHECK, STAGE_ASSEMBLY, STAGE_OBJECT, STAGE_LINK };

/* Options that end the work at a stage. A list of them ends with one that has no options. */
struct mode {
    const char *options;
    enum stage stage;
    const char *suffix; /* of the output, if the command names none */
};

/* Each string is a list of words with single spaces between them. */
struct dialect {
    const char *programs;
    const char *valued;     /* options whose value is the next argument */
    const char *output;     /* options that name the output */
    const char *folder;     /* options that name the output's folder */
    const char *extensions; /* of sources, besides the usual ones; "*" for any operand */
    const struct mode *modes;
    struct mode usual; /* without any of those; if it has no suffix, `options` names the output */
    bool is_gnu;       /* it takes -x, -MD and the search paths of the environment as GCC does */
    bool is_msvc;      /* its options may start with a slash */
};

extern const struct dialect dialect_gnu, dialect_msvc, dialect_nasm;

/*
 * Says what kind of tool a program is, and for a compiler fills in its dialect. `compilers` is a
 * list of patterns for further compilers, or NULL.
 */
enum tool dialect_identify(const char *path, const struct tw_value *compilers,
                           const struct dialect **dialect);

bool dialect_is_source(const char *path);
bool dialect_is_header(const char *path);

#endif
