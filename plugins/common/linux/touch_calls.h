/*
 * The system calls that file, network and stderr events come from, by their names in libseccomp,
 * and where each has its arguments. The eBPF programs include this too, so it needs no C library.
 */
#ifndef LINUX_TOUCH_CALLS_H
#define LINUX_TOUCH_CALLS_H

#include <asm-generic/errno-base.h>
#include <stdbool.h>

enum touch_call_kind {
    TOUCH_CALL_NONE,

    /* With paths. `flags` holds O_* for an open, RENAME_* for a rename, and else AT_*. */
    TOUCH_CALL_OPEN,
    TOUCH_CALL_OPEN_HOW,    /* `flags` points to a struct open_how */
    TOUCH_CALL_OPEN_HANDLE, /* it has no path */
    TOUCH_CALL_CREAT,
    TOUCH_CALL_TRUNCATE,
    TOUCH_CALL_SET_TIMES, /* with a NULL path, it is about `dirfd` */
    TOUCH_CALL_MAKE,      /* a folder or a special file */
    TOUCH_CALL_REMOVE,
    TOUCH_CALL_RENAME,
    TOUCH_CALL_LINK,
    TOUCH_CALL_SYMLINK, /* `path` is the link's text */
    TOUCH_CALL_PROBE,
    TOUCH_CALL_PROBE_LINK, /* it does not follow a symbolic link at the end of the path */
    TOUCH_CALL_READLINK,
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
    TOUCH_CALL_DUP,        /* its result is a copy of its first argument */
    TOUCH_CALL_FCNTL,      /* the same, with F_DUPFD or F_DUPFD_CLOEXEC */
    TOUCH_CALL_SOCKETCALL, /* i386's one entry to the socket calls */
    TOUCH_CALL_IO_URING,
};

/* Each member but the first is the number of an argument, from 1, or 0 if the call has none. */
struct touch_call {
    unsigned char kind; /* enum touch_call_kind */
    unsigned char dirfd, path, to_dirfd, to_path, flags;
};

#define TOUCH_AT_EXECVE_CHECK 0x10000

static inline bool touch_call_opens(unsigned kind)
{
    return kind >= TOUCH_CALL_OPEN && kind <= TOUCH_CALL_CREAT;
}

static inline bool touch_call_probes(unsigned kind)
{
    return kind >= TOUCH_CALL_PROBE && kind <= TOUCH_CALL_EXEC_CHECK;
}

static inline bool touch_call_has_two_paths(unsigned kind)
{
    return kind >= TOUCH_CALL_RENAME && kind <= TOUCH_CALL_SYMLINK;
}

/* Whether a call other than an open follows a symbolic link at the end of its first path. */
static inline bool touch_call_follows(unsigned kind, unsigned flags)
{
    enum { NOFOLLOW = 0x100, FOLLOW = 0x400 }; /* AT_SYMLINK_* */

    if (kind == TOUCH_CALL_LINK)
        return flags & FOLLOW;
    if (kind == TOUCH_CALL_PROBE || kind == TOUCH_CALL_EXEC_CHECK || kind == TOUCH_CALL_SET_TIMES)
        return !(flags & NOFOLLOW);
    return kind == TOUCH_CALL_TRUNCATE;
}

enum touch_outcome { TOUCH_NO_EVENT, TOUCH_DONE, TOUCH_MISSING, TOUCH_DENIED, TOUCH_EXISTS };

/* What the kernel's result says about the paths of a call. */
static inline enum touch_outcome touch_call_outcome(unsigned kind, int result)
{
    /* That is how readlink says that the file is there, and is no link. */
    if (result >= 0 || (kind == TOUCH_CALL_READLINK && result == -EINVAL))
        return TOUCH_DONE;
    if (result == -ENOENT || result == -ENOTDIR)
        return TOUCH_MISSING;
    if (result == -EACCES || result == -EPERM || result == -EROFS)
        return TOUCH_DENIED;
    return kind == TOUCH_CALL_MAKE && result == -EEXIST ? TOUCH_EXISTS : TOUCH_NO_EVENT;
}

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
