#include "programs/programs.h"

#include "programs/touches.h"
#include "trace/annotate.h"
#include "trace/entry.h"
#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/text/describe.h>

#include <stdlib.h>

#define END_NOT_SEEN "its end was not seen"

/* How many processes may wait for their tracks, and with how many execs each. */
#define WAITING_PROCESS_LIMIT 1024
#define WAITING_EXEC_LIMIT    64

struct waiting_exec {
    const struct tw_message *exec;
    int64_t time;
    struct touches *earlier; /* those of the program that it replaces */
};

/*
 * A track is named when it is made, and `sh -c cc` or `env make` should be on that of the program
 * that they become. So a process gets its track only when it first forks, or ends.
 */
struct process {
    uint64_t key;
    uint64_t exec; /* the id of its last successful exec, or 0 */
    int64_t time;  /* nothing more of it is drawn before this */
    /* Held. Until it has its own, that of the program that forked it; NULL if that is not known. */
    struct track *track;
    bool owns_track;
    uint64_t slice; /* the id of the exec whose slice is open on its track, or 0 */
    TW_ARRAY(struct waiting_exec) waiting;
    TAILQ_ENTRY(process) waiting_link;
    struct touches *touches; /* those of its present program; NULL for none */
};

static void process_destroy(struct process *process)
{
    for (uint32_t i = 0; i < process->waiting.count; i++) {
        tw_message_unref(process->waiting.items[i].exec);
        touches_destroy(process->waiting.items[i].earlier);
    }
    touches_destroy(process->touches);
    TW_ARRAY_FINISH(&process->waiting);
    free(process);
}

void programs_init(struct programs *programs, struct writer *writer, uint32_t source)
{
    *programs = (struct programs){.writer = writer, .source = source};
    TAILQ_INIT(&programs->waiting);
}

void programs_finish(struct programs *programs)
{
    size_t cursor = 0;

    for (struct process *process; (process = tw_idmap_next_ptr(&programs->by_pid, &cursor, NULL));)
        process_destroy(process);
    tw_idmap_finish(&programs->by_pid);
    tw_idmap_finish(&programs->by_exec);
    track_finish(&programs->root);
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

static void add_root(struct programs *programs)
{
    static const char counter[] = "Running programs";
    struct writer *writer = programs->writer;
    struct tw_buffer *name = writer_text(writer);

    tw_buffer_add_string(name, "Programs");
    if (programs->source > 0)
        tw_buffer_printf(name, " of source %u", programs->source);
    programs->root.uuid = writer_add_track(writer, 0, tw_buffer_string(name), 0);
    programs->running.track =
        writer_add_counter(writer, programs->root.uuid, counter, sizeof(counter) - 1);
}

static bool succeeded(const struct tw_message *exec)
{
    int64_t result;

    return tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result) == TW_OK && result == 0;
}

/* `exit` and `touches` may be NULL. */
static void end_slice(struct programs *programs, struct process *process, int64_t time,
                      const char *why, const struct tw_message *exit, const struct touches *touches)
{
    struct writer *writer = programs->writer;

    if (!process->slice)
        return;
    writer->tag = writer_slice_tag(process->slice, true);
    process->slice = 0;
    writer_open_event(writer, EVENT_SLICE_END, process->track->uuid, time);
    annotate_string(writer, "ended", why);
    if (exit)
        annotate_exit(writer, exit);
    touches_annotate(touches, writer);
    writer_close(writer);
}

static void draw_failure(struct programs *programs, struct process *process,
                         const struct tw_message *exec, int64_t time)
{
    const struct tw_value *result = tw_message_get(exec, TW_FIELD_RESULT);
    struct writer *writer = programs->writer;
    struct tw_buffer *text = writer_text(writer);
    struct tw_exec_name name;
    int64_t error;

    tw_exec_name_init(&name, exec);
    tw_buffer_add(text, name.text, name.program_length);
    tw_buffer_printf(text, ": %s",
                     tw_value_int(result, &error) == TW_OK ? tw_describe_errno(error).text
                                                           : "result unknown");
    writer_open_event(writer, EVENT_INSTANT, process->track->uuid, time);
    writer_name_event(writer, "failed-exec", text->data, text->length);
    annotate_exec(writer, exec);
    writer_close(writer);
}

static void begin_slice(struct programs *programs, struct process *process,
                        const struct tw_message *exec, int64_t time, const struct touches *earlier)
{
    struct writer *writer = programs->writer;
    char why[sizeof("became ") + TW_EXEC_NAME_SIZE];
    struct tw_exec_name name;

    tw_exec_name_init(&name, exec);
    stpcpy(stpcpy(why, "became "), name.text);
    end_slice(programs, process, time, why, NULL, earlier);
    process->slice = tw_message_id(exec);
    writer->tag = writer_slice_tag(process->slice, false);
    writer_open_event(writer, EVENT_SLICE_BEGIN, process->track->uuid, time);
    writer_name_event(writer, TW_EVENT_EXEC, name.text, name.length);
    annotate_exec(writer, exec);
    writer_close(writer);
}

/* Takes a track for the last program that the process ran or, if there is none, that it tried. */
static void take_track(struct programs *programs, struct process *process)
{
    const struct waiting_exec *waiting = process->waiting.items;
    const struct process *oldest = TAILQ_FIRST(&programs->waiting);
    uint32_t last = process->waiting.count - 1;
    struct tw_exec_name name;
    struct track *track;

    while (last > 0 && !succeeded(waiting[last].exec))
        last--;
    tw_exec_name_init(&name, waiting[last].exec);
    name.text[name.program_length] = '\0';
    track =
        track_take(process->track ? process->track : &programs->root, programs->writer, name.text,
                   waiting[0].time, oldest && oldest->waiting.items[0].time < waiting[0].time);
    programs->writer->failed |= !track;
    if (!track)
        return;
    track_release(process->track, waiting[0].time);
    process->track = track;
    process->owns_track = true;
}

static void draw_waiting(struct programs *programs, struct process *process)
{
    if (process->waiting.count == 0)
        return;
    TAILQ_REMOVE(&programs->waiting, process, waiting_link);
    programs->waiting_count--;
    if (!process->owns_track)
        take_track(programs, process);
    for (uint32_t i = 0; i < process->waiting.count; i++) {
        const struct waiting_exec *waiting = &process->waiting.items[i];

        if (process->owns_track && succeeded(waiting->exec))
            begin_slice(programs, process, waiting->exec, waiting->time, waiting->earlier);
        else if (process->owns_track)
            draw_failure(programs, process, waiting->exec, waiting->time);
        touches_destroy(waiting->earlier);
        tw_message_unref(waiting->exec);
    }
    process->waiting.count = 0;
}

/* Notes that its program, if it has one, no longer runs. */
static void stop_program(struct programs *programs, struct process *process, int64_t time)
{
    if (process->time < time)
        process->time = time;
    if (!process->exec)
        return;
    running_change(&programs->running, programs->writer, process->time, -1);
    tw_idmap_remove(&programs->by_exec, process->exec);
    process->exec = 0;
}

static void end_program(struct programs *programs, struct process *process, int64_t time,
                        const char *why, const struct tw_message *exit)
{
    draw_waiting(programs, process);
    stop_program(programs, process, time);
    end_slice(programs, process, process->time, why, exit, process->touches);
}

/* Takes NULL. */
static void end_process(struct programs *programs, struct process *process, int64_t time,
                        const char *why, const struct tw_message *exit)
{
    if (!process)
        return;
    end_program(programs, process, time, why, exit);
    track_release(process->track, process->time);
    tw_idmap_remove(&programs->by_pid, process->key);
    process_destroy(process);
}

/* The parent may be gone by the time that the child is drawn, so its track is kept from now on. */
static void place_below(struct programs *programs, struct process *child, struct process *parent)
{
    struct track *before = child->track;

    draw_waiting(programs, parent);
    child->track = parent->track;
    track_hold(child->track);
    track_release(before, child->time);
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
    child = parent ? add_process(programs, key_of(fork)) : NULL;
    if (child)
        place_below(programs, child, parent);
}

/* The process that made an exec; NULL without memory. */
static struct process *find_process(struct programs *programs, const struct tw_message *exec,
                                    int64_t time)
{
    struct process *process = tw_idmap_get_ptr(&programs->by_pid, key_of(exec));
    uint64_t id = 0;
    int link = tw_message_parent(exec, &id);
    struct process *linked = link == TW_LINK_NONE ? NULL : tw_idmap_get_ptr(&programs->by_exec, id);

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
    if (process && linked && !process->owns_track)
        place_below(programs, process, linked);
    return process;
}

void programs_exec(struct programs *programs, const struct tw_message *exec, int64_t time)
{
    struct process *process = find_process(programs, exec, time);
    struct writer *writer = programs->writer;

    if (!process)
        return;
    if (!programs->root.uuid)
        add_root(programs);
    if (process->time < time)
        process->time = time;
    if (TW_ARRAY_ADD(&process->waiting, (struct waiting_exec){.exec = tw_message_ref(exec),
                                                              .time = process->time}) < 0) {
        writer->failed = true;
        return;
    }
    if (process->waiting.count == 1) {
        TAILQ_INSERT_TAIL(&programs->waiting, process, waiting_link);
        programs->waiting_count++;
    }
    if (succeeded(exec)) {
        process->waiting.items[process->waiting.count - 1].earlier = process->touches;
        process->touches = NULL;
        stop_program(programs, process, time);
        process->exec = tw_message_id(exec);
        writer->failed |= tw_idmap_put_ptr(&programs->by_exec, process->exec, process) < 0;
        running_change(&programs->running, writer, process->time, 1);
    }
    if (process->owns_track || process->waiting.count == WAITING_EXEC_LIMIT)
        draw_waiting(programs, process);
    if (programs->waiting_count > WAITING_PROCESS_LIMIT)
        draw_waiting(programs, TAILQ_FIRST(&programs->waiting));
}

/* For an event whose program has no open slice, as when a process that it forked outlives it. */
static void draw_lone_touch(struct programs *programs, const struct tw_message *event, int64_t time)
{
    struct writer *writer = programs->writer;
    const char *kind = tw_message_kind(event);
    int32_t pid;

    if (!programs->root.uuid)
        add_root(programs);
    if (!programs->lone_track)
        programs->lone_track =
            writer_add_track(writer, programs->root.uuid, "Outside any program", INT32_MAX);
    writer_open_event(writer, EVENT_INSTANT, programs->lone_track, time);
    writer_name_event(writer, kind, kind, strlen(kind));
    if (tw_message_pid(event, &pid) == TW_OK)
        annotate_int(writer, "pid", pid);
    annotate_items(writer, tw_message_fields(event));
    writer_close(writer);
}

void programs_touch(struct programs *programs, const struct tw_message *event, int64_t time)
{
    struct process *process;
    uint64_t id = 0;

    tw_value_uint(tw_message_get(event, TW_FIELD_BY), &id);
    process = tw_idmap_get_ptr(&programs->by_exec, id);
    if (process)
        touches_add(&process->touches, programs->writer, event);
    else
        draw_lone_touch(programs, event, time);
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

    while (programs->waiting_count > 0)
        draw_waiting(programs, TAILQ_FIRST(&programs->waiting));
    for (struct process *process; (process = tw_idmap_next_ptr(&programs->by_pid, &cursor, NULL));)
        end_program(programs, process, time, why, NULL);
    running_drain(&programs->running, programs->writer);
}
