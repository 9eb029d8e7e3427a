/* The compression inside a version 7 trace.dat. */
#ifndef FTRACE_BINARY_RING_CODEC_H
#define FTRACE_BINARY_RING_CODEC_H

#include "base/limit.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* trace-cmd's chunks hold ten pages. The second limit is for one chunk of every buffer. */
#define CHUNK_LIMIT_MIB     16
#define CHUNK_SUM_LIMIT_MIB 1024

/* All zeros is no compression. */
struct codec {
    enum { CODEC_NONE, CODEC_ZSTD, CODEC_ZLIB } kind;
    struct ZSTD_DCtx_s *zstd;
};

/* What precedes compressed bytes: their number, and the number that they stand for. */
#define CODEC_HEADER_SIZE 8

struct codec_block {
    uint64_t offset; /* of the compressed bytes */
    uint32_t compressed_size;
    uint32_t size;
};

/* Takes the name in the file's header. Returns 0, -ENOTSUP or -ENOMEM. */
int codec_init(struct codec *codec, const char *name);
int codec_init_like(struct codec *codec, const struct codec *model);
void codec_finish(struct codec *codec);

/*
 * Reads the header at `offset` of a block that must end by `end` and decompress to at most `limit`.
 * Returns NULL, or what is wrong.
 */
const char *codec_read_block(struct codec_block *block, int fd, bool big_endian, uint64_t offset,
                             uint64_t end, uint32_t limit);

/* Fills `out` with the block's `size` bytes. Returns NULL, or what is wrong. */
const char *codec_decompress(struct codec *codec, int fd, const struct codec_block *block,
                             char *out);

#endif
