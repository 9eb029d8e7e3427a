#include "sys/filter.h"

#include "sys/calls.h"
#include "sys/stub.h"
#include "touches.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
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

static int stop_if_test(scmp_filter_ctx filter, const char *name, struct call_test test)
{
    struct scmp_arg_cmp compare = {test.arg - 1U, SCMP_CMP_MASKED_EQ, test.mask, test.value};
    return stop_if(filter, name, test.arg != 0, &compare);
}

static int add_call(scmp_filter_ctx filter, const struct call_type *type, unsigned collected)
{
    if (type->only_for && !(type->only_for & collected))
        return 0;
    return stop_if_test(filter, type->name, type->only_if);
}

/* Stops the call if that argument has any of those bits. */
static int stop_if_any(scmp_filter_ctx filter, const char *name, uint8_t arg, uint32_t bits)
{
    int error = 0;
    for (; bits && !error; bits &= bits - 1)
        error = stop_if_test(filter, name, (struct call_test){arg, bits & -bits, bits & -bits});
    return error;
}

static int add_touch(scmp_filter_ctx filter, const struct touch_call_row *row,
                     const struct filter_choices *choices)
{
    /* A socket is a stream only as one of the first descriptors. */
    const struct call_test is_low = {1, ~3U, 0};
    const struct scmp_arg_cmp has_peer = {4, SCMP_CMP_NE, 0, 0};
    const struct scmp_arg_cmp lacks_cookie = {5, SCMP_CMP_NE, STUB_COOKIE, 0};
    unsigned reasons = row->wanted_by & choices->collected;
    int error = 0;

    if (!reasons)
        return 0;
    switch (row->call.kind) {
    case TOUCH_CALL_OPEN:
        if (!(reasons & TW_COLLECTED_FILE))
            return stop_if_any(filter, row->name, row->call.flags, O_ACCMODE);
        if (!choices->fast_opens || strcmp(row->name, "openat") != 0)
            break;
        error = stop_if_any(filter, row->name, row->call.flags, STUB_WRITE_FLAGS);
        return error ? error : stop_if(filter, row->name, 1, &lacks_cookie);
    case TOUCH_CALL_READLINK:
        return stop_if(filter, row->name, choices->fast_opens, &lacks_cookie);
    case TOUCH_CALL_SENDTO:
        if (reasons & TW_COLLECTED_NETWORK)
            error = stop_if(filter, row->name, 1, &has_peer);
        return error || !(reasons & COLLECTED_OUTPUT) ? error
                                                      : stop_if_test(filter, row->name, is_low);
    case TOUCH_CALL_SENDMSG:
        if (!(reasons & TW_COLLECTED_NETWORK))
            return stop_if_test(filter, row->name, is_low);
        break;
    case TOUCH_CALL_FCNTL:
        error = stop_if_test(filter, row->name, (struct call_test){2, UINT32_MAX, F_DUPFD});
        return error ? error
                     : stop_if_test(filter, row->name,
                                    (struct call_test){2, UINT32_MAX, F_DUPFD_CLOEXEC});
    }
    return stop_if(filter, row->name, 0, NULL);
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
        error = add_call(filter, &call_types[i], choices->collected);
    for (const struct touch_call_row *row = touch_calls; !error && row->name; row++)
        error = add_touch(filter, row, choices);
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
