#include "filter.h"

#include "arch.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define JUMP(test, value, if_true, if_false)                                                       \
    BPF_JUMP(BPF_JMP | BPF_##test, value, if_true, if_false)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

enum { RULES_PER_ABI = 13, MAX_ABIS = 4 };

/*
 * Only clone and ptrace have an argument looked at, so the kernel caches the verdict for all other
 * calls. A jump's comment names where it lands.
 */
static void add_abi(struct sock_filter *rules, const struct abi *abi)
{
    const struct sock_filter block[RULES_PER_ABI] = {
        LOAD(arch),
        JUMP(JEQ, abi->audit_arch, 0, 11), /* else the next ABI */
        LOAD(nr),
        JUMP(JEQ, abi->numbers[CALL_EXECVE], 8, 0),   /* stop */
        JUMP(JEQ, abi->numbers[CALL_EXECVEAT], 7, 0), /* stop */
        JUMP(JEQ, abi->numbers[CALL_CLONE], 0, 2),    /* else the test for ptrace */
        LOAD(args[0]),
        JUMP(JSET, CLONE_UNTRACED, 4, 5),           /* stop, else the next ABI */
        JUMP(JEQ, abi->numbers[CALL_PTRACE], 0, 4), /* else the next ABI */
        LOAD(args[0]),
        JUMP(JEQ, PTRACE_TRACEME, 1, 0), /* stop */
        JUMP(JEQ, PTRACE_SEIZE, 0, 1),   /* else the next ABI */
        RETURN(SECCOMP_RET_TRACE | FILTER_MARK),
    };
    for (int i = 0; i < RULES_PER_ABI; i++)
        rules[i] = block[i];
}

static int load(const struct sock_fprog *program)
{
    /* This is no sandbox: without the flag, older kernels slow the command with mitigations. */
    long result =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, program);
    return result < 0 ? -errno : 0;
}

int filter_install(bool may_lose_privileges)
{
    struct sock_filter rules[MAX_ABIS * RULES_PER_ABI + 1];
    unsigned short count = 0;
    for (size_t i = 0; i < arch_abi_count && i < MAX_ABIS; i++, count += RULES_PER_ABI)
        add_abi(rules + count, &arch_abis[i]);
    rules[count++] = (struct sock_filter)RETURN(SECCOMP_RET_ALLOW);

    const struct sock_fprog program = {count, rules};
    int error = load(&program);
    if (error != -EACCES || !may_lose_privileges)
        return error;
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : load(&program);
}
