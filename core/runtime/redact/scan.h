/* Searches one text for secrets in all their forms, and adds them to the finder's. */
#ifndef TW_REDACT_SCAN_H
#define TW_REDACT_SCAN_H

#include "runtime/redact/named_values.h"

void scan_text(struct finder *finder, struct text text);

/* An entry of an environment. Returns whether its name makes all of its value a secret. */
bool scan_variable(struct finder *finder, struct slice entry);

/* Copies of the secrets that are known, from `from` on. */
void scan_copies(struct finder *finder, struct slice text, const char *from, bool is_cut);

#endif
