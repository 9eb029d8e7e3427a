/* The user that the command runs as. */
#ifndef TW_USER_H
#define TW_USER_H

#include "support/error.h"

#include <sys/types.h>

struct user {
    uid_t uid;
    gid_t gid;
    gid_t *groups; /* owned */
    int group_count;
};

/* Looks up a name, or else a uid. */
int user_find(struct user *user, const char *name, struct error *error);

/* Makes this process that user, for good. Returns 0 or a negative errno. */
int user_become(const struct user *user);

/* The same, except that seteuid can take the process back to the id that it had. */
int user_borrow(const struct user *user);

#endif
