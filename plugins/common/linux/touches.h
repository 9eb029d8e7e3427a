/*
 * Turns what a backend saw a program do into file, network and stderr events. It makes paths
 * absolute, leaves out repeats, bounds error output, and warns when accesses may be hidden.
 * docs/reference/touches.md describes the events. Only the source's thread may call these, and an
 * event that cannot be built or remembered is counted as lost.
 */
#ifndef LINUX_TOUCHES_H
#define LINUX_TOUCHES_H

#include "hashes/hashes.h"
#include "mounts/mounts.h"
#include "touch_calls.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/exec/collected.h>

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Rows for a backend's option table. */
#define TOUCHES_OPTIONS                                                                            \
    TW_OPTION(BOOL, "files", NULL, NULL,                                                           \
              "Record the files that each program reads, writes, renames or fails to find."),      \
        TW_OPTION(BOOL, "probes", NULL, NULL,                                                      \
                  "Record files as --files does, and also each stat and access, at more cost."),   \
        TW_OPTION(BOOL, "network", NULL, NULL,                                                     \
                  "Record the addresses that each program connects to, binds or sends to."),       \
        TW_OPTION(BOOL, "stderr", NULL, NULL,                                                      \
                  "Record the start and the end of each program's error output."),                 \
        TW_OPTION(BOOL, "stdout", NULL, NULL,                                                      \
                  "Record the start and the end of each program's standard output."),              \
        HASHES_OPTIONS

/*
 * What to collect, as TW_COLLECTED_* bits: what the options ask for or a sink needs. It may be
 * called from create on. With TW_COLLECTED_FILE a backend must also give every exec its `fds`, and
 * call touches_network for connect and bind, which is how work handed to a daemon is noticed.
 */
unsigned touches_wanted(const struct tw_host *host);

struct touches;

/* NULL without memory. Destroy takes NULL. */
struct touches *touches_create(struct tw_host *host);
void touches_destroy(struct touches *touches);

/* Gets ready for hashes, if they are wanted. Returns 0, or a negative errno after tw_host_fail. */
int touches_prepare_hashes(struct touches *touches, enum hashes_timing timing);

/* With HASHES_BEHIND, send forks and exits through the first. The second is hashes_caught_up. */
int touches_send(struct touches *touches, struct tw_message *message);
void touches_caught_up(struct touches *touches, bool is_current);

/* The life of a process. These cost next to nothing when nothing is collected. */

/* `child` is a new process, never a thread. */
void touches_fork(struct touches *touches, pid_t parent, pid_t child);

/*
 * Sends an exec event in place of tw_source_send: first the error output of the program that it
 * replaces, and afterwards the files that it loaded, inherited or did not find. `task` is the
 * process's folder from procfs.h, or TOUCHES_OWN_ROOT to look for them under tracewire's root.
 */
#define TOUCHES_OWN_ROOT INT_MIN
int touches_send_exec(struct touches *touches, struct tw_message *exec, int task);

/* The same, for a backend that has the process's root and mounts, as a file_touch has them. */
int touches_send_exec_within(struct touches *touches, struct tw_message *exec, int task,
                             const char *root, const struct mounts *mounts);

/* The `mounts` for a file_touch of that task, which has that `root`. They last until the next call.
 */
const struct mounts *touches_mounts_of(struct touches *touches, int task, const char *root);

/* Call this before sending the process's exit, or when letting go of it. */
void touches_exit(struct touches *touches, pid_t pid, int64_t time_ns);

/* Sends the error output of the programs that still run. Call it at the end of the trace. */
void touches_flush(struct touches *touches, int64_t time_ns);

/*
 * Marks that something which a process did is not in the trace, with a warning that has
 * `hidden_by`, once for each program, kind and message. `kind` is the one kind that may be missing,
 * such as TW_EVENT_FILE, or NULL for any. Nothing is sent of a kind that is not collected.
 */
void touches_skipped(struct touches *touches, pid_t pid, int64_t time_ns, const char *kind,
                     const char *cause, const char *message);

/* Files */

/* What was at a path before the call. */
enum file_presence { FILE_UNKNOWN, FILE_ABSENT, FILE_PRESENT };

/* One path of a call. Folders and `real` are absolute, as /proc shows them to tracewire. */
struct file_name {
    const char *name; /* as passed; "" for `base` itself; NULL if it could not be read */
    const char *base; /* the cwd or the descriptor's path; not used if `name` is absolute */
    const char *real; /* with symbolic links followed; NULL if that is not known */
    enum file_presence before;
    int64_t mtime_ns; /* with FILE_PRESENT */
    mode_t mode;      /* only its type counts; 0 if that is not known */
    int mount_id;     /* of `real`, which matters only with `mounts`; 0 if that is not known */
    const struct stat *opened; /* the file as a read found it, if the reader has gone on since */
};

struct file_touch {
    pid_t pid;
    int64_t time_ns;
    const char *root; /* the process's root folder; NULL if that is tracewire's */
    struct file_name path;
    struct file_name to;         /* for a rename, an exchange and a link */
    const struct mounts *mounts; /* the process's; NULL if it is in tracewire's mount namespace */
};

struct file_call {
    enum touch_call_kind kind; /* up to TOUCH_CALL_LIST */
    int flags;                 /* as in touch_calls.h; for creat, O_CREAT | O_WRONLY | O_TRUNC */
    int result;                /* the kernel's */
    bool gave_first_name;      /* a link to a file that had no name, as after O_TMPFILE */
};

/* With HASHES_IN_STEP: a call is about to be made, with these flags and paths. */
void touches_before_call(struct touches *touches, enum touch_call_kind kind, int flags,
                         const struct file_name *path, const struct file_name *to);

/*
 * Sends the events that a finished call means, if any. After a failure only `name` and `base` are
 * needed, and in two cases `before`, looked up without any "/" at the end: of both paths
 * after ENOTDIR, and of the first path of a rename or a link after ENOENT.
 */
void touches_call(struct touches *touches, const struct file_call *call,
                  const struct file_touch *seen);

/* The process set up an io_uring, whose operations no backend sees. Warns once for each program. */
void touches_io_uring(struct touches *touches, pid_t pid, int64_t time_ns);

/* Sockets */

enum network_op { NETWORK_CONNECT, NETWORK_BIND, NETWORK_SEND };

struct network_touch {
    pid_t pid;
    int64_t time_ns;
    const void *address; /* a struct sockaddr; after a bind to port 0, best with the port given */
    size_t length;
    int type;         /* SOCK_STREAM or SOCK_DGRAM; 0 if that is not known */
    int result;       /* a negative errno, or else success */
    const char *root; /* as for a file; these two place the path of a Unix socket */
    const char *cwd;
    bool outcome_follows; /* with EINPROGRESS: the backend is sure to learn it */
};

/*
 * Families other than IPv4, IPv6 and Unix give at most a mark. A NULL `address` is one that could
 * not be read. When a connect that gave EINPROGRESS has its outcome, call this again with that
 * result.
 */
void touches_network(struct touches *touches, enum network_op op,
                     const struct network_touch *touch);

/* Output */

#define COLLECTED_OUTPUT (TW_COLLECTED_STDOUT | TW_COLLECTED_STDERR)

/* What goes to a diverted descriptor 2 is error output unless the program puts that back. */
enum stream { STREAM_STDOUT, STREAM_STDERR, STREAM_DIVERTED, STREAM_NONE };

/* How much of the start, and how much of the end, of each stream of a program is kept. */
#define OUTPUT_KEPT 8192

/* The process made descriptor `to` a copy of `from`. */
void touches_dup(struct touches *touches, pid_t pid, int from, int to);

/* The stream that a write to `fd` belongs to, given whether that has the inode of 1 and of 2. */
enum stream touches_stream_of(const struct touches *touches, pid_t pid, int fd, bool same_as_1,
                              bool same_as_2);

/*
 * The process wrote these bytes. NULL stands for bytes that were not read: of a long write, only
 * the first and the last OUTPUT_KEPT are needed.
 */
void touches_output(struct touches *touches, pid_t pid, enum stream stream, const void *data,
                    size_t length);

#endif
