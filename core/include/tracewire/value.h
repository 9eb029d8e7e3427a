/* Values: the self-describing tree that every message carries. */
#ifndef TRACEWIRE_VALUE_H
#define TRACEWIRE_VALUE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/*
 * A value is immutable and lives as long as the message that holds it. Every function here accepts
 * NULL, which stands for a value that was not collected, so you can chain look-ups without checks.
 */
struct tw_value;

/* Types. A later release may add some: skip a value whose type you don't know. */
#define TW_TYPE_NULL  0 /* no content: JSON's null, or a value that could not be read */
#define TW_TYPE_BOOL  1
#define TW_TYPE_INT   2 /* any integer that fits int64_t */
#define TW_TYPE_UINT  3 /* only integers above INT64_MAX */
#define TW_TYPE_REAL  4
#define TW_TYPE_BYTES 5 /* also used for text, which need not be UTF-8 */
#define TW_TYPE_LIST  6
#define TW_TYPE_MAP   7 /* keeps the order in which it was built */

/* States. A getter fills in its output only when it returns one of the first three. */
#define TW_OK         0
#define TW_PARTIAL    1 /* some of it was recovered; the reason says what is missing */
#define TW_REDACTED   2 /* it held a secret; the bytes are those before it. See tw_value_text */
#define TW_ERROR      3 /* it could not be read; the reason says why, such as "EFAULT" */
#define TW_ABSENT     4 /* it was not collected */
#define TW_WRONG_TYPE 5 /* from getters only: it has another type, or does not fit the output */

/* Lists and maps nest at most this deep, counting a message's own map of fields. */
#define TW_MAX_DEPTH 32

/* The value's type: one of TW_TYPE_*. */
int tw_value_type(const struct tw_value *value);

/* The state. That of a list or map says nothing of its items, which each have their own. */
int tw_value_state(const struct tw_value *value);

/* Why the state is not TW_OK; "" if it is, or if no reason was given. Never NULL. */
const char *tw_value_reason(const struct tw_value *value);

/* The getters return the value's state, so that you cannot mistake a default for data. */
int tw_value_bool(const struct tw_value *value, int *out);
int tw_value_int(const struct tw_value *value, int64_t *out);
int tw_value_uint(const struct tw_value *value, uint64_t *out);
int tw_value_real(const struct tw_value *value, double *out);

/* The bytes may contain NULs. A NUL, not counted, always follows them. `length` may be NULL. */
int tw_value_bytes(const struct tw_value *value, const char **data, size_t *length);

/* What stands in a text in the place of a secret. */
#define TW_REDACTED_MARK "<redacted>"

/*
 * Since 1.2. The same as tw_value_bytes, but a redacted value gives all its text, with a mark in
 * place of each secret. Such a value has a reason only if it is partial as well.
 */
int tw_value_text(const struct tw_value *value, const char **data, size_t *length);

/*
 * Since 1.2. For each mark in turn, the name of an environment variable that held exactly that
 * secret, or nothing, with commas between them: "TOKEN,,KEY". It may end early. Never NULL.
 */
const char *tw_value_variables(const struct tw_value *value);

/* The number of items in a list or map; 0 for anything else. */
size_t tw_value_count(const struct tw_value *value);

/* The first item of a list or map, and the item after another; NULL when there is none. */
const struct tw_value *tw_value_first(const struct tw_value *value);
const struct tw_value *tw_value_next(const struct tw_value *item);

/* The key of a map's item; "" for any other value. `length` may be NULL. */
const char *tw_value_key(const struct tw_value *item, size_t *length);

/* The first item of a map with that key, or NULL. It searches from the start. */
const struct tw_value *tw_value_get(const struct tw_value *map, const char *key);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
