/* The entries of a compile_commands.json: one for each source and output. */
#ifndef COMPDB_DATABASE_H
#define COMPDB_DATABASE_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

struct entry {
    /* Texts in the database's pool. The paths are absolute. */
    uint32_t directory;
    uint32_t file;
    uint32_t output; /* 0 if the entry names none */
    uint32_t json;   /* the whole object, on one line, if it is from the earlier file */

    /* A traced entry is put together only when it is written, as the tree holds it in less room. */
    uint32_t node;
    uint32_t source : 31; /* its place among the command's words, from 1; 0 for a link */
    bool drops_output : 1;
};

/* All zeros is an empty database. */
struct database {
    struct tw_intern texts;
    TW_ARRAY(struct entry) entries;
    struct tw_idmap by_output,
        by_directory; /* during a merge: the traced entries, by file and that */
    struct tw_buffer path;
    uint32_t kept; /* entries that are there only from the earlier file */
};

void database_finish(struct database *database);

/* The text for a path, made absolute; 0 without memory. */
uint32_t database_add_path(struct database *database, const char *directory, const char *path);

/*
 * Adds those entries of a file, if there is one, that no entry so far replaces. With `prune`, not
 * those whose source is gone. Returns 0, or a negative errno after tw_host_fail.
 */
int database_merge(struct database *database, struct tw_host *host, const char *path, bool prune);

/*
 * Sorts the entries, so that the order of a parallel build does not show. Of the traced ones with
 * one file and output, the last stays. Add none afterwards.
 */
void database_sort(struct database *database);

bool path_is_gone(const char *path);

/* Whether a path is in the folder that each `go build` makes under a new name, and removes. */
bool path_is_in_go_work_folder(const char *path);

#endif
