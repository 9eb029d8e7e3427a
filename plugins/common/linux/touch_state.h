/* What the touch_*.c files share: the state of each running program, and the start of an event. */
#ifndef LINUX_TOUCH_STATE_H
#define LINUX_TOUCH_STATE_H

#include "touches.h"

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

/* The start and the end of what a program has written to a stream. */
struct output {
    struct tw_buffer head, tail;
    uint64_t size;
};

/* What one exec started. The processes that it forks share it until they exec. */
struct program {
    pid_t pid; /* the process that ran the exec */
    uint32_t process_count;
    struct tw_idmap reported; /* by a hash of each op and path or peer, to leave out repeats */
    struct tw_idmap opened;   /* by a hash of each file that a child could inherit */
    struct output outputs[STREAM_NONE];
};

/* The last change to one of the paths that share a slot. */
struct file_change {
    uint32_t path_hash;
    uint32_t number;
};

#define FILE_CHANGE_SLOTS 4096

struct touches {
    struct tw_host *host;
    struct tw_builder *builder;
    struct hashes *hashes;    /* NULL unless they are collected */
    unsigned collected;       /* TW_COLLECTED_* */
    struct tw_idmap programs; /* by pid */
    struct tw_idmap origins;  /* by pid: where its descriptors came from */
    struct tw_buffer path, to_path, scratch, real, own_name;

    struct mounts own_mounts, task_mounts;
    int own_mounts_fd; /* tells when they change; -1 until they are needed */

    uint32_t change_count;
    struct file_change changes[FILE_CHANGE_SLOTS];

    struct tw_idmap known_listeners; /* by a hash of the address: traced, or already warned of */

    struct tw_idmap loader_by_file; /* by a hash of an executable: 1 + an id in `loaders` */
    struct tw_intern loaders;
};

/* The program that a process runs, made if it has none yet. NULL, and a loss, without memory. */
struct program *program_of(struct touches *touches, pid_t pid);

/* Frees it when the last of its processes has left it. */
void program_leave(struct program *program);

/* Puts a key in a table that must not grow without end. A full one forgets all and starts again. */
void touch_remember(struct tw_idmap *table, uint64_t key, uint64_t value);

/* Begin an event, with its `by` for the core to fill in, and send it. */
void touch_begin(struct touches *touches, const char *kind, pid_t pid, int64_t time_ns);
void touch_send(struct touches *touches);

enum file_op {
    FILE_READ,
    FILE_WRITE,
    FILE_MISSING,
    FILE_LIST,
    FILE_REMOVE,
    FILE_RENAME,
    FILE_EXCHANGE,
    FILE_LINK,
    FILE_SYMLINK, /* `path.name` is the link's text, and `path.base` is not used */
    FILE_PROBE,
    FILE_TOUCH,
    FILE_DENIED,
    FILE_EXISTS,
};

/* A touch, and what it means. */
struct access {
    enum file_op op;
    const struct file_touch *touch;
    const char *true_field; /* one more field, which is true; or NULL */
    int result;             /* of a call that was refused; else 0 */
    int fd;                 /* the descriptor that an exec inherited it on; else -1 */
    const char *path, *to;  /* absolute, or NULL if not known; touch_files.c fills these in */
};

/* touch_files.c: sends its event, unless that is a repeat. */
void touch_report(struct touches *touches, struct access access);

/* touch_files.c: an open that succeeded. Its O_* flags make it a read, a write, both or a probe. */
void touch_opened(struct touches *touches, int flags, const struct file_touch *touch);

/* touch_files.c: a read that an exec did, and a descriptor that it kept from `previous`. */
void touch_loaded(struct touches *touches, const struct file_touch *touch);
void touch_inherited(struct touches *touches, const struct program *previous,
                     const struct file_touch *touch, int fd, int flags);

/* touch_exec.c: the files that an exec event shows to have been loaded, inherited or missed. */
void touch_exec_files(struct touches *touches, const struct tw_message *exec,
                      const struct program *previous, int task, const char *root,
                      const struct mounts *mounts);

/* touch_output.c: sends what the program has written, if anything, as events of that process. */
void touch_send_output(struct touches *touches, struct program *program, pid_t pid,
                       int64_t time_ns);

/* touch_output.c: these keep `origins` up to date. The open is one for writing. */
void touch_origins_fork(struct touches *touches, pid_t parent, pid_t child);
void touch_origins_exec(struct touches *touches, pid_t pid);
void touch_origins_open(struct touches *touches, pid_t pid, const char *name, int fd);

#endif
