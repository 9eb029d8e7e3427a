#include "model/breakpoints.h"

#include <tracewire/names.h>

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static int64_t add(struct breakpoints *set, int64_t number, const char *spec)
{
    char error[BREAKPOINT_ERROR_SIZE];
    const struct breakpoint *breakpoint = breakpoints_set(set, number, spec, error);
    return breakpoint ? breakpoint->number : 0;
}

/* The number of the breakpoint that `/usr/bin/cc -c a.c` hits; 0 if none. */
static int64_t hit(const struct breakpoints *set, enum breakpoint_stop stop)
{
    struct tw_builder *builder = tw_builder_create();
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    tw_build_string(builder, TW_FIELD_FILENAME, "/usr/bin/cc");
    tw_build_list(builder, TW_FIELD_ARGV);
    tw_build_string(builder, NULL, "cc");
    tw_build_string(builder, NULL, "-c");
    tw_build_string(builder, NULL, "a.c");
    tw_build_close(builder);
    struct tw_message *exec = tw_build_finish(builder);
    const struct breakpoint *breakpoint = breakpoints_match(set, stop, exec);
    tw_message_unref(exec);
    tw_builder_destroy(builder);
    return breakpoint ? breakpoint->number : 0;
}

static void first_enabled_match_for_the_stop_wins(void **state)
{
    (void)state;
    struct breakpoints set = {0};
    add(&set, 0, "sysexit:exact-filename:cc");
    add(&set, 0, "sysenter:in-filename:bin/c");
    add(&set, 0, "sysexit:argv-regex:^cc -c [a-z]\\.c$");
    add(&set, 0, "sysexit:exact-filename:/usr/bin/cc");
    assert_int_equal(hit(&set, BREAK_SYSENTER), 2);
    assert_int_equal(hit(&set, BREAK_SYSEXIT), 3);
    breakpoints_find(&set, 3)->enabled = false;
    assert_int_equal(hit(&set, BREAK_SYSEXIT), 4);
    breakpoints_finish(&set);
}

static void numbers_last_and_a_bad_change_does_nothing(void **state)
{
    (void)state;
    struct breakpoints set = {0};
    assert_int_equal(add(&set, 0, "sysexit:in-filename:ld"), 1);
    assert_int_equal(add(&set, 1, "sysexit:in-filename:cc"), 1);
    assert_int_equal(add(&set, 1, "sysexit:argv-regex:("), 0);
    assert_int_equal(hit(&set, BREAK_SYSEXIT), 1);
    assert_int_equal(breakpoints_remove(&set, 1), 0);
    assert_int_equal(breakpoints_remove(&set, 1), -ENOENT);
    assert_int_equal(add(&set, 0, "sysexit:in-filename:a:b"), 2);
    assert_string_equal(set.first->pattern, "a:b");
    breakpoints_finish(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_enabled_match_for_the_stop_wins),
        cmocka_unit_test(numbers_last_and_a_bad_change_does_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
