/* Digests of files, by libcrypto. That is loaded on first use, so other runs do not pay for it. */
#ifndef HASHES_DIGEST_H
#define HASHES_DIGEST_H

#include <stdint.h>

#define DIGEST_LIBRARY "libcrypto.so.3"

/* Room for a digest of up to 512 bits in hexadecimal. */
#define DIGEST_TEXT_SIZE 129

struct digest;

/* NULL if the library cannot be loaded, or without memory. Destroy takes NULL. */
struct digest *digest_create(void);
void digest_destroy(struct digest *digest);

/*
 * Reads `fd` to its end, and writes what it reads to `copy` unless that is negative. `algorithm` is
 * a name such as "SHA256". Returns the number of bytes, or a negative errno: -EFBIG past `limit`.
 */
int64_t digest_file(struct digest *digest, const char *algorithm, int fd, int copy, int64_t limit,
                    char text[DIGEST_TEXT_SIZE]);

#endif
