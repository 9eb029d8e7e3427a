/* The core's side of a sink's output: buffering and compression. */
#ifndef TW_OUTPUT_H
#define TW_OUTPUT_H

#include <stdatomic.h>
#include <zstd.h>

#include <tracewire/stream.h>

#include "io/output_file.h"

/* How another thread sees that a write is stuck, and ends it together with a signal. */
struct stall {
    _Atomic int64_t since; /* when the write in progress began; 0 if there is none */
    atomic_bool give_up;
};

struct tw_output {
    struct output_file file;
    struct stall *stall;
    bool claimed; /* until then, all is kept in the buffer */
    int error;    /* the first, as a negative errno; -ETIMEDOUT if it was given up */
    char *data;
    size_t size;
    size_t capacity;
    ZSTD_CStream *zstd;
    bool zstd_holds_data;
};

/* These return 0 or a negative errno. */

/* Once the file is open. Compresses if its name ends in .zst. */
int output_init(struct tw_output *output, struct stall *stall);
int output_claim(struct tw_output *output, const struct user *owner);
int output_flush(struct tw_output *output);

/* Writes the rest and closes. A replacement takes effect only if it is `complete`. */
int output_finish(struct tw_output *output, bool complete);

#endif
