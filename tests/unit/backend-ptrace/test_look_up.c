/* Which look-ups are certain enough to spare a tracee its second stop. */
#include "sys/look_up.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static struct path_argument path;

static bool is_certain(const struct view *view, const char *name)
{
    path.dirfd = AT_FDCWD;
    path.file = (struct file_name){.name = name};
    look_up_base(view, &path);
    return look_up(view, &path, true, R_OK);
}

static void only_what_is_the_same_for_every_process_is_certain(void **state)
{
    (void)state;
    char folder[] = "/tmp/tracewire-test-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0 && close(creat("file", 0600)) == 0);
    assert_true(symlink("file", "link") == 0 && symlink("/proc/self/fd/900", "own") == 0);
    struct view view = {open("/proc", O_PATH), open("/proc/self", O_PATH), .is_ours = true};

    assert_true(is_certain(&view, "file"));
    assert_int_equal(path.file.before, FILE_PRESENT);
    assert_null(path.file.real);
    assert_true(is_certain(&view, "file/below"));
    assert_int_equal(path.file.before, FILE_ABSENT);
    is_certain(&view, "link"); /* it is certain only if /tmp is no mount of its own */
    assert_string_equal(basename(path.file.real), "file");

    assert_false(is_certain(&view, "own"));
    assert_false(is_certain(&view, "/proc/self/status"));
    assert_false(is_certain(&view, "/proc/version"));
    view.is_ours = false;
    assert_false(is_certain(&view, "file"));
    assert_int_equal(path.file.before, FILE_PRESENT);

    assert_true(unlink("file") == 0 && unlink("link") == 0 && unlink("own") == 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_is_the_same_for_every_process_is_certain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
