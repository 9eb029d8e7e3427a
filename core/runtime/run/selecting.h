/* Filters during a run: which messages each sink gets, and what the user should know about that. */
#ifndef TW_RUN_SELECTING_H
#define TW_RUN_SELECTING_H

#include "runtime/control/state.h"

/* Gives a sink the filter that applies to it. Returns 0 or -ENOMEM. */
int selecting_attach(struct sink *sink);

/* Shows each filter a message, before any sink gets it. `kind` is its bit. Returns 0 or -ENOMEM. */
int selecting_apply(struct run *run, const struct tw_message *message, unsigned kind);

/* Whether the sink gets that message, which selecting_apply saw last. */
static inline bool selecting_passes(const struct sink *sink, const struct tw_message *message,
                                    unsigned kind)
{
    if (kind == KIND_OTHER ? !filter_passes_other(sink->filter, &sink->default_kinds, message->kind)
                           : kind && !(sink->kinds & kind))
        return false;
    return !(kind & ~(KIND_WARNING | KIND_ERROR)) || !sink->filter->selection.hides;
}

/* Whether a message of that stream is outside --since and --before, so that no sink gets it. */
bool selecting_is_out_of_range(const struct stream *stream, const struct tw_message *message);

/* Notes the kinds that a recording's end says were filtered out of it. */
void selecting_note_end(struct run *run, const struct tw_message *end);

/* A new reference to the end as that sink gets it, with the kinds that it missed. NULL without
 * memory. */
const struct tw_message *selecting_mark_end(const struct sink *sink, const struct tw_message *end);

/* Warns of paths and kinds that no event had, and of records that no sink could use. */
void selecting_report(struct run *run);

#endif
