#include "text/event/graph.h"

#include "text/event/tracer_event.h"
#include "text/payload/cut.h"

#include <tracewire/sdk/base/buffer.h>

#include <errno.h>
#include <stdlib.h>

/* Beyond these, a call is still sent, but nothing is remembered of it. */
#define MAX_CPUS  8192
#define MAX_DEPTH 64
#define MAX_NAME  512

/*
 * The kernel keeps the same table of entries by CPU and depth while it prints, and names the
 * function after a "}" whenever that table would mislead.
 */
struct graph_cpu {
    int32_t pid;
    struct tw_buffer comm;
    struct tw_buffer entered[MAX_DEPTH];
};

void graph_finish(struct graph *graph)
{
    struct graph_cpu *cpu;
    size_t cursor = 0;

    while ((cpu = tw_idmap_next_ptr(&graph->cpus, &cursor, NULL))) {
        for (size_t depth = 0; depth < MAX_DEPTH; depth++)
            tw_buffer_finish(&cpu->entered[depth]);
        tw_buffer_finish(&cpu->comm);
        free(cpu);
    }
    tw_idmap_finish(&graph->cpus);
}

static int graph_get_cpu(struct graph *graph, int32_t number, struct graph_cpu **cpu)
{
    *cpu = tw_idmap_get_ptr(&graph->cpus, (uint64_t)number);
    if (*cpu || number >= MAX_CPUS)
        return 0;
    *cpu = calloc(1, sizeof(**cpu));
    if (!*cpu || tw_idmap_put(&graph->cpus, (uint64_t)number, (uintptr_t)*cpu) < 0) {
        free(*cpu);
        return -ENOMEM;
    }
    (*cpu)->pid = -1;
    return 0;
}

static int name_remember(struct tw_buffer *buffer, struct span name)
{
    tw_buffer_clear(buffer);
    if (span_length(name) <= MAX_NAME)
        tw_buffer_add(buffer, name.at, span_length(name));
    return buffer->failed ? -ENOMEM : 0;
}

int graph_track_task(struct graph *graph, struct graph_line *line)
{
    struct trace_header *header = &line->header;
    struct graph_cpu *cpu;
    int result = graph_get_cpu(graph, header->cpu, &cpu);

    if (result < 0 || !cpu || header->cpu < 0)
        return result;
    if (line->kind == GRAPH_SWITCH) {
        cpu->pid = header->pid;
        return name_remember(&cpu->comm, header->comm);
    }
    if (header->pid < 0) {
        header->pid = cpu->pid;
        if (cpu->comm.length > 0)
            header->comm = span_of(cpu->comm.data, cpu->comm.length);
    }
    return 0;
}

static void call_begin(struct tracer_event *event, struct span function, int32_t depth)
{
    tracer_event_begin(event);
    if (!span_empty(function))
        tracer_event_add_address(event, "func", function);
    tracer_event_add_int(event, "depth", depth);
}

static int entry_send(const struct graph_line *line, struct tracer_event event)
{
    event.name = "funcgraph_entry";
    call_begin(&event, line->text, line->depth);
    if (!span_empty(line->arguments))
        tracer_event_add_symbolic(&event, "args", line->arguments);
    return tracer_event_send(&event);
}

static int exit_send(const struct graph_line *line, struct span function, struct tracer_event event)
{
    struct trace_header header = line->header;
    uint64_t result;

    /* A leaf's line has the time of its entry. */
    if (line->kind == GRAPH_LEAF && header.clock == TRACE_CLOCK_NS && line->duration_ns > 0 &&
        (uint64_t)line->duration_ns <= INT64_MAX - header.time)
        header.time += (uint64_t)line->duration_ns;
    event.header = &header;
    event.name = "funcgraph_exit";
    call_begin(&event, function, line->depth);
    if (value_read_number(line->result, STYLE_DECIMAL, &result))
        tracer_event_add_int(&event, "retval", (int64_t)result);
    if (line->duration_ns >= 0)
        tracer_event_add_int(&event, FIELD_DURATION, line->duration_ns);
    return tracer_event_send(&event);
}

int graph_send_call(struct graph *graph, const struct graph_line *line, struct emitter *emitter,
                    const struct format_set *formats)
{
    struct tracer_event event = {.emitter = emitter, .formats = formats, .header = &line->header};
    struct span function = line->text;
    struct tw_buffer *entered;
    struct graph_cpu *cpu;
    int result = graph_get_cpu(graph, line->header.cpu, &cpu);

    if (result == 0 && line->kind != GRAPH_EXIT)
        result = entry_send(line, event);
    if (result < 0)
        return result;
    entered = cpu && line->depth < MAX_DEPTH ? &cpu->entered[line->depth] : NULL;
    if (line->kind == GRAPH_ENTRY)
        return entered ? name_remember(entered, function) : 0;
    if (span_empty(function) && entered && entered->length > 0)
        function = span_of(entered->data, entered->length);
    result = exit_send(line, function, event);
    if (entered)
        tw_buffer_clear(entered);
    return result;
}
