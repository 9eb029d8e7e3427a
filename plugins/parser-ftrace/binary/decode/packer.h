/* Puts the records of one format into the emitter's pack, in place of a message for each. */
#ifndef FTRACE_BINARY_DECODE_PACKER_H
#define FTRACE_BINARY_DECODE_PACKER_H

#include "binary/decode/plan.h"

/* NULL if the sinks read a field that a pack cannot hold, or without memory. Free it with free. */
struct packer *packer_create(const struct plan *plan);

/*
 * Adds the record, with the labels that the emitter has been given for it. Returns false if it
 * needs a message of its own.
 */
bool packer_add(struct packer *packer, struct emitter *emitter, const struct page_layout *layout,
                const struct record *record, const struct trace_header *header);

#endif
