#include "blame.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/exec/exec_name.h>

#include <signal.h>

/* How many commands a script may run to tidy up before it passes on a child's status. */
#define MAX_CLEANUP_STEPS 4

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

struct parent blame_describe_parent(const struct tw_exec_tree *tree,
                                    const struct messages *messages, uint32_t process)
{
    struct parent parent = {.tree = tree, .messages = messages};

    parent.process = &tree->processes.items[process];

    const struct tw_exec_node *node = tw_exec_tree_node(tree, parent.process->running);
    const char *program = tw_exec_tree_text(tree, node->program);
    const char *exe = tw_word_basename(tw_exec_tree_text(tree, node->exe));
    struct tw_exec_name name = tw_exec_tree_name(tree, parent.process->running);
    const char *subject = name.text + name.program_length;

    parent.message = messages_text(messages, tree, parent.process->running);
    parent.is_make = tw_word_is_in(program, "make gmake");
    parent.is_builder = parent.is_make || tw_word_is_in(program, "bmake ninja samu");
    parent.keeps_going = parent.is_builder && asks_to_keep_going(tree, node);
    parent.is_shell = tw_exec_name_is_shell(program) || tw_exec_name_is_shell(exe);
    parent.configures = strcmp(program, "configure") == 0 ||
                        (parent.is_shell && strcmp(subject, " configure") == 0);
    parent.is_script = tw_word_starts_with(exe, "python") || tw_word_starts_with(exe, "perl") ||
                       tw_word_starts_with(exe, "ruby") || strcmp(exe, "node") == 0;
    return parent;
}

bool blame_was_stopped(const struct tw_exec_process *process)
{
    int32_t signal = process->signal;

    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGKILL ||
           signal == SIGQUIT || signal == SIGALRM;
}

bool blame_is_probe(const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    struct tw_exec_list args = tw_exec_tree_list(tree, node->args);

    for (uint32_t i = 1; i < args.count; i++) {
        const char *arg = tw_exec_tree_text(tree, args.items[i]);

        if (!strchr(arg, ' ') &&
            (tw_exec_name_is_probe_path(arg) || tw_word_starts_with(arg, "cmTC_")))
            return true;
    }
    return tw_exec_name_is_probe_path(tw_exec_tree_text(tree, node->cwd));
}

/* Before version 4.4, make raises MAKELEVEL for a recipe but not for $(shell). */
static bool is_shell_function(const struct parent *parent, const struct tw_exec_process *child)
{
    const struct tw_exec_tree *tree = parent->tree;
    const struct tw_exec_node *first = tw_exec_tree_node(tree, child->attempt);

    while (first->link == TW_LINK_BECOME)
        first = tw_exec_tree_node(tree, first->parent);

    struct tw_exec_list env = tw_exec_tree_list(tree, first->env);
    uint32_t own = tw_exec_tree_node(tree, parent->process->running)->env;
    return env.count > 0 && tw_exec_env_is_whole(env) &&
           tw_exec_store_getenv(&tree->store, first->env, "MAKELEVEL") ==
               tw_exec_store_getenv(&tree->store, own, "MAKELEVEL");
}

/* In any language, make says "*** [TARGET] Error 1" of a recipe that stopped it. */
static bool make_reports(const char *message, const struct tw_exec_process *child)
{
    for (const char *at = message; (at = strstr(at, "*** [")); at++) {
        const char *end = at + strcspn(at, "\n"), *digits = end;

        while (digits[-1] >= '0' && digits[-1] <= '9')
            digits--;
        if (digits == end || strtol(digits, NULL, 10) == child->exit_code)
            return true;
    }
    return false;
}

static enum blame blame_job(const struct parent *parent, const struct tw_exec_process *child,
                            uint32_t later, bool overlapped)
{
    const char *message = parent->message ? parent->message : "";

    if (parent->is_make &&
        (*message ? !make_reports(message, child) : is_shell_function(parent, child)))
        return BLAME_NONE;
    if (strstr(message, "ninja: error:") && !strstr(message, "subcommand failed"))
        return BLAME_NONE;
    if (later == 0)
        return BLAME_LIKELY;
    return parent->keeps_going || overlapped ? BLAME_POSSIBLE : BLAME_NONE;
}

/* Whether the parent's message speaks of this child, or of some command that failed. */
static bool mentions_child(const struct parent *parent, const struct tw_exec_node *child)
{
    static const char *const phrases[] = {
        "exit status", "exit code",      "exited with", "non-zero",          "nonzero",
        "error code",  "command failed", "signal",      "could not compile",
    };
    const char *program = tw_exec_tree_text(parent->tree, child->program);

    for (size_t i = 0; i < TW_COUNT_OF(phrases); i++) {
        if (strcasestr(parent->message, phrases[i]))
            return true;
    }
    /* go prints what its tools said in place of a message of its own. */
    return (strlen(program) > 2 && strstr(parent->message, program)) ||
           strstr(tw_exec_tree_text(parent->tree, child->filename), "/pkg/tool/");
}

static enum blame blame_by_timing(const struct parent *parent, bool same, uint32_t later,
                                  bool overlapped)
{
    if (later == 0)
        return same ? BLAME_SAME_STATUS : parent->is_shell ? BLAME_POSSIBLE : BLAME_LIKELY;
    if (same && later <= MAX_CLEANUP_STEPS)
        return BLAME_POSSIBLE;
    return overlapped && !parent->is_shell ? BLAME_POSSIBLE : BLAME_NONE;
}

enum blame blame_child(const struct parent *parent, const struct tw_exec_process *child,
                       uint32_t later, bool overlapped)
{
    const struct tw_exec_process *process = parent->process;
    bool same = child->exit_code == process->exit_code && child->signal == process->signal;

    /* A wrapper raises its child's fault again. */
    if (process->signal)
        return same && later == 0 ? BLAME_SAME_STATUS : BLAME_NONE;
    same |= child->signal && process->exit_code - 128 == child->signal;
    if (child->signal == SIGPIPE && !same)
        return BLAME_NONE;
    if (parent->is_builder)
        return blame_job(parent, child, later, overlapped);
    if (parent->configures || (blame_is_probe(parent->tree, child->attempt) && !parent->is_shell &&
                               !blame_is_probe(parent->tree, process->running)))
        return BLAME_NONE;
    /* The shell could not find or run a command, which leaves no exec to blame. */
    if (parent->is_shell && !same && (process->exit_code == 126 || process->exit_code == 127))
        return BLAME_NONE;

    enum blame blame = blame_by_timing(parent, same, later, overlapped);
    const char *own = messages_text(parent->messages, parent->tree, child->running);
    if (blame == BLAME_NONE || (!parent->message && !parent->is_script))
        return blame;
    if (!parent->message)
        return BLAME_POSSIBLE;
    if (!*parent->message ||
        mentions_child(parent, tw_exec_tree_node(parent->tree, child->attempt)))
        return blame;
    return same && (parent->is_shell || (own && *own)) ? BLAME_POSSIBLE : BLAME_UNLIKELY;
}
