#include "load/touch_table.h"

#include <tracewire/sdk/base/array.h>

#include <seccomp.h>

#ifdef __x86_64__
static const uint32_t architectures[] = {
    [ABI_NATIVE] = SCMP_ARCH_X86_64, [ABI_COMPAT] = SCMP_ARCH_X86, [ABI_X32] = SCMP_ARCH_X32};
#else
static const uint32_t architectures[] = {
    [ABI_NATIVE] = SCMP_ARCH_AARCH64, [ABI_COMPAT] = SCMP_ARCH_ARM};
#endif

static void add_call(struct shared *shared, unsigned collected, size_t abi, int number)
{
    char *name = seccomp_syscall_resolve_num_arch(
        architectures[abi], abi == ABI_X32 ? number | X32_SYSCALL_BIT : number);

    for (const struct touch_call_row *row = touch_calls; name && row->name; row++) {
        if ((row->wanted_by & collected) && strcmp(row->name, name) == 0)
            shared->touch_calls[abi][number] = row->call;
    }
    free(name);
}

/* It goes from numbers to names, since by name libseccomp gives i386's socket calls no number. */
void touch_table_fill(struct shared *shared, unsigned collected)
{
    for (size_t abi = 0; abi < TW_COUNT_OF(architectures); abi++) {
        for (int number = 0; number < SYSCALL_LIMIT; number++)
            add_call(shared, collected, abi, number);
    }
}
