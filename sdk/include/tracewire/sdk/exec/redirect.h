/* The bash redirections that turn one table of descriptors into another. */
#ifndef TRACEWIRE_SDK_REDIRECT_H
#define TRACEWIRE_SDK_REDIRECT_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Adds a space and a redirection to `out` for each change up to `last_fd`. For each that no
 * redirection can make, such as a pipe, it adds ", fd N" and what that is to `omitted`.
 */
void tw_redirect_fds(struct tw_buffer *out, struct tw_buffer *omitted,
                     const struct tw_value *before, const struct tw_value *after, int64_t last_fd);

#ifdef __cplusplus
}
#endif

#endif
