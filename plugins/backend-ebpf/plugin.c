#include "tracer.h"

#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <stdlib.h>

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "system-wide", NULL, NULL,
              "Trace every process, until the command ends or, without one, until interrupted."),
    TW_OPTION(STRING, "uid", "USER", NULL,
              "Report only processes whose real user is this name or number."),
    TW_OPTION(STRING, "cgroup", "PATH", NULL,
              "Report only processes in or below this cgroup, given as events name it or as a "
              "folder."),
    TW_OPTION(INT, "pid", "PID", NULL, "Trace this running process and its future descendants."),
    TOUCHES_OPTIONS,
    TW_OPTION(BOOL, "failures", NULL, "true",
              "Report failed execs too; without them, no other syscall is slowed."),
    TW_OPTION(CHOICE, "hooks", "auto|fentry|tracepoint|raw", "auto",
              "How failed execs are seen; auto takes the cheapest that the kernel allows."),
    TW_OPTION(SIZE, "ring-size", "SIZE", "16M",
              "The kernel's buffer, rounded up to a power of two; what overflows it is counted as "
              "lost."),
    TW_OPTION(BOOL, "verbose", NULL, NULL,
              "Print the hooks chosen, and what libbpf and the verifier say, to standard error."),
};

static int ebpf_create(struct tw_host *host, void **instance)
{
    struct settings settings;
    int error = settings_read(&settings, host);
    if (error)
        return error;

    struct tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    tracer->host = host;
    tracer->settings = settings;
    *instance = tracer;
    return 0;
}

static const struct tw_plugin plugin = {
    TW_PLUGIN_HEAD(BACKEND),
    .name = "ebpf",
    .flags = TW_SOURCE_TAKES_REQUESTS,
    .summary = "Trace a command or the whole machine through eBPF, without stopping anything.",
    .options = options,
    .option_count = TW_COUNT_OF(options),
    .kinds = "",
    .create = ebpf_create,
    .destroy = free,
    .start = tracer_start,
    .run = tracer_run,
    .finish = tracer_finish,
};

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    return index == 0 ? &plugin : NULL;
}
