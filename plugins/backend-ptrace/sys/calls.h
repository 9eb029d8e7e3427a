/* The system calls that a tracee stops for, and where each keeps its arguments. */
#ifndef PTRACE_CALLS_H
#define PTRACE_CALLS_H

#include "sys/arch.h"

#include <tracewire/sdk/base/idmap.h>

#include <fcntl.h>

enum call_kind {
    CALL_OTHER,
    CALL_EXEC,
    CALL_CLONE,
    CALL_CLONE3,
    CALL_PTRACE,
    CALL_SECCOMP,
    CALL_PRCTL,
};

/* Arguments are counted from 1 here, so that 0 can stand for one that a call does not have. */
struct call_type {
    const char *name;
    enum call_kind kind;
    uint8_t dirfd, path, flags;
    /* The filter stops the call only if this argument has that value in the bits of the mask. */
    struct call_test {
        uint8_t arg;
        uint32_t mask, value;
    } only_if;
};

/* A call has several rows if it is stopped under several tests. */
extern const struct call_type call_types[];
extern const size_t call_type_count;

/* A call at its start. */
struct call {
    const struct call_type *type; /* never NULL */
    const struct abi *abi;        /* NULL only for CALL_OTHER */
    uint64_t args[6];             /* cut to the ABI's width */
};

/* Remembers what each number has turned out to be. All zeros is a new one. */
struct calls {
    struct tw_idmap types;
};

void calls_finish(struct calls *calls);
void calls_decode(struct calls *calls, struct call *call, uint32_t audit_arch, uint64_t number,
                  const uint64_t args[6]);

static inline uint64_t call_arg(const struct call *call, uint8_t position)
{
    return position ? call->args[position - 1] : 0;
}

static inline int call_dirfd(const struct call *call, uint8_t position)
{
    return position ? (int32_t)call->args[position - 1] : AT_FDCWD;
}

#endif
