/* What kind of tool a program is, by its name, and what a failed exec says about a search. */
#ifndef TRACEWIRE_SDK_TOOLS_H
#define TRACEWIRE_SDK_TOOLS_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A tool may have several roles. */
enum tw_tool_role {
    TW_TOOL_SHELL = 1 << 0,       /* a POSIX shell */
    TW_TOOL_INTERPRETER = 1 << 1, /* runs the script that it is given; shells do too */
    TW_TOOL_PYTHON = 1 << 2,
    TW_TOOL_BUILD = 1 << 3,      /* runs the jobs of a build, each when its inputs are ready */
    TW_TOOL_RULES = 1 << 4,      /* a build tool whose jobs are the commands in a build file */
    TW_TOOL_MAKE = 1 << 5,       /* any make: each line of a recipe is a child of its own */
    TW_TOOL_GNU_MAKE = 1 << 6,   /* also answers to -p */
    TW_TOOL_NINJA = 1 << 7,      /* reads build.ninja */
    TW_TOOL_GENERATOR = 1 << 8,  /* writes build files, as cmake does */
    TW_TOOL_SUBCOMMAND = 1 << 9, /* its first operand says what it does, as in `git fetch` */
    TW_TOOL_WRAPPER = 1 << 10,   /* runs the command that it is given, as env does */
    TW_TOOL_LAUNCHER = 1 << 11,  /* runs a compiler or takes the result from elsewhere */
    TW_TOOL_HELPER = 1 << 12,    /* a script that Autotools bring along, such as libtool */
    TW_TOOL_COMPILER = 1 << 13,
    TW_TOOL_LINKER = 1 << 14,
    TW_TOOL_ARCHIVER = 1 << 15,
    TW_TOOL_ANALYZER = 1 << 16, /* is given sources, and compiles nothing */
    TW_TOOL_UTILITY = 1 << 17,  /* a small tool of scripts, such as sed */
};

/*
 * Whether a program has any of `roles`. `program` is a base name. A version does not count, as in
 * python3.11, and nor does the target of a compiler, linker or archiver, as in arm-none-eabi-gcc.
 */
bool tw_tool_is(const char *program, unsigned roles);

/* Whether a search of PATH goes on to the next folder after an exec with this result. */
static inline bool tw_exec_search_goes_on(int64_t result)
{
    return result == -ENOENT || result == -ENOTDIR || result == -EACCES;
}

/* Whether it also found no file there. One that was there but would not run is the better cause. */
static inline bool tw_exec_found_no_file(int64_t result)
{
    return result == -ENOENT || result == -ENOTDIR;
}

#ifdef __cplusplus
}
#endif

#endif
