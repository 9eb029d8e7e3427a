/* The popups that there are. Each is in the file of its name. */
#ifndef TUI_POPUPS_H
#define TUI_POPUPS_H

#include "state/tui.h"

void help_open(struct tui *tui);

void details_open(struct tui *tui, row_number number);

/* The first tab of the details. */
void details_write_info(struct tui *tui, row_number number, const struct tw_message *message,
                        struct tw_buffer *out);

/* The tabs of an exec's files and connections, and of its error output. */
void details_write_files(struct tui *tui, row_number number, struct tw_buffer *out);
void details_write_errors(struct tui *tui, row_number number, struct tw_buffer *out);

void backtrace_open(struct tui *tui, row_number number);
void copy_open(struct tui *tui, row_number number);

void breakpoints_open(struct tui *tui);

/* Brings back the prompt with a breakpoint that was refused, to be corrected. */
void breakpoints_retry(struct tui *tui);

void hits_open(struct tui *tui);

/* Warns of a detach that the backend refused without force, and offers to force it. */
void hits_warn(struct tui *tui, const struct tw_message *refusal);

/* Ends the interface, at once if the trace has ended, or else when it does. */
void quit_begin(struct tui *tui);

/* Signals the command itself, for a backend that would not signal all that it traces. */
void quit_without_backend(struct tui *tui);

#endif
