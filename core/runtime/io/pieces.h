/*
 * The files of an output that is rotated. The pieces of DIR/NAME.EXT are DIR/NAME.00000001.EXT and
 * so on. A piece is written under its final name and never renamed, so a crash can harm only the
 * one that is being written.
 */
#ifndef TW_PIECES_H
#define TW_PIECES_H

#include <stdbool.h>
#include <stdint.h>

/* Gives the path of the piece after the newest, to be freed. Returns 0 or a negative errno. */
int pieces_next_path(const char *output, char **path);

/* A crash or a full disk can leave a piece empty, and an empty file is no recording. */
bool pieces_remove_if_empty(const char *path);

/* Removes all but the newest `keep`. Returns 0 or a negative errno. */
int pieces_prune(const char *output, uint32_t keep);

/* Whether the file at that path is one of them, under any name. */
bool pieces_include(const char *output, const char *path);

#endif
