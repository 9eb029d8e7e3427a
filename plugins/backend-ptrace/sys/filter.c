#include "sys/filter.h"

#include "sys/calls.h"

#include <tracewire/sdk/exec/collected.h>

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

static int stop_if(scmp_filter_ctx filter, const char *name, unsigned count,
                   const struct scmp_arg_cmp *tests)
{
    return seccomp_rule_add_array(filter, SCMP_ACT_TRACE(FILTER_MARK),
                                  seccomp_syscall_resolve_name(name), count, tests);
}

static struct scmp_arg_cmp compare(struct call_test test)
{
    return (struct scmp_arg_cmp){test.arg - 1U, SCMP_CMP_MASKED_EQ, test.mask, test.value};
}

static int add_call(scmp_filter_ctx filter, const struct call_type *type,
                    const struct filter_choices *choices)
{
    struct scmp_arg_cmp test = compare(type->only_if);
    if ((type->only_for && !(type->only_for & choices->collected)) ||
        (type->kind == CALL_SET_IDS && choices->changes_user))
        return 0;
    return stop_if(filter, type->name, type->only_if.arg != 0, &test);
}

static int add_touch(scmp_filter_ctx filter, const struct touch_call_row *row, unsigned collected)
{
    enum touch_call_kind kind = row->call.kind;
    uint8_t output = kind == TOUCH_CALL_TRANSFER ? row->call.to_dirfd : 1;
    const struct scmp_arg_cmp descriptors[] = {
        compare((struct call_test){output, UINT32_MAX, STDERR_FILENO}),
        compare((struct call_test){2, UINT32_MAX, STDOUT_FILENO}),
    };
    const struct scmp_arg_cmp has_peer = {4, SCMP_CMP_NE, 0, 0};
    unsigned reasons = row->wanted_by & collected;
    int error = 0;

    if (!reasons)
        return 0;
    switch (kind) {
    case TOUCH_CALL_SENDTO:
        if (reasons & TW_COLLECTED_NETWORK)
            error = stop_if(filter, row->name, 1, &has_peer);
        if (!error && (reasons & TW_COLLECTED_STDERR))
            error = stop_if(filter, row->name, 1, descriptors);
        return error;
    case TOUCH_CALL_SENDMSG:
        return stop_if(filter, row->name, reasons == TW_COLLECTED_STDERR, descriptors);
    case TOUCH_CALL_WRITE:
    case TOUCH_CALL_WRITEV:
    case TOUCH_CALL_TRANSFER:
        return stop_if(filter, row->name, 1, descriptors);
    case TOUCH_CALL_DUP:
        return stop_if(filter, row->name, 2, descriptors);
    default:
        return stop_if(filter, row->name, 0, NULL);
    }
}

static int describe(scmp_filter_ctx filter, const struct filter_choices *choices)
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
        error = add_call(filter, &call_types[i], choices);
    for (const struct touch_call_row *row = touch_calls; !error && row->name; row++)
        error = add_touch(filter, row, choices->collected);
    return error;
}

static int load(scmp_filter_ctx filter)
{
    return has_listener() ? -EBUSY : seccomp_load(filter);
}

int filter_install(const struct filter_choices *choices)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int error = filter ? describe(filter, choices) : -ENOMEM;
    if (!error)
        error = load(filter);
    if (error == -EACCES && choices->may_lose_privileges)
        error = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : load(filter);
    seccomp_release(filter);
    return error;
}
