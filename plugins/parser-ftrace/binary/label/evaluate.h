/*
 * Works out one argument of a print fmt for one record. It reads the C text as it goes, which is
 * fast enough because each label is worked out once for each value.
 */
#ifndef FTRACE_BINARY_LABEL_EVALUATE_H
#define FTRACE_BINARY_LABEL_EVALUATE_H

#include "binary/label/operand.h"
#include "binary/ring/record.h"

#include <tracewire/sdk/base/buffer.h>

struct evaluation {
    const struct event_format *format;
    const struct page_layout *layout;
    const struct record *record;
    struct tw_buffer *texts; /* where the texts of operands are added */
};

/* The result is unknown if it depends on anything that only the kernel knows. */
struct operand evaluate(const struct evaluation *evaluation, struct span expression);

#endif
