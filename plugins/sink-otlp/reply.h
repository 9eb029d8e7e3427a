/* Reads the protobuf body of a receiver's answer. */
#ifndef OTLP_REPLY_H
#define OTLP_REPLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reply {
    uint64_t rejected; /* records that a successful request lost all the same */
    char message[200]; /* the receiver's own words, or "" */
};

/* Takes what it can from any bytes. */
void reply_init(struct reply *reply, const char *body, size_t length, bool is_success);

#endif
