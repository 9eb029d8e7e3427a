/* The text of a trace_printk, from the arguments that the kernel packed into a bprint record. */
#ifndef FTRACE_BINARY_DECODE_PRINTK_H
#define FTRACE_BINARY_DECODE_PRINTK_H

#include "base/span.h"
#include "binary/decode/addresses.h"
#include "binary/ring/page.h"

/* Fills the empty buffer. Returns 0, or -EBADMSG if that is only the start of the text. */
int printk_render(struct tw_buffer *out, const struct page_layout *layout,
                  struct addresses *addresses, const char *format, struct span arguments);

#endif
