/* The core's side of a sink's output: buffering and compression. */
#ifndef TW_OUTPUT_H
#define TW_OUTPUT_H

#include "runtime/io/output_file.h"
#include "runtime/io/stall.h"

#include <tracewire/stream.h>

#include <zstd.h>

/* Whether an output may write to its file. While that is pending, it keeps all that it is given. */
enum permit { PERMIT_PENDING, PERMIT_GIVEN, PERMIT_REFUSED };

struct tw_output {
    struct output_file file;
    struct stall *stall;
    const _Atomic enum permit *permit;
    bool claimed; /* it has emptied the file, and needs the permit no more */
    int held_fd;  /* what came before the permit and did not fit the buffer, or -1 */
    int error;    /* the first, as a negative errno; -ETIMEDOUT if it was given up */
    char *data;
    size_t size;
    uint64_t emitted; /* bytes that have left the buffer and the compressor */
    ZSTD_CStream *zstd;
    bool zstd_holds_data;
    bool seeks_mark; /* of a hidden value; set this to learn the next */
    bool has_mark;
};

#define OUTPUT_NONE ((struct tw_output){.file.fd = -1, .held_fd = -1})

/* These return 0 or a negative errno. */

/* Call it once the file is open. The output is compressed if the file's name ends in .zst. */
int output_init(struct tw_output *output, struct stall *stall, const _Atomic enum permit *permit);

/* Takes the file now. Otherwise that waits for the permit, and for something to write. */
int output_claim(struct tw_output *output);

int output_flush(struct tw_output *output);

/* How large the file is, with the buffer unless that is still to be compressed. */
uint64_t output_size(const struct tw_output *output);

/*
 * Writes the rest and closes the file. Unless the output is `complete`, a replacement is dropped,
 * and a file that nothing was written to stays as it was.
 */
int output_finish(struct tw_output *output, bool complete);

#endif
