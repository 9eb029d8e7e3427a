/* The pane that lists the events. */
#ifndef TUI_LIST_H
#define TUI_LIST_H

#include "state/tui.h"

void list_draw(struct tui *tui);

void list_act(struct tui *tui, enum action action);
void list_mouse(struct tui *tui, const struct key *key);

/* Goes on with the search, and selects the first match once there is one. 0 or -ENOMEM. */
int list_advance_search(struct tui *tui);

#endif
