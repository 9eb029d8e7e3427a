/* The numbers and words of the SDK, against the C library where it has an opinion. */
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/text.h>

#include <fcntl.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static void check_number(struct tw_buffer *out, uint64_t number)
{
    char expected[128];

    snprintf(expected, sizeof(expected),
             "%" PRIu64 " %" PRId64 " %" PRIx64 " %09" PRIu64 " %22" PRIu64, number,
             (int64_t)number, number, number, number);
    tw_buffer_clear(out);
    tw_buffer_add_uint(out, number);
    tw_buffer_add_char(out, ' ');
    tw_buffer_add_int(out, (int64_t)number);
    tw_buffer_add_char(out, ' ');
    tw_buffer_add_hex(out, number);
    tw_buffer_add_char(out, ' ');
    tw_buffer_add_padded(out, number, 9, '0');
    tw_buffer_add_char(out, ' ');
    tw_buffer_add_padded(out, number, 22, ' ');
    assert_string_equal(tw_buffer_string(out), expected);
}

static void numbers_match_printf(void **state)
{
    struct tw_buffer out = {0};
    uint64_t mixed = 1;

    (void)state;
    for (uint64_t number = 0; number < 10000; number++) {
        check_number(&out, number);
        check_number(&out, number * 10001);
        mixed = mixed * 6364136223846793005U + 1442695040888963407U;
        check_number(&out, mixed >> number % 64);
    }
    for (uint64_t power = 1, digits = 1; digits <= 20; digits++, power *= 10) {
        check_number(&out, power - 1);
        check_number(&out, power);
    }
    check_number(&out, UINT64_MAX);
    check_number(&out, (uint64_t)INT64_MIN);
    tw_buffer_finish(&out);
}

static void a_failed_buffer_stays_failed_until_cleared(void **state)
{
    struct tw_buffer out = {0};

    (void)state;
    tw_buffer_printf(&out, "%1000d", 7);
    assert_int_equal(strlen(tw_buffer_string(&out)), 1000);
    assert_null(tw_buffer_reserve(&out, SIZE_MAX));
    tw_buffer_add_char(&out, 'x');
    assert_true(out.failed);
    assert_string_equal(tw_buffer_string(&out), "");
    tw_buffer_clear(&out);
    assert_false(out.failed);
    tw_buffer_finish(&out);
}

static void a_control_is_escaped_wherever_it_stands(void **state)
{
    struct tw_buffer out = {0};
    char text[20];

    (void)state;
    for (size_t length = 1; length <= sizeof(text); length++) {
        for (size_t at = 0; at < length; at++) {
            for (int byte = 0; byte < 256; byte++) {
                memset(text, 'a', length);
                text[at] = (char)byte;
                tw_buffer_clear(&out);
                tw_text_escape(&out, text, length);
                assert_int_equal(out.length == length, byte >= ' ' && byte <= '~');
                assert_int_equal(out.data[at], out.length == length ? text[at] : '\\');
            }
        }
    }
    tw_buffer_finish(&out);
}

static void amounts_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(tw_describe_duration(999).text, "999 ns");
    assert_string_equal(tw_describe_duration(1000).text, "1.00 us");
    assert_string_equal(tw_describe_duration(-12345678).text, "-12.3 ms");
    assert_string_equal(tw_describe_duration(59999999999).text, "59.9 s");
    assert_string_equal(tw_describe_duration(3720000000000).text, "1h 02m");
    assert_string_equal(tw_describe_duration(INT64_MIN).text, "-2562047h 47m");
    assert_string_equal(tw_describe_size(1023).text, "1023 B");
    assert_string_equal(tw_describe_size(1536).text, "1.50 KiB");
    assert_string_equal(tw_describe_size(UINT64_MAX).text, "16777215 TiB");
}

static void numbers_without_a_name_are_shown(void **state)
{
    (void)state;
    assert_string_equal(tw_describe_errno(-2).text, "ENOENT");
    assert_string_equal(tw_describe_errno(999).text, "errno 999");
    assert_string_equal(tw_describe_signal(9).text, "SIGKILL");
    assert_string_equal(tw_describe_signal(-1).text, "signal -1");
    assert_string_equal(tw_describe_open_flags(O_WRONLY | O_APPEND | O_SYNC).text,
                        "O_WRONLY|O_APPEND|O_SYNC");
    assert_string_equal(tw_describe_open_flags(O_DIRECTORY | (uint64_t)1 << 40).text,
                        "O_RDONLY|O_DIRECTORY|0x10000000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_match_printf),
        cmocka_unit_test(a_failed_buffer_stays_failed_until_cleared),
        cmocka_unit_test(a_control_is_escaped_wherever_it_stands),
        cmocka_unit_test(amounts_have_three_digits),
        cmocka_unit_test(numbers_without_a_name_are_shown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
