#include "programs/programs.h"

#include "trace/annotate.h"
#include "trace/entry.h"
#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/text/describe.h>

#include <stdlib.h>

#define END_NOT_SEEN "its end was not seen"

struct process {
    uint64_t key;
    uint64_t exec; /* the id of its open slice's event, or 0 */
    int64_t time;  /* nothing more of it is drawn before this */
    /* Held. Until its first exec, that of the program that forked it; NULL if that is not known. */
    struct lane *lane;
    bool owns_lane;
};

void programs_finish(struct programs *programs)
{
    size_t cursor = 0;

    for (struct process *process; (process = tw_idmap_next_ptr(&programs->by_pid, &cursor, NULL));)
        free(process);
    tw_idmap_finish(&programs->by_pid);
    tw_idmap_finish(&programs->by_exec);
    lane_finish(&programs->root);
}

/* The pid, or for an exec without one a key that no pid has. */
static uint64_t key_of(const struct tw_message *message)
{
    int32_t pid;

    if (tw_message_pid(message, &pid) == TW_OK)
        return (uint32_t)pid;
    return tw_message_id(message) | UINT64_C(1) << 63;
}

static struct process *add_process(struct programs *programs, uint64_t key)
{
    struct process *process = entry_add(&programs->by_pid, key, sizeof(*process), programs->writer);

    if (!process)
        return NULL;
    process->key = key;
    return process;
}

/* `exit` may be NULL. */
static void close_slice(struct programs *programs, struct process *process, int64_t time,
                        const char *why, const struct tw_message *exit)
{
    struct writer *writer = programs->writer;

    if (process->time < time)
        process->time = time;
    if (!process->exec)
        return;
    writer_open_event(writer, EVENT_SLICE_END, process->lane->track, process->time);
    annotate_string(writer, "ended", why);
    if (exit)
        annotate_exit(writer, exit);
    writer_close(writer);
    running_change(&programs->running, writer, process->time, -1);
    tw_idmap_remove(&programs->by_exec, process->exec);
    process->exec = 0;
}

/* Takes NULL. */
static void end_process(struct programs *programs, struct process *process, int64_t time,
                        const char *why, const struct tw_message *exit)
{
    if (!process)
        return;
    close_slice(programs, process, time, why, exit);
    lane_release(process->lane, process->time);
    tw_idmap_remove(&programs->by_pid, process->key);
    free(process);
}

void programs_fork(struct programs *programs, const struct tw_message *fork, int64_t time)
{
    struct process *parent = NULL, *child;
    int64_t ppid;
    int32_t pid;

    if (tw_message_pid(fork, &pid) != TW_OK)
        return;
    end_process(programs, tw_idmap_get_ptr(&programs->by_pid, key_of(fork)), time, END_NOT_SEEN,
                NULL);
    if (tw_value_int(tw_message_get(fork, TW_FIELD_PPID), &ppid) == TW_OK)
        parent = tw_idmap_get_ptr(&programs->by_pid, (uint32_t)ppid);
    /* The parent may be gone by the time that the child execs, so its lane is kept from now on. */
    child = parent ? add_process(programs, key_of(fork)) : NULL;
    if (child) {
        child->lane = parent->lane;
        lane_hold(child->lane);
    }
}

static void add_root(struct programs *programs)
{
    static const char counter[] = "Running programs";
    struct writer *writer = programs->writer;
    struct tw_buffer *name = writer_text(writer);

    tw_buffer_add_string(name, "Programs");
    if (programs->source > 0)
        tw_buffer_printf(name, " of source %u", programs->source);
    programs->root.track = writer_add_track(writer, 0, tw_buffer_string(name), 0);
    programs->running.track =
        writer_add_counter(writer, programs->root.track, counter, sizeof(counter) - 1);
}

/* The process that made an exec, on a lane of its own; NULL without memory. */
static struct process *place(struct programs *programs, const struct tw_message *exec, int64_t time)
{
    struct process *process = tw_idmap_get_ptr(&programs->by_pid, key_of(exec));
    uint64_t id = 0;
    int link = tw_message_parent(exec, &id);
    struct process *linked = link == TW_LINK_NONE ? NULL : tw_idmap_get_ptr(&programs->by_exec, id);
    struct lane *above, *lane;

    if (link == TW_LINK_BECOME && linked)
        return linked;
    if (process && process->exec && link != TW_LINK_BECOME) {
        /* The pid was reused, and the trace has neither the exit nor the fork. */
        linked = linked == process ? NULL : linked;
        end_process(programs, process, time, END_NOT_SEEN, NULL);
        process = NULL;
    }
    if (!process)
        process = add_process(programs, key_of(exec));
    if (!process || process->owns_lane)
        return process;
    if (!programs->root.track)
        add_root(programs);
    above = linked ? linked->lane : process->lane;
    lane = lane_take(above ? above : &programs->root, programs->writer, time);
    if (!lane) {
        programs->writer->failed = true;
        return NULL;
    }
    lane_release(process->lane, time);
    process->lane = lane;
    process->owns_lane = true;
    return process;
}

static void draw_failure(struct programs *programs, struct process *process,
                         const struct tw_message *exec, int64_t time)
{
    const struct tw_value *result = tw_message_get(exec, TW_FIELD_RESULT);
    struct writer *writer = programs->writer;
    struct tw_buffer *text = writer_text(writer);
    struct tw_exec_name name;
    int64_t error;

    if (process->time < time)
        process->time = time;
    tw_exec_name_init(&name, exec);
    tw_buffer_add(text, name.text, name.program_length);
    tw_buffer_printf(text, ": %s",
                     tw_value_int(result, &error) == TW_OK ? tw_describe_errno(error).text
                                                           : "result unknown");
    writer_open_event(writer, EVENT_INSTANT, process->lane->track, process->time);
    writer_name_event(writer, "failed-exec", text->data, text->length);
    annotate_exec(writer, exec);
    writer_close(writer);
}

static void open_slice(struct programs *programs, struct process *process,
                       const struct tw_message *exec, int64_t time)
{
    struct writer *writer = programs->writer;
    struct tw_buffer why = {0};
    struct tw_exec_name name;

    tw_exec_name_init(&name, exec);
    if (process->exec)
        tw_buffer_printf(&why, "became %s", name.text);
    writer->failed |= why.failed;
    close_slice(programs, process, time, tw_buffer_string(&why), NULL);
    tw_buffer_finish(&why);

    process->exec = tw_message_id(exec);
    writer->failed |= tw_idmap_put_ptr(&programs->by_exec, process->exec, process) < 0;
    writer_open_event(writer, EVENT_SLICE_BEGIN, process->lane->track, process->time);
    writer_name_event(writer, TW_EVENT_EXEC, name.text, name.length);
    annotate_exec(writer, exec);
    writer_close(writer);
    running_change(&programs->running, writer, process->time, 1);
}

void programs_exec(struct programs *programs, const struct tw_message *exec, int64_t time)
{
    struct process *process = place(programs, exec, time);
    int64_t result;

    if (!process)
        return;
    if (tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result) == TW_OK && result == 0)
        open_slice(programs, process, exec, time);
    else
        draw_failure(programs, process, exec, time);
}

void programs_end(struct programs *programs, const struct tw_message *update, int64_t time)
{
    const struct tw_message *exit =
        tw_message_is(update, TW_CLASS_STATE, TW_STATE_EXIT) ? update : NULL;
    struct tw_description ending = tw_describe_ending(update);
    const char *why = exit ? ending.text : "still running when it was detached";
    size_t count;
    const uint64_t *ids = tw_message_ids(update, &count);

    for (size_t i = 0; i < count; i++)
        end_process(programs, tw_idmap_get_ptr(&programs->by_exec, ids[i]), time, why, exit);
    end_process(programs, tw_idmap_get_ptr(&programs->by_pid, key_of(update)), time, why, exit);
}

void programs_end_slices(struct programs *programs, int64_t time, const char *why)
{
    size_t cursor = 0;

    for (struct process *process; (process = tw_idmap_next_ptr(&programs->by_pid, &cursor, NULL));)
        close_slice(programs, process, time, why, NULL);
    running_drain(&programs->running, programs->writer);
}
