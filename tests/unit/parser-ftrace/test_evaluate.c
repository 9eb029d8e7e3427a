#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "binary/label/evaluate.h"
#include "binary/label/pointer.h"
#include "format/directive.h"

#include <tracewire/sdk/base/array.h>

static const char format_text[] = "name: e\nID: 1\nformat:\n"
                                  "\tfield:int i;\toffset:0;\tsize:4;\tsigned:1;\n"
                                  "\tfield:unsigned int u;\toffset:4;\tsize:4;\tsigned:0;\n"
                                  "\tfield:u64 w;\toffset:8;\tsize:8;\tsigned:0;\n"
                                  "\tfield:u8 b[2];\toffset:16;\tsize:2;\tsigned:0;\n"
                                  "\tfield:int beyond;\toffset:99;\tsize:4;\tsigned:1;\n";

static struct {
    int32_t i;
    uint32_t u;
    uint64_t w;
    uint8_t b[2];
} fields;

static struct tw_buffer texts;

static struct operand evaluate_for(uint32_t long_size, const char *expression)
{
    const struct page_layout layout = {.big_endian = BYTE_ORDER == BIG_ENDIAN,
                                       .long_size = long_size};
    const struct record record = {(const char *)&fields, sizeof(fields), 0};
    struct event_format *format;
    const char *problem;

    assert_int_equal(format_parse("s", format_text, strlen(format_text), &format, &problem), 0);
    tw_buffer_clear(&texts);
    struct operand result = evaluate(&(struct evaluation){format, &layout, &record, &texts},
                                     span_of_string(expression));

    format_destroy(format);
    return result;
}

/* The compiler is the model: it works out the same text over the same fields. */
#define REC             (&fields)
#define CHECK_AS_C(...) check_number(#__VA_ARGS__, (uint64_t)(__VA_ARGS__))

static void check_number(const char *expression, uint64_t expected)
{
    struct operand result = evaluate_for(sizeof(long), expression);

    if (result.kind != OPERAND_NUMBER || result.bits != expected)
        fail_msg("%s with i=%d u=%u", expression, fields.i, fields.u);
}

static void arithmetic_is_that_of_c(void **state)
{
    uint64_t random = 1;

    (void)state;
    for (int round = 0; round < 300; round++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        fields.i = (int32_t)(random >> 32) / (2 << round % 30);
        fields.u = (uint32_t)(random >> 16) >> round % 32;
        fields.w = random >> round % 64;
        memcpy(fields.b, &random, sizeof(fields.b));
        CHECK_AS_C(((unsigned int)((REC->u) & ((1U << 20) - 1))));
        CHECK_AS_C(REC->i + REC->u);
        CHECK_AS_C(REC->i + REC->w - 0x80000000);
        CHECK_AS_C(REC->i >> 3 < 0 ? REC->i : -REC->i / 7 % 5);
        CHECK_AS_C(~REC->u | (long long)REC->i);
        CHECK_AS_C((unsigned long)(short)REC->w ^ (unsigned char)REC->i);
        CHECK_AS_C(REC->b[1] - REC->b[0] * 2 - 1);
        CHECK_AS_C(!REC->u || (REC->i >= 010 && REC->w != -1UL));
        CHECK_AS_C((long unsigned int)REC->i * sizeof(uint16_t) + 'a');
        CHECK_AS_C(REC->u % 3 == 0 ? 1 : REC->u % 3 == 1 ? -2 : 3);
    }
}

static void names_are_those_of_the_kernel(void **state)
{
    static const char *const cases[][2] = {
        {"__print_flags(7, \"|\", {3, \"AB\"}, {1, \"A\"}, {8, \"D\"})", "AB|0x4"},
        {"__print_flags(0, \"|\", {0, \"NONE\"})", ""},
        {"__print_flags(1, \"\", {1, \"A\"}, {UNRESOLVED, \"B\"})", "A"},
        {"__print_symbolic(9, {1, \"A\"}, {-1, ((void *)0)}, {9, \"late\"})", "0x9"},
        {"__print_symbolic(-2, {-2, \"a\" \"b\"}, { })", "ab"},
        {"__print_symbolic(8, {HRTIMER_MODE_REL, \"R\"}, {HRTIMER_MODE_ABS_HARD, \"AH\"})", "AH"},
        {"1 ? \"yes\" : kernel_function(2)", "yes"},
    };

    (void)state;
    for (size_t i = 0; i < TW_COUNT_OF(cases); i++) {
        struct operand text = evaluate_for(8, cases[i][0]);

        assert_int_equal(text.kind, OPERAND_TEXT);
        assert_true(span_is(span_of(tw_buffer_string(&texts) + text.bits, text.size), cases[i][1]));
    }
    assert_int_equal(evaluate_for(4, "-1UL").bits, UINT32_MAX);
}

static void what_only_the_kernel_knows_is_unknown(void **state)
{
    static const char *const cases[] = {
        "__print_symbolic(1, {UNRESOLVED, \"A\"}, {1, \"B\"})",
        "__print_flags(3, \"|\", {1, \"A\"}, {UNRESOLVED, \"B\"})",
        "jiffies_to_msecs(REC->u)",
        "(struct page *)8 + 1",
        "({ int x = 1; x; })",
        "REC->beyond",
        "REC->absent",
        "REC->b[2]",
        "1 / 0",
        "1 << 32",
        "1 +",
        "(1",
    };
    char deep[4096] = "";

    (void)state;
    for (size_t i = 0; i < TW_COUNT_OF(cases); i++) {
        if (evaluate_for(8, cases[i]).kind != OPERAND_UNKNOWN)
            fail_msg("%s", cases[i]);
    }
    memset(deep, '(', sizeof(deep) - 1);
    assert_int_equal(evaluate_for(8, deep).kind, OPERAND_UNKNOWN);
}

#define CHECK_AS_PRINTF(conversion, number)                                                        \
    (snprintf(expected, sizeof(expected), "%" conversion, number),                                 \
     check_integer(conversion, number, expected))

static void check_integer(const char *conversion, int64_t number, const char *expected)
{
    struct span text = span_of_string(conversion);
    struct directive directive;

    assert_true(directive_take(&text, &directive));
    tw_buffer_clear(&texts);
    directive_add_integer(&texts, &directive, (uint64_t)number, directive.size);
    assert_string_equal(tw_buffer_string(&texts), expected);
}

static void integers_print_as_in_printf(void **state)
{
    char expected[32];

    (void)state;
    CHECK_AS_PRINTF("+05d", 12);
    CHECK_AS_PRINTF("-6.3d", -7);
    CHECK_AS_PRINTF("#x", -1);
    CHECK_AS_PRINTF("#o", 8);
    CHECK_AS_PRINTF("llu", -1LL);
}

static void addresses_print_as_in_the_kernel(void **state)
{
    static const char bytes[24] = "\0\2\x1f\x90\x7f\0\0\1";
    static const char *const cases[][2] = {
        {"ISpc", "127.0.0.1:8080"},
        {"I4", "0.2.31.144"},
        {"I6c", "2:1f90:7f00:1::"},
        {"M", "00:02:1f:90:7f:00"},
        {"U", "00021f90-7f00-0001-0000-000000000000"},
    };

    (void)state;
    for (size_t i = 0; i < TW_COUNT_OF(cases); i++) {
        tw_buffer_clear(&texts);
        assert_int_equal(pointer_print(&texts, cases[i][0], span_of(bytes, sizeof(bytes)), true),
                         0);
        assert_string_equal(tw_buffer_string(&texts), cases[i][1]);
        assert_int_equal(pointer_print(&texts, cases[i][0], span_of(bytes, 3), true), -EINVAL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_that_of_c),
        cmocka_unit_test(names_are_those_of_the_kernel),
        cmocka_unit_test(what_only_the_kernel_knows_is_unknown),
        cmocka_unit_test(integers_print_as_in_printf),
        cmocka_unit_test(addresses_print_as_in_the_kernel),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    tw_buffer_finish(&texts);
    return failures;
}
