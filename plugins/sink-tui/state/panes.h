/* How the screen is shared out, and the terminals: the command's, and one for each hit's command.
 */
#ifndef TUI_PANES_H
#define TUI_PANES_H

#include "state/tui.h"

#define MIN_HEIGHT    12
#define MIN_WIDTH     40
#define FOOTER_HEIGHT 2

static inline bool panes_fit(const struct screen *screen)
{
    return screen->height >= MIN_HEIGHT && screen->width >= MIN_WIDTH;
}

/* Gives the command its terminal, or /dev/null. Returns 0, or a negative errno after tw_host_fail.
 */
int panes_prepare(struct tui *tui);
void panes_finish(struct tui *tui);

/* Works out the rectangles again, and resizes the terminals. */
void panes_arrange(struct tui *tui);

/* Runs a hit's command in a new terminal, which takes over the stopped process's pidfd. */
void panes_run(struct tui *tui, const char *command, int *pidfd);

/* Hangs up on all those commands, and continues their processes. */
void panes_close_commands(struct tui *tui);

/* Has the core poll each terminal for what it needs. Returns 0 or -ENOMEM. */
int panes_watch(struct tui *tui);
void panes_ready(struct tui *tui, int fd);

/* Moves the focus off the command's terminal, which has no more use for keys. */
void panes_trace_ended(struct tui *tui);

/* Returns false if it is no action of theirs. */
bool panes_act(struct tui *tui, enum action action);

/* For the terminal that is shown. */
void panes_key(struct tui *tui, const struct key *key);
void panes_draw_terminal(struct tui *tui);

#endif
