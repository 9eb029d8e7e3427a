/* Undoes gzip, xz and zstd, one member of a file after another. */
#ifndef TW_DECOMPRESSOR_H
#define TW_DECOMPRESSOR_H

#include <stdbool.h>
#include <stddef.h>

/* Bytes to be read, or room to be written. */
struct byte_range {
    char *data;
    size_t length;
};

struct decompressor;

/* Whether data that starts so is compressed: 1 or 0, or -EAGAIN if it takes more bytes to tell. */
int decompressor_recognize(const char *data, size_t length);

/* NULL without memory. Destroy takes NULL. */
struct decompressor *decompressor_create(void);
void decompressor_destroy(struct decompressor *decompressor);

/*
 * Decompresses what it can and advances both ranges. If neither moves, it needs more input. Returns
 * 0, -EBADMSG or -ENOMEM; what it wrote before a failure is sound as far as the format can tell.
 */
int decompressor_run(struct decompressor *decompressor, struct byte_range *in,
                     struct byte_range *out);

/* Whether a member has begun and not ended, so that the input may not end here. */
bool decompressor_is_busy(const struct decompressor *decompressor);

/* The format of the latest member, such as "gzip". */
const char *decompressor_name(const struct decompressor *decompressor);

#endif
