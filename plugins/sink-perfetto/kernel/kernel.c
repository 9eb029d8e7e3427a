#include "kernel/kernel.h"

#include "kernel/pairs.h"
#include "trace/annotate.h"
#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/protobuf.h>

#include <stdlib.h>

#define RETURN_NOT_SEEN "its return was not seen"

/* One event on its way to the timeline. */
struct drawing {
    struct writer *writer;
    struct tasks *tasks;
    const struct tw_message *event;
    const struct tw_value *fields;
    int64_t time;
    bool timed;
};

/* A letter, a pid and the rest, with bars between them, as written to trace_marker; or "E" alone.
 */
struct marker {
    char type;
    int32_t pid;
    const char *rest;
    size_t length;
};

static const char *string_or(const struct tw_value *value, const char *otherwise)
{
    const char *string;

    return tw_value_bytes(value, &string, NULL) == TW_OK && *string ? string : otherwise;
}

static void draw_instant(const struct drawing *drawing, const char *name, size_t length)
{
    struct task *task = tasks_get(drawing->tasks, drawing->event, 0);

    if (task)
        tasks_draw_instant(drawing->tasks, task->track, drawing->event, name, length,
                           drawing->time);
}

static bool parse_marker(struct marker *marker, const char *text, size_t length)
{
    const char *end = text + length;
    char *after;
    long pid;

    *marker = (struct marker){.type = text[0], .rest = end};
    if (length == 1)
        return text[0] == 'E';
    if (length == 0 || text[1] != '|')
        return false;
    pid = strtol(text + 2, &after, 10);
    marker->pid = pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;
    if (*after != '|')
        return after == end && text[0] == 'E';
    marker->rest = after + 1;
    marker->length = end - marker->rest;
    return true;
}

static bool draw_counter(const struct drawing *drawing, const struct marker *marker)
{
    const char *bar = memchr(marker->rest, '|', marker->length);
    struct writer *writer = drawing->writer;
    char *whole_end, *real_end;
    long long whole;
    uint64_t track;
    double real;

    if (!bar)
        return false;
    whole = strtoll(bar + 1, &whole_end, 10);
    real = strtod(bar + 1, &real_end);
    /* Android may add a category after the value. */
    if (real_end == bar + 1 || (*real_end != '\0' && *real_end != '|'))
        return false;
    /* Names the process, if this is its first event. */
    tasks_get(drawing->tasks, drawing->event, marker->pid);
    track = tasks_counter(drawing->tasks, marker->pid, marker->rest, bar - marker->rest);
    writer_open_event(writer, EVENT_COUNTER, track, drawing->time);
    if (whole_end == real_end && (double)whole == real)
        tw_proto_add_number(&writer->packet, EVENT_COUNTER_VALUE, whole);
    else
        tw_proto_add_double(&writer->packet, EVENT_DOUBLE_VALUE, real);
    writer_close(writer);
    return true;
}

static bool draw_marker_slice(const struct drawing *drawing, const struct marker *marker)
{
    struct task *task = tasks_get(drawing->tasks, drawing->event, marker->pid);
    struct writer *writer = drawing->writer;
    struct nest *nest;

    if (!task)
        return false;
    nest = &task->markers;
    if (marker->type == 'B') {
        if (!nest->track)
            nest->track = writer_add_track(writer, task->track, "Markers", 0);
        if (nest_push(nest, writer, nest->frames.count, drawing->time) < 0) {
            nest->refused++;
            return false;
        }
        writer_name_event(writer, "marker", marker->rest, marker->length);
    } else if (nest->refused > 0) {
        nest->refused--;
        return false;
    } else if (nest->frames.count > 0) {
        nest_pop(nest, writer, drawing->time);
    } else {
        return false;
    }
    writer_close(writer);
    return true;
}

/* "S|PID|NAME|COOKIE" ends at "F|PID|NAME|COOKIE", and "G|PID|TRACK|NAME|COOKIE" at
 * "H|PID|TRACK|COOKIE". */
static bool draw_async(const struct drawing *drawing, const struct marker *marker)
{
    const char *end = marker->rest + marker->length, *name = marker->rest;
    const char *last_bar = memrchr(marker->rest, '|', marker->length);
    const char *first_bar = memchr(marker->rest, '|', marker->length);
    bool has_track = marker->type == 'G' || marker->type == 'H';
    struct tasks *tasks = drawing->tasks;

    if (!last_bar || (marker->type == 'G' && first_bar == last_bar))
        return false;

    const struct async_key key = {
        .pid = marker->pid,
        .track = marker->rest,
        .track_length = (has_track ? first_bar : last_bar) - marker->rest,
        .cookie = last_bar + 1,
        .cookie_length = end - last_bar - 1,
    };

    /* Names the process, if this is its first event. */
    tasks_get(tasks, drawing->event, marker->pid);
    if (marker->type == 'F' || marker->type == 'H')
        return async_end(&tasks->async, drawing->writer, &key, drawing->time, NULL) == 0;
    if (async_begin(&tasks->async, drawing->writer, &key, tasks_process(tasks, marker->pid),
                    drawing->time) < 0)
        return false;
    name = has_track ? first_bar + 1 : name;
    writer_name_event(drawing->writer, "marker", name, last_bar - name);
    annotate_string(drawing->writer, "cookie", key.cookie);
    writer_close(drawing->writer);
    return true;
}

/* Text that begins no slice, ends none and sets no counter is an instant of that name. */
static bool draw_marker(const struct drawing *drawing)
{
    struct marker marker;
    const char *text;
    size_t length;
    bool drawn = false;

    if (tw_value_bytes(tw_value_get(drawing->fields, "buf"), &text, &length) != TW_OK || !length)
        return false;
    if (parse_marker(&marker, text, length)) {
        if (marker.type == 'C')
            drawn = draw_counter(drawing, &marker);
        else if (marker.type == 'B' || marker.type == 'E')
            drawn = draw_marker_slice(drawing, &marker);
        else if (marker.type && strchr("SFGH", marker.type))
            drawn = draw_async(drawing, &marker);
    }
    if (!drawn)
        draw_instant(drawing, text, length);
    return true;
}

/* The nest of a function_graph record, and its depth there; NULL if it has none. */
static struct nest *find_functions(const struct drawing *drawing, int64_t *depth)
{
    struct task *task = tasks_get(drawing->tasks, drawing->event, 0);

    if (!task || tw_value_int(tw_value_get(drawing->fields, "depth"), depth) != TW_OK ||
        *depth == INT64_MAX)
        return NULL;
    if (!task->functions.track)
        task->functions.track = writer_add_track(drawing->writer, task->track, "Functions", 1);
    return &task->functions;
}

static bool draw_call(const struct drawing *drawing)
{
    struct writer *writer = drawing->writer;
    const struct tw_value *function = tw_value_get(drawing->fields, "func");
    const char *name = string_or(function, NULL);
    int64_t depth, time = drawing->time;
    struct nest *nest = find_functions(drawing, &depth);

    if (!nest)
        return false;
    /* Without times, a callee follows its own task's last, not another CPU's. */
    if (!drawing->timed && nest->frames.count > 0)
        time = nest->time;
    nest_unwind(nest, writer, depth, time, RETURN_NOT_SEEN);
    if (nest_push(nest, writer, depth, time) < 0)
        return false;
    if (!name) {
        tw_describe_value(writer_text(writer), function);
        name = tw_buffer_string(&writer->text);
    }
    writer_name_event(writer, "function", name, strlen(name));
    writer_close(writer);
    return true;
}

static bool draw_return(struct drawing *drawing)
{
    struct writer *writer = drawing->writer;
    int64_t depth, duration, time;
    struct nest *nest = find_functions(drawing, &depth);
    const struct frame *frame;

    if (!nest)
        return false;
    time = drawing->timed ? drawing->time : nest->time;
    nest_unwind(nest, writer, depth + 1, time, RETURN_NOT_SEEN);
    frame = nest->frames.count > 0 ? &nest->frames.items[nest->frames.count - 1] : NULL;
    if (!frame || frame->depth != depth)
        return false;
    /* In text, a leaf's return has the time of its call, and only durations are exact. */
    if (tw_value_int(tw_value_get(drawing->fields, "duration_ns"), &duration) != TW_OK)
        duration = drawing->timed ? 0 : 1;
    if (duration > 0 && duration <= INT64_MAX - frame->start)
        time = frame->start + duration;
    nest_pop(nest, writer, time);
    annotate_value(writer, "retval", tw_value_get(drawing->fields, "retval"));
    writer_close(writer);
    if (drawing->time < nest->time)
        drawing->time = nest->time;
    return true;
}

int64_t kernel_draw(struct tasks *tasks, const struct tw_message *event, int64_t time, bool timed)
{
    const char *name = string_or(tw_message_get(event, TW_FIELD_NAME), "<no name>");
    struct drawing drawing = {
        tasks->writer, tasks, event, tw_message_get(event, TW_FIELD_FIELDS), time, timed,
    };
    bool drawn = false;

    if (strcmp(name, "sched_switch") == 0)
        drawn = timed && scheduling_add_switch(&tasks->scheduling, tasks->writer, event, time) == 0;
    else if (strcmp(name, "funcgraph_entry") == 0)
        drawn = draw_call(&drawing);
    else if (strcmp(name, "funcgraph_exit") == 0)
        drawn = draw_return(&drawing);
    else if (strcmp(name, "print") == 0 || strcmp(name, "bprint") == 0 ||
             strcmp(name, "bputs") == 0)
        drawn = draw_marker(&drawing);
    else
        drawn = timed && pairs_take(tasks, event, name, time);
    if (!drawn)
        draw_instant(&drawing, name, strlen(name));
    return drawing.time;
}
