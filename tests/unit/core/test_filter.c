#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <string.h>

#include "flow/filter.h"

#define KINDS 8
#define SETS  (1U << KINDS)

static const char *const kinds[KINDS] = {"info", "warning",      "error",       "new-child",
                                         "exec", "tracee-spawn", "tracee-exit", "trace-event"};
static const bool by_default[KINDS] = {false, true, true, false, true, false, true, true};

static void add_set(struct filter *filter, const char *part, unsigned set)
{
    struct error error = {0};
    char text[128] = "";
    size_t used = 0;

    for (unsigned i = 0; i < KINDS; i++) {
        if (set >> i & 1)
            used += snprintf(text + used, sizeof(text) - used, "%s%s", used ? "," : "", kinds[i]);
    }
    assert_int_equal(filter_add(filter, part, text, &error), 0);
}

static void check_combination(struct filter filter, int only, unsigned include, unsigned exclude)
{
    unsigned passing;

    add_set(&filter, "include", include);
    add_set(&filter, "exclude", exclude);
    passing = filter_resolve(&filter, KIND_DEFAULT);
    for (unsigned i = 0; i < KINDS; i++) {
        bool base = only < 0 ? by_default[i] : only >> i & 1;

        assert_int_equal((passing & filter_bit(kinds[i])) != 0,
                         (base || include >> i & 1) && !(exclude >> i & 1));
    }
    assert_int_equal((passing & filter_bit("a-third-party's")) != 0, only < 0);
}

static void every_include_and_exclude_combination(void **state)
{
    static const int onlys[] = {-1, 0, 0x55, 0xaa, 0xff};

    (void)state;
    for (size_t i = 0; i < sizeof(onlys) / sizeof(*onlys); i++) {
        struct filter filter = {0};

        if (onlys[i] >= 0)
            add_set(&filter, "only", onlys[i]);
        for (unsigned both = 0; both < SETS * SETS; both++)
            check_combination(filter, onlys[i], both / SETS, both % SETS);
    }
}

static void all_covers_unknown_kinds_too(void **state)
{
    struct filter filter = {0};
    struct error error = {0};

    (void)state;
    assert_int_equal(filter_add(&filter, "only", "all", &error), 0);
    assert_true(filter_resolve(&filter, 0) & filter_bit("a-third-party's"));
    assert_int_equal(filter_add(&filter, "exclude", "all", &error), 0);
    assert_int_equal(filter_resolve(&filter, KIND_DEFAULT), 0);
}

static void other_kinds_pass_by_name(void **state)
{
    const struct kind_set defaults = {.bits = KIND_DEFAULT};
    struct filter filter = {0};
    struct error error = {0};

    (void)state;
    assert_int_equal(filter_add(&filter, "exclude", "tock", &error), 0);
    assert_true(filter_passes_other(&filter, &defaults, "tack"));
    assert_false(filter_passes_other(&filter, &defaults, "tock"));
    assert_int_equal(filter_add(&filter, "only", "exec,tick,tock", &error), 0);
    assert_true(filter_passes_other(&filter, &defaults, "tick"));
    assert_false(filter_passes_other(&filter, &defaults, "tack"));
    assert_false(filter_passes_other(&filter, &defaults, "tock"));
    filter_finish(&filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_include_and_exclude_combination),
        cmocka_unit_test(all_covers_unknown_kinds_too),
        cmocka_unit_test(other_kinds_pass_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
