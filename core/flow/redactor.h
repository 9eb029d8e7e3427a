/* Hides the values of variables whose names match a pattern, wherever a message holds them. */
#ifndef TW_REDACTOR_H
#define TW_REDACTOR_H

#include "base/strings.h"
#include "message/layout.h"

/* The pattern that stands for the ready-made set. */
#define REDACT_SECRETS "@secrets"

struct redactor {
    const struct strings *patterns;
    struct strings values; /* hidden so far, to be recognised where no name goes with them */
    size_t next_evicted;
    struct tw_builder *builder;
};

/*
 * Takes over a message, and returns it or a redacted copy. Without memory it returns NULL: the
 * message is dropped rather than shown.
 */
struct tw_message *redactor_apply(struct redactor *redactor, struct tw_message *message);

void redactor_finish(struct redactor *redactor);

#endif
