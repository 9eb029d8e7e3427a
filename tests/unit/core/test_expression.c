/* Expressions, on one event. */
#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/select.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int make_exec(void **state)
{
    static const char script[] = "cc -DKEY=" TW_REDACTED_MARK " a.c";
    struct tw_builder *builder = tw_builder_create();

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    tw_build_string(builder, "filename", "/usr/bin/cc1");
    tw_build_int(builder, "result", -2);
    tw_build_int(builder, "took_ns", 90000000000);
    tw_build_error(builder, "cwd", "EACCES");
    tw_build_redacted(builder, "script", script, sizeof(script) - 1, "");
    tw_build_list(builder, "argv");
    tw_build_string(builder, NULL, "-c");
    tw_build_string(builder, NULL, "file12.c");
    tw_build_string(builder, NULL, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab");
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

static void each_holds_or_does_not(void **state)
{
    static const struct {
        const char *text;
        int holds;
    } rows[] = {
        {"program == cc1", 1},
        {"result < 0 && result != -2", 0},
        {"program == cc || result == -2 && argv == -c", 1},
        {"(program == cc1 || result == 0) && argv == -o", 0},
        {"argv != -c", 1},
        {"!(argv == -c)", 0},
        {"argv[1] ~ *.c", 1},
        {"argv =~ 'file\\d+\\.c$'", 1},
        {"argv =~ '^(a+)+c|b$'", 1},
        {"argv =~ '^(a+)+$'", 0},
        {"took_ns == 1.5m", 1},
        {"took_ns > 1h", 0},
        {"cwd", 1},
        {"cwd != /", 0},
        {"absent != 1", 0},
        {"script ~ '* a.c'", 1},
        {"script != x", 0},
    };

    for (size_t i = 0; i < TW_COUNT_OF(rows); i++) {
        struct tw_expression *expression = tw_expression_create(rows[i].text, NULL);

        if (!expression || tw_expression_test(expression, *state) != rows[i].holds)
            fail_msg("%s", rows[i].text);
        tw_expression_destroy(expression);
    }
}

static void a_mistake_has_its_place(void **state)
{
    static const struct {
        const char *text;
        unsigned offset;
    } rows[] = {{"program = cc1", 8}, {"a == 1 &&", 9}, {"a =~ '('", 5}};
    struct tw_syntax_error error;

    (void)state;
    for (size_t i = 0; i < TW_COUNT_OF(rows); i++) {
        assert_null(tw_expression_create(rows[i].text, &error));
        assert_int_equal(error.offset, rows[i].offset);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_holds_or_does_not),
        cmocka_unit_test(a_mistake_has_its_place),
    };

    return cmocka_run_group_tests(tests, make_exec, free_exec);
}
