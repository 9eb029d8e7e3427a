#include "decode/process_events.h"

#include "command_events.h"

#include <tracewire/sdk/base/clock.h>

#include <string.h>
#include <unistd.h>

struct tw_message *fork_build(struct tw_builder *builder, const struct fork_record *record)
{
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD);
    tw_build_time(builder, (int64_t)record->time_ns);
    tw_build_pid(builder, record->pid);
    tw_build_int(builder, TW_FIELD_PPID, record->ppid);
    tw_build_bytes(builder, TW_FIELD_COMM, record->comm, strnlen(record->comm, COMM_SIZE));
    return tw_build_finish(builder);
}

/* As the kernel does for getrusage: the measured time, split as the sampled times are. */
static uint64_t exit_system_ns(const struct exit_record *record)
{
    if (record->system_ticks_ns == 0)
        return 0;
    if (record->user_ticks_ns == 0)
        return record->runtime_ns;

    double share =
        (double)record->system_ticks_ns / (double)(record->system_ticks_ns + record->user_ticks_ns);
    return (uint64_t)((double)record->runtime_ns * share);
}

struct tw_message *exit_build(struct tw_builder *builder, const struct exit_record *record)
{
    uint64_t system_ns = exit_system_ns(record);

    tw_build_begin(builder, TW_CLASS_STATE, TW_STATE_EXIT);
    tw_build_time(builder, (int64_t)record->time_ns);
    tw_build_pid(builder, record->pid);
    backend_build_wait_status(builder, record->wait_status);
    tw_build_map(builder, TW_FIELD_USAGE);
    tw_build_uint(builder, TW_FIELD_USER_NS, record->runtime_ns - system_ns);
    tw_build_uint(builder, TW_FIELD_SYSTEM_NS, system_ns);
    tw_build_uint(builder, TW_FIELD_MAX_RSS_KB, record->peak_pages * (getpagesize() / 1024));
    if (record->peak_is_bound)
        tw_build_mark(builder, TW_PARTIAL, "it may be from before the last exec");
    tw_build_close(builder);
    return tw_build_finish(builder);
}

struct tw_message *lost_exit_build(struct tw_builder *builder, pid_t pid)
{
    tw_build_begin(builder, TW_CLASS_STATE, TW_STATE_EXIT);
    tw_build_pid(builder, pid);
    tw_build_error(builder, TW_FIELD_EXIT_CODE, "lost");
    return tw_build_finish(builder);
}

struct tw_message *loss_build(struct tw_builder *builder, uint64_t count, const char *kind,
                              const char *reason)
{
    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_LOSS);
    tw_build_time(builder, tw_clock_now());
    if (count > 0)
        tw_build_uint(builder, TW_FIELD_COUNT, count);
    else
        tw_build_null(builder, TW_FIELD_COUNT);
    tw_build_string(builder, TW_FIELD_REASON, reason);
    if (kind)
        tw_build_string(builder, TW_FIELD_LOST_KIND, kind);
    return tw_build_finish(builder);
}
