/* Tells API_TOKEN=abc, which holds a secret, from MAX_TOKEN_LEN=64, which only speaks of one. */
#ifndef TW_SECRET_NAME_H
#define TW_SECRET_NAME_H

#include "runtime/redact/span.h"

/* Only the last this many bytes of a name count. */
#define MAX_NAME 255

/* Whether a variable, flag, header or key of that name and value probably holds a secret. */
bool name_holds_secret(struct span name, struct span value);

/* Whether that could be so for any value. */
bool name_may_hold_secret(struct span name);

/* Whether a flag is a switch, such as --no-password, so that `next` is not its value. */
bool name_is_switch(struct span name, struct span next);

/* Whether a value is a word such as "true" or "OFF". */
bool value_is_boolean(struct span value);

/* Whether a value looks more like a token than like a word: it is long, with letters and digits. */
bool value_looks_generated(struct span value);

#endif
