#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "model/view.h"
#include "screen/markup.h"
#include <tracewire/sdk/text/describe.h>

#define ROWS 10000 /* more than two blocks */

static void add(struct store *store, struct tw_builder *builder, const char *text)
{
    struct tw_message *message = tw_build_finish(builder);
    struct tw_buffer parts[PART_COUNT] = {0};

    assert_non_null(message);
    markup_add(&parts[PART_COMMAND], STYLE_TEXT, text);
    assert_int_equal(store_add(store, message, parts), 0);
    tw_buffer_finish(&parts[PART_COMMAND]);
    tw_message_unref(message);
}

/* Its id is its row's number. */
static void add_exec(struct store *store, uint64_t parent, const char *text)
{
    tw_build_begin(store->builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    tw_build_recorded(store->builder, 0, store->end);
    tw_build_parent(store->builder, parent ? TW_LINK_SPAWN : TW_LINK_NONE, parent);
    tw_build_int(store->builder, TW_FIELD_RESULT, 0);
    tw_build_string(store->builder, TW_FIELD_FILENAME, text);
    add(store, store->builder, text);
}

static void build_every_kind_of_value(struct tw_builder *builder)
{
    tw_build_begin(builder, TW_CLASS_EVENT, "anything");
    tw_build_null(builder, "null");
    tw_build_bool(builder, "bool", 1);
    tw_build_int(builder, "int", INT64_MIN);
    tw_build_uint(builder, "uint", UINT64_MAX);
    tw_build_real(builder, "real", -0.25);
    tw_build_list(builder, "list");
    tw_build_bytes(builder, "", "a\0b", 3);
    tw_build_string(builder, "", "KEY=");
    tw_build_mark(builder, TW_REDACTED, "");
    tw_build_error(builder, "", "EFAULT");
    tw_build_map(builder, "");
    tw_build_close(builder);
    tw_build_close(builder);
    tw_build_mark(builder, TW_PARTIAL, "cut");
}

static void test_a_message_comes_back_as_it_went_in(void **state)
{
    const struct tw_message *messages[2];
    struct tw_buffer texts[2] = {0};
    struct store store;

    (void)state;
    assert_int_equal(store_init(&store, 0), 0);
    build_every_kind_of_value(store.builder);
    messages[0] = tw_build_finish(store.builder);
    build_every_kind_of_value(store.builder);
    add(&store, store.builder, "");
    messages[1] = store_message(&store, 1);
    assert_string_equal(tw_message_kind(messages[1]), "anything");
    for (int i = 0; i < 2; i++)
        tw_describe_value(&texts[i], tw_message_fields(messages[i]));
    assert_string_equal(tw_buffer_string(&texts[1]), tw_buffer_string(&texts[0]));
    for (int i = 0; i < 2; i++) {
        tw_buffer_finish(&texts[i]);
        tw_message_unref(messages[i]);
    }
    store_finish(&store);
}

static void test_rows_come_back_from_more_blocks_than_stay_unpacked(void **state)
{
    const uint64_t count = 100000;
    struct tw_buffer text = {0};
    struct store store;
    unsigned seed = 1;
    char name[32];

    (void)state;
    assert_int_equal(store_init(&store, count - 3000), 0);
    for (uint64_t id = 1; id <= count; id++) {
        snprintf(name, sizeof(name), "row %d", (int)id);
        add_exec(&store, 0, name);
        if (id % 500 == 0)
            store_text(&store, store.first, PART_COMMAND, &text);
    }
    for (int i = 0; i < 500; i++) {
        row_number number = store.first + rand_r(&seed) % (store.end - store.first);
        const struct tw_message *message = store_message(&store, number);
        const char *filename = NULL;

        snprintf(name, sizeof(name), "row %d", (int)number);
        tw_buffer_clear(&text);
        store_text(&store, number, PART_COMMAND, &text);
        assert_string_equal(tw_buffer_string(&text), name);
        tw_value_bytes(tw_message_get(message, TW_FIELD_FILENAME), &filename, NULL);
        assert_string_equal(filename, name);
        assert_int_equal(tw_message_id(message), number);
        tw_message_unref(message);
    }
    tw_buffer_finish(&text);
    store_finish(&store);
}

/* Every row comes once, right below its parent or one of that parent's descendants. */
static void check_tree(const struct view *view)
{
    const struct store *store = view->store;
    row_number before = 0, number;
    uint64_t count = 0;

    for (; (number = view_step(view, before, 1)); before = number) {
        row_number parent = store_row(store, number)->parent_id, above = before;

        assert_true(++count <= store->end - store->first);
        assert_int_equal(view_step(view, number, -1), before);
        while (above > parent && store_row(store, above))
            above = store_row(store, above)->parent_id;
        assert_true(above == parent || !store_row(store, parent));
    }
    assert_int_equal(count, store->end - store->first);
    assert_int_equal(view_step(view, 0, -1), before);
}

static void test_the_tree_and_the_matches_survive_eviction(void **state)
{
    struct store store;
    struct search search = {0};
    struct view view = {.store = &store, .search = &search, .tree = true};
    unsigned seed = 1;

    (void)state;
    assert_int_equal(store_init(&store, 60), 0);
    tw_buffer_add_string(&search.query, "third");
    search_restart(&search, 1U << PART_COMMAND);
    for (uint64_t id = 1; id <= ROWS; id++) {
        uint64_t distance = rand_r(&seed) % 80;

        add_exec(&store, distance && distance < id ? id - distance : 0, id % 3 ? "other" : "third");
        check_tree(&view);
        assert_int_equal(search_advance(&search, &store), 0);
        assert_int_equal(search_count(&search), id < 60 ? id / 3 : 20);
        assert_int_equal(search_match(&search, search_count(&search)), id - id % 3);
    }
    search_finish(&search);
    store_finish(&store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_message_comes_back_as_it_went_in),
        cmocka_unit_test(test_rows_come_back_from_more_blocks_than_stay_unpacked),
        cmocka_unit_test(test_the_tree_and_the_matches_survive_eviction),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
