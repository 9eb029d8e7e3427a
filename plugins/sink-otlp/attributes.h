/* Writes messages as the attributes of OpenTelemetry's semantic conventions. */
#ifndef OTLP_ATTRIBUTES_H
#define OTLP_ATTRIBUTES_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

/* Where attributes go: the buffer, and their field's number in the protobuf message that is open.
 */
struct attributes {
    struct tw_buffer *out;
    uint32_t field;
    size_t start; /* of the record in the buffer, whose size is limited */
};

/* A string field. Bytes that are not UTF-8 are escaped, and a very long text is cut. */
void otlp_add_text(struct tw_buffer *out, uint32_t field, const char *text, size_t length);

/* The same from bytes in any state, with a word such as "<redacted>" after one that is not whole.
 */
void otlp_add_value_text(struct tw_buffer *out, uint32_t field, const struct tw_value *value);

/* The base name of an exec's program, as a string field. */
void otlp_add_program(struct tw_buffer *out, uint32_t field, const struct tw_message *exec);

/* An empty string adds nothing. */
void attributes_add_string(struct attributes to, const char *key, const char *string);
void attributes_add_int(struct attributes to, const char *key, int64_t number);
void attributes_add_true(struct attributes to, const char *key);

/* All that a message says. */
void attributes_add_message(struct attributes to, const struct tw_message *message, bool with_env);

/* How a process ended. Returns whether that was a failure. */
bool attributes_add_ending(struct attributes to, const struct tw_message *exit);

/* A loss. A negative count is unknown. */
void attributes_add_loss(struct attributes to, int64_t count, const char *reason);

/* The reason given for the sink's own losses. */
#define LOSS_IN_DELIVERY "not delivered"

#endif
