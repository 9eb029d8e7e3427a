#include "answers/failure/blame.h"

#include "answers/failure/make_option.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/exec/tools.h>
#include <tracewire/sdk/graph/file_kind.h>

#include <signal.h>

/* How many commands a script may run to tidy up before it passes on a child's status. */
#define MAX_CLEANUP_STEPS 4

/* The program or, for a shell, the script that it runs. */
static const char *script_of(const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    const char *program = tw_exec_tree_text(tree, node->program);

    return node->subject_is_path && tw_tool_is(program, TW_TOOL_SHELL)
               ? tw_word_basename(tw_exec_tree_text(tree, node->subject))
               : program;
}

bool blame_configures(const struct tw_exec_tree *tree, uint32_t node)
{
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, node)->args);

    for (uint32_t i = 1; i < args.count && i < 3; i++) {
        if (tw_word_is_in(tw_exec_tree_text(tree, args.items[i]),
                          "--build compile test install -E"))
            return false;
    }
    return tw_tool_is(script_of(tree, node), TW_TOOL_GENERATOR);
}

struct parent blame_describe_parent(const struct tw_exec_tree *tree,
                                    const struct tw_evidence *evidence, uint32_t process)
{
    struct parent parent = {.tree = tree};

    parent.process = &tree->processes.items[process];

    const struct tw_exec_node *node = tw_exec_tree_node(tree, parent.process->running);
    const char *program = tw_exec_tree_text(tree, node->program);
    const char *exe = tw_word_basename(tw_exec_tree_text(tree, node->exe));
    const char *script = script_of(tree, parent.process->running);
    struct tw_words words = tw_evidence_words(evidence, tree, parent.process->running);

    parent.is_shell = tw_tool_is(program, TW_TOOL_SHELL) || tw_tool_is(exe, TW_TOOL_SHELL);
    /* A makefile can be a program, as debian/rules is. */
    parent.is_make = tw_tool_is(program, TW_TOOL_GNU_MAKE) || tw_tool_is(exe, TW_TOOL_GNU_MAKE);
    parent.is_builder = parent.is_make || tw_tool_is(program, TW_TOOL_RULES);
    parent.keeps_going =
        parent.is_builder && tw_make_has_option(tree, parent.process->running, 'k', "--keep-going");
    parent.configures = strcmp(script, "configure") == 0;
    parent.only_wraps = tw_tool_is(script, TW_TOOL_HELPER | TW_TOOL_LAUNCHER);
    parent.is_script = !parent.is_shell && tw_tool_is(exe, TW_TOOL_INTERPRETER);
    /* A build tool's standard output is that of its jobs. */
    parent.message =
        words.is_stdout && (parent.is_builder || !tw_words_complain(words)) ? "" : words.text;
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
            (tw_file_kind_by_name(arg) == TW_FILE_TRIAL || tw_word_starts_with(arg, "cmTC_")))
            return true;
    }
    return tw_file_kind_by_name(tw_exec_tree_text(tree, node->cwd)) == TW_FILE_TRIAL;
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

static enum blame blame_job(const struct parent *parent, const struct child *child)
{
    const char *message = parent->message ? parent->message : "";

    if (parent->is_make && ((*message && !make_reports(message, child->process)) ||
                            is_shell_function(parent, child->process)))
        return BLAME_NONE;
    if (strstr(message, "ninja: error:") && !strstr(message, "subcommand failed"))
        return BLAME_NONE;
    /* Only its message would tell whether make ignored the error, as it does after `-rm`. */
    if (child->later == 0)
        return parent->is_make && !parent->message && child->is_small_tool ? BLAME_POSSIBLE
                                                                           : BLAME_LIKELY;
    return parent->keeps_going || child->overlapped ? BLAME_POSSIBLE : BLAME_NONE;
}

/* As ccache does with what the compiler said. */
static bool repeats_child(const struct parent *parent, const struct child *child)
{
    const char *error = tw_words_find_error(child->message), *line = error ? error : child->message;

    return *line && *line != '\n' &&
           memmem(parent->message, strlen(parent->message), line, strcspn(line, "\n"));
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

static enum blame blame_by_timing(const struct parent *parent, const struct child *child, bool same)
{
    if (child->later == 0)
        return same ? BLAME_SAME_STATUS : parent->is_shell ? BLAME_POSSIBLE : BLAME_LIKELY;
    if (same && child->later <= MAX_CLEANUP_STEPS)
        return BLAME_POSSIBLE;
    return child->overlapped && !parent->is_shell ? BLAME_POSSIBLE : BLAME_NONE;
}

/* A script that repeats a child's error, or fails without a word after it, passes that on. */
static enum blame blame_by_words(const struct parent *parent, const struct child *child)
{
    if (!*child->message)
        return BLAME_NONE;
    if (parent->only_wraps && child->later_programs == 0)
        return BLAME_SAME_STATUS;
    if (!parent->message || !tw_words_find_error(child->message))
        return BLAME_NONE;
    if (repeats_child(parent, child))
        return BLAME_LIKELY;
    if (!parent->is_shell || *parent->message)
        return BLAME_NONE;
    return child->later_programs == 0 && child->later <= MAX_CLEANUP_STEPS ? BLAME_LIKELY
                                                                           : BLAME_POSSIBLE;
}

static bool cannot_be_cause(const struct parent *parent, const struct child *child, bool same)
{
    int status = parent->process->exit_code;

    /* With these, the shell could not find or run a command, which leaves no exec to blame. */
    return parent->configures || (parent->is_shell && !same && (status == 126 || status == 127)) ||
           (blame_is_probe(parent->tree, child->process->attempt) && !parent->is_shell &&
            !blame_is_probe(parent->tree, parent->process->running));
}

enum blame blame_child(const struct parent *parent, const struct child *child)
{
    const struct tw_exec_process *process = parent->process, *failed = child->process;
    bool same = failed->exit_code == process->exit_code && failed->signal == process->signal;

    /* A wrapper raises its child's fault again. */
    if (process->signal)
        return same && child->later == 0 ? BLAME_SAME_STATUS : BLAME_NONE;
    same |= failed->signal && process->exit_code - 128 == failed->signal;
    if (failed->signal == SIGPIPE && !same)
        return BLAME_NONE;
    if (parent->is_builder)
        return blame_job(parent, child);
    if (cannot_be_cause(parent, child, same))
        return BLAME_NONE;

    enum blame blame = blame_by_timing(parent, child, same),
               by_words = blame_by_words(parent, child);
    if (by_words == BLAME_SAME_STATUS || by_words > blame)
        return by_words;
    if (blame == BLAME_NONE || (!parent->message && !parent->is_script))
        return blame;
    if (!parent->message)
        return BLAME_POSSIBLE;
    if (!*parent->message || repeats_child(parent, child) ||
        mentions_child(parent, tw_exec_tree_node(parent->tree, failed->attempt)))
        return blame;
    return same && (parent->is_shell || *child->message) ? BLAME_POSSIBLE : BLAME_UNLIKELY;
}
