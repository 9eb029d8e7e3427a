#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lexical_path.h"

static void paths_are_worked_out_from_their_spelling(void **state)
{
    static const char *const cases[][4] = {
        /* root, base, name, result */
        {NULL, "/a/b", "c", "/a/b/c"},
        {NULL, "/a/b", "", "/a/b"},
        {NULL, "/", "c", "/c"},
        {NULL, NULL, "//x/./y//", "/x/y"},
        {NULL, "/a/b", "../../../c", "/c"},
        {NULL, "/a", "..", "/"},
        {NULL, "/a", ".../..x/.y", "/a/.../..x/.y"},
        {"/", "/a", "/../x", "/x"},
        {"/jail", "/elsewhere", "/etc", "/jail/etc"},
        {"/jail", "/jail/a", "../../x", "/jail/x"},
        {"/jail", "/out/side", "../x", "/out/x"},
    };
    struct tw_buffer out = {0};

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        assert_string_equal(lexical_path(&out, cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
    assert_null(lexical_path(&out, NULL, NULL, "relative"));
    assert_null(lexical_path(&out, NULL, "pipe:[1]", "relative"));
    assert_null(lexical_path(&out, NULL, "/a", NULL));
    tw_buffer_finish(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(paths_are_worked_out_from_their_spelling)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
