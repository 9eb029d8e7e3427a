/* Replacing ${NAME} and ${NAME:-default} by what the environment holds. */
#ifndef TW_VARIABLES_H
#define TW_VARIABLES_H

#include "support/error.h"

#include <tracewire/sdk/base/buffer.h>

/* Appends the text with its variables replaced. $${ gives ${, and any other $ is kept. */
int variables_expand(struct tw_buffer *out, const char *text, struct error *error);

#endif
