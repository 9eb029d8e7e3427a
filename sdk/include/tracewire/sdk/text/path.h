/*
 * Looks up a value of a message by a dotted path, as --where writes it: "cred.euid", "pid",
 * "fields.prev_pid", "program", "env.HOME" or "argv[1]". Each call compiles the path anew; for many
 * messages, tw_path_create and tw_path_visit of select.h are faster.
 */
#ifndef TRACEWIRE_SDK_PATH_H
#define TRACEWIRE_SDK_PATH_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Like the getters of value.h, these return the state, and give a result only if it is TW_OK,
 * TW_PARTIAL or TW_REDACTED. A path that is not valid gives TW_ERROR. A path through a list, such
 * as "fds.path", gives its first value.
 */

/* Gets an integer. */
int tw_path_int(const struct tw_message *message, const char *path, int64_t *out);

/*
 * Adds the value to the buffer: bytes as they are, and any other type as tw_describe_value shows
 * it. The result is traced text, so escape it before you show it.
 */
int tw_path_text(const struct tw_message *message, const char *path, struct tw_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
