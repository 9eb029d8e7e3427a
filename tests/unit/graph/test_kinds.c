/* The tables of tools and of their own files. */
#include <tracewire/sdk.h>

#include <setjmp.h>

#include <cmocka.h>

static void test_a_version_or_a_target_does_not_hide_a_tool(void **state)
{
    (void)state;
    assert_true(tw_tool_is("ninja-build", TW_TOOL_NINJA));
    assert_true(tw_tool_is("python3.11", TW_TOOL_INTERPRETER));
    assert_true(tw_tool_is("make-4.4.1", TW_TOOL_GNU_MAKE));
    assert_true(tw_tool_is("aarch64-linux-gnu-gcc-12", TW_TOOL_COMPILER));
    assert_true(tw_tool_is("rust-lld", TW_TOOL_COMPILER | TW_TOOL_LINKER));
    assert_true(tw_tool_is("b2", TW_TOOL_BUILD));
    assert_false(tw_tool_is("bmake", TW_TOOL_GNU_MAKE));
    assert_false(tw_tool_is("install-sh", TW_TOOL_SHELL));
    assert_false(tw_tool_is("python3-config", TW_TOOL_INTERPRETER));
    assert_false(tw_tool_is("", ~0U));
    assert_false(tw_tool_is("12", ~0U));
}

static void test_names_tell_a_tools_own_files(void **state)
{
    (void)state;
    assert_int_equal(tw_file_kind_by_name("/p/src/a.o"), TW_FILE_ORDINARY);
    assert_int_equal(tw_file_kind_by_name("/p/conf.d/compile/a.c"), TW_FILE_ORDINARY);
    assert_int_equal(tw_file_kind_by_name("/p/conftest.py"), TW_FILE_ORDINARY);
    assert_int_equal(tw_file_kind_by_name("/p/.a.o.cmd"), TW_FILE_NOTE);
    assert_int_equal(tw_file_kind_by_name("/p/libtool"), TW_FILE_HELPER);
    assert_int_equal(tw_file_kind_by_name("/p/.git/index.lock"), TW_FILE_STATE);
    assert_int_equal(tw_file_kind_by_name("/p/node_modules/.cache/x"), TW_FILE_CACHE);
    assert_true(tw_file_is_trial("conftest.c"));
    assert_true(tw_file_is_trial("/h/.cache/p/CMakeFiles/3.25.1/CompilerIdC/a.out"));
    assert_false(tw_file_is_trial("/p/CMakeFiles/app.dir/a.c.o"));
}

static void test_a_tag_shows_a_cache_unless_a_build_tool_made_it(void **state)
{
    (void)state;
    assert_int_equal(tw_file_kind_find_cache("mypy", "/bin/python3", "/p/x/CACHEDIR.TAG"), 1);
    assert_int_equal(tw_file_kind_find_cache("cargo", "/bin/cargo", "/p/target/CACHEDIR.TAG"), 0);
    assert_int_equal(tw_file_kind_find_cache("gcc", "/bin/ccache", "/p/store/a/b/stats"), 3);
    assert_int_equal(tw_file_kind_find_cache("cat", "/bin/cat", "/p/store/a/b/stats"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_version_or_a_target_does_not_hide_a_tool),
        cmocka_unit_test(test_names_tell_a_tools_own_files),
        cmocka_unit_test(test_a_tag_shows_a_cache_unless_a_build_tool_made_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
