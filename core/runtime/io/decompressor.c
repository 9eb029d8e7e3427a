#include "runtime/io/decompressor.h"

#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <limits.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define MEMBER_ENDED 1
#define GZIP_ONLY    16 /* added to zlib's window bits */

struct decompressor {
    const struct format *format; /* of the current member; NULL between members */
    const char *name;            /* of the latest member's format */
    z_stream gzip;
    lzma_stream xz;
    ZSTD_DStream *zstd;
};

/* Both return 0 or a negative errno, and step may also return MEMBER_ENDED. */
struct format {
    const char *name;
    const char *magic;
    size_t magic_length;
    unsigned char free_bits; /* of the first byte */
    int (*begin)(struct decompressor *decompressor);
    int (*step)(struct decompressor *decompressor, struct byte_range *in, struct byte_range *out);
};

static void advance_to(struct byte_range *range, const void *place)
{
    size_t count = (const char *)place - range->data;

    range->data += count;
    range->length -= count;
}

static int begin_gzip(struct decompressor *decompressor)
{
    z_stream *gzip = &decompressor->gzip;
    int result = gzip->state ? inflateReset(gzip) : inflateInit2(gzip, MAX_WBITS + GZIP_ONLY);

    return result == Z_OK ? 0 : -ENOMEM;
}

static int step_gzip(struct decompressor *decompressor, struct byte_range *in,
                     struct byte_range *out)
{
    z_stream *gzip = &decompressor->gzip;
    int result;

    gzip->next_in = (Bytef *)in->data;
    gzip->avail_in = in->length < UINT_MAX ? in->length : UINT_MAX;
    gzip->next_out = (Bytef *)out->data;
    gzip->avail_out = out->length < UINT_MAX ? out->length : UINT_MAX;
    result = inflate(gzip, Z_NO_FLUSH);
    advance_to(in, gzip->next_in);
    advance_to(out, gzip->next_out);
    if (result == Z_OK || result == Z_BUF_ERROR || result == Z_STREAM_END)
        return result == Z_STREAM_END ? MEMBER_ENDED : 0;
    return result == Z_MEM_ERROR ? -ENOMEM : -EBADMSG;
}

static int begin_xz(struct decompressor *decompressor)
{
    return lzma_stream_decoder(&decompressor->xz, UINT64_MAX, 0) == LZMA_OK ? 0 : -ENOMEM;
}

static int step_xz(struct decompressor *decompressor, struct byte_range *in, struct byte_range *out)
{
    lzma_stream *xz = &decompressor->xz;
    lzma_ret result;

    xz->next_in = (const uint8_t *)in->data;
    xz->avail_in = in->length;
    xz->next_out = (uint8_t *)out->data;
    xz->avail_out = out->length;
    result = lzma_code(xz, LZMA_RUN);
    advance_to(in, xz->next_in);
    advance_to(out, xz->next_out);
    if (result == LZMA_OK || result == LZMA_BUF_ERROR || result == LZMA_STREAM_END)
        return result == LZMA_STREAM_END ? MEMBER_ENDED : 0;
    return result == LZMA_MEM_ERROR ? -ENOMEM : -EBADMSG;
}

static int begin_zstd(struct decompressor *decompressor)
{
    if (!decompressor->zstd && !(decompressor->zstd = ZSTD_createDStream()))
        return -ENOMEM;
    /* By default the library refuses the windows of `zstd --long=28` and above. */
    ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return 0;
}

static int step_zstd(struct decompressor *decompressor, struct byte_range *in,
                     struct byte_range *out)
{
    ZSTD_inBuffer from = {in->data, in->length, 0};
    ZSTD_outBuffer to = {out->data, out->length, 0};
    size_t result = ZSTD_decompressStream(decompressor->zstd, &to, &from);

    if (ZSTD_isError(result))
        return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? -ENOMEM : -EBADMSG;
    advance_to(in, in->data + from.pos);
    advance_to(out, out->data + to.pos);
    return result == 0 ? MEMBER_ENDED : 0;
}

static const struct format formats[] = {
    {"gzip", "\x1f\x8b\x08", 3, 0, begin_gzip, step_gzip},
    {"xz", "\xfd\x37\x7a\x58\x5a\x00", 6, 0, begin_xz, step_xz},
    {"zstd", "\x28\xb5\x2f\xfd", 4, 0, begin_zstd, step_zstd},
    {"zstd", "\x50\x2a\x4d\x18", 4, 0x0f, begin_zstd,
     step_zstd}, /* a skippable frame, as pzstd writes */
};

/* The format whose magic number agrees with as many bytes as there are, which is at least one. */
static const struct format *find_format(const char *data, size_t length)
{
    for (const struct format *format = formats; format < formats + TW_COUNT_OF(formats); format++) {
        size_t compared = length < format->magic_length ? length : format->magic_length;

        if (((unsigned char)data[0] & ~format->free_bits) == (unsigned char)format->magic[0] &&
            memcmp(data + 1, format->magic + 1, compared - 1) == 0)
            return format;
    }
    return NULL;
}

int decompressor_recognize(const char *data, size_t length)
{
    const struct format *format = length ? find_format(data, length) : formats;

    return format && length < format->magic_length ? -EAGAIN : format != NULL;
}

struct decompressor *decompressor_create(void)
{
    return calloc(1, sizeof(struct decompressor));
}

void decompressor_destroy(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    inflateEnd(&decompressor->gzip);
    lzma_end(&decompressor->xz);
    ZSTD_freeDStream(decompressor->zstd);
    free(decompressor);
}

/* Starts the next member, once enough of it has come. */
static int begin_member(struct decompressor *decompressor, struct byte_range *in)
{
    int result;

    /* Both gzip and xz allow zeros after a member. */
    while (in->length && !*in->data)
        advance_to(in, in->data + 1);
    result = decompressor_recognize(in->data, in->length);
    if (result <= 0)
        return result == -EAGAIN ? 0 : -EBADMSG;
    decompressor->format = find_format(in->data, in->length);
    decompressor->name = decompressor->format->name;
    return decompressor->format->begin(decompressor);
}

int decompressor_run(struct decompressor *decompressor, struct byte_range *in,
                     struct byte_range *out)
{
    int result = decompressor->format ? 0 : begin_member(decompressor, in);

    if (result || !decompressor->format)
        return result;
    result = decompressor->format->step(decompressor, in, out);
    if (result == MEMBER_ENDED)
        decompressor->format = NULL;
    return result < 0 ? result : 0;
}

bool decompressor_is_busy(const struct decompressor *decompressor)
{
    return decompressor->format != NULL;
}

const char *decompressor_name(const struct decompressor *decompressor)
{
    return decompressor->name;
}
