/* The input and output streams that the core opens and lends to plugins. */
#ifndef TRACEWIRE_STREAM_H
#define TRACEWIRE_STREAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A parser's input: a file, a pipe or a folder. The core detects and undoes compression. */
struct tw_input;

/* The path as the user gave it; "-" for standard input. */
const char *tw_input_path(const struct tw_input *input);

/*
 * The input's descriptor, for fstat, openat and pread, or -1 if the input is compressed. Do not
 * close it, and do not move its offset.
 */
int tw_input_fd(struct tw_input *input);

/* Since 1.1. After a peek: "gzip", "xz" or "zstd" if the input is compressed, and NULL if not. */
const char *tw_input_compression(const struct tw_input *input);

/*
 * Points `data` at the unread bytes, and returns how many there are. They stay valid until the next
 * peek. It waits until there are `want` of them, and flushes the source before it waits. It returns
 * fewer only at the end of the input or just before an error. To follow a live pipe, ask for one
 * byte more than you have. The core allocates `want` bytes, so put a limit on it.
 *
 * When no bytes are left, it returns 0 at the end of the input, or else a negative errno:
 *   -ENODATA    compressed data is cut short
 *   -EBADMSG    compressed data is damaged
 *   -ECANCELED  the trace is being stopped
 *   -EISDIR, -ENOMEM, or the error of read(2)
 */
int64_t tw_input_peek(struct tw_input *input, size_t want, const char **data);

/* Marks that many of the peeked bytes as read. They stay valid until the next peek. */
void tw_input_consume(struct tw_input *input, size_t length);

/*
 * A sink's output. The core buffers it, flushes it whenever no message is waiting, compresses it if
 * its name ends in .zst, and closes it. A flush never falls in the middle of one write. If a write
 * fails, the core reports that and finishes the sink, so a sink need not check the results.
 */
struct tw_output;

/* These return 0 or a negative errno. */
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
