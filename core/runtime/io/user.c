#include "runtime/io/user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static int find_groups(struct user *user, const char *name, struct error *error)
{
    user->group_count = 16;
    for (int capacity = 0; capacity < user->group_count;) {
        capacity = user->group_count;
        free(user->groups);
        user->groups = calloc(capacity, sizeof(*user->groups));
        if (!user->groups)
            break;
        if (getgrouplist(name, user->gid, user->groups, &user->group_count) >= 0)
            return 0;
    }
    return error_no_memory(error);
}

int user_find(struct user *user, const char *name, struct error *error)
{
    char *end;
    unsigned long long number = strtoull(name, &end, 10);
    bool is_number = *name >= '0' && *name <= '9' && !*end && number < UINT32_MAX;
    const struct passwd *entry = getpwnam(name);

    if (!entry && is_number)
        entry = getpwuid(number);
    if (!entry && !is_number)
        return error_set(error, -EINVAL, "there is no user '%s'", name);
    /* A uid needs no entry, as in a container: its group then has the same number. */
    user->uid = entry ? entry->pw_uid : number;
    user->gid = entry ? entry->pw_gid : number;
    user->group_count = 0;
    return entry ? find_groups(user, entry->pw_name, error) : 0;
}

static int change_ids(const struct user *user, uid_t saved)
{
    if (geteuid() != 0 && user->uid == geteuid())
        return 0;
    if (setgroups(user->group_count, user->groups) < 0 ||
        setresgid(user->gid, user->gid, user->gid) < 0 ||
        setresuid(user->uid, user->uid, saved) < 0)
        return -errno;
    return 0;
}

int user_become(const struct user *user)
{
    return change_ids(user, user->uid);
}

int user_borrow(const struct user *user)
{
    return change_ids(user, geteuid());
}
