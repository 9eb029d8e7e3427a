#include "kernel/tasks.h"

#include "trace/annotate.h"
#include "trace/entry.h"
#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/text/protobuf.h>

#include <stdlib.h>

/* Past this many, tracks with nothing open are forgotten; one that is used again gets a new one. */
#define TRACK_LIMIT 65536

void pair_finish(struct pair *pair)
{
    for (size_t i = 0; i < TW_COUNT_OF(pair->entries); i++) {
        tw_message_unref(pair->entries[i]);
        pair->entries[i] = NULL;
    }
}

static void task_destroy(struct task *task)
{
    pair_finish(&task->syscall);
    nest_finish(&task->markers);
    nest_finish(&task->functions);
    free(task);
}

void tasks_finish(struct tasks *tasks)
{
    size_t cursor = 0;

    for (struct task *task; (task = tw_idmap_next_ptr(&tasks->by_key, &cursor, NULL));)
        task_destroy(task);
    tw_idmap_finish(&tasks->by_key);
    cursor = 0;
    for (struct pair *pair; (pair = tw_idmap_next_ptr(&tasks->interrupts, &cursor, NULL));)
        pair_finish(pair);
    entry_free_all(&tasks->interrupts);
    async_finish(&tasks->async);
    tw_builder_destroy(tasks->builder);
    tw_idmap_finish(&tasks->processes);
    tw_idmap_finish(&tasks->counters);
    scheduling_finish(&tasks->scheduling);
}

static void forget_idle_tasks(struct tasks *tasks)
{
    struct tw_idmap kept = {0};
    size_t cursor = 0;
    uint64_t key;

    for (struct task *task; (task = tw_idmap_next_ptr(&tasks->by_key, &cursor, &key));) {
        bool busy = task->markers.frames.count > 0 || task->functions.frames.count > 0;

        /* A thread that has exited is in its last call for ever. */
        for (size_t i = 0; !busy && i < TW_COUNT_OF(task->syscall.entries); i++) {
            if (task->syscall.entries[i])
                tasks_draw_instant(tasks, task->track, task->syscall.entries[i], NULL, 0,
                                   task->syscall.times[i]);
        }
        if (busy && tw_idmap_put_ptr(&kept, key, task) == 0)
            continue;
        tasks->writer->failed |= busy;
        task_destroy(task);
    }
    tw_idmap_finish(&tasks->by_key);
    tasks->by_key = kept;
    tasks->sweep_at = 2 * kept.count;
}

static void remember_track(struct tasks *tasks, struct tw_idmap *tracks, uint64_t key,
                           uint64_t track)
{
    if (tracks->count == TRACK_LIMIT)
        tw_idmap_finish(tracks);
    tasks->writer->failed |= tw_idmap_put(tracks, key, track) < 0;
}

static void add_comm(struct tw_buffer *out, uint32_t field, const struct tw_value *comm)
{
    const char *data;
    size_t length;

    if (tw_value_bytes(comm, &data, &length) == TW_OK)
        tw_proto_add_text(out, field, data, length);
}

/* `comm` may be NULL. */
static uint64_t process_track(struct tasks *tasks, int32_t pid, const struct tw_value *comm)
{
    struct tw_buffer *out = &tasks->writer->packet;
    uint64_t track = tw_idmap_get(&tasks->processes, (uint32_t)pid);
    size_t mark;

    if (track)
        return track;
    track = writer_open_track(tasks->writer, 0);
    mark = tw_proto_open(out, TRACK_PROCESS);
    tw_proto_add_number(out, PROCESS_PID, pid);
    add_comm(out, PROCESS_NAME, comm);
    tw_proto_close(out, mark);
    writer_close(tasks->writer);
    remember_track(tasks, &tasks->processes, (uint32_t)pid, track);
    return track;
}

static uint64_t add_thread_track(struct tasks *tasks, const struct tw_message *event, int32_t tid,
                                 int32_t tgid)
{
    const struct tw_value *comm = tw_message_get(event, TW_FIELD_COMM);
    struct tw_buffer *out = &tasks->writer->packet;
    int64_t stated;
    uint64_t track;
    size_t mark;

    if (tw_value_int(tw_message_get(event, TW_FIELD_TGID), &stated) == TW_OK)
        tgid = (int32_t)stated;
    if (tgid <= 0)
        tgid = tid;
    process_track(tasks, tgid, tgid == tid ? comm : NULL);
    track = writer_open_track(tasks->writer, 0);
    mark = tw_proto_open(out, TRACK_THREAD);
    tw_proto_add_number(out, THREAD_PID, tgid);
    tw_proto_add_number(out, THREAD_TID, tid);
    add_comm(out, THREAD_NAME, comm);
    tw_proto_close(out, mark);
    writer_close(tasks->writer);
    return track;
}

static uint64_t add_cpu_track(struct writer *writer, int64_t cpu, bool idle)
{
    struct tw_buffer *name = writer_text(writer);

    tw_buffer_add_string(name, idle ? "Idle task" : "Unknown task");
    if (cpu >= 0)
        tw_buffer_printf(name, " on CPU %lld", (long long)cpu);
    return writer_add_track(writer, 0, tw_buffer_string(name), 0);
}

struct task *tasks_get(struct tasks *tasks, const struct tw_message *event, int32_t tgid)
{
    int32_t tid = -1;
    int64_t cpu = -1;
    struct task *task;
    uint64_t key;

    /* Every CPU's idle task has pid 0. */
    if (tw_message_pid(event, &tid) != TW_OK || tid <= 0)
        tw_value_int(tw_message_get(event, TW_FIELD_CPU), &cpu);
    key = tw_idmap_key((uint32_t)cpu, (uint32_t)tid);
    task = tw_idmap_get_ptr(&tasks->by_key, key);
    if (task)
        return task;
    if (tasks->by_key.count >= TRACK_LIMIT && tasks->by_key.count >= tasks->sweep_at)
        forget_idle_tasks(tasks);
    task = entry_add(&tasks->by_key, key, sizeof(*task), tasks->writer);
    if (!task)
        return NULL;
    task->track = tid > 0 ? add_thread_track(tasks, event, tid, tgid)
                          : add_cpu_track(tasks->writer, cpu, tid == 0);
    return task;
}

struct pair *tasks_interrupt(struct tasks *tasks, int64_t cpu, enum pair_level level)
{
    uint64_t key = tw_idmap_key((uint32_t)cpu, level);
    struct pair *pair = tw_idmap_get_ptr(&tasks->interrupts, key);

    if (cpu < 0 || cpu >= TRACK_LIMIT)
        return NULL;
    return pair ? pair : entry_add(&tasks->interrupts, key, sizeof(*pair), tasks->writer);
}

void tasks_draw_instant(struct tasks *tasks, uint64_t track, const struct tw_message *event,
                        const char *name, size_t length, int64_t time)
{
    const char *system = "";

    tw_value_bytes(tw_message_get(event, TW_FIELD_SYSTEM), &system, NULL);
    if (!name)
        tw_value_bytes(tw_message_get(event, TW_FIELD_NAME), &name, &length);
    writer_open_event(tasks->writer, EVENT_INSTANT, track, time);
    writer_name_event(tasks->writer, *system ? system : TW_EVENT_TRACE, name, length);
    annotate_trace_event(tasks->writer, event);
    writer_close(tasks->writer);
}

uint64_t tasks_process(struct tasks *tasks, int32_t pid)
{
    return pid > 0 ? process_track(tasks, pid, NULL) : 0;
}

uint64_t tasks_counter(struct tasks *tasks, int32_t pid, const char *name, size_t length)
{
    uint64_t key = tw_hash_add(tw_hash_bytes(name, length), (uint32_t)pid);
    uint64_t track = tw_idmap_get(&tasks->counters, key);

    if (!track) {
        track = writer_add_counter(tasks->writer, tasks_process(tasks, pid), name, length);
        remember_track(tasks, &tasks->counters, key, track);
    }
    return track;
}

void tasks_end_slices(struct tasks *tasks, int64_t time, const char *why)
{
    size_t cursor = 0;

    for (struct task *task; (task = tw_idmap_next_ptr(&tasks->by_key, &cursor, NULL));) {
        nest_unwind(&task->markers, tasks->writer, INT64_MIN, time, why);
        nest_unwind(&task->functions, tasks->writer, INT64_MIN, time, why);
    }
    async_end_slices(&tasks->async, tasks->writer, time, why);
}
