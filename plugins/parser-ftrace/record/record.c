#include "record/record.h"

#include "base/file.h"
#include "binary/capture/merge.h"
#include "binary/input/folder.h"
#include "command_events.h"
#include "record/events.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/kernel/trace_event.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The default buffer of a CPU is its share of the first, within the other two. */
#define BUFFER_SUM     (INT64_C(64) << 20)
#define BUFFER_LOWEST  (INT64_C(2) << 20)
#define BUFFER_HIGHEST (INT64_C(16) << 20)

struct recorder {
    struct tw_host *host;
    struct instance instance;
    struct tw_buffer selected;
    struct capture *capture;
    struct tracefs tracefs;
    bool all_tasks;
    int32_t kernel_pid; /* the command's, outside every pid namespace */
};

static const struct tw_option options[] = {
    TW_OPTION(LIST, "events", "PATTERNS", NULL,
              "Record these kernel events for the command's tree: comma-separated globs such as "
              "sched:* or sys_enter_openat, where one that starts with ! leaves events out."),
    TW_OPTION(BOOL, OPTION_ALL_TASKS, NULL, NULL,
              "Record every task and every interrupt, while the command runs or until stopped."),
    TW_OPTION(BOOL, OPTION_STACKS, NULL, NULL,
              "Record the kernel's stack at each task switch, as for flame --from off-cpu."),
    TW_OPTION(SIZE, "events-buffer", "SIZE", NULL,
              "The kernel's buffer for each CPU, from 2M to 16M by default."),
};

/* Beside another backend, that one reports the command and its execs. */
static bool recorder_is_alone(const struct recorder *recorder)
{
    const struct tw_plugin *source;
    uint32_t backends = 0;

    for (uint32_t i = 0; (source = tw_host_source_plugin(recorder->host, i)); i++)
        backends += source->role == TW_ROLE_BACKEND;
    return backends == 1;
}

static int recorder_create(struct tw_host *host, void **instance)
{
    int error = events_check(host);

    if (error < 0)
        return error;
    if (tw_host_option(host, "events-buffer") && tw_host_option_int(host, "events-buffer") < 1024)
        return tw_host_fail_option(host, "events-buffer", "it must be at least 1K");
    struct recorder *recorder = calloc(1, sizeof(*recorder));
    if (!recorder)
        return -ENOMEM;
    recorder->host = host;
    recorder->all_tasks = tw_host_option_int(host, OPTION_ALL_TASKS);
    recorder->instance = INSTANCE_NONE(host);
    *instance = recorder;
    return 0;
}

static int recorder_finish(void *instance)
{
    struct recorder *recorder = instance;

    capture_destroy(recorder->capture);
    recorder->capture = NULL;
    instance_finish(&recorder->instance);
    return 0;
}

static void recorder_destroy(void *instance)
{
    struct recorder *recorder = instance;

    recorder_finish(recorder);
    tw_buffer_finish(&recorder->selected);
    free(recorder);
}

static int buffer_size_set(const struct recorder *recorder)
{
    int64_t size = tw_host_option_int(recorder->host, "events-buffer");
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    char kilobytes[24];

    if (size == 0) {
        size = BUFFER_SUM / (cpus > 0 ? cpus : 1);
        size = size < BUFFER_LOWEST ? BUFFER_LOWEST : size > BUFFER_HIGHEST ? BUFFER_HIGHEST : size;
    }
    snprintf(kilobytes, sizeof(kilobytes), "%" PRId64, size / 1024);
    return instance_set(&recorder->instance, "buffer_size_kb", kilobytes);
}

static int recorder_prepare(void *instance)
{
    /* An instance starts with the top one's options, whatever someone has made of those. */
    static const char *const settings[][2] = {
        {"trace_clock", "mono"},    {"options/event-fork", "1"}, {"options/markers", "1"},
        {"options/overwrite", "1"}, {"options/stacktrace", "0"}, {"options/userstacktrace", "0"},
    };
    struct recorder *recorder = instance;

    if (!recorder->all_tasks && !tw_host_query(recorder->host, TW_QUERY_HAS_COMMAND))
        return tw_host_fail(recorder->host, -EINVAL,
                            "kernel events are recorded for a command: give one after --, record "
                            "the machine with --all-tasks, or read a tracefs instance with -i");
    int error = instance_init(&recorder->instance);

    if (error == 0)
        error = events_select(&recorder->instance, &recorder->selected);
    if (error == 0)
        error = buffer_size_set(recorder);
    for (size_t i = 0; i < TW_COUNT_OF(settings) && error == 0; i++)
        error = instance_set(&recorder->instance, settings[i][0], settings[i][1]);
    /* Wakes the reader sooner. Older kernels have no such file, and wake it for every page. */
    if (error == 0)
        file_write_text(recorder->instance.dir, "buffer_percent", "10");
    return error;
}

/* Tracefs knows no pid namespace, so the command shows its pid by writing a record. */
static int recorder_setup_command(void *instance)
{
    const struct recorder *recorder = instance;

    return file_write_text(recorder->instance.dir, "trace_marker", "tracewire");
}

static int command_find(struct recorder *recorder)
{
    struct capture *capture = recorder->capture;
    int error = tw_source_command_setup(recorder->host);

    for (size_t i = 0; i < capture->cpus.count && error == 0; i++) {
        struct cpu_buffer *buffer = &capture->cpus.items[i];

        error = cpu_buffer_advance(buffer, 0);
        if (buffer->has_record) {
            buffer->has_record = false;
            recorder->kernel_pid = decoder_pid(&capture->decoder, &buffer->record);
            return 0;
        }
    }
    error = error < 0 ? error : -ESRCH;
    return tw_host_fail(recorder->host, error,
                        "cannot record kernel events: the command left no mark in the trace: %s",
                        strerror(-error));
}

static int command_follow(struct recorder *recorder)
{
    char comm[16] = "";
    char pid[16];
    int error = command_find(recorder);

    if (error < 0)
        return error;
    prctl(PR_GET_NAME, comm);
    snprintf(pid, sizeof(pid), "%d", recorder->kernel_pid);
    error = tasks_set(&recorder->capture->decoder.tasks, recorder->kernel_pid, span_of_string(comm),
                      recorder->kernel_pid);
    if (error < 0 || recorder->all_tasks)
        return error;
    recorder->capture->has_pid_filter = true;
    return instance_set(&recorder->instance, "set_event_pid", pid);
}

static int recorder_start(void *instance)
{
    struct recorder *recorder = instance;
    const char *selected = tw_buffer_string(&recorder->selected);
    struct capture *capture =
        capture_create(recorder->host, "tracefs", recorder_is_alone(recorder));

    if (!capture)
        return -ENOMEM;
    recorder->capture = capture;
    int error = tracefs_init(&recorder->tracefs, capture, recorder->instance.dir);

    if (error == 0)
        error = events_load(&recorder->instance, selected, &capture->decoder);
    if (error == 0)
        error = tracefs_add_cpus(&recorder->tracefs, NULL);
    if (error == 0 && tw_host_query(recorder->host, TW_QUERY_HAS_COMMAND))
        error = command_follow(recorder);
    return error < 0 ? error : events_enable(&recorder->instance, selected, &capture->decoder);
}

static int recorder_send_start(const struct recorder *recorder)
{
    int32_t pid = tw_source_command_pid(recorder->host);
    struct tw_builder *builder = recorder->capture->decoder.emitter.builder;
    struct procfs procfs;
    int error = 0;

    if (recorder_is_alone(recorder)) {
        procfs_init(&procfs);
        backend_build_source(recorder->host, builder, &procfs);
        procfs_finish(&procfs);
        if (!recorder->all_tasks)
            tw_build_bool(builder, TW_TRACE_PID_FILTER, true);
        error = tw_source_send(recorder->host, tw_build_finish(builder));
        backend_send_spawn(recorder->host, builder);
    } else {
        error = capture_send_source(recorder->capture);
    }
    if (error == 0 && pid != recorder->kernel_pid)
        error = tw_source_notice(recorder->host, TW_EVENT_WARNING, pid,
                                 "kernel events have the pids of the outermost pid namespace, "
                                 "where the command is %d",
                                 recorder->kernel_pid);
    if (error == 0 && !recorder->all_tasks)
        error = events_warn_of_interrupts(recorder->host, recorder->selected.data);
    return error;
}

static int recorder_run(void *instance)
{
    struct recorder *recorder = instance;
    int error = recorder_send_start(recorder);
    int wait_status;

    if (error == 0)
        error = merge_follow(recorder->capture);
    int64_t end_ns = tw_clock_now();

    if (error == 0)
        error = instance_set(&recorder->instance, "tracing_on", "0");
    if (error == 0)
        error = merge_to_end(recorder->capture);
    if (recorder_is_alone(recorder) && tw_source_command_ended(recorder->host, &wait_status))
        backend_send_command_exit(recorder->host, recorder->capture->decoder.emitter.builder,
                                  end_ns, wait_status);
    return error;
}

const struct tw_plugin *record_plugin(void)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(BACKEND),
        .flags = TW_SOURCE_COMPANION,
        .name = "ftrace",
        .summary = "Records kernel trace events for a command's tree, beside its execs.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .create = recorder_create,
        .destroy = recorder_destroy,
        .prepare = recorder_prepare,
        .setup_command = recorder_setup_command,
        .start = recorder_start,
        .kinds = "",
        .run = recorder_run,
        .finish = recorder_finish,
    };

    return &plugin;
}
