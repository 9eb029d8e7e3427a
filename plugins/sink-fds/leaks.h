/* Finds the descriptors above standard error that programs inherited, and who passed them on. */
#ifndef FDS_LEAKS_H
#define FDS_LEAKS_H

#include <tracewire/sdk/exec/exec_tree.h>

#define LEAK_PROGRAMS 6

/* One file, as passed on by programs of one name. All pipes count as one file, as do sockets. */
struct leak {
    const char *path;
    size_t path_length;
    struct tw_exec_fd fd; /* as first seen */
    uint32_t by;          /* the exec that first passed it on */
    uint32_t to;          /* the exec that first got it */
    uint32_t group;       /* equal for leaks whose `by` is the same program */
    uint32_t execs;       /* how many inherited it */
    uint32_t last_exec;
    uint32_t programs[LEAK_PROGRAMS]; /* the first of them, by name */
    uint32_t program_count;
    bool more_programs;
    uint32_t fingerprint; /* a text, if the run is a gate */
};

/* A descriptor of a process that outlived the command. */
struct holder {
    uint32_t process;
    struct tw_exec_fd fd;
    bool confirmed; /* it was seen open then; otherwise it may have been closed since the exec */
};

/* The files that were open when the command ended; only a live trace can look. */
struct open_files {
    struct tw_idmap looked_at; /* by process */
    struct tw_idmap files;     /* by process and inode */
};

/* Why an inherited descriptor is no leak. */
enum exemption { EXEMPTION_OUTSIDE, EXEMPTION_JOBSERVER, EXEMPTION_NAMED, EXEMPTION_COUNT };

struct leaks {
    TW_ARRAY(struct leak) list; /* by group */
    TW_ARRAY(struct holder) holders;
    TW_ARRAY(struct holder) output_holders; /* of the pipe that was the command's output */
    uint32_t exempt[EXEMPTION_COUNT];       /* distinct files */
};

/* Fills leaks that are all zeros. Returns 0 or -ENOMEM; call finish either way. */
int leaks_find(struct leaks *leaks, const struct tw_exec_tree *tree, const struct open_files *open);
void leaks_finish(struct leaks *leaks);

/* Looks in /proc at each process of the tree that is still alive. Returns 0 or -ENOMEM. */
int open_files_read(struct open_files *open, const struct tw_exec_tree *tree);
void open_files_finish(struct open_files *open);

/* 1 if the process had that file open, 0 if it did not, and -1 if that is unknown. */
int open_files_has(const struct open_files *open, uint32_t process, struct tw_exec_fd fd);

#endif
