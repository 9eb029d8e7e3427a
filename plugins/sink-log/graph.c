#include "graph.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/text/text.h>

#include <sys/param.h>

#define TASK_WIDTH     24
#define MICROS_WIDTH   7
#define DURATION_WIDTH (MICROS_WIDTH + sizeof(".000 us") - 1)
#define MAX_INDENT     64 /* levels */

/* A task's lines are printed when there are this many bytes of them, though its call is open. */
#define MAX_HELD ((size_t)256 << 10)

#define NO_DURATION (-1)

/* The offsets count all the text that the task has had, printed or not. */
struct call {
    int64_t depth;
    size_t start;    /* of its line */
    size_t duration; /* of the blank duration in that line */
    size_t end;      /* of that line */
    size_t head;     /* the length of its head in the task's `calls_text`, where its name follows */
    size_t name;     /* where that text starts */
};

struct task {
    uint64_t key;
    bool has_call;
    struct line held;
    size_t printed; /* the offset at which `held` starts */
    size_t settled; /* no line before this offset can still be taken back */
    TW_ARRAY(struct call) calls;
    struct line calls_text; /* for each open call, what its closing line needs */
};

static void task_destroy(struct task *task)
{
    tw_buffer_finish(&task->held.text);
    tw_buffer_finish(&task->calls_text.text);
    TW_ARRAY_FINISH(&task->calls);
    free(task);
}

void graph_finish(struct graph *graph)
{
    struct task *task;

    for (size_t cursor = 0; (task = tw_idmap_next_ptr(&graph->tasks, &cursor, NULL));)
        task_destroy(task);
    tw_idmap_finish(&graph->tasks);
}

/* Every CPU has an idle task with pid 0, and some text has no pids at all. */
static struct task *get_task(struct graph *graph, const struct trace_view *view)
{
    const char *instance = "";
    int64_t cpu = -1;
    int32_t pid = -1;

    if (tw_message_pid(view->message, &pid) != TW_OK || pid == 0)
        tw_value_int(view->cpu, &cpu);
    tw_value_bytes(view->instance, &instance, NULL);

    uint64_t key =
        tw_hash_add(tw_hash_bytes(instance, strlen(instance)) + tw_message_source(view->message),
                    tw_idmap_key((uint32_t)cpu, (uint32_t)pid));
    struct task *task = tw_idmap_get_ptr(&graph->tasks, key);

    if (task)
        return task;
    task = malloc(sizeof(*task));
    if (!task || tw_idmap_put_ptr(&graph->tasks, key, task) < 0) {
        free(task);
        return NULL;
    }
    *task = (struct task){.key = key, .held.color = graph->out->color};
    return task;
}

static size_t offset_of(const struct task *task)
{
    return task->printed + task->held.text.length;
}

/* Prints a task's settled lines, with an empty one between its calls and another task's lines. */
static void print_settled(struct graph *graph, struct task *task)
{
    struct tw_buffer *held = &task->held.text;
    size_t length = task->settled - task->printed;

    graph->out->text.failed |= held->failed || task->calls_text.text.failed;
    if (length == 0 || held->failed)
        return;
    if (graph->has_printed && graph->last_task != task->key &&
        (graph->last_had_call || task->has_call))
        tw_buffer_add_char(&graph->out->text, '\n');
    graph->has_printed = true;
    graph->last_task = task->key;
    graph->last_had_call = task->has_call;
    tw_buffer_add(&graph->out->text, held->data, length);
    held->length -= length;
    memmove(held->data, held->data + length, held->length);
    task->printed = task->settled;
}

/* The columns before the duration: the time if it is wanted, the CPU and the task. */
static void add_head(struct graph *graph, struct line *line, const struct trace_view *view)
{
    struct line plain = {.text = line->text};
    uint64_t cpu;

    line_style(line, STYLE_FAINT);
    plain.text = line->text;
    if (graph->show_time && trace_line_add_time(&plain, view, 5, &graph->needs_nanoseconds))
        tw_buffer_add_char(&plain.text, ' ');
    if (tw_value_uint(view->cpu, &cpu) == TW_OK) {
        tw_buffer_add_padded(&plain.text, cpu, 3, ' ');
        tw_buffer_add_string(&plain.text, ") ");
    }

    size_t start = plain.text.length;

    trace_line_add_task(&plain, view);
    tw_buffer_add_repeated(&plain.text, ' ',
                           TASK_WIDTH - MIN(TASK_WIDTH, plain.text.length - start));
    line->text = plain.text;
    line_style(line, STYLE_PLAIN);
}

/* The duration in microseconds, as the kernel prints it, and the indent. */
static void add_duration(struct line *line, int64_t duration_ns, int64_t depth)
{
    if (duration_ns < 0) {
        tw_buffer_add_repeated(&line->text, ' ', DURATION_WIDTH);
    } else {
        line_style(line, duration_ns >= 1000000  ? STYLE_BAD
                         : duration_ns >= 100000 ? STYLE_CHANGED
                                                 : "");
        tw_buffer_add_padded(&line->text, (uint64_t)duration_ns / 1000, MICROS_WIDTH, ' ');
        tw_buffer_add_char(&line->text, '.');
        tw_buffer_add_padded(&line->text, (uint64_t)duration_ns % 1000, 3, '0');
        tw_buffer_add_string(&line->text, " us");
        line_style(line, STYLE_PLAIN);
    }
    line_add(line, STYLE_FAINT, " | ");
    tw_buffer_add_repeated(&line->text, ' ', 2 * (size_t)MIN(MAX(depth, 0), MAX_INDENT));
}

static void add_name(struct line *line, const struct trace_view *view)
{
    line_add_text(line, NULL, tw_value_get(view->fields, "func"));
}

/* Adds text that was kept for an open call: from an offset up to the next call's. */
static void add_kept(struct task *task, size_t from, size_t to)
{
    if (!task->calls_text.text.failed && to > from)
        tw_buffer_add(&task->held.text, task->calls_text.text.data + from, to - from);
}

static struct call *innermost(struct task *task)
{
    return task->calls.count ? &task->calls.items[task->calls.count - 1] : NULL;
}

static void pop_call(struct task *task)
{
    task->calls_text.text.length = task->calls.items[--task->calls.count].name;
}

/* Closes the calls at that depth and deeper, whose returns are not in the trace. */
static void abandon_calls(struct task *task, int64_t depth)
{
    for (const struct call *call; (call = innermost(task)) && call->depth >= depth;
         pop_call(task)) {
        add_kept(task, call->name, call->name + call->head);
        add_duration(&task->held, NO_DURATION, call->depth);
        tw_buffer_add_string(&task->held.text, "} ");
        line_style(&task->held, STYLE_DOUBT);
        tw_buffer_add_string(&task->held.text, "/* ");
        add_kept(task, call->name + call->head, task->calls_text.text.length);
        line_add(&task->held, "", ": its return was not seen */");
        tw_buffer_add_char(&task->held.text, '\n');
        task->settled = offset_of(task);
    }
}

static int add_entry(struct graph *graph, struct task *task, const struct trace_view *view,
                     int64_t depth)
{
    const struct tw_value *arguments = tw_value_get(view->fields, "args");
    struct call call = {.depth = depth};
    struct line *held = &task->held;

    abandon_calls(task, depth);
    call.start = offset_of(task);
    call.name = task->calls_text.text.length;
    add_head(graph, held, view);
    call.duration = offset_of(task);
    call.head = call.duration - call.start;
    if (!held->text.failed)
        tw_buffer_add(&task->calls_text.text, held->text.data + call.start - task->printed,
                      call.head);
    add_name(&task->calls_text, view);
    add_duration(held, NO_DURATION, depth);
    add_name(held, view);
    tw_buffer_add_char(&held->text, '(');
    if (arguments)
        line_add_text(held, NULL, arguments);
    tw_buffer_add_string(&held->text, ") {\n");
    call.end = offset_of(task);
    return TW_ARRAY_ADD(&task->calls, call);
}

/* Turns the line of a call that made no other into "name();", with its duration. */
static void make_leaf(struct task *task, const struct call *call, int64_t duration_ns)
{
    struct line *held = &task->held, blank = {.color = held->color};
    size_t duration = call->duration - task->printed, text;

    add_duration(&blank, NO_DURATION, call->depth);
    text = duration + blank.text.length;
    tw_buffer_clear(&blank.text);
    if (!held->text.failed && text + strlen(" {\n") < held->text.length) {
        tw_buffer_add(&blank.text, held->text.data + text,
                      held->text.length - text - strlen(" {\n"));
        held->text.length = duration;
    }
    add_duration(held, duration_ns, call->depth);
    tw_buffer_add(&held->text, blank.text.data, blank.text.length);
    tw_buffer_add_char(&held->text, ';');
    held->text.failed |= blank.text.failed;
    tw_buffer_finish(&blank.text);
}

static void add_return(struct graph *graph, struct task *task, const struct trace_view *view,
                       int64_t depth)
{
    const struct tw_value *result = tw_value_get(view->fields, "retval");
    struct line *held = &task->held;
    int64_t duration_ns = NO_DURATION;
    const struct call *call;

    abandon_calls(task, depth + 1);
    call = innermost(task) && innermost(task)->depth == depth ? innermost(task) : NULL;
    tw_value_int(tw_value_get(view->fields, "duration_ns"), &duration_ns);

    bool is_held = call && call->start >= task->settled;

    if (duration_ns >= 0 && duration_ns < graph->min_duration_ns && (is_held || !call)) {
        held->text.length = call ? call->start - task->printed : held->text.length;
    } else {
        if (is_held && call->end == offset_of(task)) {
            make_leaf(task, call, duration_ns);
        } else {
            add_head(graph, held, view);
            add_duration(held, duration_ns, depth);
            tw_buffer_add_string(&held->text, "} ");
            line_style(held, STYLE_FAINT);
            tw_buffer_add_string(&held->text, "/* ");
            if (call)
                add_kept(task, call->name + call->head, task->calls_text.text.length);
            else
                add_name(held, view);
            line_add(held, "", " */");
        }
        if (result) {
            line_add(held, STYLE_FAINT, " = ");
            line_add_value(held, NULL, result);
        }
        tw_buffer_add_char(&held->text, '\n');
        task->settled = offset_of(task);
    }
    if (call)
        pop_call(task);
}

/* With a least duration, a comment is shown only if the call around it is. */
static void add_comment(struct graph *graph, struct task *task, const struct trace_view *view)
{
    const struct call *call = innermost(task);
    struct line *held = &task->held;

    if (!call && graph->min_duration_ns > 0)
        return;
    add_head(graph, held, view);
    add_duration(held, NO_DURATION, call ? call->depth + 1 : 0);
    line_add(held, STYLE_FAINT, "/* ");
    trace_line_add_event(held, view, "                                           |   ");
    line_add(held, STYLE_FAINT, " */");
    tw_buffer_add_char(&held->text, '\n');
    if (graph->min_duration_ns == 0 || held->text.length > MAX_HELD)
        task->settled = offset_of(task);
}

static bool is_named(const struct trace_view *view, const char *wanted)
{
    const char *name;

    return tw_value_bytes(view->name, &name, NULL) == TW_OK && strcmp(name, wanted) == 0;
}

bool graph_is_call(const struct trace_view *view)
{
    return is_named(view, "funcgraph_entry") || is_named(view, "funcgraph_exit");
}

int graph_add(struct graph *graph, const struct trace_view *view)
{
    struct task *task = get_task(graph, view);
    int64_t depth;
    int error = 0;

    if (!task)
        return -ENOMEM;
    if (!graph_is_call(view) ||
        tw_value_int(tw_value_get(view->fields, "depth"), &depth) != TW_OK || depth >= INT32_MAX) {
        add_comment(graph, task, view);
    } else if (is_named(view, "funcgraph_entry")) {
        graph->has_calls = task->has_call = true;
        error = add_entry(graph, task, view, depth);
    } else {
        graph->has_calls = task->has_call = true;
        add_return(graph, task, view, depth);
    }
    if (task->calls.count == 0 || task->held.text.length > MAX_HELD)
        print_settled(graph, task);
    if (task->calls.count == 0)
        task_destroy(tw_idmap_remove_ptr(&graph->tasks, task->key));
    return error;
}

void graph_flush(struct graph *graph)
{
    struct task *task;

    for (size_t cursor = 0; (task = tw_idmap_next_ptr(&graph->tasks, &cursor, NULL));)
        print_settled(graph, task);
}

void graph_end_calls(struct graph *graph)
{
    struct task *task;

    for (size_t cursor = 0; (task = tw_idmap_next_ptr(&graph->tasks, &cursor, NULL));)
        abandon_calls(task, INT64_MIN);
    graph_flush(graph);
    graph_finish(graph);
}
