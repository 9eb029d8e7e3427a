#ifndef DIFF_PRINT_H
#define DIFF_PRINT_H

#include "changes.h"

#include <tracewire/sdk/report/report.h>

void changes_print_text(struct tw_report *report, const struct changes *changes);
void changes_print_json(struct tw_report *report, const struct changes *changes);

/* The words that only that side has. */
static inline const uint32_t *change_words(const struct changes *changes,
                                           const struct change *change, enum side side)
{
    return &changes->words.items[change->first_word + (side == BAD ? change->words[GOOD] : 0)];
}

#endif
