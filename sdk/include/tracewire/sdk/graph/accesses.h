/*
 * The file events of a trace, and what they say of each file: who wrote the content that a program
 * read, also through renames, links and redirections such as `gen > out`. Accesses, files and
 * versions are numbered from 1, so 0 is "none". Paths are texts in the exec tree's store.
 */
#ifndef TRACEWIRE_SDK_ACCESSES_H
#define TRACEWIRE_SDK_ACCESSES_H

#include <tracewire/sdk/exec/exec_tree.h>
#include <tracewire/sdk/graph/file_kind.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The time of a file that did not exist, and of one whose time the trace does not give. */
#define TW_MTIME_ABSENT  INT64_MIN
#define TW_MTIME_UNKNOWN (INT64_MIN + 1)

/*
 * A rename is a TW_ACCESS_MOVE of the old name and then a TW_ACCESS_WRITE of the new one. A hard
 * link is a read and a write, and a symbolic link only a write.
 */
enum tw_access_op {
    TW_ACCESS_READ,
    TW_ACCESS_WRITE,
    TW_ACCESS_MISSING,
    TW_ACCESS_LIST,
    TW_ACCESS_REMOVE,
    TW_ACCESS_MOVE,
    TW_ACCESS_PROBE,
    TW_ACCESS_DENIED,
    TW_ACCESS_EXISTS, /* it would have made the folder, had that not been there */
    TW_ACCESS_TOUCH,  /* only its times were set, which makes no new version */
};

struct tw_access {
    uint64_t offset_ns; /* since the start of its exec; see tw_access_time */
    int64_t mtime_ns;   /* of the file just before, since 1970, or a TW_MTIME_* */
    uint32_t node;      /* the exec whose program did it; 0 if that is not in the trace */
    uint32_t path;      /* as the program named it */
    uint32_t file;      /* with symbolic links followed; 0 if the call failed */
    uint32_t version;   /* that it made or used; 0 for content from before the trace */
    uint32_t hash;      /* for a read: the SHA-256 of what it found, as a text; 0 if not known */
    uint32_t real;      /* for a call that failed: where links led, as a text; 0 if nowhere else */
    int16_t result;     /* for TW_ACCESS_DENIED: a negative errno */
    uint8_t op;         /* a tw_access_op */
    bool is_loaded : 1; /* the exec itself read it, as its program or interpreter */
    bool is_inherited : 1; /* through a descriptor that a parent opened */
    bool is_handed_on : 1; /* a shell opened it for a child, which has an access of its own */
    bool is_via_link : 1;  /* a symbolic link that the trace made, on the way to the next access */
    bool is_writing : 1;   /* it was missing or denied, and the program wanted to write there */
    bool is_in_place : 1;  /* a write that kept the old content */
};

/* What one write, rename or link left under a name. */
struct tw_version {
    uint32_t access;   /* that write */
    uint32_t previous; /* the version that it replaced or added to */
    uint32_t origin;   /* for a rename or a hard link: the same content under its earlier name */
    uint32_t hash;     /* the last that was seen of it; ask tw_accesses_hash */
    bool is_moved;     /* by a rename or a hard link, even of content from before the trace */
    bool is_symlink;
};

struct tw_file {
    int64_t mtime_ns; /* when the trace first touched it, or a TW_MTIME_* */
    uint32_t path;
    uint32_t version;      /* its last; it stays after a removal */
    uint32_t first_access; /* 0 for a folder that is known only from the files in it */
    uint32_t last_open;    /* the latest access that opened it by name */
    uint32_t last_touch;   /* the latest TW_ACCESS_TOUCH */
    uint32_t first_hash;   /* of what it held before the trace; 0 if not known */
    uint32_t folder, first_child, next_sibling;
    uint8_t kind;       /* by its own name or as a cache; see tw_accesses_kind */
    bool holds_project; /* the command started in it or below */
    bool is_folder;
    bool is_special; /* a device, a FIFO or a socket */
    bool is_gone;    /* at the end of the trace */
    bool is_input;   /* a program read what it held before the trace */
    bool is_log;     /* a build tool inherited it, so all its jobs did, and they do not count */
};

/* All zeros is empty. */
struct tw_accesses {
    TW_ARRAY(struct tw_access) list; /* in the order in which they happened */
    TW_ARRAY(struct tw_file) files;
    TW_ARRAY(struct tw_version) versions;
    TW_ARRAY(uint32_t) file_by_path; /* by text */
    struct tw_idmap moving; /* by folder: what renames brought there, and is not entered yet */
    uint64_t moved;         /* files that were entered as moving with their folders */
    struct tw_buffer path;
    uint64_t unreadable; /* events that were left out, as their path is not known in full */
};

void tw_accesses_finish(struct tw_accesses *accesses);

/* Give it every message: it takes the file events, and the end. Call it after tw_exec_tree_add. */
int tw_accesses_add(struct tw_accesses *accesses, struct tw_exec_tree *tree,
                    const struct tw_message *message);

/* The file with that absolute path; 0 if the trace did not touch it. */
uint32_t tw_accesses_find(const struct tw_accesses *accesses, const struct tw_exec_tree *tree,
                          const char *path);

/*
 * The kind of a file of the trace, once all events are in. It goes by the names of the file and its
 * folders, and by what programs did there, such as using a CACHEDIR.TAG. The folders that hold the
 * one in which the command started do not count.
 */
enum tw_file_kind tw_accesses_kind(const struct tw_accesses *accesses, uint32_t file);

/* The write that made a version; for 0, an access that is all zeros. */
static inline const struct tw_access *tw_accesses_writer(const struct tw_accesses *accesses,
                                                         uint32_t version)
{
    return &accesses->list.items[accesses->versions.items[version].access];
}

/* Follows renames and hard links back to the version in which the content was written. */
uint32_t tw_accesses_origin(const struct tw_accesses *accesses, uint32_t version);

/* The SHA-256 of a version's content, as a text; 0 if it is not known, as without --hashes. */
static inline uint32_t tw_accesses_hash(const struct tw_accesses *accesses, uint32_t version)
{
    return accesses->versions.items[tw_accesses_origin(accesses, version)].hash;
}

/* When it happened, on the clock of the tree, which must be closed. */
static inline uint64_t tw_access_time(const struct tw_access *access,
                                      const struct tw_exec_tree *tree)
{
    return tw_exec_tree_node(tree, access->node)->start_ns + access->offset_ns;
}

/* Whether the program used the file's content, by reading it or by renaming it. */
static inline bool tw_access_consumes(const struct tw_access *access)
{
    return (access->op == TW_ACCESS_READ || access->op == TW_ACCESS_MOVE) && !access->is_handed_on;
}

static inline bool tw_access_produces(const struct tw_access *access)
{
    return access->op == TW_ACCESS_WRITE && !access->is_handed_on;
}

/* Whether the trace made the file and then removed or renamed it. */
static inline bool tw_file_is_temporary(const struct tw_file *file)
{
    return file->version && file->is_gone;
}

/* Whether the trace wrote the file and left it there. */
static inline bool tw_file_is_output(const struct tw_file *file)
{
    return file->version && !file->is_gone && !file->is_special;
}

#ifdef __cplusplus
}
#endif

#endif
