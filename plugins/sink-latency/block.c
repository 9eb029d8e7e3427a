/* The time from when a request is given to a disk until it is complete. */
#include "pairs.h"

#include <tracewire/sdk/base/hash.h>

#include <stdio.h>

/* More than any machine has under way. A trace without completions would otherwise fill memory. */
#define MAX_REQUESTS 65536
#define MAX_ERRNO    4095
#define MINOR_BITS   20

struct request {
    struct start start;
    uint32_t task;
    int32_t pid;
};

void drop_requests(struct latency *latency)
{
    void *request;

    for (size_t cursor = 0; (request = tw_idmap_next_ptr(&latency->requests, &cursor, NULL));)
        free(request);
    tw_idmap_finish(&latency->requests);
}

/* rwbs has an F for a flush before the operation, the operation's own letter, and then flags. */
static const char *operation_of(const struct tw_trace_event *event)
{
    static const char letters[] = "RWDF";
    static const char *const operations[] = {"read", "write", "discard", "flush"};
    const char *rwbs = tw_trace_event_text(event, "rwbs");

    if (!rwbs || !*rwbs)
        return "other";
    rwbs += *rwbs == 'F' && rwbs[1] && strchr("RWDN", rwbs[1]);
    return strchr(letters, *rwbs) ? operations[strchr(letters, *rwbs) - letters] : "other";
}

/* There is a row for each device and operation, such as "254,0 write". */
static uint32_t find_row(struct tables *tables, const struct tw_trace_event *event)
{
    const char *device = tw_trace_event_text(event, "dev");
    int64_t number = 0;
    char name[64];

    if (tw_trace_event_number(event, "dev", &number) || !device)
        snprintf(name, sizeof(name), "%u,%u %s", (uint32_t)number >> MINOR_BITS,
                 (uint32_t)number & ((1U << MINOR_BITS) - 1), operation_of(event));
    else
        snprintf(name, sizeof(name), "%.32s %s", device, operation_of(event));
    return tables_find_row(tables, BLOCK, tables_name(tables, name), -1);
}

static int issue(struct latency *latency, uint64_t key, struct request issued)
{
    if (latency->requests.count == MAX_REQUESTS)
        drop_requests(latency);

    struct request *request = tw_idmap_get_ptr(&latency->requests, key);
    if (!request && (!(request = malloc(sizeof(*request))) ||
                     tw_idmap_put_ptr(&latency->requests, key, request) < 0)) {
        free(request);
        return -ENOMEM;
    }
    *request = issued;
    latency->issued++;
    return 0;
}

static int complete(struct latency *latency, const struct tw_trace_event *event, uint32_t row,
                    struct request request)
{
    uint64_t duration_ns;
    int64_t error = 0;

    latency->completed++;
    if (!latency_end(latency, &request.start, event, &duration_ns))
        return 0;

    struct sample sample = sample_until(event, NULL, duration_ns);
    sample.row = row;
    sample.task = request.task;
    sample.pid = request.pid;
    if (!tw_trace_event_number(event, "error", &error))
        tw_trace_event_number(event, "errors", &error);
    sample.error = error < 0 && error >= -MAX_ERRNO ? -error : 0;
    return latency_count_later(latency, &sample);
}

int pair_requests(struct latency *latency, const struct tw_trace_event *event, bool issues,
                  const struct delay_task *task)
{
    int64_t sector, sectors = 0;

    if (!tw_trace_event_number(event, "sector", &sector))
        return 0;
    tw_trace_event_number(event, "nr_sector", &sectors);

    /* A request without data has no sector, and its two events make up different ones. */
    uint32_t row = find_row(&latency->tables, event);
    uint64_t key = tw_hash_add(tw_hash_add(row, event->source), sectors ? (uint64_t)sector + 1 : 0);
    if (issues)
        return issue(latency, key,
                     (struct request){{event->time_ns, true}, task ? task->number : 0, event->pid});

    struct request *request = tw_idmap_remove_ptr(&latency->requests, key);
    int error = request ? complete(latency, event, row, *request) : 0;
    free(request);
    return error;
}
