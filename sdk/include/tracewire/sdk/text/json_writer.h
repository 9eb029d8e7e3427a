/* Streams compact JSON into a buffer, in the forms that docs/reference/json.md describes. */
#ifndef TRACEWIRE_SDK_JSON_WRITER_H
#define TRACEWIRE_SDK_JSON_WRITER_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The keys of the objects that stand for what plain JSON cannot say. */
#define TW_JSON_FORM_HEX      "$hex"
#define TW_JSON_FORM_INT      "$int"
#define TW_JSON_FORM_PARTIAL  "$partial"
#define TW_JSON_FORM_ERROR    "$error"
#define TW_JSON_FORM_REDACTED "$redacted"

/* The members that may stand beside those. */
#define TW_JSON_REASON    "reason"
#define TW_JSON_REST      "rest"
#define TW_JSON_VARIABLES "variables"

/* Starts a key that is given in hexadecimal. */
#define TW_JSON_HEX_KEY "$hex:"

/*
 * Each call adds a member with that key, which is the program's own and is not escaped, or with a
 * NULL key just a value. A comma comes first unless the buffer is empty or ends in one of "{[:,",
 * a space or a newline.
 */
void tw_json_write_null(struct tw_buffer *out, const char *key);
void tw_json_write_bool(struct tw_buffer *out, const char *key, bool value);
void tw_json_write_int(struct tw_buffer *out, const char *key, int64_t value); /* always plain */
void tw_json_write_uint(struct tw_buffer *out, const char *key, uint64_t value);
void tw_json_write_real(struct tw_buffer *out, const char *key, double value);

/* A string, or {"$hex": ...} if the bytes are not UTF-8. */
void tw_json_write_bytes(struct tw_buffer *out, const char *key, const char *data, size_t length);
void tw_json_write_string(struct tw_buffer *out, const char *key, const char *string);

/* The form for a redacted value, from a text as tw_value_text gives it. */
void tw_json_write_redacted(struct tw_buffer *out, const char *key, const char *text,
                            size_t length);

/* Opens an object with '{' or an array with '['; closes it with '}' or ']'. */
void tw_json_write_open(struct tw_buffer *out, const char *key, char bracket);
void tw_json_write_close(struct tw_buffer *out, char bracket);

/* A value, with its state and all that it holds. One that was not collected adds nothing. */
void tw_json_write_value(struct tw_buffer *out, const char *key, const struct tw_value *value);

/* The same with a key of any bytes. */
void tw_json_write_member(struct tw_buffer *out, const char *key, size_t length,
                          const struct tw_value *value);

/* A key of any bytes. Its value follows, with a NULL key. */
void tw_json_write_key(struct tw_buffer *out, const char *key, size_t length);

/* The same in hexadecimal, for a key that would be taken for another. */
void tw_json_write_hex_key(struct tw_buffer *out, const char *key, size_t length);

#ifdef __cplusplus
}
#endif

#endif
