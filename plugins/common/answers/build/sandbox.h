/*
 * Runs a program so that it and its children can read, and do nothing else to the machine. They get
 * a TMPDIR of their own to write in, and none of them outlives the program.
 */
#ifndef ANSWERS_SANDBOX_H
#define ANSWERS_SANDBOX_H

#include "answers/build/parse.h"

struct sandboxed {
    const char *program; /* looked for in our own PATH if it has no slash */
    const char *directory;
    const char *const *argv;
    const char **env; /* the first entry is left free for TMPDIR */
    bool may_fork;
};

/*
 * Gives each line of its output to `parse`, and adds the end of its error output to `errors`.
 * Returns its exit status, or a negative errno: -EOPNOTSUPP if it cannot be confined here.
 */
int sandbox_run(const struct sandboxed *command, parse_line *parse, struct parser *parser,
                struct tw_buffer *errors);

/* Gives each line of a regular file to `parse`. A file that cannot be read has none. */
void sandbox_read_file(const char *path, parse_line *parse, struct parser *parser);

#endif
