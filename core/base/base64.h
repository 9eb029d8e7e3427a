/* YAML's !!binary, which carries the arguments and paths that are not UTF-8. */
#ifndef TW_BASE64_H
#define TW_BASE64_H

#include <stdbool.h>
#include <stddef.h>

/* A new string; NULL without memory. */
char *base64_encode(const char *text);

/* Decodes in place, and ends the result with a NUL. False if it is not base64. */
bool base64_decode(char *text, size_t *length);

#endif
