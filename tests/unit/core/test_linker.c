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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_recording_keeps_its_ids_and_gaps),
        cmocka_unit_test(beside_another_source_it_is_renumbered),
        cmocka_unit_test(an_id_that_is_taken_makes_no_wrong_link),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
