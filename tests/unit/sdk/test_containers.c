#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

#define KEYS 200

/* Few keys in a small table make long runs that wrap around, which removal has to close. */
static void test_idmap_agrees_with_an_array(void **state)
{
    struct tw_idmap map = {0};
    uint64_t model[KEYS] = {0}, key, value;
    size_t count = 0, cursor = 0;

    (void)state;
    assert_int_equal(tw_idmap_remove(&map, 0), 0);
    for (uint64_t step = 1; step < 200000; step++) {
        key = tw_hash_number(step) % KEYS;
        assert_int_equal(tw_idmap_get(&map, key), model[key]);
        if (tw_hash_number(~step) % 2) {
            assert_int_equal(tw_idmap_put(&map, key, step), 0);
            model[key] = step;
        } else {
            assert_int_equal(tw_idmap_remove(&map, key), model[key]);
            model[key] = 0;
        }
    }
    for (; (value = tw_idmap_next(&map, &cursor, &key)); count++) {
        assert_int_equal(value, model[key]);
        model[key] = 0;
    }
    assert_int_equal(count, map.count);
    assert_memory_equal(model, (uint64_t[KEYS]){0}, sizeof(model));
    tw_idmap_finish(&map);
}

static void test_intern_numbers_strings_and_never_moves_them(void **state)
{
    static const char zeros[101000];
    struct tw_intern pool = {0};
    size_t length;

    (void)state;
    assert_int_equal(tw_intern_find(&pool, "", 0), 0);
    assert_int_equal(tw_intern_add(&pool, "first", 5), 1);

    const char *first = tw_intern_get(&pool, 1, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 1000; i++)
            assert_int_equal(tw_intern_add(&pool, zeros, i * i / 10 + i), i + 2);
    }
    assert_ptr_equal(tw_intern_get(&pool, 1, &length), first);
    assert_string_equal(first, "first");
    assert_int_equal(length, 5);
    assert_int_equal(tw_intern_find(&pool, "first", 5), 1);
    assert_int_equal(tw_intern_find(&pool, "firs", 4), 0);
    assert_string_equal(tw_intern_get(&pool, 0, NULL), "");
    tw_intern_seal(&pool);
    assert_ptr_equal(tw_intern_get(&pool, 1, NULL), first);
    tw_intern_finish(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_idmap_agrees_with_an_array),
        cmocka_unit_test(test_intern_numbers_strings_and_never_moves_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
