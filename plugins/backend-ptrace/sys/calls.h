/* The system calls that a tracee stops for, and where each keeps its arguments. */
#ifndef PTRACE_CALLS_H
#define PTRACE_CALLS_H

#include "sys/arch.h"
#include "touch_calls.h"

#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/exec/collected.h>

#include <fcntl.h>

enum call_kind {
    CALL_OTHER,
    CALL_EXEC,
    CALL_CLONE,
    CALL_CLONE3,
    CALL_PTRACE,
    CALL_SECCOMP,
    CALL_PRCTL,
    CALL_ISOLATE, /* after it, a path may mean something else to the process than to the tracer */
    CALL_SOCKET_ERROR, /* the getsockopt that fetches the outcome of a connect */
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
    unsigned only_for; /* 0, or the TW_COLLECTED_* bits without which it is not stopped */
};

/*
 * These are in addition to touch_calls. A call has several rows if it is stopped under several
 * tests.
 */
extern const struct call_type call_types[];
extern const size_t call_type_count;

/* A call at its start. */
struct call {
    const struct call_type *type;       /* never NULL */
    const struct touch_call_row *touch; /* never NULL */
    const struct abi *abi;              /* NULL for an unknown one */
    uint64_t args[6];                   /* cut to the ABI's width */
};

/* Remembers what each number has turned out to be. All zeros is a new one. */
struct calls {
    struct tw_idmap rows;
};

void calls_finish(struct calls *calls);
void calls_decode(struct calls *calls, struct call *call, uint32_t audit_arch, uint64_t number,
                  const uint64_t args[6]);

/* Makes a socketcall into the call that it stands for, whose arguments are at `args`. */
void call_unwrap_socketcall(struct call *call, const uint32_t args[6]);

/* How many arguments a socketcall has in memory; 0 if it is of no interest. */
unsigned call_socketcall_arg_count(const struct call *call);

/* Whether that is one of the kernel's own results, for a call that a signal has cut short. */
static inline bool call_is_restarted(int result)
{
    return result <= -ERESTARTSYS && result >= -516;
}

static inline uint64_t call_arg(const struct call *call, uint8_t position)
{
    return position ? call->args[position - 1] : 0;
}

static inline int call_dirfd(const struct call *call, uint8_t position)
{
    return position ? (int32_t)call->args[position - 1] : AT_FDCWD;
}

#endif
