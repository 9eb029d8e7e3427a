/* The SHA-256 of a file as it is now, worked out once for each version of it. */
#ifndef HASHES_FILE_HASH_H
#define HASHES_FILE_HASH_H

#include "hashes/digest.h"

#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

#include <stdbool.h>
#include <sys/stat.h>

#define SHA256_TEXT_SIZE 65

struct file_hash {
    const char *error; /* why there is no hash; NULL if there is one */
    int64_t size;
    char text[SHA256_TEXT_SIZE];
};

struct hasher {
    struct digest *digest;
    struct tw_idmap by_version; /* ids in `texts` */
    struct tw_intern texts;
};

/* Returns 0, or -ENOENT without the library. Call finish either way. */
int hasher_init(struct hasher *hasher);
void hasher_finish(struct hasher *hasher);

/* The hash of the version that `status` describes. A file that has changed since gives an error. */
struct file_hash hasher_hash(struct hasher *hasher, const char *path, const struct stat *status);

/* Writes that version to `copy`, and returns the hash of what it wrote. */
struct file_hash hasher_copy(struct hasher *hasher, const char *path, const struct stat *status,
                             int copy);

bool file_is_same_version(const struct stat *one, const struct stat *other);

/* Whether a change just after `wall_ns` could have left the file with the times that it has. */
bool file_times_may_hide_change(const struct stat *status, int64_t wall_ns);

#endif
