/*
 * A loss is reported where its CPU's records go on, but it began after that CPU's last record. A
 * task may have visited that CPU in between, so what was paired elsewhere in that time may be the
 * start of one wait and the end of another. Samples therefore wait in a ring before they count.
 */
#include "latency.h"

#define RECENT_SAMPLES (1U << 18)

int latency_init(struct latency *latency)
{
    latency->period = 1;
    latency->recent = calloc(RECENT_SAMPLES, sizeof(*latency->recent));
    return latency->recent ? 0 : -ENOMEM;
}

static void free_states(struct tw_idmap *states)
{
    void *state;

    for (size_t cursor = 0; (state = tw_idmap_next_ptr(states, &cursor, NULL));)
        free(state);
    tw_idmap_finish(states);
}

void latency_finish(struct latency *latency)
{
    free_states(&latency->tasks.all);
    free_states(&latency->cpus.all);
    free(latency->recent);
    tw_calls_finish(&latency->calls);
    tables_finish(&latency->tables);
}

void *states_look_up(struct states *states, uint64_t key, size_t size)
{
    void *state = tw_idmap_get_ptr(&states->all, key);

    if (!state && size) {
        state = calloc(1, size);
        if (tw_idmap_put_ptr(&states->all, key, state) < 0) {
            free(state);
            return NULL;
        }
    }
    states->usual[key % USUAL_STATES] = (struct tw_idmap_slot){key, (uintptr_t)state};
    return state;
}

/* Records were lost at some time after that event. */
static void discard_since(struct latency *latency, uint64_t event)
{
    while (latency->end_recent > latency->first_recent &&
           latency->recent[(latency->end_recent - 1) % RECENT_SAMPLES].last_event > event) {
        latency->end_recent--;
        latency->discarded++;
    }
    latency->late_losses += latency->last_counted > event;
    latency->period++;
    tw_calls_forget(&latency->calls);
}

int latency_note_first_event(struct latency *latency, struct cpu *cpu)
{
    if (!cpu)
        return -ENOMEM;
    if (latency->lost_start)
        discard_since(latency, 0);
    cpu->last_event = ++latency->events;
    return 0;
}

void latency_note_loss(struct latency *latency, const struct tw_message *loss)
{
    uint64_t since = latency->events;
    int64_t number;

    if (tw_value_int(tw_message_get(loss, TW_FIELD_CPU), &number) == TW_OK) {
        const struct cpu *cpu = states_find(&latency->cpus, tw_message_source(loss), number, 0);

        since = cpu ? cpu->last_event : 0;
    }
    latency->lost_start |= latency->events == 0;
    discard_since(latency, since);
}

bool latency_end(struct latency *latency, struct start *start, const struct tw_trace_event *event,
                 struct sample *sample)
{
    struct start began = *start;

    start->period = 0;
    if (began.period != latency->period || event->time_ns < began.time_ns) {
        latency->discarded += began.period != 0;
        return false;
    }
    *sample = (struct sample){
        .start_ns = began.time_ns,
        .duration_ns = (uint64_t)event->time_ns - began.time_ns,
        .pid = event->pid,
        .cpu = event->cpu <= INT16_MAX ? event->cpu : -1,
    };
    return true;
}

void latency_name_task(struct latency *latency, struct sample *sample,
                       const struct tw_trace_event *event)
{
    struct row *row = sample->row ? tables_row(&latency->tables, sample->row) : NULL;

    /* A loss may have taken the longest back. */
    if (!row || (row->longest_period == latency->period && sample->duration_ns <= row->longest_ns))
        return;
    row->longest_period = latency->period;
    row->longest_ns = sample->duration_ns;
    sample->comm = tables_name(&latency->tables, tw_trace_event_comm(event));
}

static int count_oldest(struct latency *latency)
{
    const struct recent_sample *oldest = &latency->recent[latency->first_recent++ % RECENT_SAMPLES];

    latency->last_counted = oldest->last_event;
    return tables_count(&latency->tables, &oldest->sample);
}

int latency_count_later(struct latency *latency, const struct sample *sample)
{
    if (latency->end_recent - latency->first_recent == RECENT_SAMPLES && count_oldest(latency) < 0)
        return -ENOMEM;
    latency->recent[latency->end_recent++ % RECENT_SAMPLES] =
        (struct recent_sample){*sample, latency->events};
    return 0;
}

int latency_count_rest(struct latency *latency)
{
    int error = 0;

    while (!error && latency->first_recent < latency->end_recent)
        error = count_oldest(latency);
    return error;
}
