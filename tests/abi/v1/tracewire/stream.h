/* The input and output streams that the core opens and lends to plugins. */
#ifndef TRACEWIRE_STREAM_H
#define TRACEWIRE_STREAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A parser's input: a file, a pipe or a directory. zstd is detected and undone. */
struct tw_input;

/* The path as the user gave it; "-" for standard input. */
const char *tw_input_path(const struct tw_input *input);

/*
 * The descriptor, for fstat, openat and pread; -1 if the input is compressed. Borrowed. Its offset
 * belongs to the core.
 */
int tw_input_fd(struct tw_input *input);

/*
 * Points `data` at the unread bytes, valid until the next peek, and returns how many there are. It
 * waits for `want` of them, flushing the source first, and gives fewer only at the end or before an
 * error: ask for one more than you have to follow a live pipe. With none left it returns 0, or the
 * error: -ENODATA (a zstd frame is cut short), -EBADMSG (damaged), -ECANCELED (the trace is being
 * stopped), -EISDIR, -ENOMEM or that of read. Limit `want`: that much is allocated.
 */
int64_t tw_input_peek(struct tw_input *input, size_t want, const char **data);

/* Marks that many of the peeked bytes as read. They stay valid until the next peek. */
void tw_input_consume(struct tw_input *input, size_t length);

/*
 * A sink's output: buffered, flushed whenever the channel runs dry, compressed if its name ends in
 * .zst, and closed by the core. One write is never split by a flush. The first error is kept, and
 * the core reports it and finishes the sink, so a sink need not check what its writes return.
 */
struct tw_output;

/* Return 0 or a negative errno. */
int tw_output_write(struct tw_output *output, const void *data, size_t length);
int tw_output_printf(struct tw_output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The path as the user gave it; NULL for standard output and standard error. */
const char *tw_output_path(const struct tw_output *output);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
