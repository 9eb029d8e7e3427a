#include "sys/filter.h"

#include "sys/calls.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel allows one listener among a task's filters, and refuses to add a second. */
static bool has_listener(void)
{
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
        return false;
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                            &(struct sock_fprog){1, &allow});
    if (listener >= 0)
        close((int)listener);
    return listener < 0 && errno == EBUSY;
}

static int add_rule(scmp_filter_ctx filter, const struct call_type *type)
{
    const struct call_test *test = &type->only_if;
    struct scmp_arg_cmp comparison = {test->arg - 1U, SCMP_CMP_MASKED_EQ, test->mask, test->value};
    return seccomp_rule_add_array(filter, SCMP_ACT_TRACE(FILTER_MARK),
                                  seccomp_syscall_resolve_name(type->name), test->arg != 0,
                                  &comparison);
}

static int describe(scmp_filter_ctx filter)
{
    seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0);
    seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    /* This is no sandbox: without the flag, older kernels slow the command with mitigations. */
    int error = seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    for (size_t i = 0; !error && i < arch_abi_count; i++)
        if (arch_abis[i].token != seccomp_arch_native())
            error = seccomp_arch_add(filter, arch_abis[i].token);
    for (size_t i = 0; !error && i < call_type_count; i++)
        error = add_rule(filter, &call_types[i]);
    return error;
}

static int load(scmp_filter_ctx filter)
{
    return has_listener() ? -EBUSY : seccomp_load(filter);
}

int filter_install(bool may_lose_privileges)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int error = filter ? describe(filter) : -ENOMEM;
    if (!error)
        error = load(filter);
    if (error == -EACCES && may_lose_privileges)
        error = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : load(filter);
    seccomp_release(filter);
    return error;
}
