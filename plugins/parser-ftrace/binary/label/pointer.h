/* The kernel's %p conversions that print the bytes of a network address or a UUID. */
#ifndef FTRACE_BINARY_LABEL_POINTER_H
#define FTRACE_BINARY_LABEL_POINTER_H

#include "base/span.h"

#include <tracewire/sdk/base/buffer.h>

/* `extension` is what follows %p, such as "I6c". Returns 0, or -EINVAL and adds nothing. */
int pointer_print(struct tw_buffer *out, const char *extension, struct span bytes, bool big_endian);

#endif
