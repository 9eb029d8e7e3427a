#include "print.h"

#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/text/text.h>

#include <inttypes.h>

/* So many bytes that two long words share are kept on either side of where they differ. */
#define CONTEXT 24

#define MAX_PATH_STEPS 3

/* "#1 make > #5 gcc x.c", with the steps nearest to the exec. */
static void print_path(struct tw_report *report, uint32_t node, int steps)
{
    uint32_t parent = tw_exec_tree_node(&report->tree, node)->parent;

    if (parent && steps > 1)
        print_path(report, parent, steps - 1);
    if (parent)
        tw_report_say(report, TW_STYLE_FAINT, steps > 1 ? " > " : "... > ");
    tw_report_exec(report, node);
}

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Prints the part of a word where it differs from another. */
static void print_excerpt(struct tw_report *report, const char *word, const char *other)
{
    size_t length = strlen(word), other_length = strlen(other), head = 0, tail = 0;

    while (word[head] && word[head] == other[head])
        head++;
    while (head + tail < length && head + tail < other_length &&
           word[length - 1 - tail] == other[other_length - 1 - tail])
        tail++;

    size_t start = head > 3 * (size_t)CONTEXT ? head - CONTEXT : 0;
    size_t end = tail > 3 * (size_t)CONTEXT ? length - tail + CONTEXT : length;
    while (start > 0 && is_continuation(word[start]))
        start--;
    while (is_continuation(word[end]))
        end++;
    tw_buffer_add_string(&report->out, start > 0 ? "..." : "");
    tw_text_quote(&report->out, word + start, end - start);
    tw_buffer_add_string(&report->out, end < length ? "..." : "");
}

static void print_mark(struct tw_report *report, int indent, enum side side)
{
    tw_report_style(report, side == GOOD ? TW_STYLE_REMOVED : TW_STYLE_ADDED);
    tw_buffer_printf(&report->out, "%*s  %c", indent, "", side == GOOD ? '-' : '+');
}

static void print_words(struct tw_report *report, const struct changes *changes,
                        const struct change *change, int indent)
{
    for (int side = 0; side < SIDES; side++) {
        if (change->words[side] == 0 && change->kind != CHANGE_FILE)
            continue;
        print_mark(report, indent, side);
        if (change->words[side] == 0)
            tw_buffer_add_string(&report->out, " (looked for, and not there)");
        for (uint32_t i = 0; i < change->words[side]; i++) {
            uint32_t word = change_words(changes, change, side)[i];
            uint32_t other = change->words[!side] == change->words[side]
                                 ? change_words(changes, change, !side)[i]
                                 : 0;

            tw_buffer_add_char(&report->out, ' ');
            if (change->kind == CHANGE_LIMIT)
                tw_report_text(report, word);
            else
                print_excerpt(
                    report, tw_exec_tree_text(&report->tree, word),
                    change->kind == CHANGE_FILE ? "" : tw_exec_tree_text(&report->tree, other));
        }
        tw_report_style(report, TW_STYLE_PLAIN);
        tw_buffer_add_char(&report->out, '\n');
    }
}

static void print_outcomes(struct tw_report *report, const uint32_t nodes[SIDES], int indent)
{
    for (int side = 0; side < SIDES; side++) {
        print_mark(report, indent, side);
        tw_report_style(report, TW_STYLE_PLAIN);
        tw_buffer_add_char(&report->out, ' ');
        tw_report_outcome(report, nodes[side], tw_exec_tree_process(&report->tree, nodes[side]));
        tw_buffer_add_char(&report->out, '\n');
    }
}

static const char *title_of(const struct change *change)
{
    static const char *const titles[] = {
        [CHANGE_VARIABLE] = "Environment of", [CHANGE_DIRECTORY] = "Directory of",
        [CHANGE_ARGUMENTS] = "Arguments of",  [CHANGE_ORDER] = "Order of the arguments of",
        [CHANGE_PROGRAM] = "Program of",      [CHANGE_OUTCOME] = "Outcome of",
        [CHANGE_FILE] = "File found by",      [CHANGE_LIMIT] = "Limits of",
    };

    if (change->kind != CHANGE_UNPAIRED)
        return titles[change->kind];
    if (change->after_failure)
        return change->nodes[GOOD] ? "The second run failed before" : "The first run failed before";
    return change->nodes[GOOD] ? "Only in the first run:" : "Only in the second run:";
}

static void print_change(struct tw_report *report, const struct changes *changes,
                         const struct change *change, int indent)
{
    tw_report_say(report, TW_STYLE_PLAIN, "%*s%s ", indent, "", title_of(change));
    print_path(report, change->nodes[change->nodes[BAD] ? BAD : GOOD], MAX_PATH_STEPS);
    if (change->times > 1)
        tw_report_say(report, TW_STYLE_PLAIN, " and %" PRIu32 " more", change->times - 1);
    if (change->reached > 0) {
        tw_buffer_add_string(&report->out,
                             change->kind == CHANGE_UNPAIRED ? ", with " : "; seen again in ");
        tw_report_count(report, change->reached, "exec");
        tw_buffer_add_string(&report->out, change->kind == CHANGE_UNPAIRED ? " below" : "");
    }
    tw_buffer_add_char(&report->out, '\n');
    if (change->kind == CHANGE_OUTCOME)
        print_outcomes(report, change->nodes, indent);
    else
        print_words(report, changes, change, indent);
}

static void print_cause(struct tw_report *report, const struct changes *changes,
                        const struct change *cause)
{
    uint32_t effects = 0;

    print_change(report, changes, cause, 0);
    if (cause->next_effect)
        tw_report_say(report, TW_STYLE_FAINT, "  Below that:\n");
    for (uint32_t at = cause->next_effect; at; at = changes->list.items[at - 1].next_effect) {
        if (effects++ < report->top)
            print_change(report, changes, &changes->list.items[at - 1], 4);
    }
    tw_report_more(report, 4, effects);
    tw_buffer_add_char(&report->out, '\n');
}

/* Two logins always differ in these, so they get one line unless --top asks for rows. */
static void print_session(struct tw_report *report, const struct changes *changes)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < changes->ranked.count; i++) {
        const struct change *change = &changes->list.items[changes->ranked.items[i]];

        if (change->rank != RANK_SESSION)
            continue;

        const char *entry =
            tw_exec_tree_text(&report->tree, changes->words.items[change->first_word]);
        tw_buffer_add_string(&report->out, count++ ? " " : "Variables of the login session: ");
        tw_text_quote(&report->out, entry, tw_exec_env_name_length(entry));
    }
    tw_buffer_add_string(&report->out, count ? "\n\n" : "");
}

void changes_print_text(struct tw_report *report, const struct changes *changes)
{
    bool folds_session = !tw_host_option(report->host, "top");
    uint32_t causes = 0;

    for (uint32_t i = 0; i < changes->ranked.count; i++) {
        const struct change *change = &changes->list.items[changes->ranked.items[i]];
        bool is_first_outcome = change->kind == CHANGE_OUTCOME && change->times == 1 &&
                                change->nodes[BAD] == changes->first_outcome[BAD];

        if (!(folds_session && change->rank == RANK_SESSION) && !is_first_outcome &&
            !change->after_failure && causes++ < report->top)
            print_cause(report, changes, change);
    }
    tw_report_more(report, 0, causes);
    if (folds_session)
        print_session(report, changes);
    if (changes->first_outcome[BAD]) {
        tw_report_say(report, TW_STYLE_STRONG, "First different outcome: ");
        print_path(report, changes->first_outcome[BAD], MAX_PATH_STEPS);
        tw_buffer_add_char(&report->out, '\n');
        print_outcomes(report, changes->first_outcome, 0);
        tw_buffer_add_char(&report->out, '\n');
    }
    for (uint32_t i = 0; i < changes->list.count; i++) {
        if (changes->list.items[i].after_failure)
            print_cause(report, changes, &changes->list.items[i]);
    }
    if (changes->causes > 0)
        tw_report_count(report, changes->causes, "difference");
    tw_report_say(report, TW_STYLE_PLAIN, "%s in ", changes->causes ? "" : "No difference");
    tw_report_count(report, changes->pairs, "matched exec");
    tw_buffer_add_string(&report->out, ".\n");
}
