/* The bash command that repeats an exec. */
#ifndef TRACEWIRE_SDK_REPRODUCE_H
#define TRACEWIRE_SDK_REPRODUCE_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Give the whole environment, not only how it differs from the starting one. */
#define TW_REPRODUCE_WHOLE_ENV 0x1U
/* Redirect standard input, output and error; or every descriptor. */
#define TW_REPRODUCE_STDIO 0x2U
#define TW_REPRODUCE_FDS   0x4U

/*
 * Adds one line, without its newline, that is safe on a terminal. It is meant for a shell with the
 * environment and descriptors of `source`, the TW_STREAM_SOURCE message, which may be NULL.
 *
 * A secret becomes "$NAME" if a variable holds it. A comment at the end names those that the shell
 * may lack, and what it cannot repeat. If the program, an argument or the directory is
 * not known in full, the whole line is a comment, since it would run something else.
 */
void tw_reproduce_exec(struct tw_buffer *out, const struct tw_message *exec,
                       const struct tw_message *source, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
