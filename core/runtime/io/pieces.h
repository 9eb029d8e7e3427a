/*
 * The files of an output that one run rotates. A piece is written under its final name and never
 * renamed, so a crash can harm only the one that is being written.
 */
#ifndef TW_PIECES_H
#define TW_PIECES_H

#include "runtime/io/output_file.h"

#include <stdint.h>

/* 0 is no limit in each of these. */
struct rotation_limits {
    int64_t size;
    int64_t every;
    uint32_t keep;
    int64_t keep_for;
};

struct pieces;

/*
 * Finds the pieces that earlier runs made, and keeps other runs away until it is destroyed. Returns
 * 0, -EBUSY if one is there already, or another negative errno. Destroy takes NULL.
 */
int pieces_create(struct pieces **created, const char *output,
                  const struct rotation_limits *limits);
void pieces_destroy(struct pieces *pieces);

/* Opens the next piece, as output_file_open does. */
int pieces_open_next(struct pieces *pieces, struct output_file *file, const struct user *owner,
                     unsigned how);

/* The path of the piece that was opened last. */
const char *pieces_current(const struct pieces *pieces);

/* How many bytes that may have; 0 for any number. After a restart it only fills up the one before.
 */
uint64_t pieces_room(const struct pieces *pieces);

/* When an earlier run last wrote, as a time since 1970; 0 if none has. */
int64_t pieces_last_written(const struct pieces *pieces);

/* When the period of `every` ends that holds this time since 1970. Periods follow the local clock.
 */
int64_t pieces_period_end(int64_t every, int64_t time);

/* Removes the pieces beyond `keep`, of which `spare` are yet to be made. These return 0 or a
 * negative errno. */
int pieces_remove_surplus(struct pieces *pieces, uint32_t spare);

/* Removes those, but for the current one, that were last written more than `keep_for` ago. */
int pieces_remove_expired(struct pieces *pieces);

/* Whether every piece that this run made, and did not remove, is still there. */
bool pieces_are_all_there(const struct pieces *pieces);

/* Whether a file that has the name of a piece is one. */
bool pieces_made_by_rotation(const char *path);

/* A crash or a full disk can leave a piece empty, and an empty file is no recording. */
bool pieces_remove_if_empty(const char *path);

#endif
