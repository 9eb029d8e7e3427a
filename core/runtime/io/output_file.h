/* The file behind an output. Opening it harms nothing, so that a failed start can be undone. */
#ifndef TW_OUTPUT_FILE_H
#define TW_OUTPUT_FILE_H

#include "runtime/io/stall.h"
#include "runtime/io/user.h"

#include <stdbool.h>
#include <sys/stat.h>

struct output_file {
    const char *path; /* NULL for a standard stream */
    int fd;
    struct stat status;       /* of the file at the path */
    const struct user *owner; /* who is to own it; NULL for us */
    unsigned how;
    bool existed;
    bool created;    /* and not yet claimed */
    char *temporary; /* for an atomic replacement: what is being written */
    char *target;    /* and what it is renamed to */
};

/* Ways to open one. */
#define OUTPUT_REPLACES        0x1U  /* write beside the file, and rename at the commit */
#define OUTPUT_IS_NEW          0x2U  /* fail if it exists */
#define OUTPUT_APPENDS         0x8U  /* keep what it holds */
#define OUTPUT_IS_GUARDED      0x10U /* nothing else may move or change it, though a command could */
#define OUTPUT_MAY_LACK_READER 0x4U  /* open a FIFO only at the claim, and leave `fd` at -1 */

/* Names such as /dev/stderr and /dev/fd/3 stand for a stream that is not ours to empty. */
bool output_file_names_a_stream(const char *path);

/*
 * These return 0 or a negative errno. After a failed open, the file must still be discarded.
 * -EBUSY says that another run is writing it.
 */
int output_file_borrow(struct output_file *file, int fd);
int output_file_open(struct output_file *file, const char *path, const struct user *owner,
                     unsigned how);

/* Whether claiming it would change a file that was there before. */
bool output_file_would_be_emptied(const struct output_file *file);

/* The point of no return: empties the file, and makes it private to its owner. */
int output_file_claim(struct output_file *file, struct stall *stall);

/* Does only the latter. */
int output_file_make_private(const struct output_file *file);

/*
 * Closes it, and puts a replacement in place. A file that was removed is put back. `size` is what
 * was written: -ESTALE says that another process has changed the file, or has taken its name.
 */
int output_file_commit(struct output_file *file, uint64_t size);

/* Whether a run is writing the file that this descriptor reads. */
bool output_file_is_in_use(int fd);

/* Closes it, and removes a replacement, or a file that was made but never claimed. */
void output_file_discard(struct output_file *file);

#endif
