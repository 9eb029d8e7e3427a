#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "format/print_fmt.h"
#include "syscall/abi.h"
#include "text/line/line_header.h"
#include "text/line/notice_line.h"
#include "text/line/pasted.h"

#include <tracewire/sdk/base/array.h>

static void a_prefix_is_taken_and_nothing_else(void **state)
{
    static const char *const cases[][2] = {
        {">> [    2.400030][    C1]   a-1", "  a-1"},
        {"16:49:28 box kernel: a-1", "a-1"},
        {"7:  a-1", "  a-1"},
        {"16:49:28 a-1", "16:49:28 a-1"},
        {"fw:  a-1", "fw:  a-1"},
        {" a-1 [000] 1.5: print: the kernel: b", " a-1 [000] 1.5: print: the kernel: b"},
        {" 0)   0.100 us    |  f();", " 0)   0.100 us    |  f();"},
    };

    (void)state;
    for (size_t i = 0; i < TW_COUNT_OF(cases); i++) {
        struct span line = span_of_string(cases[i][0]);

        pasted_take_prefix(&line, 9);
        assert_string_equal(line.at, cases[i][1]);
    }
}

static void a_header_gives_its_columns(void **state)
{
    struct trace_header header;
    struct span body;

    (void)state;
    assert_true(line_header_parse(
        span_of_string("     a-1 [2] b-7 (    5) [003] d.h1. 1.000002: e: x"), &header, &body));
    assert_true(span_is(header.comm, "a-1 [2] b") && span_is(header.flags, "d.h1."));
    assert_true(header.pid == 7 && header.tgid == 5 && header.cpu == 3);
    assert_int_equal(header.time, 1000002000);
    assert_string_equal(body.at, "e: x");
    assert_false(line_header_parse(span_of_string("a-7 [000] 99999999999.0: e:"), &header, &body));
}

static void a_notice_of_loss_gives_its_count(void **state)
{
    struct notice_line notice;

    (void)state;
    assert_true(notice_line_parse(span_of_string("fw: CPU:1 [5 EVENTS DROPPED]"), &notice));
    assert_true(notice.kind == NOTICE_LOST && notice.cpu == 1 && notice.lost == 5);
    assert_false(notice_line_parse(span_of_string("see CPU:1 [LOST 5 EVENTS]"), &notice));
}

static void a_print_fmt_pairs_conversions_with_fields(void **state)
{
    struct print_fmt parsed;

    (void)state;
    assert_int_equal(print_fmt_parse(&parsed, "\"a=%*d \"b\"=%s%%\", 3, (int)(REC->a), "
                                              "__print_symbolic(REC->b & 1, {0, \",\"})"),
                     0);
    assert_int_equal(parsed.count, 2);
    assert_true(parsed.conversions[0].use == ARGUMENT_PLAIN &&
                span_is(parsed.conversions[0].field, "a"));
    assert_true(span_is(parsed.conversions[1].literal, " \"b\"=") && span_is(parsed.tail, "%"));
    assert_true(span_is(parsed.conversions[1].named, "b") && !parsed.conversions[1].names_all_bits);
    free(parsed.text);
    assert_int_equal(print_fmt_parse(&parsed, "\"%d %d\", REC->a"), -EINVAL);
}

static void a_result_rules_out_tables(void **state)
{
    abi_set arm64 = abi_of_machine(span_of_string("aarch64"));
    abi_set both = arm64 | ABI_X86_64;

    (void)state;
    assert_int_equal(abi_admitting(both, 0, 832), ABI_X86_64); /* read, or io_setup */
    assert_int_equal(abi_admitting(both, 63, 832), arm64);     /* uname, or read */
    assert_int_equal(abi_admitting(both, 63, -1), both);
    assert_null(abi_call_name(both, 63));

    char *name = abi_call_name(both, 435);

    assert_string_equal(name, "clone3");
    free(name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prefix_is_taken_and_nothing_else),
        cmocka_unit_test(a_header_gives_its_columns),
        cmocka_unit_test(a_notice_of_loss_gives_its_count),
        cmocka_unit_test(a_print_fmt_pairs_conversions_with_fields),
        cmocka_unit_test(a_result_rules_out_tables),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
