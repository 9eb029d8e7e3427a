/* The pieces of DIR/NAME.EXT are DIR/NAME.00000001.EXT and so on. */
#ifndef TW_PIECE_NAMES_H
#define TW_PIECE_NAMES_H

#include "support/strings.h"

#include <limits.h>

#define LAST_PIECE 99999999

/* These return 0 or a negative errno. */

int piece_path(const char *output, uint32_t number, char path[PATH_MAX]);

/* Adds the paths that are named as the output's pieces, compressed in any way, by rising number. */
int piece_paths(const char *output, struct strings *paths);

/* Adds the path of each output that has pieces in that folder. */
int piece_outputs(const char *folder, struct strings *outputs);

/* 0 if the name is that of no piece. */
uint32_t piece_number(const char *path);

/* Whether the number is too small to be a date, in any order of day, month and year. */
static inline bool piece_number_is_no_date(uint32_t number)
{
    return number < 1000000;
}

/* Whether the file at `path` is one of the output's pieces, under any name. */
bool piece_paths_include(const char *output, const char *path);

#endif
