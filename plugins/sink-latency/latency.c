/*
 * A loss is reported where its CPU's records go on, but it began after that CPU's last record. A
 * task may have visited that CPU in between, so what was paired elsewhere in that time may be the
 * start of one call and the end of another. Samples therefore wait in a ring before they count.
 */
#include "latency.h"

#define RECENT_SAMPLES (1U << 18)

int latency_init(struct latency *latency)
{
    latency->counted_until = INT64_MIN;
    latency->recent = calloc(RECENT_SAMPLES, sizeof(*latency->recent));
    return latency->recent ? 0 : -ENOMEM;
}

void latency_finish(struct latency *latency)
{
    free(latency->tasks.items);
    free(latency->recent);
    question_finish(&latency->question);
    delay_finish(&latency->delay);
    tw_calls_finish(&latency->calls);
    tables_finish(&latency->tables);
}

bool latency_is_filtered(const struct latency *latency)
{
    const struct delay_source *source;

    for (size_t cursor = 0; (source = tw_idmap_next_ptr(&latency->delay.sources, &cursor, NULL));) {
        if (source->is_filtered)
            return true;
    }
    return false;
}

void latency_note_loss(struct latency *latency)
{
    const struct delay_gaps *gaps = &latency->source->gaps;

    if (gaps->list.count &&
        gaps->list.items[gaps->list.count - 1].start_ns < latency->counted_until)
        latency->has_late_loss = true;
    tw_calls_forget(&latency->calls);
}

bool latency_end(struct latency *latency, struct start *start, const struct tw_trace_event *event,
                 uint64_t *duration_ns)
{
    bool was_under_way = start->is_under_way;

    start->is_under_way = false;
    *duration_ns = (uint64_t)event->time_ns - start->time_ns;
    latency->discarded += was_under_way && event->time_ns < start->time_ns;
    return was_under_way && event->time_ns >= start->time_ns;
}

static int count_oldest(struct latency *latency)
{
    const struct recent_sample *oldest = &latency->recent[latency->first_recent++ % RECENT_SAMPLES];
    struct delay_stretch stretch = {
        oldest->sample.start_ns, (int64_t)(oldest->sample.start_ns + oldest->sample.duration_ns)};

    if (oldest->source->gaps.list.count &&
        delay_known_until(&oldest->source->gaps, stretch) < stretch.end_ns) {
        latency->discarded++;
        return 0;
    }
    latency->counted_until = stretch.end_ns;
    return tables_count(&latency->tables, &oldest->sample);
}

int latency_count_later(struct latency *latency, const struct sample *sample)
{
    if (latency->end_recent - latency->first_recent == RECENT_SAMPLES && count_oldest(latency) < 0)
        return -ENOMEM;
    latency->recent[latency->end_recent++ % RECENT_SAMPLES] =
        (struct recent_sample){*sample, latency->source};
    return 0;
}

int latency_count_rest(struct latency *latency)
{
    int error = 0;

    while (!error && latency->first_recent < latency->end_recent)
        error = count_oldest(latency);
    return error;
}
