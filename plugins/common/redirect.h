/* The bash redirections that turn one table of descriptors into another. */
#ifndef COMMON_REDIRECT_H
#define COMMON_REDIRECT_H

#include "common/buffer.h"

#include <tracewire/value.h>

/*
 * Adds a space and a redirection to `out` for each change up to `last_fd`. For each that no
 * redirection can make, such as a pipe, it adds ", fd N" and what that is to `omitted`.
 */
void redirect_fds(struct buffer *out, struct buffer *omitted, const struct tw_value *before,
                  const struct tw_value *after, int64_t last_fd);

#endif
