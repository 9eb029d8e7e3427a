/* Takes in the trace's messages. */
#ifndef TUI_INTAKE_H
#define TUI_INTAKE_H

#include "tui.h"

/* Returns 0 or -ENOMEM. */
int intake_message(struct tui *tui, const struct tw_message *message);

#endif
