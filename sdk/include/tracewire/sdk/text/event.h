/* Events in words for people, as the log and the other views show them. All of it is safe on
 * a terminal. */
#ifndef TRACEWIRE_SDK_EVENT_H
#define TRACEWIRE_SDK_EVENT_H

#include <tracewire/message.h>
#include <tracewire/sdk/text/describe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether a message is about the trace itself: an info, a warning, an error, a fatal or a loss. */
bool tw_event_is_notice(const struct tw_message *message);

/* Adds what a loss message counts, such as "lost 12 file records". */
void tw_event_describe_loss(struct tw_buffer *out, const struct tw_message *loss);

/* Whether a message is a file, network, stderr or stdout event. */
bool tw_event_is_touch(const struct tw_message *message);

/* The op of a file or network event, such as "read". */
struct tw_description tw_event_op(const struct tw_message *event);

/* Adds what that op was done to: "/a to /b", "/out on fd 1" or "[::1]:80 tcp failed: ETIMEDOUT". */
void tw_event_describe_target(struct tw_buffer *out, const struct tw_message *event);

/*
 * Adds the next line of a stderr or stdout event, without a newline, and returns whether there was
 * one. `cursor` starts at 0. If the text is not whole, a last line says why.
 */
bool tw_event_next_output_line(struct tw_buffer *out, const struct tw_message *event,
                               size_t *cursor);

#ifdef __cplusplus
}
#endif

#endif
