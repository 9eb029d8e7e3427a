/* What changed from one table of descriptors to another. */
#ifndef TRACEWIRE_SDK_FD_DIFF_H
#define TRACEWIRE_SDK_FD_DIFF_H

#include <tracewire/value.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One descriptor that was opened (no `before`), closed (no `after`) or replaced. */
struct tw_fd_change {
    int64_t fd;
    const struct tw_value *before; /* the tables' entries: {fd, path, flags, ...} */
    const struct tw_value *after;
};

/* Steps through the changes by rising number. It borrows from both tables and owns nothing. */
struct tw_fd_diff {
    const struct tw_value *before;
    const struct tw_value *after;
    bool after_is_whole;
};

/* A NULL `before` is empty. Nothing is called closed unless all of `after` is known. */
struct tw_fd_diff tw_fd_diff_start(const struct tw_value *before, const struct tw_value *after);

/* Fills in the next change; false if there is none. */
bool tw_fd_diff_next(struct tw_fd_diff *diff, struct tw_fd_change *change);

/* Whether two entries have the same file open in the same direction, as far as both say. */
bool tw_fd_same_file(const struct tw_value *left, const struct tw_value *right);

/* An entry's number; -1 if it has none. */
int64_t tw_fd_number(const struct tw_value *entry);

/* How a shell opens an entry: "<", ">", ">>" or "<>"; NULL if its flags are unknown. */
const char *tw_fd_operator(const struct tw_value *entry);

#ifdef __cplusplus
}
#endif

#endif
