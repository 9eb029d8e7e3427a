#include "model/held.h"

void held_forget(struct tracer *tracer, const struct thread *thread)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < tracer->held.count; i++)
        if (tracer->held.items[i] != thread)
            tracer->held.items[kept++] = tracer->held.items[i];
    tracer->held.count = kept;
}

struct thread *held_take(struct tracer *tracer, const struct process *process)
{
    for (uint32_t i = 0; i < tracer->held.count; i++) {
        struct thread *thread = tracer->held.items[i];
        if (thread->process == process) {
            held_forget(tracer, thread);
            return thread;
        }
    }
    return NULL;
}
