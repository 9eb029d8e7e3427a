#include "tracer.h"

#include "command_events.h"
#include "process_events.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BATCH_MS         20 /* how long records may wait while they keep coming */
#define UPKEEP_MS        1000
#define UPKEEP_NS        (UPKEEP_MS * INT64_C(1000000))
#define STRAGGLERS_NAMED 5
#define LOST_EXIT_BATCH  1024

static bool fd_is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* 0 if the process runs; -ESRCH if it has ended, reaped or not; else a negative errno. */
static int process_check(pid_t pid)
{
    int fd = syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return -errno;

    bool has_ended = fd_is_readable(fd);
    close(fd);
    return has_ended ? -ESRCH : 0;
}

static void tracer_root_ended(struct tracer *tracer, int64_t time_ns, int wait_status)
{
    if (tracer->root_end_ns)
        return;
    tracer->root_end_ns = time_ns;
    if (tw_source_command_pid(tracer->host))
        backend_send_command_exit(tracer->host, tracer->builder, time_ns, wait_status);
}

static pid_t tracer_root_pid(const struct tracer *tracer)
{
    pid_t command = tw_source_command_pid(tracer->host);

    return command ? command : tracer->settings.pid;
}

/* Without memory to note the process, a lost exit of it is only counted. */
static void tracer_send_alive(struct tracer *tracer, struct tw_message *message, pid_t pid)
{
    tw_source_send(tracer->host, message);
    tw_idmap_put(&tracer->alive, pid, 1);
}

static void tracer_take_chunk(struct tracer *tracer, const void *record, size_t size)
{
    struct items items;
    int outcome = assembler_add(&tracer->assembler, record, size, &items);

    if (outcome < 0) {
        tw_source_send(tracer->host, loss_build(tracer->builder, 1, "no memory for an exec"));
    } else if (outcome > 0) {
        pid_t pid;
        struct tw_message *message = exec_decoder_decode(&tracer->decoder, &items, &pid);
        tracer_send_alive(tracer, message, pid);
    }
}

static void tracer_take_exit(struct tracer *tracer, const struct exit_record *record)
{
    tw_source_send(tracer->host, exit_build(tracer->builder, record));
    tw_idmap_remove(&tracer->alive, record->pid);
    if (record->pid == tracer_root_pid(tracer))
        tracer_root_ended(tracer, (int64_t)record->time_ns, record->wait_status);
}

static int tracer_take_record(void *context, void *record, size_t size)
{
    struct tracer *tracer = context;
    const struct fork_record *fork = record;

    if (fork->type == RECORD_FORK)
        tracer_send_alive(tracer, fork_build(tracer->builder, fork), fork->pid);
    else if (fork->type == RECORD_EXIT)
        tracer_take_exit(tracer, record);
    else
        tracer_take_chunk(tracer, record, size);
    tracer->drained += size;
    return tracer->drained < tracer->settings.ring_size ? 0 : -EAGAIN;
}

/*
 * Takes at least every record that is in the ring now, but returns even if it never empties.
 * Returns whether there was any.
 */
static bool tracer_drain(struct tracer *tracer)
{
    tracer->drained = 0;
    while (ring_buffer__consume(tracer->ring) >= 0 && fd_is_readable(tracer->probe.ring_fd))
        continue;
    return tracer->drained > 0;
}

/* Returns whether the sinks knew of the process, and so were sent its exit. */
static bool tracer_settle(struct tracer *tracer, pid_t pid)
{
    if (!tw_idmap_remove(&tracer->alive, pid))
        return false;
    tw_source_send(tracer->host, lost_exit_build(tracer->builder, pid));
    return true;
}

/* Sends the exits that found the ring full, after whatever their processes did get into it. */
static void tracer_settle_lost_exits(struct tracer *tracer)
{
    pid_t pid = probe_next_pid(&tracer->probe, 0, PID_EXIT_LOST);

    while (pid) {
        pid_t batch[LOST_EXIT_BATCH];
        size_t count = 0;
        for (; pid && count < LOST_EXIT_BATCH;
             pid = probe_next_pid(&tracer->probe, pid, PID_EXIT_LOST))
            batch[count++] = pid;
        tracer_drain(tracer);
        /* The bit is gone if the pid has been reused meanwhile. */
        for (size_t i = 0; i < count; i++) {
            if (probe_take_pid(&tracer->probe, batch[i], PID_EXIT_LOST))
                tracer->reported.exits += tracer_settle(tracer, batch[i]);
        }
    }
}

static void tracer_report_count(struct tracer *tracer, uint64_t *reported, uint64_t total,
                                const char *reason)
{
    if (total <= *reported)
        return;
    tw_source_send(tracer->host, loss_build(tracer->builder, total - *reported, reason));
    *reported = total;
}

static void tracer_warn_of_32_bits(struct tracer *tracer)
{
    if (tracer->probe.hooks.family != HOOKS_TRACEPOINT || tracer->has_warned_of_32_bits ||
        !tracer->probe.shared->saw_32_bit_program)
        return;
    tw_source_notice(tracer->host, TW_EVENT_WARNING, 0,
                     "a 32-bit program ran: its execs are seen if they succeed, but failed ones "
                     "only with --hooks raw");
    tracer->has_warned_of_32_bits = true;
}

static void tracer_report_loss(struct tracer *tracer)
{
    volatile struct shared *shared = tracer->probe.shared;
    struct reported_loss *reported = &tracer->reported;
    uint64_t exits = shared->lost_exits;

    tracer_warn_of_32_bits(tracer);
    if (exits > reported->exits)
        tracer_settle_lost_exits(tracer);
    tracer_report_count(tracer, &reported->forks, shared->lost_forks,
                        "forks did not fit in the ring (see --ring-size)");
    tracer_report_count(tracer, &reported->execs, shared->lost_execs,
                        "execs did not fit in the ring (see --ring-size)");
    tracer_report_count(tracer, &reported->exits, exits,
                        "exits did not fit in the ring (see --ring-size)");
}

/* A preemptible kernel may skip a hook. An exit missed so would keep the trace open for ever. */
static void tracer_report_misses(struct tracer *tracer)
{
    const uint64_t bits = PID_FOLLOWED | PID_REPORTED;
    struct probe *probe = &tracer->probe;
    uint64_t misses = hooks_count_misses(&probe->hooks);
    if (misses == 0)
        return;

    if (misses > tracer->reported.misses)
        tw_source_send(tracer->host,
                       loss_build(tracer->builder, 0, "the kernel skipped a hook that was busy"));
    tracer->reported.misses = misses;
    for (pid_t pid = 0; (pid = probe_next_pid(probe, pid, bits));) {
        if (process_check(pid) == -ESRCH && probe_take_pid(probe, pid, bits)) {
            tracer_drain(tracer);
            tracer_settle(tracer, pid);
        }
    }
}

static void tracer_name_stragglers(struct tracer *tracer)
{
    struct tw_buffer names = {0};
    size_t count = 0;

    for (pid_t pid = 0; (pid = probe_next_pid(&tracer->probe, pid, PID_FOLLOWED));) {
        if (++count > STRAGGLERS_NAMED)
            continue;
        char comm[PROCFS_COMM_SIZE];
        int task = procfs_open_task(&tracer->procfs, pid, pid);
        bool has_name = procfs_comm(&tracer->procfs, task, comm) == 0;
        procfs_close_task(task);
        tw_buffer_printf(&names, "%s%s (pid %d)", count > 1 ? ", " : "", has_name ? comm : "?",
                         pid);
    }
    if (count > STRAGGLERS_NAMED)
        tw_buffer_printf(&names, " and %zu more", count - STRAGGLERS_NAMED);
    if (count > 0)
        tw_source_notice(tracer->host, TW_EVENT_WARNING, 0,
                         "the command has ended; still waiting for %s (--until root-exit returns "
                         "without them)",
                         tw_buffer_string(&names));
    tw_buffer_finish(&names);
    tracer->has_named_stragglers = true;
}

/* Whether the trace ends with the records that are in the ring now. */
static bool tracer_is_over(struct tracer *tracer)
{
    struct tw_host *host = tracer->host;
    bool has_command = tw_source_command_pid(host) != 0;
    int wait_status;

    if (has_command && !tracer->root_end_ns && tw_source_command_ended(host, &wait_status)) {
        tracer_drain(tracer);
        tracer_root_ended(tracer, backend_now_ns(), wait_status);
    }
    if (tw_source_stopping(host))
        return true;
    if (has_command && !tracer->root_end_ns)
        return false;
    if (has_command && tracer->settings.pid)
        return true;
    if (tracer->root_end_ns && tw_host_query(host, TW_QUERY_UNTIL_ROOT_EXIT))
        return true;
    return tracer_root_pid(tracer) && tracer->probe.shared->followed <= 0;
}

/* While records keep coming, only a filling ring or the last exit wakes this thread early. */
static void tracer_wait(struct tracer *tracer, bool is_busy, int timeout_ms)
{
    struct epoll_event event;

    if (!is_busy) {
        tracer->probe.shared->reader_asleep = true;
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        if (fd_is_readable(tracer->probe.ring_fd))
            return;
    }
    epoll_wait(ring_buffer__epoll_fd(tracer->ring), &event, 1, is_busy ? BATCH_MS : timeout_ms);
}

static void tracer_keep_up(struct tracer *tracer, int64_t now_ns)
{
    tracer_report_misses(tracer);
    if (tw_source_command_pid(tracer->host) && tracer->root_end_ns &&
        !tracer->has_named_stragglers && now_ns - tracer->root_end_ns >= UPKEEP_NS)
        tracer_name_stragglers(tracer);
}

int tracer_run(struct tracer *tracer)
{
    for (int64_t kept_up_ns = backend_now_ns();;) {
        tw_message_unref(tw_source_next_request(tracer->host));
        bool is_busy = tracer_drain(tracer);
        tracer_report_loss(tracer);
        if (tracer_is_over(tracer))
            break;

        int64_t now_ns = backend_now_ns();
        if (now_ns - kept_up_ns >= UPKEEP_NS / 4) {
            tracer_keep_up(tracer, now_ns);
            kept_up_ns = now_ns;
        }
        tw_source_flush(tracer->host);
        tracer_wait(tracer, is_busy || tracer->drained > 0,
                    tracer->root_end_ns ? UPKEEP_MS / 4 : UPKEEP_MS);
    }
    tracer->probe.shared->enabled = false;
    tracer_drain(tracer);
    tracer_report_loss(tracer);
    tracer_report_misses(tracer);
    return 0;
}

static int tracer_follow_root(struct tracer *tracer)
{
    pid_t pid = tracer->settings.pid ? tracer->settings.pid : tw_source_command_pid(tracer->host);
    if (pid)
        probe_follow(&tracer->probe, pid);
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

static int tracer_acquire(struct tracer *tracer)
{
    struct tw_host *host = tracer->host;

    procfs_init(&tracer->procfs);
    int error = exec_decoder_init(&tracer->decoder, &tracer->procfs);
    tracer->builder = tw_builder_create();
    if (error || !tracer->builder)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    error = probe_open(&tracer->probe, &tracer->settings, host);
    if (error)
        return error;
    tracer->ring = ring_buffer__new(tracer->probe.ring_fd, tracer_take_record, tracer, NULL);
    if (!tracer->ring)
        return tw_host_fail(host, -errno, "cannot map the ring: %s", strerror(errno));

    tracer->decoder.wants_interpreters = tw_source_wants_field(host, TW_FIELD_INTERPRETERS);
    tracer->probe.shared->want_fds = tw_source_wants_field(host, TW_FIELD_FDS) != 0;
    tracer->probe.shared->enabled = true;
    return tracer_follow_root(tracer);
}

int tracer_start(struct tracer *tracer)
{
    int error = tracer_acquire(tracer);

    if (error)
        tracer_finish(tracer);
    else
        backend_send_start(tracer->host, tracer->builder, &tracer->procfs);
    return error;
}

void tracer_finish(struct tracer *tracer)
{
    ring_buffer__free(tracer->ring);
    probe_close(&tracer->probe);
    tw_builder_destroy(tracer->builder);
    exec_decoder_finish(&tracer->decoder);
    assembler_finish(&tracer->assembler);
    tw_idmap_finish(&tracer->alive);
    procfs_finish(&tracer->procfs);
}
