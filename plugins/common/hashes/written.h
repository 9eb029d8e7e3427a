/* The files that each process has opened for writing, until their content has been reported. */
#ifndef HASHES_WRITTEN_H
#define HASHES_WRITTEN_H

#include <tracewire/sdk/base/idmap.h>

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

struct written_file {
    pid_t pid;
    bool is_shared; /* inherited with something in it already, as a log is */
    bool is_inherited;
    bool is_out_of_reach;
    int64_t time_ns;  /* of the open */
    int64_t mtime_ns; /* before that; 0 if there was no file */
    char *path;       /* as the program named it */
    char *real;
    struct written_file *next_writer;
    TAILQ_ENTRY(written_file) of_process;
};

/* All zeros is empty. */
struct written {
    struct tw_idmap by_real; /* the first of the file's writers */
    struct tw_idmap by_pid;
};

void written_finish(struct written *written);

/* The key of a file in tables. */
uint64_t written_key(const char *real);

/* Adds a copy of `file`, unless that process is among the file's writers. 0 or -ENOMEM. */
int written_add(struct written *written, struct written_file file);
void written_remove(struct written *written, struct written_file *file);

/* These give NULL if there is none. */
struct written_file *written_first_at(const struct written *written, const char *real);
struct written_file *written_first_of(const struct written *written, pid_t pid);
struct written_file *written_any(const struct written *written);

/* Follows the rename of a file, or of a folder with all that is below it. 0 or -ENOMEM. */
int written_rename(struct written *written, const char *from, const char *to, bool is_folder);

#endif
