#include "read/reader.h"

#include "command_events.h"
#include "decode/process_events.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#define BATCH_MS 20 /* how long records may wait while they keep coming */

/* A temporary file must be hashed before it goes. */
#define HASHING_BATCH_MS 1

static bool has_records(const struct reader *reader)
{
    return poll(&(struct pollfd){.fd = reader->programs->ring_fd, .events = POLLIN}, 1, 0) > 0;
}

void reader_end_root(struct reader *reader, int64_t time_ns, int wait_status)
{
    if (reader->root_end_ns)
        return;
    reader->root_end_ns = time_ns;
    if (tw_source_command_pid(reader->host))
        backend_send_command_exit(reader->host, reader->builder, time_ns, wait_status);
}

/* Without memory to note a process as alive, a lost exit of it is only counted. */
static void take_fork(struct reader *reader, const struct fork_record *record)
{
    touches_send(reader->touches, fork_build(reader->builder, record));
    tw_idmap_put(&reader->alive, record->pid, 1);
    touches_fork(reader->touches, record->ppid, record->pid);
}

static void take_exec(struct reader *reader, struct items *items)
{
    struct exec_facts facts;
    struct tw_message *exec = exec_decoder_decode(&reader->decoder, items, &facts);
    bool needs_task = !facts.shares_root && (reader->collected & TW_COLLECTED_FILE);
    int task =
        needs_task ? procfs_open_task(reader->procfs, facts.pid, facts.pid) : TOUCHES_OWN_ROOT;

    touches_send_exec_within(
        reader->touches, exec, task, needs_task ? tw_buffer_string(&reader->decoder.root) : NULL,
        needs_task ? touch_decoder_mounts(&reader->touch_decoder, facts.pid) : NULL);
    procfs_close_task(task);
    tw_idmap_put(&reader->alive, facts.pid, 1);
}

static void take_chunk(struct reader *reader, const struct chunk_head *head, size_t size)
{
    struct items items;
    int outcome = assembler_add(&reader->assembler, head, size, &items);

    if (outcome > 0 && head->type == RECORD_MOUNTS)
        outcome = touch_decoder_take_mounts(&reader->touch_decoder, &items);
    if (outcome < 0)
        tw_source_send(reader->host, NULL);
    else if (outcome > 0 && head->type == RECORD_EXEC)
        take_exec(reader, &items);
    else if (outcome > 0)
        tw_idmap_put(&reader->alive,
                     touch_decoder_decode(&reader->touch_decoder, reader->touches, &items), 1);
}

static void take_miss(struct reader *reader, const struct miss_record *record)
{
    struct file_touch touch = {.pid = record->pid,
                               .time_ns = (int64_t)record->time_ns,
                               .path = {.name = record->path, .before = FILE_ABSENT}};

    touches_call(reader->touches,
                 &(struct file_call){record->kind, (int)record->flags, .result = -ENOENT}, &touch);
    tw_idmap_put(&reader->alive, record->pid, 1);
}

/* A socket may outlive the process that began to connect it. */
static void take_outcome(struct reader *reader, const struct outcome_record *record)
{
    struct network_touch touch = {record->pid,     (int64_t)record->time_ns,
                                  record->address, sizeof record->address,
                                  SOCK_STREAM,     .result = record->result};

    if (tw_idmap_get(&reader->alive, record->pid))
        touches_network(reader->touches, NETWORK_CONNECT, &touch);
}

static void end_touches(struct reader *reader, pid_t pid, int64_t time_ns)
{
    for (enum stream stream = 0; stream <= STREAM_STDERR; stream++)
        touches_output(reader->touches, pid, stream, NULL,
                       programs_take_output_gap(reader->programs, pid, stream == STREAM_STDERR));
    touches_exit(reader->touches, pid, time_ns);
    touch_decoder_forget(&reader->touch_decoder, pid);
}

static void take_exit(struct reader *reader, const struct exit_record *record)
{
    end_touches(reader, record->pid, (int64_t)record->time_ns);
    touches_send(reader->touches, exit_build(reader->builder, record));
    tw_idmap_remove(&reader->alive, record->pid);
    if (record->pid == reader->root)
        reader->root_exit = *record;
    /* Hashes may hold messages back until the end of the drain, and this one follows them. */
    if (record->pid == reader->root && !(reader->collected & TW_COLLECTED_CONTENT))
        reader_end_root(reader, (int64_t)record->time_ns, record->wait_status);
}

static int take_record(void *context, void *record, size_t size)
{
    struct reader *reader = context;
    const uint32_t *type = record;

    if (*type == RECORD_MISS)
        take_miss(reader, record);
    else if (*type == RECORD_OUTCOME)
        take_outcome(reader, record);
    else if (*type == RECORD_FORK)
        take_fork(reader, record);
    else if (*type == RECORD_EXIT)
        take_exit(reader, record);
    else
        take_chunk(reader, record, size);
    reader->drained += size;
    return reader->drained < reader->ring_size ? 0 : -EAGAIN;
}

bool reader_drain(struct reader *reader)
{
    int taken;

    reader->drained = 0;
    while ((taken = ring_buffer__consume(reader->ring)) >= 0 && has_records(reader))
        continue;
    touches_caught_up(reader->touches, taken >= 0);
    if (reader->root_exit.pid)
        reader_end_root(reader, (int64_t)reader->root_exit.time_ns, reader->root_exit.wait_status);
    return reader->drained > 0;
}

void reader_wait(struct reader *reader, bool is_busy, int timeout_ms)
{
    struct epoll_event event;
    int batch_ms = reader->collected & TW_COLLECTED_CONTENT ? HASHING_BATCH_MS : BATCH_MS;

    if (!is_busy) {
        reader->programs->shared->reader_asleep = true;
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        if (has_records(reader))
            return;
    }
    epoll_wait(ring_buffer__epoll_fd(reader->ring), &event, 1, is_busy ? batch_ms : timeout_ms);
}

bool reader_send_lost_exit(struct reader *reader, pid_t pid)
{
    if (!tw_idmap_remove(&reader->alive, pid))
        return false;
    end_touches(reader, pid, tw_clock_now());
    touches_caught_up(reader->touches, false);
    tw_source_send(reader->host, lost_exit_build(reader->builder, pid));
    return true;
}

int reader_init(struct reader *reader, struct tw_host *host, struct programs *programs,
                const struct settings *settings, struct procfs *procfs)
{
    reader->host = host;
    reader->programs = programs;
    reader->ring_size = settings->ring_size;
    reader->root = tw_source_command_pid(host) ? tw_source_command_pid(host) : settings->pid;
    reader->collected = settings->collected;
    reader->procfs = procfs;
    reader->touches = touches_create(host);
    reader->builder = tw_builder_create();
    if (exec_decoder_init(&reader->decoder, procfs) < 0 || !reader->touches || !reader->builder)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    reader->decoder.wants_interpreters = tw_source_wants_field(host, TW_FIELD_INTERPRETERS) ||
                                         (reader->collected & TW_COLLECTED_FILE);
    reader->ring = ring_buffer__new(programs->ring_fd, take_record, reader, NULL);
    return reader->ring ? touches_prepare_hashes(reader->touches, HASHES_BEHIND)
                        : tw_host_fail(host, -errno, "cannot map the ring: %s", strerror(errno));
}

void reader_finish(struct reader *reader)
{
    ring_buffer__free(reader->ring);
    tw_builder_destroy(reader->builder);
    exec_decoder_finish(&reader->decoder);
    touch_decoder_finish(&reader->touch_decoder);
    touches_destroy(reader->touches);
    assembler_finish(&reader->assembler);
    tw_idmap_finish(&reader->alive);
}
