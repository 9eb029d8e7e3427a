#include "read/loss.h"

#include "decode/process_events.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOST_EXIT_BATCH 1024

#define DID_NOT_FIT  " did not fit in the ring (see --ring-size)"
#define HOOK_SKIPPED "the kernel skipped a hook that was busy"

static const struct {
    const char *reason;
    const char *kind;
} losses[LOST_KINDS] = {
    [LOST_FORKS] = {"forks" DID_NOT_FIT, NULL},
    [LOST_EXECS] = {"execs" DID_NOT_FIT, NULL},
    [LOST_EXITS] = {"exits" DID_NOT_FIT, NULL},
    [LOST_FILES] = {"file accesses" DID_NOT_FIT, TW_EVENT_FILE},
    [LOST_NETWORK] = {"socket calls" DID_NOT_FIT, TW_EVENT_NETWORK},
    [LOST_STDOUT] = {"writes of standard output" DID_NOT_FIT, TW_EVENT_STDOUT},
    [LOST_STDERR] = {"writes of error output" DID_NOT_FIT, TW_EVENT_STDERR},
};

int process_check(pid_t pid)
{
    int fd = syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return -errno;

    bool has_ended = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
    close(fd);
    return has_ended ? -ESRCH : 0;
}

/* Sends the exits that found the ring full, after whatever their processes did get into it. */
static void send_lost_exits(struct loss *loss, struct reader *reader)
{
    pid_t pid = programs_next_pid(reader->programs, 0, PID_EXIT_LOST);

    while (pid) {
        pid_t batch[LOST_EXIT_BATCH];
        size_t count = 0;
        for (; pid && count < LOST_EXIT_BATCH;
             pid = programs_next_pid(reader->programs, pid, PID_EXIT_LOST))
            batch[count++] = pid;
        reader_drain(reader);
        /* The bit is gone if the pid has been reused meanwhile. */
        for (size_t i = 0; i < count; i++) {
            if (programs_take_pid(reader->programs, batch[i], PID_EXIT_LOST))
                loss->lost[LOST_EXITS] += reader_send_lost_exit(reader, batch[i]);
        }
    }
}

void loss_report_overflow(struct loss *loss, struct reader *reader)
{
    for (int kind = 0; kind < LOST_KINDS; kind++) {
        uint64_t total = reader->programs->shared->lost[kind];

        if (kind == LOST_EXITS && total > loss->lost[kind])
            send_lost_exits(loss, reader);
        if (total <= loss->lost[kind])
            continue;
        tw_source_send(reader->host, loss_build(reader->builder, total - loss->lost[kind],
                                                losses[kind].kind, losses[kind].reason));
        loss->lost[kind] = total;
    }
}

/* Nothing says which call was skipped, so each kind that is collected may have lost one. */
static void report_skipped_touch_hooks(struct loss *loss, struct reader *reader)
{
    uint64_t skipped = hooks_count_skipped(&reader->programs->hooks, true);

    for (const struct tw_collectable *row = tw_collectables(); row->name; row++) {
        if (skipped > loss->skipped_touch_hooks &&
            (row->bit & reader->collected & ~TW_COLLECTED_PROBE))
            tw_source_send(reader->host, loss_build(reader->builder, 0, row->name, HOOK_SKIPPED));
    }
    loss->skipped_touch_hooks = skipped;
}

void loss_report_skipped_hooks(struct loss *loss, struct reader *reader)
{
    const uint64_t bits = PID_FOLLOWED | PID_REPORTED;
    struct programs *programs = reader->programs;
    uint64_t skipped = hooks_count_skipped(&programs->hooks, false);

    report_skipped_touch_hooks(loss, reader);
    if (skipped == 0)
        return;

    if (skipped > loss->skipped_hooks)
        tw_source_send(reader->host, loss_build(reader->builder, 0, NULL, HOOK_SKIPPED));
    loss->skipped_hooks = skipped;
    /* An exit that was missed in this way would keep the trace open for ever. */
    for (pid_t pid = 0; (pid = programs_next_pid(programs, pid, bits));) {
        if (process_check(pid) == -ESRCH && programs_take_pid(programs, pid, bits)) {
            reader_drain(reader);
            reader_send_lost_exit(reader, pid);
        }
    }
}
