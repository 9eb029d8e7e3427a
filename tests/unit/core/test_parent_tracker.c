#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include <tracewire/message.h>

#include "flow/parent_tracker.h"

#define STEPS 3000
#define PIDS  200 /* few, so that they are reused */

/* The model keeps the whole history, and answers by reading it backwards. */
struct fact {
    enum { FORK, EXEC, FAILED_EXEC, EXIT } what;
    int32_t pid;
    int32_t parent;
};

static uint64_t id_of(int step)
{
    return (uint64_t)step + 1;
}

static struct parent_link model_link(const struct fact *history, int now, int32_t pid)
{
    int kind = TW_LINK_BECOME;

    for (int step = now - 1; step >= 0; step--) {
        if (history[step].pid != pid)
            continue;
        if (history[step].what == EXEC)
            return (struct parent_link){kind, id_of(step)};
        if (history[step].what == EXIT)
            break;
        if (history[step].what == FORK) {
            kind = TW_LINK_SPAWN;
            pid = history[step].parent;
        }
    }
    return (struct parent_link){TW_LINK_NONE, 0};
}

static void check_execs(const struct parent_tracker *tracker, const struct fact *history, int now)
{
    size_t count;
    const uint64_t *ids = parent_tracker_execs(tracker, history[now].pid, &count);

    for (int step = now - 1; step >= 0; step--) {
        if (history[step].pid != history[now].pid)
            continue;
        if (history[step].what == FORK || history[step].what == EXIT)
            break;
        assert_true(count > 0);
        assert_int_equal(ids[--count], id_of(step));
    }
    assert_int_equal(count, 0);
}

static void apply(struct parent_tracker *tracker, const struct fact *history, int now)
{
    const struct fact *fact = &history[now];
    struct parent_link link, expected = model_link(history, now, fact->pid);

    if (fact->what == FORK) {
        assert_int_equal(parent_tracker_fork(tracker, fact->parent, fact->pid), 0);
    } else if (fact->what == EXIT) {
        check_execs(tracker, history, now);
        parent_tracker_exit(tracker, fact->pid);
    } else {
        assert_int_equal(
            parent_tracker_exec(tracker, fact->pid, id_of(now), fact->what == EXEC, &link), 0);
        assert_int_equal(link.kind, expected.kind);
        assert_int_equal(link.id, expected.id);
    }
}

/* A fork onto a live pid stands for a lost exit, and an exec by a dead one for a lost fork. */
static void agrees_with_the_model_on_random_trees(void **state)
{
    static struct fact history[STEPS];

    (void)state;
    for (unsigned tree = 1; tree <= 100; tree++) {
        struct parent_tracker tracker = {0};
        unsigned seed = tree;
        int pids = 2 + (int)tree * PIDS / 100;

        for (int step = 0; step < STEPS; step++) {
            history[step].what = rand_r(&seed) % 4;
            history[step].pid = rand_r(&seed) % pids;
            history[step].parent = (history[step].pid + 1 + rand_r(&seed) % (pids - 1)) % pids;
            apply(&tracker, history, step);
        }
        for (int32_t pid = 0; pid < pids; pid++)
            parent_tracker_exit(&tracker, pid);
        assert_int_equal(tracker.processes.count, 0);
        parent_tracker_finish(&tracker);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_model_on_random_trees),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
