/* The entries of a compile_commands.json: one for each source and output. */
#ifndef COMPDB_DATABASE_H
#define COMPDB_DATABASE_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

/* All are texts in the database's pool. The paths are absolute. */
struct entry {
    uint32_t directory;
    uint32_t file;
    uint32_t output; /* 0 if the entry names none */
    uint32_t json;   /* the whole object, on one line */
};

/* All zeros is an empty database. */
struct database {
    struct tw_intern texts;
    TW_ARRAY(struct entry) entries;
    struct tw_idmap by_output;    /* by file and output: a place in `entries`, from 1 */
    struct tw_idmap by_directory; /* by file and directory: the same */
    struct tw_buffer path;
    uint32_t kept; /* entries that are there only from the earlier file */
};

void database_finish(struct database *database);

/* The text for a path, made absolute; 0 without memory. */
uint32_t database_add_path(struct database *database, const char *directory, const char *path);

/* Adds an entry, or replaces the one with that file and output. Returns 0 or -ENOMEM. */
int database_put(struct database *database, struct entry entry);

/*
 * Adds those entries of a file, if there is one, that no entry so far replaces. With `prune`, not
 * those whose source is gone. Returns 0, or a negative errno after tw_host_fail.
 */
int database_merge(struct database *database, struct tw_host *host, const char *path, bool prune);

/* Writes the entries, sorted, so that the order of a parallel build does not show. */
void database_write(struct database *database, struct tw_output *output);

bool path_is_gone(const char *path);

/* Whether a path is in the folder that each `go build` makes under a new name, and removes. */
bool path_is_in_go_work_folder(const char *path);

#endif
