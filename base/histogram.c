#include <tracewire/sdk/base/histogram.h>

#define FRACTION_BITS 52
#define KEPT_BITS     6
#define HINT_COUNT    512
#define HINTS_FROM    4096

void tw_histogram_finish(struct tw_histogram *histogram)
{
    free(histogram->buckets.items);
    free(histogram->hints);
    *histogram = (struct tw_histogram){0};
}

/* The leading bits of a double rise with its magnitude, so they number buckets of equal ratio. */
static int64_t bucket_of(double number)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof(bits));
    int64_t magnitude = (bits & INT64_MAX) >> (FRACTION_BITS - KEPT_BITS);
    return number < 0 ? -magnitude : magnitude;
}

/* The place of the first bucket that is not below `wanted`. */
static uint32_t find_place(const struct tw_histogram *histogram, int64_t wanted)
{
    const struct tw_histogram_bucket *items = histogram->buckets.items;
    uint32_t low = 0, count = histogram->buckets.count;

    /* The comparisons cannot be predicted, so none of them is a branch. */
    for (; count > 1; count -= count / 2)
        low += (bucket_of(items[low + count / 2 - 1].largest) < wanted) * (count / 2);
    return low + (count > 0 && bucket_of(items[low].largest) < wanted);
}

static uint32_t guess_place(struct tw_histogram *histogram, int64_t wanted)
{
    if (!histogram->hints && histogram->count == HINTS_FROM)
        histogram->hints = calloc(HINT_COUNT, sizeof(*histogram->hints));
    if (!histogram->hints)
        return find_place(histogram, wanted);

    uint32_t *hint = &histogram->hints[(uint64_t)wanted % HINT_COUNT];
    if (*hint >= histogram->buckets.count ||
        bucket_of(histogram->buckets.items[*hint].largest) != wanted)
        *hint = find_place(histogram, wanted);
    return *hint;
}

static int count_in_bucket(struct tw_histogram *histogram, double number)
{
    uint32_t place = guess_place(histogram, bucket_of(number)), count = histogram->buckets.count;
    struct tw_histogram_bucket fresh = {number, 0}, *items = histogram->buckets.items;

    if (place == count || bucket_of(items[place].largest) != bucket_of(number)) {
        if (TW_ARRAY_ADD(&histogram->buckets, fresh) < 0)
            return -ENOMEM;
        items = histogram->buckets.items;
        memmove(items + place + 1, items + place, (count - place) * sizeof(*items));
        items[place] = fresh;
    }
    items[place].count++;
    if (number > items[place].largest)
        items[place].largest = number;
    return 0;
}

int tw_histogram_add(struct tw_histogram *histogram, long double number)
{
    if (count_in_bucket(histogram, (double)number) < 0)
        return -ENOMEM;
    if (histogram->count == 0 || number < histogram->min)
        histogram->min = number;
    if (histogram->count == 0 || number > histogram->max)
        histogram->max = number;
    histogram->sum += number;
    histogram->count++;
    return 0;
}

long double tw_histogram_percentile(const struct tw_histogram *histogram, unsigned percent)
{
    uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;

    for (uint32_t i = 0; i + 1 < histogram->buckets.count; i++) {
        seen += histogram->buckets.items[i].count;
        if (seen >= rank)
            return histogram->buckets.items[i].largest;
    }
    return histogram->max;
}
