/* What the log says of messages other than execs and trace events. */
#ifndef SINK_LOG_OTHER_LINE_H
#define SINK_LOG_OTHER_LINE_H

#include "line.h"

#include <tracewire/message.h>

/* A message for which tw_event_is_notice holds. */
void notice_line_add(struct line *line, const struct tw_message *notice);

/* Whether a process was killed, or exited with a status other than 0. */
bool exit_is_failure(const struct tw_message *exit);

/* Adds " exited with 1 after 2.5 ms". */
void exit_line_add_ending(struct line *line, const struct tw_message *update,
                          const struct tw_message *exec);

/* A process's exit. `exec` started its last program. */
void exit_line_add(struct line *line, const struct tw_message *update,
                   const struct tw_message *exec);

/* Any other event or state update. One of an unknown kind shows its kind and its fields. */
void other_line_add(struct line *line, const struct tw_message *message);

/* Whether it is a record of an audit trail that gets such a line. */
bool trail_line_is_shown(const struct tw_message *record, bool with_heartbeats);

#endif
