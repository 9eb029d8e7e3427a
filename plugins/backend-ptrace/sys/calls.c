#include "sys/calls.h"

#include <tracewire/sdk/base/array.h>

#include <linux/net.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#define IS(arg, value) .only_if = {arg, UINT32_MAX, value}
#define HAS(arg, bits) .only_if = {arg, bits, bits}
#define FOR_FILES      .only_for = TW_COLLECTED_FILE

const struct call_type call_types[] = {
    {"execve", CALL_EXEC, .path = 1},
    {"execveat", CALL_EXEC, .dirfd = 1, .path = 2, .flags = 5},
    {"clone", CALL_CLONE, HAS(1, CLONE_UNTRACED)},
    {"clone3", CALL_CLONE3, .only_if = {0}}, /* a filter cannot see its flags */
    {"ptrace", CALL_PTRACE, IS(1, PTRACE_TRACEME)},
    {"ptrace", CALL_PTRACE, IS(1, PTRACE_SEIZE)},
    {"seccomp", CALL_SECCOMP, .only_if = {0}},
    {"prctl", CALL_PRCTL, IS(1, PR_SET_SECCOMP)},

    {"clone", CALL_CLONE, HAS(1, CLONE_NEWNS), FOR_FILES},
    {"clone", CALL_CLONE, .only_if = {1, CLONE_FS | CLONE_THREAD, CLONE_FS}, FOR_FILES},
    {"clone", CALL_CLONE, .only_if = {1, CLONE_VM | CLONE_VFORK | CLONE_THREAD, CLONE_VM},
     FOR_FILES},
    {"chroot", CALL_ISOLATE, FOR_FILES},
    {"unshare", CALL_ISOLATE, FOR_FILES},
    {"setns", CALL_ISOLATE, FOR_FILES},
    {"getsockopt", CALL_SOCKET_ERROR, IS(3, SO_ERROR), .only_for = TW_COLLECTED_NETWORK},
};

const size_t call_type_count = TW_COUNT_OF(call_types);

static const struct call_type other = {.name = "", .kind = CALL_OTHER};

void calls_finish(struct calls *calls)
{
    tw_idmap_finish(&calls->rows);
}

/* The row of a call that is not there is the table's last, which has no name. */
static size_t find_touch(const char *name)
{
    size_t i = 0;
    while (touch_calls[i].name && strcmp(touch_calls[i].name, name) != 0)
        i++;
    return i;
}

/* The call's places in both tables, as one number that is never 0. */
static uint64_t find_rows(const struct abi *abi, uint64_t number)
{
    char *name = abi && (int32_t)number >= 0
                     ? seccomp_syscall_resolve_num_arch(abi->token, (int)number)
                     : NULL;
    size_t type = 0, touch = find_touch(name ? name : "");
    while (type < call_type_count && !(name && strcmp(call_types[type].name, name) == 0))
        type++;
    free(name);
    return tw_idmap_key(type + 1, touch);
}

void calls_decode(struct calls *calls, struct call *call, uint32_t audit_arch, uint64_t number,
                  const uint64_t args[6])
{
    call->abi = NULL;
    for (const struct abi *abi = arch_abis; abi < arch_abis + arch_abi_count; abi++)
        if (abi->audit_arch == audit_arch && (number & abi->number_bit) == abi->number_bit)
            call->abi = abi;
    for (int i = 0; i < 6; i++)
        call->args[i] = call->abi && call->abi->pointer_size == 4 ? (uint32_t)args[i] : args[i];

    uint64_t key = tw_idmap_key(audit_arch, (uint32_t)number);
    uint64_t rows = tw_idmap_get(&calls->rows, key);
    if (!rows) {
        rows = find_rows(call->abi, number);
        if (calls->rows.count < 4096) /* a program may try any number */
            tw_idmap_put(&calls->rows, key, rows);
    }
    size_t type = (rows >> 32) - 1;
    call->type = type < call_type_count ? &call_types[type] : &other;
    call->touch = &touch_calls[(uint32_t)rows];
}

static const struct {
    const char *name;
    unsigned arg_count;
} socketcalls[] = {
    [SYS_BIND] = {"bind", 3},     [SYS_CONNECT] = {"connect", 3}, [SYS_SEND] = {"sendto", 4},
    [SYS_SENDTO] = {"sendto", 6}, [SYS_SENDMSG] = {"sendmsg", 3}, [SYS_SENDMMSG] = {"sendmmsg", 4},
};

unsigned call_socketcall_arg_count(const struct call *call)
{
    return call->args[0] < TW_COUNT_OF(socketcalls) ? socketcalls[call->args[0]].arg_count : 0;
}

void call_unwrap_socketcall(struct call *call, const uint32_t args[6])
{
    unsigned count = call_socketcall_arg_count(call);
    call->touch = &touch_calls[find_touch(count ? socketcalls[call->args[0]].name : "")];
    for (unsigned i = 0; i < 6; i++)
        call->args[i] = i < count ? args[i] : 0;
}
