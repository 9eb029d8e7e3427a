/*
 * The labels of a format's records: the text that the kernel would print for a field in place of
 * its number. They come from the template that also cuts that text, so the two forms agree.
 */
#ifndef FTRACE_BINARY_LABEL_LABELS_H
#define FTRACE_BINARY_LABEL_LABELS_H

#include "binary/ring/record.h"
#include "emit/emitter.h"

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

struct labels;

/* Sets `*created` to NULL if the format has no labels. Returns 0 or -ENOMEM. Destroy takes NULL. */
int labels_create(const struct event_format *format, struct labels **created);
void labels_destroy(struct labels *labels);

/* The labels that have been worked out, for all formats. It starts zeroed, and its size is bounded.
 */
struct label_cache {
    struct tw_idmap by_input; /* by a hash of the label and the fields that it depends on */
    struct tw_intern texts;
    size_t bytes;
    struct tw_buffer operands;
    struct tw_buffer text;
};

void label_cache_finish(struct label_cache *cache);

/* Gives the open event each label that can be worked out. Returns 0 or -ENOMEM. */
int labels_add(const struct labels *labels, struct label_cache *cache,
               const struct page_layout *layout, const struct record *record,
               struct emitter *emitter);

#endif
