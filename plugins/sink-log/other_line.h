/* What the log says of messages other than execs and trace events. */
#ifndef SINK_LOG_OTHER_LINE_H
#define SINK_LOG_OTHER_LINE_H

#include "line.h"

#include <tracewire/message.h>

/* Whether it is about the trace itself: an info, a warning, an error, a fatal error or a loss. */
bool message_is_notice(const struct tw_message *message);

void notice_line_add(struct line *line, const struct tw_message *notice);

/* A process's exit. `exec` started its last program. */
void exit_line_add(struct line *line, const struct tw_message *update,
                   const struct tw_message *exec);

/* Any other event or state update. One of an unknown kind shows its kind and its fields. */
void other_line_add(struct line *line, const struct tw_message *message);

#endif
