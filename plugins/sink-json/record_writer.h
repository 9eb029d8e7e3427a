/* Turns a message into a JSON record. */
#ifndef SINK_JSON_RECORD_WRITER_H
#define SINK_JSON_RECORD_WRITER_H

#include <tracewire/sdk/base/buffer.h>

#include <tracewire/message.h>

/* Adds one object, without a newline. Returns false, and adds nothing, for an unknown class. */
bool record_write(struct tw_buffer *out, const struct tw_message *message);

#endif
