/* The folder of --keep-content. It has one private file for each content, named by its SHA-256. */
#ifndef HASHES_KEPT_H
#define HASHES_KEPT_H

#include "hashes/file_hash.h"

struct kept {
    int folder;      /* negative if nothing is kept */
    int64_t room;    /* bytes left */
    int64_t largest; /* so that one file cannot take all the room */
};

/* Makes the folder if need be. What is in it counts towards `limit`. 0 or a negative errno. */
int kept_init(struct kept *kept, const char *path, int64_t limit);
void kept_finish(struct kept *kept);

/* Stores a version of a file, unless its hash is there. 0, -EFBIG for lack of room, or an errno. */
int kept_add(struct kept *kept, struct hasher *hasher, const char *path, const struct stat *status,
             const struct file_hash *hash);

#endif
