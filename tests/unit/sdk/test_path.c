/* Look-up by dotted path. */
#include <tracewire/sdk.h>

#include <setjmp.h>

#include <cmocka.h>

static int make_exec(void **state)
{
    struct tw_builder *builder = tw_builder_create();

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    tw_build_pid(builder, 7);
    tw_build_string(builder, "filename", "/usr/bin/cc");
    tw_build_error(builder, "cwd", "EACCES");
    tw_build_list(builder, "env");
    tw_build_string(builder, NULL, "AB=1");
    tw_build_string(builder, NULL, "A=2=3");
    tw_build_string(builder, NULL, "KEY=");
    tw_build_mark(builder, TW_REDACTED, NULL);
    tw_build_close(builder);
    tw_build_list(builder, "fds");
    tw_build_map(builder, NULL);
    tw_build_int(builder, "fd", 3);
    tw_build_close(builder);
    tw_build_close(builder);
    tw_build_map(builder, "cred");
    tw_build_int(builder, "euid", 1000);
    tw_build_close(builder);
    *state = tw_build_finish(builder);
    tw_builder_destroy(builder);
    return *state ? 0 : -1;
}

static int free_exec(void **state)
{
    tw_message_unref(*state);
    return 0;
}

static void paths_give_text_and_a_state(void **state)
{
    static const struct {
        const char *path;
        int state;
        const char *text;
    } rows[] = {
        {"kind", TW_OK, "exec"},
        {"pid", TW_OK, "7"},
        {"program", TW_OK, "cc"},
        {"cred.euid", TW_OK, "1000"},
        {"cred", TW_OK, "{euid=1000}"},
        {"env.A", TW_OK, "2=3"},
        {"env.KEY", TW_REDACTED, "<redacted>"},
        {"fds[0].fd", TW_OK, "3"},
        {"fds.fd", TW_OK, "3"},
        {"cwd", TW_ERROR, ""},
        {"time_ns", TW_ABSENT, ""},
        {"env.ABC", TW_ABSENT, ""},
        {"fds[1].fd", TW_ABSENT, ""},
        {"cred.", TW_ERROR, ""},
        {"", TW_ERROR, ""},
        {"filename.x", TW_ABSENT, ""},
        {"parent.id", TW_ABSENT, ""},
        {"cre", TW_ABSENT, ""},
    };
    struct tw_buffer out = {0};

    for (size_t i = 0; i < TW_COUNT_OF(rows); i++) {
        tw_buffer_clear(&out);
        assert_int_equal(tw_path_text(*state, rows[i].path, &out), rows[i].state);
        assert_string_equal(tw_buffer_string(&out), rows[i].text);
    }
    tw_buffer_finish(&out);
}

static void paths_give_integers(void **state)
{
    int64_t number = 0;

    assert_int_equal(tw_path_int(*state, "cred.euid", &number), TW_OK);
    assert_int_equal(number, 1000);
    assert_int_equal(tw_path_int(*state, "pid", &number), TW_OK);
    assert_int_equal(tw_path_int(*state, "filename", &number), TW_WRONG_TYPE);
    assert_int_equal(tw_path_int(*state, "cred.uid", &number), TW_ABSENT);
    assert_int_equal(number, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_give_text_and_a_state),
        cmocka_unit_test(paths_give_integers),
    };

    return cmocka_run_group_tests(tests, make_exec, free_exec);
}
