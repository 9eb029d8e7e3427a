#include "binary/capture/capture.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/kernel/trace_event.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct capture *capture_create(struct tw_host *host, const char *path, bool with_exec_facts)
{
    struct capture *capture = calloc(1, sizeof(*capture));

    if (!capture || emitter_init(&capture->decoder.emitter, host, with_exec_facts) < 0) {
        free(capture);
        return NULL;
    }
    capture->host = host;
    capture->path = path;
    return capture;
}

void capture_destroy(struct capture *capture)
{
    if (!capture)
        return;
    for (size_t i = 0; i < capture->cpus.count; i++)
        cpu_buffer_finish(&capture->cpus.items[i]);
    TW_ARRAY_FINISH(&capture->cpus);
    codec_finish(&capture->codec);
    decoder_finish(&capture->decoder);
    free(capture);
}

struct cpu_buffer *capture_add_cpu(struct capture *capture, const char *instance, int32_t cpu)
{
    struct cpu_buffer buffer = {
        .cpu = cpu,
        .instance = *instance ? strdup(instance) : NULL,
        .clock = TRACE_CLOCK_NS,
        .layout = capture->decoder.layout,
        .record_limit = UINT64_MAX,
    };
    bool is_full = capture->cpus.count == CAPTURE_MAX_CPUS;

    if (!is_full && (buffer.instance || !*instance) && TW_ARRAY_ADD(&capture->cpus, buffer) == 0)
        return &capture->cpus.items[capture->cpus.count - 1];
    free(buffer.instance);
    errno = is_full ? E2BIG : ENOMEM;
    return NULL;
}

enum trace_clock capture_use_clock(struct capture *capture, const char *text)
{
    static const char *const tick_clocks[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
    const char *chosen = strchr(text, '[');
    const char *name = chosen ? chosen + 1 : text;

    snprintf(capture->clock, sizeof(capture->clock), "%.*s", (int)strcspn(name, "] \n"), name);
    for (size_t i = 0; i < TW_COUNT_OF(tick_clocks); i++) {
        if (strcmp(capture->clock, tick_clocks[i]) == 0)
            return TRACE_CLOCK_TICKS;
    }
    return TRACE_CLOCK_NS;
}

void capture_find_machine(struct capture *capture)
{
    struct decoder *decoder = &capture->decoder;

    syscalls_init(&decoder->emitter.syscalls, capture->host, &decoder->formats,
                  abi_of_byte_order(decoder->layout.big_endian) &
                      abi_of_long_size(decoder->layout.long_size));
}

void capture_damage(struct capture *capture, uint64_t offset, const char *what)
{
    if (!capture->damage.what)
        capture->damage = (struct damage){what, offset};
}

int capture_report_damage(const struct capture *capture)
{
    struct damage first = capture->damage;
    char file[64] = "";

    for (size_t i = 0; i < capture->cpus.count && !first.what; i++) {
        const struct cpu_buffer *buffer = &capture->cpus.items[i];

        first = buffer->damage;
        if (first.what && buffer->owns_fd)
            snprintf(file, sizeof(file), "%sper_cpu/cpu%d/trace_pipe_raw",
                     span_ends(span_of_string(capture->path), "/") ? "" : "/", buffer->cpu);
    }
    if (!first.what)
        return 0;
    return tw_host_fail(capture->host, -EBADMSG, "%s%s: offset %" PRIu64 ": %s", capture->path,
                        file, first.offset, first.what);
}

int capture_send_source(struct capture *capture)
{
    struct tw_builder *builder = capture->decoder.emitter.builder;
    const char *clock = strcmp(capture->clock, "mono") == 0 ? "monotonic" : capture->clock;

    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_SOURCE);
    if (*clock)
        tw_build_string(builder, TW_FIELD_CLOCK, clock);
    if (capture->has_pid_filter)
        tw_build_bool(builder, TW_TRACE_PID_FILTER, true);
    if (capture->has_wall_offset)
        tw_build_int(builder, TW_FIELD_WALL_OFFSET_NS, capture->wall_offset_ns);
    return tw_source_send(capture->host, tw_build_finish(builder));
}
