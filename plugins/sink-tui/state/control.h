/* The backend's breakpoints and held processes, as its state updates report them, and requests. */
#ifndef TUI_CONTROL_H
#define TUI_CONTROL_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>

#include <stdbool.h>

struct tui;

/* A breakpoint, or a process that is held at one. */
struct entry {
    int64_t key;                      /* the breakpoint's number, or the pid */
    const struct tw_message *message; /* the update that told of it */

    /* Of a hit. */
    bool answered; /* a request for it is under way */
    char *command; /* to run once it is detached, stopped */
    int pidfd;     /* goes with the command; without one, the backend continues it when we quit */
};

/* In order of arrival. Adding or removing one moves the others. */
struct entries {
    TW_ARRAY(struct entry) list;
};

struct control {
    uint32_t source; /* the one that gets the requests */
    struct entries breakpoints, hits;
};

/* These return NULL if there is no such entry. */
struct entry *entries_at(const struct entries *entries, size_t index);
struct entry *entries_find(const struct entries *entries, int64_t key);

/* Adds an entry, or gives a known one a new message. Returns NULL without memory. */
struct entry *entries_put(struct entries *entries, int64_t key, const struct tw_message *message);

/* Takes NULL. A process that was left stopped is continued. */
void entries_remove(struct entries *entries, struct entry *entry);

/* Removes every entry, as when the source has ended. */
void control_finish(struct control *control);

/* Requests. A failure, now or later, becomes a notice. Some also return it as a negative errno. */

/* Adds a breakpoint if `number` is negative. */
void control_set_breakpoint(struct tui *tui, int64_t number, const char *spec, bool enabled);
void control_remove_breakpoint(struct tui *tui, int64_t number);
void control_resume(struct tui *tui, struct entry *hit);

/* Has the next detach leave the process stopped and run a command for it; NULL for neither. */
int control_set_command(struct tui *tui, struct entry *hit, const char *command);
void control_detach(struct tui *tui, struct entry *hit, bool force);

int control_terminate(struct tui *tui, int signal_number);

#endif
