#ifndef DIFF_PRINT_H
#define DIFF_PRINT_H

#include "changes/changes.h"
#include "contents/unreproducible.h"
#include "timing.h"

#include <tracewire/sdk/report/file_report.h>

void changes_print_text(struct tw_file_report *files, const struct changes *changes);
void changes_print_json(struct tw_report *report, const struct changes *changes);

/* These write the text or the JSON members, as the report asks for. */
void unreproducible_print(struct tw_file_report *files, const struct unreproducible *found);
void timing_print(struct tw_report *report, const struct timing *timing);

/* `limit` is the share by which a step or the run may get slower. */
enum tw_verdict timing_print_verdict(struct tw_report *report, const struct timing *timing,
                                     const struct changes *changes, double limit);

/* "#1 make > #5 gcc x.c", with the execs nearest to this one. */
void print_place(struct tw_report *report, uint32_t node);

/* "  -" or "  +", in a style that stays until the caller ends it. */
void print_mark(struct tw_report *report, int indent, enum side side);

/* The members first and second. */
void write_pair(struct tw_report *report, const uint32_t nodes[SIDES]);

/* The words that only that side has. */
static inline const uint32_t *change_words(const struct changes *changes,
                                           const struct change *change, enum side side)
{
    return &changes->words.items[change->first_word + (side == SECOND ? change->words[FIRST] : 0)];
}

#endif
