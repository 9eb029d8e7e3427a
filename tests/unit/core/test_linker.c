#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <tracewire/names.h>

#include "flow/filter.h"
#include "flow/linker.h"

/* A recorded exec's id and parent, and what they must become. A recorded id of 0 is a live warning.
 */
struct step {
    uint64_t id, parent, new_id, new_parent;
};

static void replay(struct linker *linker, uint64_t last_id, const struct step *steps, size_t count)
{
    struct tw_builder *builder = tw_builder_create();

    for (const struct step *step = steps; step < steps + count; step++) {
        const char *kind = step->id ? TW_EVENT_EXEC : TW_EVENT_WARNING;
        struct tw_message *message;
        uint64_t parent = 0;
        const uint64_t *ids;
        size_t settled;

        tw_build_begin(builder, TW_CLASS_EVENT, kind);
        if (step->id)
            tw_build_recorded(builder, 0, step->id);
        if (step->parent) {
            tw_build_parent(builder, TW_LINK_SPAWN, step->parent);
            tw_build_settles(builder, step->parent);
        }
        message = tw_build_finish(builder);
        assert_int_equal(linker_apply(linker, &message, filter_bit(kind), &last_id), 0);
        assert_int_equal(tw_message_id(message), step->new_id);
        tw_message_parent(message, &parent);
        assert_int_equal(parent, step->new_parent);
        ids = tw_message_ids(message, &settled);
        assert_int_equal(settled ? ids[0] : 0, step->new_parent);
        tw_message_unref(message);
    }
    tw_builder_destroy(builder);
    linker_finish(linker);
}

static void a_lone_recording_keeps_its_ids_and_gaps(void **state)
{
    static const struct step steps[] = {{2, 0, 2, 0}, {7, 2, 7, 2}, {9, 8, 9, 8}, {0, 0, 10, 0}};

    (void)state;
    replay(&(struct linker){.keeps_ids = true}, 0, steps, 4);
}

static void beside_another_source_it_is_renumbered(void **state)
{
    static const struct step steps[] = {{2, 0, 51, 0}, {7, 2, 52, 51}, {9, 8, 53, 0}};

    (void)state;
    replay(&(struct linker){0}, 50, steps, 3);
}

static void an_id_that_is_taken_makes_no_wrong_link(void **state)
{
    static const struct step steps[] = {
        {1, 0, 1, 0}, {0, 0, 2, 0}, {2, 1, 3, 1}, {4, 2, 4, 3}, {5, 3, 5, 0},
    };

    (void)state;
    replay(&(struct linker){.keeps_ids = true}, 0, steps, 5);
}

/* Passes an event of pid 7, recorded unless its id is 0. Returns its `by`, or 0 for null. */
static uint64_t pass(struct linker *linker, uint64_t *last_id, const char *kind, uint64_t id,
                     int64_t by)
{
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *message;
    uint64_t result = 0;

    tw_build_begin(builder, TW_CLASS_EVENT, kind);
    tw_build_pid(builder, 7);
    tw_build_int(builder, TW_FIELD_BY, by);
    tw_build_int(builder, TW_FIELD_RESULT, 0);
    if (id)
        tw_build_recorded(builder, 0, id);
    message = tw_build_finish(builder);
    assert_int_equal(linker_apply(linker, &message, filter_bit(kind), last_id), 0);
    if (tw_value_uint(tw_message_get(message, TW_FIELD_BY), &result) != TW_OK)
        assert_int_equal(tw_value_type(tw_message_get(message, TW_FIELD_BY)), TW_TYPE_NULL);
    tw_message_unref(message);
    tw_builder_destroy(builder);
    return result;
}

static void by_names_the_running_program_and_is_renumbered(void **state)
{
    struct linker live = {0}, replayed = {0};
    uint64_t last_id = 0;

    (void)state;
    assert_int_equal(pass(&live, &last_id, TW_EVENT_FILE, 0, 0), 0);
    pass(&live, &last_id, TW_EVENT_EXEC, 0, 0);
    assert_int_equal(pass(&live, &last_id, TW_EVENT_STDERR, 0, 0), 2);
    pass(&replayed, &last_id, TW_EVENT_EXEC, 20, 0);
    assert_int_equal(pass(&replayed, &last_id, TW_EVENT_NETWORK, 21, 20), 4);
    assert_int_equal(pass(&replayed, &last_id, TW_EVENT_FILE, 22, 2), 0);
    linker_finish(&live);
    linker_finish(&replayed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_recording_keeps_its_ids_and_gaps),
        cmocka_unit_test(beside_another_source_it_is_renumbered),
        cmocka_unit_test(an_id_that_is_taken_makes_no_wrong_link),
        cmocka_unit_test(by_names_the_running_program_and_is_renumbered),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
