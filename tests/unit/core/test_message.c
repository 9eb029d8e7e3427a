#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>

#include <tracewire/message.h>

static struct tw_message *build_sample(struct tw_builder *builder)
{
    tw_build_begin(builder, TW_CLASS_EVENT, "sample");
    tw_build_pid(builder, 7);
    tw_build_int(builder, "negative", INT64_MIN);
    tw_build_uint(builder, "large", UINT64_MAX);
    tw_build_uint(builder, "small", 3);
    tw_build_list(builder, "list");
    tw_build_bytes(builder, NULL, "a\0b", 3);
    tw_build_error(builder, NULL, "EFAULT");
    tw_build_string(builder, NULL, "12345678");
    tw_build_mark(builder, TW_PARTIAL, "a reason that is replaced");
    tw_build_mark(builder, TW_REDACTED, NULL);
    tw_build_close(builder);
    tw_build_mark(builder, TW_PARTIAL, "cut");
    tw_build_bool(builder, "last", 1);
    return tw_build_finish(builder);
}

static void check_list(const struct tw_value *list)
{
    const struct tw_value *item = tw_value_first(list);
    const char *data = NULL;
    size_t length = 0;

    assert_int_equal(tw_value_state(list), TW_PARTIAL);
    assert_string_equal(tw_value_reason(list), "cut");
    assert_int_equal(tw_value_count(list), 3);
    assert_int_equal(tw_value_bytes(item, &data, &length), TW_OK);
    assert_int_equal(length, 3);
    assert_memory_equal(data, "a\0b", 4);
    item = tw_value_next(item);
    assert_int_equal(tw_value_bytes(item, &data, &length), TW_ERROR);
    assert_string_equal(tw_value_reason(item), "EFAULT");
    item = tw_value_next(item);
    assert_int_equal(tw_value_bytes(item, &data, &length), TW_REDACTED);
    assert_string_equal(data, "12345678");
    assert_string_equal(tw_value_reason(item), "");
    assert_null(tw_value_next(item));
}

static void values_keep_their_states_when_copied(void **state)
{
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *message = build_sample(builder), *copy;

    (void)state;
    check_list(tw_message_get(message, "list"));
    tw_build_begin(builder, TW_CLASS_STATE, "copy");
    tw_build_copy(builder, "a key of another length", tw_message_fields(message));
    copy = tw_build_finish(builder);
    tw_message_unref(message);
    tw_message_unref(tw_message_ref(copy));
    check_list(tw_value_get(tw_message_get(copy, "a key of another length"), "list"));
    tw_message_unref(copy);
    tw_builder_destroy(builder);
}

static void a_default_never_passes_for_data(void **state)
{
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *message = build_sample(builder);
    int64_t number = 42;
    uint64_t natural = 42;

    (void)state;
    assert_int_equal(tw_message_time(message, &number), TW_ABSENT);
    assert_int_equal(tw_value_int(tw_message_get(message, "nothing"), &number), TW_ABSENT);
    assert_int_equal(tw_value_int(tw_message_get(message, "large"), &number), TW_WRONG_TYPE);
    assert_int_equal(tw_value_int(tw_message_get(message, "last"), &number), TW_WRONG_TYPE);
    assert_int_equal(tw_value_uint(tw_message_get(message, "negative"), &natural), TW_WRONG_TYPE);
    assert_int_equal(number, 42);
    assert_int_equal(natural, 42);
    assert_int_equal(tw_value_int(tw_message_get(message, "small"), &number), TW_OK);
    assert_int_equal(number, 3);
    assert_int_equal(tw_value_uint(tw_message_get(message, "large"), &natural), TW_OK);
    assert_true(natural == UINT64_MAX);
    tw_message_unref(message);
    tw_builder_destroy(builder);
}

static void trace_events_outlive_their_builder_in_any_order(void **state)
{
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *messages[1000];
    static const char text[3000] = "some are too large to share memory";
    const size_t count = sizeof(messages) / sizeof(void *);

    (void)state;
    for (size_t i = 0; i < count; i++) {
        tw_build_begin(builder, TW_CLASS_EVENT, "trace-event");
        tw_build_bytes(builder, "text", text, i * 3);
        messages[i] = tw_build_finish(builder);
    }
    tw_builder_destroy(builder);
    for (size_t step = 0; step < count; step++) {
        size_t i = step * 7 % count, length = 0;
        const char *data = NULL;

        assert_int_equal(tw_value_bytes(tw_message_get(messages[i], "text"), &data, &length),
                         TW_OK);
        assert_int_equal(length, i * 3);
        assert_memory_equal(data, text, length);
        tw_message_unref(messages[i]);
    }
}

static void expect_failure(struct tw_builder *builder, int error)
{
    assert_null(tw_build_finish(builder));
    assert_int_equal(errno, error);
    tw_build_begin(builder, TW_CLASS_EVENT, "next");
}

static void mistakes_are_reported_by_finish(void **state)
{
    struct tw_builder *builder = tw_builder_create();

    (void)state;
    tw_build_int(builder, "before begin", 1);
    expect_failure(builder, EINVAL);
    tw_build_close(builder);
    expect_failure(builder, EINVAL);
    tw_build_list(builder, "never closed");
    expect_failure(builder, EINVAL);
    tw_build_mark(builder, TW_PARTIAL, "of nothing");
    expect_failure(builder, EINVAL);
    tw_build_int(builder, NULL, 1);
    expect_failure(builder, EINVAL);
    tw_build_bytes(builder, "huge", "", SIZE_MAX);
    expect_failure(builder, E2BIG);
    for (int i = 0; i < TW_MAX_DEPTH; i++)
        tw_build_map(builder, "deep");
    expect_failure(builder, E2BIG);
    tw_builder_destroy(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_keep_their_states_when_copied),
        cmocka_unit_test(a_default_never_passes_for_data),
        cmocka_unit_test(trace_events_outlive_their_builder_in_any_order),
        cmocka_unit_test(mistakes_are_reported_by_finish),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
