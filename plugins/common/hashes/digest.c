#include "hashes/digest.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The functions are those of <openssl/evp.h>, whose types are all opaque. */
struct digest {
    const void *(*find)(const char *name);
    void *(*create_context)(void);
    void (*destroy_context)(void *context);
    int (*begin)(void *context, const void *algorithm, void *engine);
    int (*add)(void *context, const void *data, size_t length);
    int (*end)(void *context, unsigned char *bytes, unsigned *length);
    void *context;
    char block[64 << 10];
};

static int load(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);

    memcpy(function, &symbol, sizeof(symbol));
    return symbol ? 0 : -ENOENT;
}

struct digest *digest_create(void)
{
    /* It is never closed, since it leaves a handler for the exit. */
    void *library = dlopen(DIGEST_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    struct digest *digest = library ? calloc(1, sizeof(*digest)) : NULL;

    if (!digest || load(library, "EVP_get_digestbyname", &digest->find) < 0 ||
        load(library, "EVP_MD_CTX_new", &digest->create_context) < 0 ||
        load(library, "EVP_MD_CTX_free", &digest->destroy_context) < 0 ||
        load(library, "EVP_DigestInit_ex", &digest->begin) < 0 ||
        load(library, "EVP_DigestUpdate", &digest->add) < 0 ||
        load(library, "EVP_DigestFinal_ex", &digest->end) < 0 ||
        !(digest->context = digest->create_context())) {
        free(digest);
        return NULL;
    }
    return digest;
}

void digest_destroy(struct digest *digest)
{
    if (digest)
        digest->destroy_context(digest->context);
    free(digest);
}

int64_t digest_file(struct digest *digest, const char *algorithm, int fd, int copy, int64_t limit,
                    char text[DIGEST_TEXT_SIZE])
{
    const void *method = digest->find(algorithm);
    unsigned char bytes[DIGEST_TEXT_SIZE / 2];
    unsigned length;
    int64_t size = 0;

    if (!method || !digest->begin(digest->context, method, NULL))
        return -ENOTSUP;
    for (ssize_t got;
         (got = TEMP_FAILURE_RETRY(pread(fd, digest->block, sizeof(digest->block), size))) != 0;) {
        if (got < 0)
            return -errno;
        if ((size += got) > limit)
            return -EFBIG;
        if (copy >= 0 && TEMP_FAILURE_RETRY(write(copy, digest->block, got)) != got)
            return -ENOSPC;
        if (!digest->add(digest->context, digest->block, got))
            return -ENOTSUP;
    }
    if (!digest->end(digest->context, bytes, &length))
        return -ENOTSUP;
    for (size_t i = 0; i < length; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return size;
}
