/* The graph that a build file declares, and reading it from what the tools print. */
#include "answers/build/parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define TARGETS 40

static void feed(struct parser *parser, parse_line *parse, const char *text)
{
    char *copy = strdup(text);

    for (char *rest = copy; rest;)
        parse(parser, strsep(&rest, "\n"));
    free(copy);
}

static struct graph read_make(const char *version, const char *rules)
{
    struct graph graph = {0};
    struct parser parser = {.graph = &graph};

    feed(&parser, parse_make_line, version);
    feed(&parser, parse_make_line, "# Make data base, printed on\nCURDIR := /p\n# Files");
    feed(&parser, parse_make_line, rules);
    feed(&parser, parse_make_line, "\n# files hash-table stats");
    assert_true(parser.is_whole);
    parser_finish(&parser);
    return graph;
}

static uint32_t named(struct graph *graph, const char *name)
{
    return graph_add_target(graph, name, strlen(name));
}

static bool orders(struct graph *graph, const char *earlier, const char *later)
{
    return graph_orders(graph, named(graph, earlier), named(graph, later));
}

/* Searches are resumed and remembered, so they are asked in random order as the graph grows. */
static void test_searches_agree_with_the_transitive_closure(void **state)
{
    bool reaches[2][TARGETS + 1][TARGETS + 1] = {0};
    struct graph graph = {0};
    unsigned seed = 1;
    char name[16];

    (void)state;
    for (int i = 1; i <= TARGETS; i++) {
        graph_add_target(&graph, name, snprintf(name, sizeof(name), "t%d", i));
        reaches[REBUILDS][i][i] = reaches[ORDERS][i][i] = true;
    }
    for (int edges = 0; edges < 3 * TARGETS; edges++) {
        int from = 1 + rand_r(&seed) % TARGETS, to = 1 + rand_r(&seed) % TARGETS;
        enum edge_kind kind = rand_r(&seed) % (EDGE_ALIAS + 1);

        graph_add_edge(&graph, from, to, kind);
        for (int i = 0; i < 2 * TARGETS * TARGETS; i++) {
            int relation = i % 2, a = 1 + i / 2 % TARGETS, b = 1 + i / 2 / TARGETS;

            if (kind != (relation == ORDERS ? EDGE_DISCOVERED : EDGE_ORDER_ONLY))
                reaches[relation][a][b] |= reaches[relation][a][from] && reaches[relation][to][b];
        }
        for (int i = 0; i < 2000; i++) {
            int relation = rand_r(&seed) % 2, a = 1 + rand_r(&seed) % TARGETS,
                b = 1 + rand_r(&seed) % TARGETS;

            assert_int_equal(graph_reaches(&graph, a, b, relation), reaches[relation][a][b]);
        }
    }
    graph_finish(&graph);
}

static void test_wait_orders_all_that_its_two_sides_need(void **state)
{
    struct graph graph =
        read_make("# GNU Make 4.4.1", "all: a b .WAIT c d .WAIT e\n\nc: c1\n\na: a1");

    (void)state;
    assert_true(orders(&graph, "a1", "c1"));
    assert_true(orders(&graph, "b", "e"));
    assert_false(orders(&graph, "a", "b"));
    assert_false(orders(&graph, "c", "d"));
    assert_false(orders(&graph, "c", "a"));
    graph_finish(&graph);
}

static void test_notparallel_with_a_prerequisite_depends_on_the_version(void **state)
{
    const char *rules = ".NOTPARALLEL: one\n\none: a b\n\ntwo: c d";
    struct graph old = read_make("# GNU Make 4.3", rules), new = read_make("# GNU Make 4.4", rules);

    (void)state;
    assert_true(orders(&old, "c", "d"));
    assert_true(orders(&new, "a", "b"));
    assert_false(orders(&new, "c", "d"));
    graph_finish(&old);
    graph_finish(&new);
}

static void test_the_edges_of_a_depfile_of_kbuild_order_nothing(void **state)
{
    struct graph graph = read_make("", "a.o: a.c a.c gen.h");
    struct parser parser = {.graph = &graph, .demotes = named(&graph, "a.o")};

    (void)state;
    feed(&parser, parse_depfile_line,
         "cmd_a.o := cc a.c\n\ndeps_a.o := \\\n  a.c \\\n  gen.h \\\n\na.o: $(deps_a.o)\n");
    assert_true(orders(&graph, "a.c", "a.o"));
    assert_false(orders(&graph, "gen.h", "a.o"));
    assert_true(graph_reaches(&graph, parser.demotes, named(&graph, "gen.h"), REBUILDS));
    parser_finish(&parser);
    graph_finish(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_searches_agree_with_the_transitive_closure),
        cmocka_unit_test(test_wait_orders_all_that_its_two_sides_need),
        cmocka_unit_test(test_notparallel_with_a_prerequisite_depends_on_the_version),
        cmocka_unit_test(test_the_edges_of_a_depfile_of_kbuild_order_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
