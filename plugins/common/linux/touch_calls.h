/*
 * The system calls that file, network and stderr events come from, by their names in libseccomp,
 * and where each has its arguments. The eBPF programs include this too, so it needs no C library.
 */
#ifndef LINUX_TOUCH_CALLS_H
#define LINUX_TOUCH_CALLS_H

enum touch_call_kind {
    TOUCH_CALL_NONE,

    /* With paths. `flags` holds O_* for an open, RENAME_* for a rename, and else AT_*. */
    TOUCH_CALL_OPEN,
    TOUCH_CALL_OPEN_HOW,    /* `flags` points to a struct open_how */
    TOUCH_CALL_OPEN_HANDLE, /* it has no path */
    TOUCH_CALL_CREAT,
    TOUCH_CALL_TRUNCATE,
    TOUCH_CALL_MAKE, /* a folder or a special file */
    TOUCH_CALL_REMOVE,
    TOUCH_CALL_RENAME,
    TOUCH_CALL_LINK,
    TOUCH_CALL_SYMLINK, /* `path` is the link's text */
    TOUCH_CALL_PROBE,
    TOUCH_CALL_PROBE_LINK, /* it does not follow a symbolic link at the end of the path */
    TOUCH_CALL_EXEC_CHECK, /* a probe if it has AT_EXECVE_CHECK, and else an exec */

    /* On the descriptor in the first argument. */
    TOUCH_CALL_LIST,
    TOUCH_CALL_CONNECT,
    TOUCH_CALL_BIND,
    TOUCH_CALL_SENDTO,
    TOUCH_CALL_SENDMSG,
    TOUCH_CALL_SENDMMSG,
    TOUCH_CALL_WRITE,
    TOUCH_CALL_WRITEV,

    TOUCH_CALL_TRANSFER,   /* writes bytes that are not in memory to the descriptor `to_dirfd` */
    TOUCH_CALL_DUP,        /* dup2 and dup3 */
    TOUCH_CALL_SOCKETCALL, /* i386's one entry to the socket calls */
    TOUCH_CALL_IO_URING,
};

/* Each member but the first is the number of an argument, from 1, or 0 if the call has none. */
struct touch_call {
    unsigned char kind; /* enum touch_call_kind */
    unsigned char dirfd, path, to_dirfd, to_path, flags;
};

#define TOUCH_AT_EXECVE_CHECK 0x10000

#ifndef __bpf__

struct touch_call_row {
    const char *name;
    unsigned wanted_by; /* the TW_COLLECTED_* bits, any of which needs it */
    struct touch_call call;
};

/* The table, which ends in a row without a name. No architecture has all of its calls. */
extern const struct touch_call_row touch_calls[];

#endif
#endif
