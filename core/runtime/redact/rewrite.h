/* Builds the copy of a value that has marks in place of its secrets. */
#ifndef TW_REWRITE_H
#define TW_REWRITE_H

#include "runtime/redact/finder.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

/* All zeros, with a builder, is ready for use. */
struct rewriter {
    struct tw_builder *builder;
    struct tw_buffer text, variables;
    const struct known_values *known;
    const struct slice *next, *end; /* the secrets that are still to come */
};

/*
 * Returns a message whose only field is the copy, or NULL without memory. The finder's secrets must
 * all lie in that field.
 */
const struct tw_message *rewrite_field(struct rewriter *rewriter, struct finder *finder,
                                       const struct tw_value *field);

void rewriter_finish(struct rewriter *rewriter);

#endif
