/* Reads the ring into messages until the trace is over. */
#ifndef EBPF_TRACER_H
#define EBPF_TRACER_H

#include "exec_event.h"
#include "probe.h"
#include <tracewire/sdk/base/idmap.h>

/* What has been sent as loss so far. */
struct reported_loss {
    uint64_t forks;
    uint64_t execs;
    uint64_t exits; /* with those that were sent late instead */
    uint64_t misses;
};

struct tracer {
    struct tw_host *host;
    struct settings settings;
    struct probe probe;
    struct ring_buffer *ring;
    size_t drained; /* bytes, in the drain under way */
    struct procfs procfs;
    struct assembler assembler;
    struct exec_decoder decoder;
    struct tw_builder *builder;

    struct tw_idmap alive; /* the pids that sinks have heard of, and are owed an exit for */
    struct reported_loss reported;
    int64_t root_end_ns; /* when the command or --pid was seen to have ended; else 0 */
    bool has_named_stragglers;
    bool has_warned_of_32_bits;
};

/* With host and settings filled in and all else zero. Finish follows a start that succeeded. */
int tracer_start(struct tracer *tracer);
int tracer_run(struct tracer *tracer);
void tracer_finish(struct tracer *tracer);

#endif
