#include "tracer.h"

#include "command_events.h"
#include "waiting/waiting.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <stdio.h>

#define CHECK_MS        1000
#define CHECK_NS        (CHECK_MS * TW_MILLISECOND)
#define REMAINING_NAMED 5

static void warn_of_32_bits(struct tracer *tracer)
{
    if (tracer->programs.hooks.family != HOOKS_TRACEPOINT || tracer->has_warned_of_32_bits ||
        !tracer->programs.shared->saw_32_bit_program)
        return;
    touches_skipped(tracer->reader.touches, 0, tw_clock_now(), TW_EVENT_EXEC, "hooks",
                    "a 32-bit program ran: its execs are seen if they succeed, but failed ones "
                    "only with --hooks raw");
    tracer->has_warned_of_32_bits = true;
}

/* Tells the user which processes keep the trace open after the command has ended. */
static void name_remaining(struct tracer *tracer)
{
    struct tw_buffer names = {0};
    size_t count = 0;

    for (pid_t pid = 0; (pid = programs_next_pid(&tracer->programs, pid, PID_FOLLOWED));) {
        if (++count > REMAINING_NAMED)
            continue;
        char comm[PROCFS_COMM_SIZE];
        int task = procfs_open_task(&tracer->procfs, pid, pid);
        bool has_name = procfs_comm(&tracer->procfs, task, comm) == 0;
        procfs_close_task(task);
        tw_buffer_printf(&names, "%s%s (pid %d)", count > 1 ? ", " : "", has_name ? comm : "?",
                         pid);
    }
    if (count > REMAINING_NAMED)
        tw_buffer_printf(&names, " and %zu more", count - REMAINING_NAMED);
    if (count > 0)
        tw_source_notice(tracer->host, TW_EVENT_WARNING, 0,
                         "the command has ended; still waiting for %s (--until root-exit returns "
                         "without them)",
                         tw_buffer_string(&names));
    tw_buffer_finish(&names);
    tracer->has_named_remaining = true;
}

/* Whether the trace ends with the records that are in the ring now. */
static bool is_over(struct tracer *tracer)
{
    struct tw_host *host = tracer->host;
    struct reader *reader = &tracer->reader;
    bool has_command = tw_source_command_pid(host) != 0;
    int wait_status;

    if (has_command && !reader->root_end_ns && tw_source_command_ended(host, &wait_status)) {
        reader_drain(reader);
        reader_end_root(reader, tw_clock_now(), wait_status);
    }
    if (tw_source_stopping(host))
        return true;
    if (has_command && !reader->root_end_ns)
        return false;
    if (has_command && tracer->settings.pid)
        return true;
    if (reader->root_end_ns && tw_host_query(host, TW_QUERY_UNTIL_ROOT_EXIT))
        return true;
    return reader->root && tracer->programs.shared->followed <= 0;
}

static bool take_records(struct tracer *tracer)
{
    bool had_any = reader_drain(&tracer->reader);

    warn_of_32_bits(tracer);
    loss_report_overflow(&tracer->loss, &tracer->reader);
    return had_any;
}

static void check_periodically(struct tracer *tracer, int64_t now_ns)
{
    int64_t root_end_ns = tracer->reader.root_end_ns;

    loss_report_skipped_hooks(&tracer->loss, &tracer->reader);
    if (tw_source_command_pid(tracer->host) && root_end_ns && !tracer->has_named_remaining &&
        now_ns - root_end_ns >= CHECK_NS)
        name_remaining(tracer);
}

static void refuse(struct tracer *tracer, const struct tw_message *request)
{
    struct tw_builder *builder = tracer->reader.builder;
    char kind[128];

    snprintf(kind, sizeof(kind), "%.100s" TW_STATE_ERROR_SUFFIX, tw_message_kind(request));
    tw_build_begin(builder, TW_CLASS_STATE, kind);
    tw_build_uint(builder, TW_FIELD_REQUEST, tw_message_id(request));
    tw_build_string(builder, TW_FIELD_MESSAGE, "the ebpf backend does not control processes");
    tw_source_send(tracer->host, tw_build_finish(builder));
}

static void serve_requests(struct tracer *tracer)
{
    for (const struct tw_message *request; (request = tw_source_next_request(tracer->host));) {
        take_records(tracer);
        if (tw_message_is(request, TW_CLASS_REQUEST, TW_REQUEST_WAITING))
            waiting_answer(tracer->host, tracer->reader.builder, request, &tracer->reader.alive);
        else
            refuse(tracer, request);
        tw_message_unref(request);
    }
}

int tracer_run(void *instance)
{
    struct tracer *tracer = instance;
    struct reader *reader = &tracer->reader;

    for (int64_t checked_ns = tw_clock_now();;) {
        serve_requests(tracer);
        bool is_busy = take_records(tracer);
        if (is_over(tracer))
            break;

        int64_t now_ns = tw_clock_now();
        if (now_ns - checked_ns >= CHECK_NS / 4) {
            check_periodically(tracer, now_ns);
            checked_ns = now_ns;
        }
        tw_source_flush(tracer->host);
        reader_wait(reader, is_busy || reader->drained > 0,
                    reader->root_end_ns ? CHECK_MS / 4 : CHECK_MS);
    }
    tracer->programs.shared->enabled = false;
    take_records(tracer);
    loss_report_skipped_hooks(&tracer->loss, reader);
    touches_flush(reader->touches, tw_clock_now());
    return 0;
}

static int follow_root(struct tracer *tracer)
{
    pid_t pid = tracer->settings.pid ? tracer->settings.pid : tw_source_command_pid(tracer->host);

    tracer->programs.shared->enabled = true;
    if (pid)
        programs_follow(&tracer->programs, pid);
    if (!tracer->settings.pid)
        return 0;

    /* Only now, so that it cannot end unseen in between. */
    int error = process_check(pid);
    if (error == -EINVAL || error == -ENOENT)
        return tw_host_fail(tracer->host, error, "--pid %d: that is a thread, not a process", pid);
    if (error)
        return tw_host_fail(tracer->host, error, "--pid %d: %s", pid, strerror(-error));
    return 0;
}

int tracer_start(void *instance)
{
    struct tracer *tracer = instance;
    int error = programs_init(&tracer->programs, &tracer->settings, tracer->host);
    if (error)
        return error;

    procfs_init(&tracer->procfs);
    error = reader_init(&tracer->reader, tracer->host, &tracer->programs, &tracer->settings,
                        &tracer->procfs);
    if (!error)
        error = follow_root(tracer);
    if (error)
        tracer_finish(tracer);
    else
        backend_send_start(tracer->host, tracer->reader.builder, &tracer->procfs);
    return error;
}

int tracer_finish(void *instance)
{
    struct tracer *tracer = instance;

    reader_finish(&tracer->reader);
    programs_finish(&tracer->programs);
    procfs_finish(&tracer->procfs);
    return 0;
}
