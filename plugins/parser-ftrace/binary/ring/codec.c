#include "binary/ring/codec.h"

#include "base/bytes.h"
#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#define CHUNK_LIMIT_TEXT LIMIT_MIB_TEXT(CHUNK_LIMIT_MIB)
#define SUM_LIMIT_TEXT   LIMIT_MIB_TEXT(CHUNK_SUM_LIMIT_MIB)
#define TABLE_LIMIT_TEXT LIMIT_MIB_TEXT(FILE_TEXT_LIMIT_MIB)
#define OVER_LIMIT                                                                                 \
    "a compressed block is over " CHUNK_LIMIT_TEXT " for pages, " SUM_LIMIT_TEXT                   \
    " for all CPUs together, or " TABLE_LIMIT_TEXT " for a table"

int codec_init(struct codec *codec, const char *name)
{
    *codec = (struct codec){0};
    if (strcmp(name, "zstd") == 0)
        return codec_init_like(codec, &(struct codec){.kind = CODEC_ZSTD});
    if (strcmp(name, "zlib") == 0)
        return codec_init_like(codec, &(struct codec){.kind = CODEC_ZLIB});
    return strcmp(name, "none") == 0 ? 0 : -ENOTSUP;
}

int codec_init_like(struct codec *codec, const struct codec *model)
{
    *codec = (struct codec){.kind = model->kind};
    return codec->kind != CODEC_ZSTD || (codec->zstd = ZSTD_createDCtx()) ? 0 : -ENOMEM;
}

void codec_finish(struct codec *codec)
{
    ZSTD_freeDCtx(codec->zstd);
}

const char *codec_read_block(struct codec_block *block, int fd, bool big_endian, uint64_t offset,
                             uint64_t end, uint32_t limit)
{
    char header[CODEC_HEADER_SIZE];

    if (offset > end || end - offset < sizeof(header) ||
        file_read_at(fd, header, sizeof(header), offset) != sizeof(header))
        return "a compressed block is cut short";
    block->offset = offset + sizeof(header);
    block->compressed_size = bytes_load32(header, big_endian);
    block->size = bytes_load32(header + 4, big_endian);
    if (block->compressed_size == 0)
        return "a compressed block is empty";
    if (block->size > limit || block->compressed_size > 2 * limit)
        return OVER_LIMIT;
    return block->compressed_size > end - block->offset ? "a compressed block is cut short" : NULL;
}

static bool codec_run(struct codec *codec, const char *compressed, const struct codec_block *block,
                      char *out)
{
    uLongf size = block->size;

    if (codec->kind == CODEC_ZSTD)
        return ZSTD_decompressDCtx(codec->zstd, out, size, compressed, block->compressed_size) ==
               size;
    return codec->kind == CODEC_ZLIB &&
           uncompress((Bytef *)out, &size, (const Bytef *)compressed, block->compressed_size) ==
               Z_OK &&
           size == block->size;
}

const char *codec_decompress(struct codec *codec, int fd, const struct codec_block *block,
                             char *out)
{
    const char *damage = NULL;
    char *compressed = malloc(block->compressed_size);

    if (!compressed)
        damage = "a compressed block does not fit in memory";
    else if (file_read_at(fd, compressed, block->compressed_size, block->offset) !=
             block->compressed_size)
        damage = "a compressed block cannot be read";
    else if (!codec_run(codec, compressed, block, out))
        damage = "a compressed block is damaged";
    free(compressed);
    return damage;
}
