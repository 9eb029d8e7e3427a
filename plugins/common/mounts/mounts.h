/* Tables of mounts, to find tracewire's own name for a path in another mount namespace. */
#ifndef MOUNTS_MOUNTS_H
#define MOUNTS_MOUNTS_H

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>

#include <sys/types.h>

struct mount_entry {
    int id, parent_id;
    dev_t device;
    char *source; /* the folder of the file system that it shows */
    char *point;  /* where it shows that */
};

/* All zeros is an empty table, in which no path is found. */
struct mounts {
    TW_ARRAY(struct mount_entry) list;
};

void mounts_finish(struct mounts *mounts);

/* Adds an entry with copies of those paths. Without them, or without memory, it returns -ENOMEM. */
int mounts_add(struct mounts *mounts, struct mount_entry entry, const char *source,
               const char *point);

/*
 * Replaces the table with a mountinfo file's, whose mount points are below `root` (NULL for "/").
 * It is empty if that cannot be read.
 */
void mounts_read(struct mounts *mounts, int folder, const char *name, const char *root);

/*
 * The path in `ours` of the file that is at `path` in `theirs`; NULL if it has none there. A
 * `mount_id` other than 0 says which of their mounts has it, as that may have been covered since.
 */
const char *mounts_translate(const struct mounts *theirs, const struct mounts *ours,
                             const char *path, int mount_id, struct tw_buffer *out);

#endif
