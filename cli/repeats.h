/* Warns when a flag that holds one value is given two different ones. */
#ifndef CLI_REPEATS_H
#define CLI_REPEATS_H

#include "flags.h"

struct flag_use {
    const void *flag; /* an own flag, or a plugin's option */
    const char *value;
};

/* All zeros at first. Free it with TW_ARRAY_FINISH(&repeats->uses). */
struct repeats {
    TW_ARRAY(struct flag_use) uses;
};

/* Each notes one use, in the order of the command line. */
void repeats_note_flag(struct repeats *repeats, const struct flag *flag, const char *value);
void repeats_note_option(struct repeats *repeats, const struct option_flag *flag);

#endif
