/* What the BPF programs and the plugin share: settings, counters, and the records in the ring. */
#ifndef EBPF_BPF_RECORDS_H
#define EBPF_BPF_RECORDS_H

#include "touch_calls.h"

#include <linux/types.h>

#define COMM_SIZE 16

enum lost_kind {
    LOST_FORKS,
    LOST_EXECS,
    LOST_EXITS,
    LOST_FILES,
    LOST_NETWORK,
    LOST_STDOUT,
    LOST_STDERR,
    LOST_KINDS
};

enum abi { ABI_NATIVE, ABI_COMPAT, ABI_X32, ABI_COUNT };

#define SYSCALL_LIMIT   560 /* above the number of any call that matters here */
#define X32_SYSCALL_BIT 0x40000000

/* The programs' only global variable, which the plugin maps. */
struct shared {
    /* Tracewire's own view, as kernel addresses. Pids, paths and times are given in it. */
    __u64 pid_namespace;
    __u64 root_dentry;
    __u64 root_mount;
    __u64 mount_namespace;
    __u64 root_cgroup, root_pids_cgroup;
    __u64 clock_offset_ns; /* from the kernel's monotonic clock to its time namespace's */
    __u32 pid_level;
    __s32 own_pid;

    /* Settings */
    __u32 uid;
    __u64 wake_bytes;  /* a ring this full wakes its reader */
    __u64 touch_bytes; /* a ring this full takes no more touches */
    __u8 enabled;
    __u8 everyone; /* whether processes that are not followed count too */
    __u8 by_uid;
    __u8 by_cgroup;
    __u8 want_fds;
    __u8 want_files;
    __u8 want_datagrams;
    __u8 want_stdout;
    __u8 want_stderr;
    __u8 touch_exit_sees_execs;
    __u8 saw_32_bit_program;
    __u8 reader_asleep; /* the next record must wake it */

    __u64 scheduler_offset_ns; /* from the scheduler's clock to the monotonic one */

    /* The wanted system calls, by number. The others are all zeros. */
    struct touch_call touch_calls[ABI_COUNT][SYSCALL_LIMIT];

    /* Counters */
    __s64 followed;
    __u64 lost[LOST_KINDS];
};

/* Each possible pid has four bits in a table, which can therefore never be full. */
#define PID_LIMIT     (4 * 1024 * 1024)
#define PIDS_PER_WORD 16
#define PID_WORDS     (PID_LIMIT / PIDS_PER_WORD)
#define PID_SHIFT(n)  ((n) % PIDS_PER_WORD * 4)

#define PID_FOLLOWED  0x1ULL /* it is the root of the trace, or descends from it */
#define PID_REPORTED  0x2ULL /* its exit is owed */
#define PID_EXIT_LOST 0x4ULL /* its exit did not fit in the ring */
#define PID_OUT_MOVED 0x8ULL /* it or an ancestor has replaced descriptor 1 */
#define PID_ALL       0xfULL

struct pid_table {
    __u64 words[PID_WORDS];
};

enum record_type {
    RECORD_FORK,
    RECORD_EXIT,
    RECORD_EXEC,
    RECORD_MOUNTS,
    RECORD_TOUCH,
    RECORD_MISS,
    RECORD_OUTCOME,
    RECORD_OUTPUT
};

struct fork_record {
    __u32 type;
    __s32 pid;
    __u64 time_ns;
    __s32 ppid;
    char comm[COMM_SIZE];
};

struct exit_record {
    __u32 type;
    __s32 pid;
    __u64 time_ns;
    __u64 runtime_ns;
    __u64 user_ticks_ns; /* these two are sampled, and only say how to split runtime_ns */
    __u64 system_ticks_ns;
    __u64 peak_pages;
    __u32 peak_is_bound; /* the peak may be that of a program that ran before the last exec */
    __s32 wait_status;
};

/* A lookup that found nothing, by a process whose root is tracewire's. */
struct miss_record {
    __u32 type;
    __s32 pid;
    __u64 time_ns;
    __u32 kind; /* enum touch_call_kind */
    __u32 flags;
    char path[]; /* absolute, but not tidied; it ends in a NUL */
};

/* How a connect ended that had returned before it did. */
struct outcome_record {
    __u32 type;
    __s32 pid;
    __u64 time_ns;
    __s32 result;
    __u32 address[7]; /* a struct sockaddr_in or sockaddr_in6 */
};

/*
 * An exec or a touch has no useful bound, so it travels as items in one or more chunks. Those of
 * one record come in order from one writer. If its last chunk never comes, it has been counted as
 * lost.
 */
struct chunk_head {
    __u32 type;
    __u32 writer; /* cpu * WRITERS_PER_CPU + the program's slot */
    __u32 is_first;
    __u32 is_last;
};

/* One for execs that succeed, one for each program that can report a failure, one for touches. */
#define WRITERS_PER_CPU 6

enum item_tag {
    ITEM_FACTS,       /* struct exec_facts; always the first */
    ITEM_GROUPS,      /* __u32 each */
    ITEM_FILENAME,    /* as passed after a failure; else the kernel's name for it */
    ITEM_FIRST_ARG,   /* argv[0] as passed, which the kernel drops from a script's */
    ITEM_STACK_ARGV,  /* the new program's strings, each with its NUL */
    ITEM_STACK_ENV,   /* likewise */
    ITEM_STACK,       /* after a late failure: the new stack's argv, env and filename */
    ITEM_ARGV,        /* after any other failure: a vector of ITEM_STRING */
    ITEM_ENV,         /* likewise */
    ITEM_CWD,         /* a path follows */
    ITEM_EXE,         /* likewise */
    ITEM_CGROUP,      /* likewise */
    ITEM_FDS,         /* a vector of ITEM_FD */
    ITEM_FD,          /* struct fd_facts, and a path follows */
    ITEM_STRING,      /* in a vector or, from the leaf upwards, in a path */
    ITEM_END,         /* of a vector or a path, with its state */
    ITEM_END_DELETED, /* of a path that has been unlinked */
    ITEM_END_PSEUDO,  /* struct pseudo_facts: of a file that has a name but no place */

    /* A touch: a call on a file or a socket, or a write of output. */
    ITEM_NAME,        /* a path as passed; the second one starts the items of the new name */
    ITEM_BASE,        /* a path follows: the folder that a relative name starts from */
    ITEM_REAL,        /* likewise: the file that the name leads to */
    ITEM_REAL_FOLDER, /* likewise: the folder that has the name's last part */
    ITEM_ROOT,        /* likewise: the process's root, if that is not tracewire's */
    ITEM_ADDRESS,     /* a struct sockaddr */
    ITEM_TEXT,        /* bytes that were written */
    ITEM_SKIPPED,     /* __u64: how many more were written, but not copied */
    ITEM_TOUCH,       /* struct touch_facts; always the last */

    /* A table of mounts. */
    ITEM_PID,   /* __s32: whose they are */
    ITEM_MOUNT, /* struct mount_facts; the paths of its source and its mount point follow */
};

enum item_state {
    ITEM_WHOLE,
    ITEM_CONTINUES, /* the next item is more of this one */
    ITEM_FAULT,     /* the rest could not be read */
    ITEM_CUT,       /* the rest is more than any exec takes */
};

/* Its bytes follow, unaligned. */
struct item_head {
    __u8 tag;
    __u8 state;
    __u16 length;
};

#define CALL_KNOWN       0x1 /* without it, only time_ns and tid are filled in */
#define CALL_EXECVEAT    0x2
#define CALL_COUNTED     0x4 /* argc is the number passed; for a binary, only whether that is 0 */
#define CALL_OF_BINARY   0x8 /* the kernel put no interpreter before the arguments */
#define CALL_ENV_COUNTED 0x10

/* What is known of a call only before it succeeds. */
struct call_facts {
    __u64 time_ns;
    __u32 known; /* CALL_* */
    __s32 tid;
    __s32 dirfd;
    __u32 flags;
    __u32 argc;
    __u32 envc;
    __u32 image; /* the task's count of execs, which rises once the old image is gone */
    __u32 first_arg_pieces;
    char comm[COMM_SIZE];
};

struct exec_facts {
    struct call_facts call;
    __s32 pid;
    __s32 ppid;
    __s32 result;
    __s64 loginuid; /* -1 on a kernel without auditing */
    __u32 tty_major, tty_minor;
    __u8 is_interpreted;
    __u8 has_fd_path; /* the kernel put /dev/fd/N before the filename */
    __u8 shares_root; /* a path means to the process what it means to tracewire */
    __u32 ids[8];     /* uid, euid, suid, fsuid, and the same of the group */
};

enum { STATE_UNKNOWN, STATE_ABSENT, STATE_PRESENT };

struct file_state {
    __s64 mtime_ns;
    __u16 presence; /* STATE_* */
    __u16 mode;
    __u32 links;
};

/* How much of the start, and of the end, of one write is copied. */
#define OUTPUT_BYTES 8192

#define GAP_KEY(pid, is_error) ((__u32)(pid)*2 + (is_error))

enum { SAME_AS_1 = 1, SAME_AS_2 = 2 };

struct touch_facts {
    __u64 time_ns;
    __s32 pid;
    __s32 result;
    __u8 kind;         /* enum touch_call_kind */
    __u16 own_port;    /* of the socket */
    __u32 flags;       /* the call's, the type of its socket, or SAME_AS_* for a write */
    __s32 other_mount; /* the id of an opened file's mount, if that is in another namespace */
    __s32 fd;          /* that was written to or copied */
    struct file_state before[2];
};

struct fd_facts {
    __s64 offset;
    __u64 inode;
    __s32 fd;
    __u32 flags;
    __s32 mount_id;
};

struct mount_facts {
    __s32 id, parent_id;
    __u32 device; /* with 20 bits for its minor number */
};

struct pseudo_facts {
    __u64 magic; /* of its file system */
    __u64 inode;
};

#endif
