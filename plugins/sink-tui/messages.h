/* Takes in the trace's messages. */
#ifndef TUI_MESSAGES_H
#define TUI_MESSAGES_H

#include "state/tui.h"

/* Returns 0 or -ENOMEM. */
int messages_take(struct tui *tui, const struct tw_message *message);

#endif
