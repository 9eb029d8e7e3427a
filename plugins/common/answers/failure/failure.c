#include "answers/failure/failure.h"

#include "answers/failure/blame.h"
#include "answers/failure/stall.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <signal.h>

/* How many of the latest tolerated failures are checked for a bearing on the one that counted. */
#define MAX_EARLIER 64

struct family {
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t speaker;  /* its exec, or else the last below it, that failed and said something */
    uint32_t programs; /* how many of its later siblings, and it, ran more than a small tool */
    bool runs_program; /* it or a subshell of it did */
    bool is_trial;     /* it is below a program that tries the compiler out */
    bool explained;
};

struct finder {
    const struct tw_exec_tree *tree;
    const struct tw_evidence *evidence;
    struct family *families;     /* by process */
    TW_ARRAY(uint32_t) suspects; /* processes that are still to be followed down */
    TW_ARRAY(uint32_t) children; /* that one process started as its last program, in order */
    struct tw_failures *failures;
};

struct verdict {
    uint32_t cause; /* a child process; 0 if the parent failed by itself */
    uint32_t last_failed;
    enum blame blame;
};

void tw_failures_finish(struct tw_failures *failures)
{
    TW_ARRAY_FINISH(&failures->list);
    TW_ARRAY_FINISH(&failures->others);
    TW_ARRAY_FINISH(&failures->tolerated);
}

static const struct tw_exec_process *process_at(const struct finder *finder, uint32_t index)
{
    return &finder->tree->processes.items[index];
}

static const char *words_of(const struct finder *finder, uint32_t node)
{
    const char *text = tw_evidence_words(finder->evidence, finder->tree, node).text;

    return text ? text : "";
}

static bool has_role(const struct finder *finder, uint32_t node, unsigned roles)
{
    return tw_tool_is(
        tw_exec_tree_text(finder->tree, tw_exec_tree_node(finder->tree, node)->program), roles);
}

/* `(exit $status)` only hands on the status of the command before it. */
static bool echoes_status(const struct finder *finder, uint32_t index, uint32_t before)
{
    const struct tw_exec_process *process = process_at(finder, index),
                                 *failed = process_at(finder, before);

    return !process->attempt && !finder->families[index].first_child && process->exit_code > 0 &&
           process->exit_code == (failed->signal ? 128 + failed->signal : failed->exit_code);
}

static int list_children(struct finder *finder, uint32_t index)
{
    uint32_t before = 0;

    finder->children.count = 0;
    for (uint32_t at = finder->families[index].first_child; at;
         at = finder->families[at].next_sibling) {
        if (process_at(finder, at)->inherited != process_at(finder, index)->running ||
            (before && echoes_status(finder, at, before)))
            continue;
        if (TW_ARRAY_ADD(&finder->children, at) < 0)
            return -ENOMEM;
        before = at;
    }
    return 0;
}

/* How many children were started after that time. */
static uint32_t count_later(const struct finder *finder, uint64_t time_ns)
{
    uint32_t low = 0, high = finder->children.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (process_at(finder, finder->children.items[middle])->start_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return finder->children.count - low;
}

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

/*
 * A script that notes each failure and exits at its end, as Automake's loop does under make -k, has
 * a status of its own. Its first failure is then the cause, and may well have brought the others.
 */
static int prefer_first(struct finder *finder, const struct parent *parent, struct verdict *verdict)
{
    int status = process_at(finder, verdict->cause)->exit_code;
    uint32_t first = 0;

    if (!parent->is_shell || !verdict->cause || verdict->blame < BLAME_POSSIBLE ||
        status == parent->process->exit_code)
        return 0;
    for (uint32_t i = 0; i < finder->children.count; i++) {
        uint32_t at = finder->children.items[i];
        struct tw_words words =
            tw_evidence_words(finder->evidence, finder->tree, finder->families[at].speaker);

        if (process_at(finder, at)->exit_code != status || !words.text || words.is_hidden ||
            !tw_words_find_error(words.text))
            continue;
        if (first && TW_ARRAY_ADD(&finder->suspects, at) < 0)
            return -ENOMEM;
        first = first ? first : at;
    }
    verdict->cause = first && first < verdict->cause ? first : verdict->cause;
    return 0;
}

/* A build tool's other failed jobs become suspects of their own. */
static int find_cause(struct finder *finder, uint32_t index, struct verdict *verdict)
{
    struct parent parent = blame_describe_parent(finder->tree, finder->evidence, index);
    uint64_t busy_until_ns = 0;

    for (uint32_t i = 0; i < finder->children.count; i++) {
        uint32_t at = finder->children.items[i];
        const struct tw_exec_process *process = process_at(finder, at);
        struct child child = {process, .later = count_later(finder, process->end_ns)};
        uint32_t next = finder->children.count - child.later;

        child.overlapped = busy_until_ns > process->start_ns || i + 1 < next;
        busy_until_ns = process->end_ns > busy_until_ns ? process->end_ns : busy_until_ns;
        if (!tw_exec_process_failed(process) || process->start_ns > parent.process->end_ns ||
            (process->end_ns > parent.process->end_ns && parent.is_shell))
            continue;
        child.is_small_tool = !finder->families[at].runs_program;
        child.message = words_of(finder, finder->families[at].speaker);
        child.later_programs =
            child.later ? finder->families[finder->children.items[next]].programs : 0;

        enum blame blame = blame_child(&parent, &child);
        if (is_better_cause(finder, *verdict, at, blame))
            *verdict = (struct verdict){.cause = at, .blame = blame};
        if (finder->families[at].speaker || !finder->families[verdict->last_failed].speaker)
            verdict->last_failed = at;
        if (parent.is_builder && blame && (blame == BLAME_LIKELY || parent.keeps_going) &&
            TW_ARRAY_ADD(&finder->suspects, at) < 0)
            return -ENOMEM;
    }
    return prefer_first(finder, &parent, verdict);
}

/* The children that were running when a process was stopped. The oldest is the cause. */
static int find_running(struct finder *finder, uint32_t index, uint64_t stopped_ns,
                        struct verdict *verdict)
{
    for (uint32_t i = 0; i < finder->children.count; i++) {
        uint32_t at = finder->children.items[i];
        const struct tw_exec_process *child = process_at(finder, at);
        bool ended_with_it = (blame_was_stopped(child) ||
                              child->exit_code == 128 + process_at(finder, index)->signal) &&
                             count_later(finder, child->end_ns) == 0;

        if (child->start_ns > stopped_ns ||
            (child->ended && child->end_ns <= stopped_ns && !ended_with_it))
            continue;
        if (!verdict->cause)
            *verdict = (struct verdict){.cause = at, .blame = BLAME_LIKELY};
        else if (TW_ARRAY_ADD(&finder->suspects, at) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* The exec that stands for a process: its last, even if that one could not be run. */
static uint32_t last_exec(const struct tw_exec_process *process)
{
    return process->attempt ? process->attempt : process->running;
}

/* A tool that says nothing, or says it in JSON as rustc does, leaves that to a program above. */
static uint32_t find_speaker(const struct finder *finder, uint32_t culprit)
{
    for (uint32_t at = culprit; at; at = tw_exec_tree_node(finder->tree, at)->parent) {
        const char *text = words_of(finder, at);

        if (*text && !tw_word_starts_with(text, "{\""))
            return at;
    }
    return culprit;
}

static int follow_failure(struct finder *finder, uint32_t root, struct tw_failure *failure)
{
    struct verdict verdict = {.cause = root};
    uint32_t stopped = 0;

    *failure = (struct tw_failure){0};
    while (verdict.blame != BLAME_UNLIKELY && verdict.cause) {
        uint32_t index = verdict.cause;
        const struct tw_exec_process *process = process_at(finder, index);

        failure->process = index;
        failure->culprit = failure->speaker = last_exec(process);
        failure->stopped = stopped;
        finder->families[index].explained = true;
        if (tw_exec_tree_node(finder->tree, failure->culprit)->result != 0)
            return 0;
        if (!stopped && blame_was_stopped(process))
            stopped = index;
        verdict = (struct verdict){0};
        if (list_children(finder, index) < 0 ||
            (stopped ? find_running(finder, index, process_at(finder, stopped)->end_ns, &verdict)
                     : find_cause(finder, index, &verdict)) < 0)
            return -ENOMEM;
        if (verdict.blame == BLAME_POSSIBLE)
            failure->doubt = process->running;
    }
    if (verdict.blame == BLAME_UNLIKELY)
        failure->earlier = last_exec(process_at(finder, verdict.cause));
    else
        failure->passed = finder->families[verdict.last_failed].speaker;
    return 0;
}

static int explain_root(struct finder *finder, uint32_t root)
{
    struct tw_failures *failures = finder->failures;
    const struct tw_exec_process *process = process_at(finder, root);
    struct tw_failure failure;

    failures->roots++;
    failures->unknown_roots += process->exit_code < 0 && !process->signal;
    if (!tw_exec_process_failed(process) || finder->evidence->waits.count > 0)
        return 0;
    if (follow_failure(finder, root, &failure) < 0)
        return -ENOMEM;
    failure.speaker = find_speaker(finder, failure.culprit);
    if (TW_ARRAY_ADD(&failures->list, failure) < 0)
        return -ENOMEM;
    for (uint32_t i = 0; i < finder->suspects.count; i++) {
        uint32_t suspect = finder->suspects.items[i];

        if (!finder->families[suspect].explained &&
            (follow_failure(finder, suspect, &failure) < 0 ||
             TW_ARRAY_ADD(&failures->others, failure) < 0))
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

static int compare_tolerated(const void *left, const void *right)
{
    const struct tw_failure *a = left, *b = right;

    if (a->is_notable != b->is_notable)
        return b->is_notable - a->is_notable;
    return a->has_message != b->has_message ? b->has_message - a->has_message
                                            : TW_ARRAY_ORDER(b->process, a->process);
}

static bool is_notable(const struct finder *finder, const struct tw_failure *failure)
{
    struct tw_words words = tw_evidence_words(finder->evidence, finder->tree, failure->culprit);
    const struct tw_exec_process *process = process_at(finder, failure->process);

    if (finder->families[failure->process].is_trial ||
        blame_is_probe(finder->tree, failure->culprit))
        return false;
    return process->signal ? process->signal != SIGPIPE && !blame_was_stopped(process)
                           : words.text && !words.is_hidden && !words.is_stdout &&
                                 tw_words_find_error(words.text);
}

/* A subshell's status is an answer to its own script, and a time limit ends what it finds. */
static bool is_tolerated(const struct finder *finder, uint32_t index)
{
    const struct tw_exec_process *process = process_at(finder, index);

    return tw_exec_process_failed(process) && process->attempt &&
           !finder->families[index].explained &&
           !(finder->evidence->waits.count > 0 &&
             (blame_was_stopped(process) || tw_evidence_wait(finder->evidence, index)));
}

static int find_tolerated(struct finder *finder)
{
    struct tw_failures *failures = finder->failures;
    struct tw_failure failure;

    for (uint32_t i = 1; i < finder->tree->processes.count; i++)
        failures->harmless += is_tolerated(finder, i);
    for (uint32_t i = 1; i < finder->tree->processes.count; i++) {
        if (!is_tolerated(finder, i))
            continue;
        if (follow_failure(finder, i, &failure) < 0)
            return -ENOMEM;
        failure.has_message = *words_of(finder, failure.culprit);
        failure.is_notable = is_notable(finder, &failure);
        if (TW_ARRAY_ADD(&failures->tolerated, failure) < 0)
            return -ENOMEM;
    }
    TW_ARRAY_SORT(&failures->tolerated, compare_tolerated);
    return 0;
}

/* Whether a text has a file's name with any extension, as "bad.o" has that of "bad.c". */
static bool has_stem(const char *text, const char *name)
{
    size_t length = tw_word_extension(name) - name;

    for (const char *at = text; (at = memmem(at, strlen(at), name, length)); at++) {
        if (at == text || strchr("/ '\"`", at[-1]))
            return true;
    }
    return false;
}

/* A link fails for want of bad.o when a pipe to tee has hidden that bad.c did not compile. */
static bool may_follow_from(const struct finder *finder, uint32_t culprit, uint32_t earlier)
{
    const struct tw_exec_tree *tree = finder->tree;
    struct tw_exec_name name = tw_exec_tree_name(tree, earlier);
    const char *subject = strrchr(name.text, ' ');
    const char *message = words_of(finder, culprit);
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, culprit)->args);

    if (!subject || !*tw_word_extension(subject) || earlier > culprit ||
        blame_is_probe(tree, earlier))
        return false;
    subject = tw_word_basename(subject + 1);
    for (uint32_t i = 1; i < args.count; i++) {
        if (has_stem(tw_exec_tree_text(tree, args.items[i]), subject))
            return true;
    }
    return has_stem(message, subject);
}

static void find_earlier(const struct finder *finder, struct tw_failure *failure)
{
    const struct tw_failures *failures = finder->failures;

    for (uint32_t i = 0; i < failures->tolerated.count && i < MAX_EARLIER && !failure->earlier;
         i++) {
        if (may_follow_from(finder, failure->culprit, failures->tolerated.items[i].culprit))
            failure->earlier = failures->tolerated.items[i].culprit;
    }
}

/* make and collect2 only say that a child of theirs failed. */
static bool speaks_for_itself(const struct finder *finder, uint32_t node, uint32_t below)
{
    struct tw_words words = tw_evidence_words(finder->evidence, finder->tree, node);

    return below
               ? tw_words_complain(words) && !has_role(finder, node, TW_TOOL_RULES | TW_TOOL_LINKER)
               : words.text && *words.text;
}

/* A child has a higher number than its parent, and than its elder siblings. */
static void link_families(struct finder *finder)
{
    struct family *families = finder->families;

    for (uint32_t i = finder->tree->processes.count - 1; i > 0; i--) {
        const struct tw_exec_process *process = process_at(finder, i);
        struct family *own = &families[i], *parent = &families[process->parent];

        own->next_sibling = parent->first_child;
        parent->first_child = i;
        own->runs_program = process->attempt ? !has_role(finder, process->attempt, TW_TOOL_UTILITY)
                                             : own->runs_program;
        parent->runs_program |= own->runs_program;
        own->programs = families[own->next_sibling].programs + own->runs_program;
        if (!tw_exec_process_failed(process))
            own->speaker = 0;
        else if (process->attempt && speaks_for_itself(finder, process->attempt, own->speaker))
            own->speaker = process->attempt;
        if (process->parent && !parent->speaker)
            parent->speaker = own->speaker;
    }
    for (uint32_t i = 1; i < finder->tree->processes.count; i++) {
        const struct tw_exec_process *process = process_at(finder, i);

        families[i].is_trial = families[process->parent].is_trial ||
                               blame_configures(finder->tree, process->inherited);
    }
}

int tw_failures_find(struct tw_failures *failures, const struct tw_exec_tree *tree,
                     const struct tw_evidence *evidence)
{
    struct finder finder = {.tree = tree, .evidence = evidence, .failures = failures};

    finder.families = calloc(tree->processes.count, sizeof(*finder.families));
    int error = finder.families ? 0 : -ENOMEM;
    if (error == 0) {
        link_families(&finder);
        error = stalls_find(failures, tree, evidence);
    }
    for (uint32_t i = 1; error == 0 && i < tree->processes.count; i++) {
        if (is_root(tree, i))
            error = explain_root(&finder, i);
    }
    error = error < 0 ? error : find_tolerated(&finder);
    for (uint32_t i = 0; error == 0 && i < failures->list.count && !evidence->waits.count; i++)
        find_earlier(&finder, &failures->list.items[i]);
    free(finder.families);
    TW_ARRAY_FINISH(&finder.suspects);
    TW_ARRAY_FINISH(&finder.children);
    return error;
}
