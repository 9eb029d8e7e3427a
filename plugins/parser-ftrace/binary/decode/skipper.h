/* Tells from a record's bytes that no sink's --where can hold for it, before it is decoded. */
#ifndef FTRACE_BINARY_DECODE_SKIPPER_H
#define FTRACE_BINARY_DECODE_SKIPPER_H

#include "base/trace_header.h"
#include "binary/decode/plan.h"
#include "binary/ring/record.h"

#include <tracewire/select.h>

/* For the records of one plan. NULL if all of them are needed. Destroy takes NULL. */
struct skipper *skipper_create(struct tw_host *host, const struct plan *plan);
void skipper_destroy(struct skipper *skipper);

bool skipper_skips(struct skipper *skipper, const struct page_layout *layout,
                   const struct record *record, const struct trace_header *header);

#endif
