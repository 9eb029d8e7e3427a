/* Kept contents, and the part of them that can be shown without giving a secret away. */
#ifndef DIFF_EXCERPT_H
#define DIFF_EXCERPT_H

#include "contents/cause.h"

#include <tracewire/redact.h>

struct excerpts {
    const struct tw_value *folders; /* the list that --content gave; NULL for none */
    struct tw_builder *builder;
    struct tw_redactor *redactor; /* NULL if secrets are shown */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int excerpts_init(struct excerpts *excerpts, const struct tw_value *folders, bool hides_secrets);
void excerpts_finish(struct excerpts *excerpts);

/* Replaces `content` with what is kept under a hash. Returns its folder; NULL if none has it. */
const char *excerpts_load(const struct excerpts *excerpts, const char *hash,
                          struct tw_buffer *content);

/* How much more to hide than a redactor finds. A recording no longer has its secrets to look for.
 */
enum caution { HIDE_KNOWN_FORMS, HIDE_CODE_WORDS, HIDE_THE_DIFFERENCE };

/* Adds the surroundings of `offset`. */
void excerpts_add(struct excerpts *excerpts, struct tw_buffer *out, struct bytes text,
                  size_t offset, enum caution caution);

#endif
