/* What the log says of an exec, after the pid and comm. */
#ifndef SINK_LOG_EXEC_LINE_H
#define SINK_LOG_EXEC_LINE_H

#include "line.h"

#include <tracewire/message.h>

/* What the environment or the descriptors are compared with. */
enum baseline { BASELINE_PARENT, BASELINE_START, BASELINE_EMPTY, BASELINE_HIDDEN };

struct exec_style {
    enum baseline env;
    enum baseline fds;
    bool show_cwd;
    bool show_interpreters;
};

/* An exec, and the messages that it may be compared with. Those two may be NULL. */
struct exec_view {
    const struct tw_message *exec;
    const struct tw_message *parent;
    const struct tw_message *start;
};

/* Whether the exec is known to have failed. */
bool exec_failed(const struct tw_message *exec);

/* Adds the filename, the arguments, a failure, and all that the style asks for. */
void exec_line_add(struct line *line, const struct exec_view *view, const struct exec_style *style);

/* Adds " failed: " and the error, if it failed. */
void exec_line_add_result(struct line *line, const struct tw_message *exec);

/* Adds " via " and each interpreter. */
void exec_line_add_interpreters(struct line *line, const struct tw_message *exec);

/* Adds a list as shell words in brackets, after a space. */
void exec_line_add_words(struct line *line, const struct tw_value *list);

#endif
