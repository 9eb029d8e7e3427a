/*
 * The stub, which is code that a tracee runs in place of the C library's openat, and the log that
 * it writes, which is memory that the tracee shares with the tracer. stub.S includes this too.
 *
 * The stub makes the real call with a cookie in an unused argument, which the filter lets through.
 * It uses no stack. It keeps the caller's registers in the log, so that the tracer can take a
 * thread out of it at any instruction.
 */
#ifndef PTRACE_STUB_H
#define PTRACE_STUB_H

#define STUB_COOKIE      0x7ace31e5a9c40d73
#define STUB_WRITE_FLAGS 01103 /* O_ACCMODE | O_CREAT | O_TRUNC */
#define STUB_SIZE        512   /* each call site has a copy of its own */
#define STUB_SAVED_COUNT 7     /* registers, as arch_argument counts them */

/* The size of the code's mapping, and of the log's after it: a whole number of pages anywhere. */
#define STUB_MAPPING 65536

#define LOG_ON         0x55555555
#define LOG_LINK_COUNT 124
#define LOG_LINK_SHIFT 5
#define LOG_FULL_SHIFT 15 /* the stub starts no entry beyond that power of two */
#define LOG_PATH_MAX   4096

/* The offsets of the members below. */
#define LOG_SWITCH   0
#define LOG_CALLING  4
#define LOG_USED     8
#define LOG_RESULT   16
#define LOG_SAVED    24
#define LOG_TOO_NEW  80
#define LOG_LINKS    128
#define LOG_ENTRIES  4096
#define ENTRY_SIZE   0
#define ENTRY_FLAGS  4
#define ENTRY_RESULT 8
#define ENTRY_TIME   16
#define ENTRY_STATUS 32
#define ENTRY_CTIME  136
#define ENTRY_TEXT   176

#ifndef __ASSEMBLER__

#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* The tracee can write anything here. */
struct shared_log {
    _Atomic uint32_t on;      /* LOG_ON, or else the stub leaves the call to the C library */
    _Atomic uint32_t calling; /* a call has begun that is not yet in an entry */
    _Atomic uint64_t used;    /* bytes of `entries` */
    int64_t result;
    uint64_t saved[STUB_SAVED_COUNT];
    int64_t too_new; /* the tracer is asked about a file that changed in this second or later */
    uint64_t canary[5];
    char links[LOG_LINK_COUNT][1 << LOG_LINK_SHIFT]; /* "/proc/self/fd/0" and so on */
    char entries[STUB_MAPPING - LOG_ENTRIES];
};

/* Three strings follow: the name, the folder that it starts from, and the real path. */
struct log_entry {
    uint32_t size;
    int32_t flags;
    int64_t result;
    struct timespec time;
    union {
        struct stat status;
        char room[ENTRY_TEXT - ENTRY_STATUS];
    };
};

static_assert(offsetof(struct shared_log, saved) == LOG_SAVED &&
                  offsetof(struct shared_log, too_new) == LOG_TOO_NEW &&
                  offsetof(struct shared_log, links) == LOG_LINKS &&
                  offsetof(struct shared_log, entries) == LOG_ENTRIES &&
                  offsetof(struct log_entry, status) == ENTRY_STATUS &&
                  offsetof(struct log_entry, status.st_ctim) == ENTRY_CTIME &&
                  sizeof(struct log_entry) == ENTRY_TEXT,
              "the stub has these offsets");

extern const unsigned char stub_code[STUB_SIZE];

/* Offsets in the code. Those from `entry` to `logged` are in the order in which they are passed. */
extern const struct stub_layout {
    uint16_t log_address; /* the tracer fills in these three: a pointer and two jumps */
    uint16_t jump_to_call;
    uint16_t jump_past_call;
    uint16_t entry;    /* and this, with the instruction that the jump has replaced */
    uint16_t saved;    /* the registers are in the log */
    uint16_t call;     /* the system call instruction */
    uint16_t returned; /* the result is in its register */
    uint16_t kept;     /* it is in the log */
    uint16_t logged;   /* the tracer can see the entry */
} stub_layout;

#endif
#endif
