#include "failure.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/exec/exec_name.h>

#include <signal.h>

/* How many commands a script may run to tidy up before it passes on a child's status. */
#define MAX_CLEANUP_STEPS 4

struct family {
    uint32_t first_child;
    uint32_t next_sibling;
    bool explained;
};

struct finder {
    const struct tw_exec_tree *tree;
    struct family *families;     /* by process */
    TW_ARRAY(uint32_t) suspects; /* processes that are still to be followed down */
    struct failures *failures;
};

/* How likely it is that a child's failure caused its parent's. */
enum blame { BLAME_NONE, BLAME_POSSIBLE, BLAME_LIKELY, BLAME_SAME_STATUS };

/* The children that a process started as the program that it ended as, in order of their start. */
struct children {
    const struct tw_exec_process *parent;
    TW_ARRAY(uint32_t) list;
    bool is_shell, is_builder, keeps_going;
};

void failures_finish(struct failures *failures)
{
    TW_ARRAY_FINISH(&failures->list);
    TW_ARRAY_FINISH(&failures->others);
}

static const struct tw_exec_process *process_at(const struct finder *finder, uint32_t index)
{
    return &finder->tree->processes.items[index];
}

static bool asks_to_keep_going(const struct tw_exec_tree *tree, const struct tw_exec_node *node)
{
    struct tw_exec_list args = tw_exec_tree_list(tree, node->args);
    const char *flags = tw_exec_env_value(
        tw_exec_tree_text(tree, tw_exec_store_getenv(&tree->store, node->env, "MAKEFLAGS")));

    for (uint32_t i = 1; i < args.count; i++) {
        const char *arg = tw_exec_tree_text(tree, args.items[i]);

        if (strcmp(arg, "--keep-going") == 0 ||
            (arg[0] == '-' && arg[1 + strspn(arg + 1, "BLRSeinrstw")] == 'k'))
            return true;
    }
    /* make hands its one-letter options down as the first word. */
    return memchr(flags, 'k', strcspn(flags, " =")) && !tw_word_starts_with(flags, "--");
}

static int children_init(struct children *children, const struct finder *finder, uint32_t index)
{
    const struct tw_exec_process *parent = process_at(finder, index);
    const struct tw_exec_node *node = tw_exec_tree_node(finder->tree, parent->running);
    const char *program = tw_exec_tree_text(finder->tree, node->program);

    *children = (struct children){.parent = parent};
    children->is_builder = tw_word_is_in(program, "make gmake bmake ninja samu");
    children->keeps_going = children->is_builder && asks_to_keep_going(finder->tree, node);
    children->is_shell =
        tw_exec_name_is_shell(program) ||
        tw_exec_name_is_shell(tw_word_basename(tw_exec_tree_text(finder->tree, node->exe)));
    for (uint32_t at = finder->families[index].first_child; at;) {
        if (process_at(finder, at)->inherited == parent->running &&
            TW_ARRAY_ADD(&children->list, at) < 0)
            return -ENOMEM;
        at = finder->families[at].next_sibling;
    }
    return 0;
}

/* How many children were started after that time. */
static uint32_t count_later(const struct children *children, const struct finder *finder,
                            uint64_t time_ns)
{
    uint32_t low = 0, high = children->list.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (process_at(finder, children->list.items[middle])->start_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return children->list.count - low;
}

/* `overlapped` says whether a sibling was running when the child ended. */
static enum blame judge_child(const struct children *children, const struct tw_exec_process *child,
                              uint32_t later, bool overlapped)
{
    const struct tw_exec_process *parent = children->parent;
    bool same = child->exit_code == parent->exit_code && child->signal == parent->signal;

    /* A wrapper raises its child's fault again, but these come from outside, to everyone. */
    if (parent->signal)
        return same && later == 0 && parent->signal != SIGINT && parent->signal != SIGTERM &&
                       parent->signal != SIGHUP && parent->signal != SIGKILL
                   ? BLAME_SAME_STATUS
                   : BLAME_NONE;
    same |= child->signal && parent->exit_code - 128 == child->signal;
    if (child->signal == SIGPIPE && !same)
        return BLAME_NONE;
    if (children->is_builder)
        return later == 0                            ? BLAME_LIKELY
               : children->keeps_going || overlapped ? BLAME_POSSIBLE
                                                     : BLAME_NONE;
    if (later == 0)
        return same ? BLAME_SAME_STATUS : children->is_shell ? BLAME_POSSIBLE : BLAME_LIKELY;
    if (same && later <= MAX_CLEANUP_STEPS)
        return BLAME_POSSIBLE;
    return overlapped && !children->is_shell ? BLAME_POSSIBLE : BLAME_NONE;
}

struct verdict {
    uint32_t cause; /* a child process; 0 if the parent failed by itself */
    uint32_t last_failed;
    enum blame blame;
};

/*
 * Of children that the parent stopped after, the first to end made it stop. Of those that it went
 * on after, the last is the least likely to be a mere probe.
 */
static bool is_better_cause(const struct finder *finder, struct verdict best, uint32_t child,
                            enum blame blame)
{
    if (blame != best.blame || blame == BLAME_NONE)
        return blame > best.blame;
    return (process_at(finder, child)->end_ns < process_at(finder, best.cause)->end_ns) ==
           (blame > BLAME_POSSIBLE);
}

/* A build tool's other failed jobs become suspects of their own. */
static int find_cause(struct finder *finder, uint32_t index, struct verdict *verdict)
{
    struct children children;
    uint64_t busy_until_ns = 0;
    int error = children_init(&children, finder, index);

    *verdict = (struct verdict){0};
    for (uint32_t i = 0; error == 0 && i < children.list.count; i++) {
        uint32_t at = children.list.items[i];
        const struct tw_exec_process *child = process_at(finder, at);
        uint32_t later = count_later(&children, finder, child->end_ns);
        bool overlapped = busy_until_ns > child->start_ns || i + 1 + later < children.list.count;

        busy_until_ns = child->end_ns > busy_until_ns ? child->end_ns : busy_until_ns;
        if (!tw_exec_process_failed(child) || child->start_ns > children.parent->end_ns ||
            (child->end_ns > children.parent->end_ns && children.is_shell))
            continue;

        enum blame blame = judge_child(&children, child, later, overlapped);
        if (is_better_cause(finder, *verdict, at, blame))
            *verdict = (struct verdict){.cause = at, .blame = blame};
        if (children.is_builder && (blame == BLAME_LIKELY || children.keeps_going))
            error = TW_ARRAY_ADD(&finder->suspects, at);
        verdict->last_failed = at;
    }
    TW_ARRAY_FINISH(&children.list);
    return error;
}

/* The exec that stands for a process: its last, even if that one could not be run. */
static uint32_t last_exec(const struct tw_exec_process *process)
{
    return process->attempt ? process->attempt : process->running;
}

static int follow_failure(struct finder *finder, uint32_t root, struct failure *failure)
{
    struct verdict verdict = {.cause = root};

    *failure = (struct failure){0};
    while (verdict.cause) {
        const struct tw_exec_process *process = process_at(finder, verdict.cause);

        failure->process = verdict.cause;
        failure->culprit = last_exec(process);
        finder->families[verdict.cause].explained = true;
        if (tw_exec_tree_node(finder->tree, failure->culprit)->result != 0)
            return 0;
        if (find_cause(finder, verdict.cause, &verdict) < 0)
            return -ENOMEM;
        if (verdict.blame == BLAME_POSSIBLE)
            failure->doubt = process->running;
    }
    failure->passed = process_at(finder, verdict.last_failed)->attempt;
    return 0;
}

static int explain_root(struct finder *finder, uint32_t root)
{
    struct failures *failures = finder->failures;
    const struct tw_exec_process *process = process_at(finder, root);
    struct failure failure;

    failures->roots++;
    failures->unknown_roots += process->exit_code < 0 && !process->signal;
    if (!tw_exec_process_failed(process))
        return 0;
    if (follow_failure(finder, root, &failure) < 0 || TW_ARRAY_ADD(&failures->list, failure) < 0)
        return -ENOMEM;
    for (uint32_t i = 0; i < finder->suspects.count; i++) {
        uint32_t suspect = finder->suspects.items[i];

        if (!finder->families[suspect].explained &&
            (follow_failure(finder, suspect, &failure) < 0 ||
             TW_ARRAY_ADD(&failures->others, failure.culprit) < 0))
            return -ENOMEM;
    }
    finder->suspects.count = 0;
    return 0;
}

/* The command's process or, where there is none, each whose program has no parent in the trace. */
static bool is_root(const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_process *process = &tree->processes.items[index];
    uint32_t command = tree->sources.items[process->source].root;

    return process->attempt && (command ? index == command : !process->inherited);
}

int failures_find(struct failures *failures, const struct tw_exec_tree *tree)
{
    struct finder finder = {.tree = tree, .failures = failures};

    finder.families = calloc(tree->processes.count, sizeof(*finder.families));
    int error = finder.families ? 0 : -ENOMEM;
    for (uint32_t i = tree->processes.count - 1; error == 0 && i > 0; i--) {
        struct family *parent = &finder.families[tree->processes.items[i].parent];

        finder.families[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
    for (uint32_t i = 1; error == 0 && i < tree->processes.count; i++) {
        if (is_root(tree, i))
            error = explain_root(&finder, i);
        failures->harmless +=
            tw_exec_process_failed(&tree->processes.items[i]) && !finder.families[i].explained;
    }
    free(finder.families);
    TW_ARRAY_FINISH(&finder.suspects);
    return error;
}
