/* Numbers and values in words for people. All of it is safe on a terminal. */
#ifndef TRACEWIRE_SDK_DESCRIBE_H
#define TRACEWIRE_SDK_DESCRIBE_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returned by value, so that a call can be an argument: printf("%s", tw_describe_size(n).text). */
struct tw_description {
    char text[192];
};

/* "ENOENT", for 2 or -2; "errno 999" for one without a name. */
struct tw_description tw_describe_errno(int64_t error);

/* "SIGTERM", "SIGRTMIN+2" or "signal 99". */
struct tw_description tw_describe_signal(int64_t signal_number);

/* "850 ns", "12.3 us", "4.56 ms", "7.89 s", "2m 05s" or "1h 02m". */
struct tw_description tw_describe_duration(int64_t nanoseconds);

/* "512 B", "12.3 KiB" or "456 MiB". */
struct tw_description tw_describe_size(uint64_t bytes);

/* "O_WRONLY|O_APPEND", by this architecture's numbers. It leaves out O_LARGEFILE. */
struct tw_description tw_describe_open_flags(uint64_t flags);

/* How an exit message says its process ended: "exited with 1", "killed by SIGSEGV" or "ended". */
struct tw_description tw_describe_ending(const struct tw_message *message);

/*
 * Adds any value on one line: bytes as a shell word, a list as [a, b], a map as {key=value}, and an
 * integer too large for int64_t, such as an address, in hexadecimal. Its state follows.
 */
void tw_describe_value(struct tw_buffer *out, const struct tw_value *value);

/* The same, with integers from `first_hex` up in hexadecimal. */
void tw_describe_value_in_hex(struct tw_buffer *out, const struct tw_value *value,
                              uint64_t first_hex);

/* Adds a redacted text as a shell word, with its marks outside the quotes. */
void tw_describe_redacted_word(struct tw_buffer *out, const char *text, size_t length);

/* To follow tw_value_text: adds "<partial: why>", "<unreadable: why>", "<not collected>" or
 * nothing. */
void tw_describe_flaw(struct tw_buffer *out, const struct tw_value *value);

/* To follow tw_value_bytes: the same, after the rest of a redacted text from its first mark on. */
void tw_describe_state(struct tw_buffer *out, const struct tw_value *value);

#ifdef __cplusplus
}
#endif

#endif
