/* What a value looks like, and where it ends. */
#ifndef TW_SECRET_VALUE_H
#define TW_SECRET_VALUE_H

#include "runtime/redact/slice.h"

/* It is long, with letters and digits. */
bool value_looks_generated(struct slice value);

/* It is written as keys are, and changes between digits, capitals and small letters as they do. */
bool value_looks_random(struct slice value);

/* Such as 64, 0x40, 30s, 4096UL or (1<<16). */
bool value_is_amount(struct slice value);

/* Such as $TOKEN, $(cat token), <token> or a mark: it stands for a secret, and is none. */
bool value_is_reference(struct slice value);

/* Whether no name makes it a secret: it is empty, a reference, a setting, a file or a version. */
bool value_is_harmless(struct slice value);

/*
 * The word at the start of `rest`, without the quotes around it. In a script the shell's operators
 * end it. Elsewhere a password may hold those, so they end it only before another NAME=.
 */
struct slice value_at(struct slice rest, bool is_script);

/* The start of `rest` up to the end of its line, or up to `closer` if that comes first. */
struct slice value_until(struct slice rest, char closer);

/* The start of a list such as "x;User=me" or "x&page=2", up to its next NAME=. */
struct slice value_in_list(struct slice rest);

#endif
