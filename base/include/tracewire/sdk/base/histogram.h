/* The distribution of some numbers, in memory that does not grow with how many there are. */
#ifndef TRACEWIRE_SDK_HISTOGRAM_H
#define TRACEWIRE_SDK_HISTOGRAM_H

#include <tracewire/sdk/base/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Numbers that agree in their sign and their first seven binary digits. */
struct tw_histogram_bucket {
    double largest;
    uint64_t count;
};

/* All zeros is an empty histogram. A long double holds every 64-bit integer exactly. */
struct tw_histogram {
    long double sum, min, max;
    uint64_t count;
    TW_ARRAY(struct tw_histogram_bucket) buckets; /* in rising order */
    uint32_t *hints; /* once it has many numbers: where some buckets were last seen */
};

void tw_histogram_finish(struct tw_histogram *histogram);

/* Adds a finite number. Returns 0 or -ENOMEM. */
int tw_histogram_add(struct tw_histogram *histogram, long double number);

/*
 * The smallest number that at least `percent` of all do not exceed, or one that was added and is
 * less than 1.6% above that. It is exact for integers from -64 to 128, and 0 if nothing was added.
 */
long double tw_histogram_percentile(const struct tw_histogram *histogram, unsigned percent);

#ifdef __cplusplus
}
#endif

#endif
