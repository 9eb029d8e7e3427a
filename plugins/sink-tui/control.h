/* The backend's breakpoints and held processes, as its state updates report them, and requests. */
#ifndef TUI_CONTROL_H
#define TUI_CONTROL_H

#include <stdbool.h>
#include <tracewire/plugin.h>

struct tui;

/* A breakpoint, or a process that is held at one. */
struct entry {
    struct entry *next;
    int64_t key;                      /* the breakpoint's number, or the pid */
    const struct tw_message *message; /* the update that told of it */

    /* Of a hit. */
    bool answered; /* a request for it is under way */
    char *command; /* to run once it is detached, stopped */
    int pidfd;     /* goes with the command; without one, the backend continues it when we quit */
};

struct control {
    uint32_t source; /* the one that gets the requests */
    struct entry *breakpoints, *hits;
};

size_t entry_count(const struct entry *list);

/* NULL if there is none. */
struct entry *entry_at(struct entry *list, size_t index);
struct entry *entry_find(struct entry *list, int64_t key);

/* Takes a state update. Returns 0 or -ENOMEM. */
int control_update(struct tui *tui, const struct tw_message *update);

/* Forgets all, as when the source has ended. A process that was left stopped is continued. */
void control_clear(struct control *control);

/* Requests. A failure, now or later, becomes a notice. */

/* Adds a breakpoint if `number` is negative. */
void control_set_breakpoint(struct tui *tui, int64_t number, const char *spec, bool enabled);
void control_remove_breakpoint(struct tui *tui, int64_t number);
void control_resume(struct tui *tui, struct entry *hit);

/* Has the next detach leave the process stopped and run a command for it; NULL for neither. */
bool control_set_command(struct tui *tui, struct entry *hit, const char *command);
void control_detach(struct tui *tui, struct entry *hit, bool force);

/* Returns false if the request could not be sent. */
bool control_terminate(struct tui *tui, int signal_number);

/* Continues the process of a pidfd and closes it, unless it is -1 already. */
void control_release(int *pidfd);

#endif
