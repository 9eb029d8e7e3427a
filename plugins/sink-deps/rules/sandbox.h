/* Runs a program so that neither it nor its children can change a file or open a socket. */
#ifndef DEPS_SANDBOX_H
#define DEPS_SANDBOX_H

#include "rules/parse.h"

struct sandboxed {
    const char *program; /* looked for in our own PATH if it has no slash */
    const char *directory;
    const char *const *argv;
    const char *const *env;
};

/*
 * Gives each line of its output to `parse`, and adds the end of its error output to `errors`.
 * Returns 0 whatever its status, or a negative errno if it could not be run in that way.
 */
int sandbox_run(const struct sandboxed *command, parse_line *parse, struct parser *parser,
                struct tw_buffer *errors);

/* Gives each line of a regular file to `parse`. A file that cannot be read has none. */
void sandbox_read_file(const char *path, parse_line *parse, struct parser *parser);

#endif
