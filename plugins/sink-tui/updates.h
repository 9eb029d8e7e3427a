/* Reacts to what the backend says of breakpoints, held processes and refused requests. */
#ifndef TUI_UPDATES_H
#define TUI_UPDATES_H

#include "state/tui.h"

/* Takes a state update. Returns 0 or -ENOMEM. */
int updates_take(struct tui *tui, const struct tw_message *update);

#endif
