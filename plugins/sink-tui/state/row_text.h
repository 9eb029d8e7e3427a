/* What a row says. */
#ifndef TUI_ROW_TEXT_H
#define TUI_ROW_TEXT_H

#include "state/tui.h"

/* Puts the markup of a message's parts in tui->parts. */
void row_text_compose(struct tui *tui, const struct tw_message *message);

/* Adds whole lines for a file, network or stderr event, and returns the group that they go in. */
enum touch_group row_text_touch(const struct tw_message *event, struct tw_buffer *out);

/* Adds the one word of the status column. */
void row_text_status(const struct tui *tui, const struct row *row, struct tw_buffer *out);

/* Adds an exec's result, such as "ENOENT (No such file or directory)". */
void row_text_result(const struct row *row, struct tw_buffer *out);

/* Adds a time of that row's source: as time of day if its clock is known, or else in seconds. */
void row_text_time(const struct tui *tui, const struct row *row, int64_t time_ns, bool with_date,
                   struct tw_buffer *out);

/* Adds the columns that stay in place: time, pid and status. */
void row_text_head(struct tui *tui, row_number number, struct tw_buffer *out);

/* The parts that the columns now show, a bit for each. */
unsigned row_text_parts(const struct tui *tui);

/* Adds one change to the environment, after a separator. */
void row_text_env_change(const struct tw_env_change *change, const char *separator,
                         struct tw_buffer *out);

#endif
