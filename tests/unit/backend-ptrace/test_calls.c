#include "sys/calls.h"

#include <linux/net.h>
#include <seccomp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include <cmocka.h>

static const uint64_t wide_args[6] = {UINT64_MAX, 2, 3, 4, 5, 6};

static void every_name_is_known_to_libseccomp(void **state)
{
    (void)state;
    for (size_t i = 0; i < call_type_count; i++)
        assert_int_not_equal(seccomp_syscall_resolve_name(call_types[i].name), __NR_SCMP_ERROR);
    for (const struct touch_call_row *row = touch_calls; row->name; row++)
        assert_int_not_equal(seccomp_syscall_resolve_name(row->name), __NR_SCMP_ERROR);
}

static void each_abi_has_its_own_numbers_and_width(void **state)
{
    (void)state;
    struct calls calls = {0};
    struct call call;
    for (const struct abi *abi = arch_abis; abi < arch_abis + arch_abi_count; abi++) {
        int number = seccomp_syscall_resolve_name_arch(abi->token, "execveat");
        for (int time = 0; time < 2; time++) { /* the second answer is a remembered one */
            calls_decode(&calls, &call, abi->audit_arch, (uint64_t)number, wide_args);
            assert_ptr_equal(call.abi, abi);
            assert_string_equal(call.type->name, "execveat");
            assert_string_equal(call.touch->name, "execveat");
            assert_int_equal(call.args[0], abi->pointer_size == 4 ? UINT32_MAX : UINT64_MAX);
            assert_int_equal(call_dirfd(&call, call.type->dirfd), -1);
            assert_int_equal(call_arg(&call, call.type->flags), 5);
        }
    }
    calls_finish(&calls);
}

static void other_calls_are_of_no_kind(void **state)
{
    (void)state;
    const uint64_t numbers[] = {SYS_getpid, 100000, UINT64_MAX, (uint64_t)__PNR_socketcall};
    struct calls calls = {0};
    struct call call;
    for (size_t i = 0; i < 4; i++) {
        calls_decode(&calls, &call, arch_abis[0].audit_arch, numbers[i], wide_args);
        assert_int_equal(call.type->kind, CALL_OTHER);
        assert_int_equal(call.touch->wanted_by, 0);
    }
    calls_decode(&calls, &call, 1, SYS_execve, wide_args);
    assert_int_equal(call.type->kind, CALL_OTHER);
    calls_finish(&calls);
}

static void socketcall_becomes_its_own_call(void **state)
{
    (void)state;
    const uint32_t args[6] = {1, 2, 3, 4, 5, 6};
    struct call call = {.args = {SYS_SEND}};
    call_unwrap_socketcall(&call, args);
    assert_int_equal(call.touch->call.kind, TOUCH_CALL_SENDTO);
    assert_int_equal(call.args[3], 4);
    assert_int_equal(call.args[4], 0); /* send has no address */
    call = (struct call){.args = {1000}};
    call_unwrap_socketcall(&call, args);
    assert_int_equal(call.touch->wanted_by, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_is_known_to_libseccomp),
        cmocka_unit_test(each_abi_has_its_own_numbers_and_width),
        cmocka_unit_test(other_calls_are_of_no_kind),
        cmocka_unit_test(socketcall_becomes_its_own_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
