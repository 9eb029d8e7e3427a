/* Reads the user's keys, and sends each to whatever has the focus. */
#ifndef TUI_INPUT_H
#define TUI_INPUT_H

#include "state/tui.h"

#include <tracewire/sdk/base/clock.h>

/* How long an Esc waits for the rest of a sequence. */
#define ESCAPE_PATIENCE_NS (25 * TW_MILLISECOND)

/* Once the terminal is readable. Returns 0, or a negative errno after tw_host_fail. */
int input_read(struct tui *tui);

/* Takes the start of a sequence for a key of its own, if it has waited long enough. */
void input_expire(struct tui *tui, int64_t now_ns);

#endif
