/* A track of nested slices. */
#ifndef PERFETTO_NEST_H
#define PERFETTO_NEST_H

#include "trace/writer.h"

#include <tracewire/sdk/base/array.h>

/* Slices nest at most this deep. */
#define NEST_LIMIT 1024

struct frame {
    int64_t depth; /* as the tracer counts it */
    int64_t start;
};

/* All zeros is an empty one. */
struct nest {
    uint64_t track; /* 0 until it is first used */
    int64_t time;   /* nothing more is drawn before this */
    TW_ARRAY(struct frame) frames;
    uint64_t refused; /* slices past the limit that have not ended */
};

void nest_finish(struct nest *nest);

/* Opens the event that begins a slice. Returns 0, -E2BIG if that is too deep, or -ENOMEM. */
int nest_push(struct nest *nest, struct writer *writer, int64_t depth, int64_t time);

/* Opens the event that ends the innermost slice. */
void nest_pop(struct nest *nest, struct writer *writer, int64_t time);

/* Closes the slices at that depth and deeper, saying why. */
void nest_unwind(struct nest *nest, struct writer *writer, int64_t depth, int64_t time,
                 const char *why);

#endif
