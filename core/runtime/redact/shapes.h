/* Finds the secrets that need no name. */
#ifndef TW_SHAPES_H
#define TW_SHAPES_H

#include "runtime/redact/finder.h"

/* Fills in marker_starts. */
void shapes_prepare(struct finder *finder);

/* Of four bytes. */
static inline size_t marker_start(const char *text)
{
    uint32_t start;

    memcpy(&start, text, sizeof(start));
    return start * 0x9e3779b1U >> (32 - MARKER_BITS);
}

/* A token, a webhook's address, a phrase, "Bearer x" or a private key there. Returns where to go
 * on. */
const char *scan_marker(struct finder *finder, struct slice text, const char *at);

/* The "user:password@" that may start `rest`, which follows a URL's scheme or is a proxy. */
void scan_user_info(struct finder *finder, struct slice rest);

/* The same without a scheme, as in the connection string "user:password@tcp(host)/db". */
void scan_bare_user_info(struct finder *finder, struct slice text, const char *at_sign);

#endif
