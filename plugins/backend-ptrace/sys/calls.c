#include "sys/calls.h"

#include <tracewire/sdk/base/array.h>

#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#define IS(arg, value) .only_if = {arg, UINT32_MAX, value}
#define HAS(arg, bits) .only_if = {arg, bits, bits}

const struct call_type call_types[] = {
    {"execve", CALL_EXEC, .path = 1},
    {"execveat", CALL_EXEC, .dirfd = 1, .path = 2, .flags = 5},
    {"clone", CALL_CLONE, HAS(1, CLONE_UNTRACED)},
    {"clone3", CALL_CLONE3, .only_if = {0}}, /* a filter cannot see its flags */
    {"ptrace", CALL_PTRACE, IS(1, PTRACE_TRACEME)},
    {"ptrace", CALL_PTRACE, IS(1, PTRACE_SEIZE)},
    {"seccomp", CALL_SECCOMP, .only_if = {0}},
    {"prctl", CALL_PRCTL, IS(1, PR_SET_SECCOMP)},
};

const size_t call_type_count = TW_COUNT_OF(call_types);

static const struct call_type other = {.name = "", .kind = CALL_OTHER};

void calls_finish(struct calls *calls)
{
    tw_idmap_finish(&calls->types);
}

static const struct call_type *find_type(const struct abi *abi, uint32_t number)
{
    const struct call_type *type = &other;
    char *name = seccomp_syscall_resolve_num_arch(abi->token, (int)number);
    for (size_t i = 0; name && type == &other && i < call_type_count; i++)
        if (strcmp(call_types[i].name, name) == 0)
            type = &call_types[i];
    free(name);
    return type;
}

void calls_decode(struct calls *calls, struct call *call, uint32_t audit_arch, uint64_t number,
                  const uint64_t args[6])
{
    *call = (struct call){.type = &other};
    for (const struct abi *abi = arch_abis; abi < arch_abis + arch_abi_count; abi++)
        if (abi->audit_arch == audit_arch && (number & abi->number_bit) == abi->number_bit)
            call->abi = abi;
    if (!call->abi || (int32_t)number < 0)
        return;

    uint64_t key = tw_idmap_key(audit_arch, (uint32_t)number);
    call->type = tw_idmap_get_ptr(&calls->types, key);
    if (!call->type) {
        call->type = find_type(call->abi, (uint32_t)number);
        if (calls->types.count < 4096) /* a program may try any number */
            tw_idmap_put_ptr(&calls->types, key, call->type);
    }
    for (int i = 0; i < 6; i++)
        call->args[i] = call->abi->pointer_size == 4 ? (uint32_t)args[i] : args[i];
}
