/* Compiling the regular expression of =~, within a limit on its cost. */
#ifndef TW_PATTERN_H
#define TW_PATTERN_H

#include "select/scanner.h"

#include <regex.h>

/* A mistake is reported at `place` in the scanner's text. Destroy takes NULL. */
int pattern_create(regex_t **regex, const char *pattern, const struct scanner *scanner,
                   const char *place);
void pattern_destroy(regex_t *regex);

#endif
