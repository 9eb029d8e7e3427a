#include "print.h"

#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/exec/exec_env.h>

#include <inttypes.h>

/* So many bytes that two long words share are kept on either side of where they differ. */
#define CONTEXT 24

#define MAX_PATH_STEPS 3

static void print_path(struct tw_report *report, uint32_t node, int steps)
{
    uint32_t parent = tw_exec_tree_node(&report->tree, node)->parent;

    if (parent && steps > 1)
        print_path(report, parent, steps - 1);
    if (parent)
        tw_report_say(report, TW_STYLE_FAINT, steps > 1 ? " > " : "... > ");
    tw_report_exec(report, node);
}

void print_place(struct tw_report *report, uint32_t node)
{
    print_path(report, node, MAX_PATH_STEPS);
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
    start = tw_text_cut(word, length, start);
    end = tw_text_cut(word, length, end);
    tw_buffer_add_string(&report->out, start > 0 ? "..." : "");
    tw_report_quoted(report, word + start, end - start);
    tw_buffer_add_string(&report->out, end < length ? "..." : "");
}

void print_mark(struct tw_report *report, int indent, enum side side)
{
    tw_report_style(report, side == FIRST ? TW_STYLE_REMOVED : TW_STYLE_ADDED);
    tw_buffer_printf(&report->out, "%*s  %c", indent, "", side == FIRST ? '-' : '+');
}

static void print_words(struct tw_report *report, const struct changes *changes,
                        const struct change *change, int indent)
{
    for (int side = 0; side < SIDES; side++) {
        if (change->words[side] == 0 && change->kind != CHANGE_FILE)
            continue;
        print_mark(report, indent, side);
        if (change->words[side] == 0)
            tw_buffer_add_string(&report->out, " (not found)");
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
        [CHANGE_CONTENT] = ", read by",
    };

    if (change->kind != CHANGE_UNPAIRED)
        return titles[change->kind];
    if (change->after_failure)
        return change->nodes[FIRST] ? "The second run failed before"
                                    : "The first run failed before";
    return change->nodes[FIRST] ? "Only in the first run:" : "Only in the second run:";
}

static void print_change(struct tw_file_report *files, const struct changes *changes,
                         const struct change *change, int indent)
{
    struct tw_report *report = &files->report;

    if (change->kind == CHANGE_CONTENT) {
        tw_buffer_add_string(&report->out, "Content of ");
        tw_file_report_path(files, tw_exec_tree_text(&report->tree, change->path));
    }
    tw_report_say(report, TW_STYLE_PLAIN, "%*s%s ", indent, "", title_of(change));
    print_place(report, change->nodes[change->nodes[SECOND] ? SECOND : FIRST]);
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
    else if (change->kind != CHANGE_CONTENT)
        print_words(report, changes, change, indent);
}

static void print_cause(struct tw_file_report *files, const struct changes *changes,
                        const struct change *cause)
{
    struct tw_report *report = &files->report;
    uint32_t effects = 0;

    print_change(files, changes, cause, 0);
    if (cause->next_effect)
        tw_report_say(report, TW_STYLE_FAINT, "  Below that:\n");
    for (uint32_t at = cause->next_effect; at; at = changes->list.items[at - 1].next_effect) {
        if (effects++ < report->top)
            print_change(files, changes, &changes->list.items[at - 1], 4);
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
        tw_report_quoted(report, entry, tw_exec_env_name_length(entry));
    }
    tw_buffer_add_string(&report->out, count ? "\n\n" : "");
}

static void print_hidden(struct tw_report *report, const struct changes *changes)
{
    for (uint32_t i = 0; i < tw_report_limit(report, changes->hidden.count); i++) {
        tw_buffer_add_string(&report->out, i ? " " : "Hidden, so not compared: ");
        tw_report_word(report, changes->hidden.items[i], 3 * (size_t)CONTEXT);
    }
    tw_buffer_add_string(&report->out, changes->hidden.count ? "\n" : "");
    tw_report_more(report, 2, changes->hidden.count);
}

void changes_print_text(struct tw_file_report *files, const struct changes *changes)
{
    struct tw_report *report = &files->report;
    bool folds_session = !tw_host_option(report->host, "top");
    uint32_t causes = 0;

    for (uint32_t i = 0; i < changes->ranked.count; i++) {
        const struct change *change = &changes->list.items[changes->ranked.items[i]];
        bool is_first_outcome = change->kind == CHANGE_OUTCOME && change->times == 1 &&
                                change->nodes[SECOND] == changes->first_outcome[SECOND];

        if (!(folds_session && change->rank == RANK_SESSION) && !is_first_outcome &&
            !change->after_failure && causes++ < report->top)
            print_cause(files, changes, change);
    }
    tw_report_more(report, 0, causes);
    if (folds_session)
        print_session(report, changes);
    if (changes->first_outcome[SECOND]) {
        tw_report_say(report, TW_STYLE_STRONG, "First different outcome: ");
        print_place(report, changes->first_outcome[SECOND]);
        tw_buffer_add_char(&report->out, '\n');
        print_outcomes(report, changes->first_outcome, 0);
        tw_buffer_add_char(&report->out, '\n');
    }
    for (uint32_t i = 0; i < changes->list.count; i++) {
        if (changes->list.items[i].after_failure)
            print_cause(files, changes, &changes->list.items[i]);
    }
    print_hidden(report, changes);
}
