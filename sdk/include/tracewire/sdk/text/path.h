/*
 * Looks up a value by a dotted path, such as "cred.euid" or "fields.prev_pid". The paths are the
 * keys of a JSON record. A number picks an item of a list, counting from 0: "argv.1", "fds.0.path".
 */
#ifndef TRACEWIRE_SDK_PATH_H
#define TRACEWIRE_SDK_PATH_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The value at that path below a map or list, or NULL. A key that itself has dots is found too. */
const struct tw_value *tw_path_find(const struct tw_value *root, const char *path);

/*
 * The next two look in a message's fields, and also know these paths: kind, id, source, pid,
 * time_ns, parent.id, program (the base name of filename) and env.NAME (that variable's value).
 * Like the getters of value.h, they return the state, and give a result only if it is TW_OK,
 * TW_PARTIAL or TW_REDACTED.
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
