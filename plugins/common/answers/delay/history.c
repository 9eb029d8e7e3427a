#include "history.h"

#include <sys/param.h>

struct delay_stretch delay_phase_within(const struct delay_history *history, uint32_t index,
                                        struct delay_stretch stretch)
{
    const struct delay_phase *phases = history->phases.items;
    int64_t start_ns = MAX(phases[index].start_ns, stretch.start_ns);
    int64_t end_ns = index + 1 < history->phases.count ? phases[index + 1].start_ns : INT64_MAX;

    return (struct delay_stretch){start_ns, MAX(start_ns, MIN(end_ns, stretch.end_ns))};
}

uint32_t delay_phase_at(const struct delay_history *history, int64_t time_ns)
{
    uint32_t low = 0;

    for (uint32_t high = history->phases.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (history->phases.items[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : 0;
}

void delay_history_forget(struct delay_history *history, uint32_t count)
{
    uint32_t kept = history->phases.count - count;
    struct delay_phase *phases = history->phases.items;

    if (count == 0 || kept == 0)
        return;
    memmove(phases, phases + count, kept * sizeof(*phases));
    history->phases.count = kept;
    history->has_forgotten = true;
    history->settled -= MIN(count, history->settled);
    if ((phases = realloc(phases, kept * sizeof(*phases)))) {
        history->phases.items = phases;
        history->phases.capacity = kept;
    }
}

int delay_gaps_add(struct delay_gaps *gaps, struct delay_stretch gap)
{
    while (gaps->list.count && gaps->list.items[gaps->list.count - 1].end_ns >= gap.start_ns) {
        struct delay_stretch last = gaps->list.items[--gaps->list.count];

        gap =
            (struct delay_stretch){MIN(gap.start_ns, last.start_ns), MAX(gap.end_ns, last.end_ns)};
    }
    return TW_ARRAY_ADD(&gaps->list, gap);
}

int64_t delay_known_until(const struct delay_gaps *gaps, struct delay_stretch stretch)
{
    uint32_t low = 0;

    for (uint32_t high = gaps->list.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (gaps->list.items[middle].end_ns <= stretch.start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == gaps->list.count)
        return stretch.end_ns;
    return MAX(stretch.start_ns, MIN(stretch.end_ns, gaps->list.items[low].start_ns));
}
