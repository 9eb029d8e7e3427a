#include <tracewire/sdk/exec/fd_diff.h>

#include <tracewire/names.h>

#include <fcntl.h>
#include <string.h>

int64_t tw_fd_number(const struct tw_value *entry)
{
    int64_t fd;

    return tw_value_int(tw_value_get(entry, TW_FIELD_FD), &fd) == TW_OK && fd >= 0 ? fd : -1;
}

const char *tw_fd_operator(const struct tw_value *entry)
{
    uint64_t flags;

    if (tw_value_uint(tw_value_get(entry, TW_FIELD_FLAGS), &flags) != TW_OK)
        return NULL;
    if ((flags & O_ACCMODE) == O_RDONLY)
        return "<";
    if (flags & O_APPEND)
        return ">>";
    return (flags & O_ACCMODE) == O_WRONLY ? ">" : "<>";
}

static bool numbers_differ(const struct tw_value *left, const struct tw_value *right,
                           const char *key, uint64_t mask)
{
    uint64_t left_number, right_number;

    return tw_value_uint(tw_value_get(left, key), &left_number) == TW_OK &&
           tw_value_uint(tw_value_get(right, key), &right_number) == TW_OK &&
           ((left_number ^ right_number) & mask);
}

bool tw_fd_same_file(const struct tw_value *left, const struct tw_value *right)
{
    const char *left_path = "", *right_path = "";

    tw_value_bytes(tw_value_get(left, TW_FIELD_PATH), &left_path, NULL);
    tw_value_bytes(tw_value_get(right, TW_FIELD_PATH), &right_path, NULL);
    return strcmp(left_path, right_path) == 0 &&
           !numbers_differ(left, right, TW_FIELD_INODE, UINT64_MAX) &&
           !numbers_differ(left, right, TW_FIELD_FLAGS, O_ACCMODE);
}

static const struct tw_value *skip_unreadable(const struct tw_value *entry)
{
    while (entry && tw_fd_number(entry) < 0)
        entry = tw_value_next(entry);
    return entry;
}

struct tw_fd_diff tw_fd_diff_start(const struct tw_value *before, const struct tw_value *after)
{
    struct tw_fd_diff diff = {
        .before = skip_unreadable(tw_value_first(before)),
        .after = skip_unreadable(tw_value_first(after)),
        .after_is_whole = tw_value_state(after) == TW_OK && tw_value_type(after) == TW_TYPE_LIST,
    };

    for (const struct tw_value *entry = tw_value_first(after); entry; entry = tw_value_next(entry))
        diff.after_is_whole = diff.after_is_whole && tw_fd_number(entry) >= 0;
    return diff;
}

bool tw_fd_diff_next(struct tw_fd_diff *diff, struct tw_fd_change *change)
{
    while (diff->before || diff->after) {
        int64_t old = tw_fd_number(diff->before), new = tw_fd_number(diff->after);

        *change = (struct tw_fd_change){.fd = old < 0 || (new >= 0 && new < old) ? new : old};
        if (old == change->fd) {
            change->before = diff->before;
            diff->before = skip_unreadable(tw_value_next(diff->before));
        }
        if (new == change->fd) {
            change->after = diff->after;
            diff->after = skip_unreadable(tw_value_next(diff->after));
        }
        if (!change->after ? diff->after_is_whole
                           : !change->before || !tw_fd_same_file(change->before, change->after))
            return true;
    }
    return false;
}
