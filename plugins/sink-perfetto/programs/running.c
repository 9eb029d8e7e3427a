#include "programs/running.h"

#include "trace/schema.h"

#include <tracewire/sdk/text/protobuf.h>

static struct running_change *change_at(struct running *running, size_t index)
{
    return &running->ring[(running->first + index) % RUNNING_WINDOW];
}

/* Writes the count after all the changes at the earliest time. */
static void write_earliest(struct running *running, struct writer *writer)
{
    running->written_time = change_at(running, 0)->time;
    while (running->waiting > 0 && change_at(running, 0)->time == running->written_time) {
        running->count += change_at(running, 0)->step;
        running->first = (running->first + 1) % RUNNING_WINDOW;
        running->waiting--;
    }
    writer_open_event(writer, EVENT_COUNTER, running->track, running->written_time);
    tw_proto_add_number(&writer->packet, EVENT_COUNTER_VALUE, running->count);
    writer_close(writer);
}

void running_change(struct running *running, struct writer *writer, int64_t time, int step)
{
    size_t index;

    if (running->waiting == RUNNING_WINDOW)
        write_earliest(running, writer);
    if (time < running->written_time)
        time = running->written_time;
    for (index = running->waiting++; index > 0 && change_at(running, index - 1)->time > time;
         index--)
        *change_at(running, index) = *change_at(running, index - 1);
    *change_at(running, index) = (struct running_change){time, step};
}

void running_drain(struct running *running, struct writer *writer)
{
    while (running->waiting > 0)
        write_earliest(running, writer);
}
