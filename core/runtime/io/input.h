/* The core's side of a parser's input. */
#ifndef TW_INPUT_H
#define TW_INPUT_H

#include "support/error.h"

#include <tracewire/stream.h>

#include <stdbool.h>
#include <sys/stat.h>

/* NULL with the error set. The path is borrowed. Nothing is read yet. */
struct tw_input *input_create(const char *path, struct error *error);
void input_destroy(struct tw_input *input);

const struct stat *input_status(const struct tw_input *input);

/* Unlike tw_input_fd, it gives that of a compressed file too. */
int input_descriptor(const struct tw_input *input);

/* How much of the file has been read, before any decompression. Any thread may ask. */
uint64_t input_bytes_read(const struct tw_input *input);

/* Has `may_wait` called before each read; once it returns false, the input is cancelled. */
void input_set_guard(struct tw_input *input, bool (*may_wait)(void *context), void *context);

#endif
