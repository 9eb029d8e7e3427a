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

/* A path that needs no tidying is copied whole, which one that starts with "/." never is. */
static void every_spelling_gives_the_same_with_a_dot_before_it(void **state)
{
    char dotted[] = "/./123456789abc";
    struct tw_buffer plain = {0}, out = {0};

    (void)state;
    for (unsigned spelling = 0; spelling < 531441 /* 3 to the 12th */; spelling++) {
        for (unsigned at = 3, rest = spelling; at < sizeof(dotted) - 1; at++, rest /= 3)
            dotted[at] = "x/."[rest % 3];
        assert_string_equal(lexical_path(&plain, NULL, NULL, dotted + 2),
                            lexical_path(&out, NULL, NULL, dotted));
    }
    tw_buffer_finish(&plain);
    tw_buffer_finish(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_worked_out_from_their_spelling),
        cmocka_unit_test(every_spelling_gives_the_same_with_a_dot_before_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
