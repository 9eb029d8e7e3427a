#include "trace_line.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/text.h>

#define COMM_WIDTH 16
#define PID_WIDTH  7

void trace_view_read(struct trace_view *view, const struct tw_message *message)
{
    *view = (struct trace_view){.message = message};
    view->time.is_known = tw_message_time(message, &view->time.ns) == TW_OK;
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field)) {
        size_t length;
        const char *key = tw_value_key(field, &length);

#define KEY_IS(name) (length == sizeof(name) - 1 && memcmp(key, name, sizeof(name) - 1) == 0)
        if (KEY_IS(TW_FIELD_CPU))
            view->cpu = field;
        else if (KEY_IS(TW_FIELD_COMM))
            view->comm = field;
        else if (KEY_IS(TW_FIELD_FLAGS))
            view->flags = field;
        else if (KEY_IS(TW_FIELD_CONTEXT))
            view->context = field;
        else if (KEY_IS(TW_FIELD_SYSTEM))
            view->system = field;
        else if (KEY_IS(TW_FIELD_NAME))
            view->name = field;
        else if (KEY_IS(TW_FIELD_FIELDS))
            view->fields = field;
        else if (KEY_IS(TW_FIELD_LABELS))
            view->labels = tw_value_first(field);
        else if (KEY_IS(TW_FIELD_SYMBOLIC))
            view->symbolic = tw_value_first(field);
        else if (KEY_IS(TW_FIELD_INSTANCE))
            view->instance = field;
        else if (KEY_IS(TW_FIELD_TICKS))
            view->ticks = field;
#undef KEY_IS
    }
}

bool trace_view_is_syscall(const struct trace_view *view)
{
    const char *name;
    size_t length;

    return tw_value_bytes(view->name, &name, &length) == TW_OK && length > 4 &&
           memcmp(name, "sys_", 4) == 0;
}

void trace_line_add_known_time(struct line *line, struct line_time time, size_t width,
                               bool *needs_nanoseconds)
{
    *needs_nanoseconds = *needs_nanoseconds || (time.ns % 1000 != 0 && !time.is_wall);
    line_add_time(line, time, width, *needs_nanoseconds);
}

bool trace_line_add_time(struct line *line, const struct trace_view *view, size_t width,
                         bool *needs_nanoseconds)
{
    uint64_t ticks;

    if (view->time.is_known) {
        trace_line_add_known_time(line, view->time, width, needs_nanoseconds);
        return true;
    }
    if (tw_value_uint(view->ticks, &ticks) == TW_OK) {
        tw_buffer_add_padded(&line->text, ticks, width, ' ');
        return true;
    }
    return false;
}

/* Returns how many bytes the pid took. */
static size_t add_task(struct line *line, const struct trace_view *view)
{
    struct tw_buffer *out = &line->text;
    int32_t pid;

    if (view->comm)
        line_add_text(line, STYLE_TASK, view->comm);

    size_t start = out->length;
    if (tw_message_pid(view->message, &pid) == TW_OK) {
        tw_buffer_add_string(out, view->comm ? "-" : TRACE_NO_COMM "-");
        start = out->length - 1;
        tw_buffer_add_int(out, pid);
    }
    return out->length - start;
}

void trace_line_add_task(struct line *line, const struct trace_view *view)
{
    add_task(line, view);
}

void trace_line_pad_comm(struct line *line, size_t length)
{
    tw_buffer_add_repeated(&line->text, ' ', length < COMM_WIDTH ? COMM_WIDTH - length : 0);
}

void trace_line_pad_pid(struct line *line, size_t length)
{
    tw_buffer_add_repeated(&line->text, ' ', length <= PID_WIDTH ? PID_WIDTH + 2 - length : 1);
}

void trace_line_add_cpu(struct line *line, uint64_t cpu)
{
    tw_buffer_add_char(&line->text, '[');
    tw_buffer_add_padded(&line->text, cpu, 3, '0');
    tw_buffer_add_string(&line->text, "] ");
}

static void add_aligned_task(struct line *line, const struct trace_view *view)
{
    const char *comm;
    size_t length = strlen(TRACE_NO_COMM);
    int32_t pid;

    if (!view->comm && tw_message_pid(view->message, &pid) != TW_OK)
        return;
    tw_value_bytes(view->comm, &comm, &length);
    trace_line_pad_comm(line, length);
    trace_line_pad_pid(line, add_task(line, view));
}

void trace_line_add_name(struct line *line, const struct trace_view *view)
{
    if (view->instance) {
        line_add_text(line, STYLE_PLACE, view->instance);
        tw_buffer_add_char(&line->text, '/');
    }
    line_add_text(line, STYLE_NAME, view->name);
}

/* The frames of a stack trace, or NULL for any other event. */
static const struct tw_value *find_stack(const struct trace_view *view)
{
    const char *name;
    size_t length;

    if (tw_value_bytes(view->name, &name, &length) != TW_OK ||
        !(length == strlen("kernel_stack")
              ? memcmp(name, "kernel_stack", length) == 0
              : length == strlen("user_stack") && memcmp(name, "user_stack", length) == 0))
        return NULL;

    const struct tw_value *frames = tw_value_get(view->fields, "caller");

    return tw_value_type(frames) == TW_TYPE_LIST ? frames : NULL;
}

static void add_stack(struct line *line, const struct tw_value *frames, const char *prefix)
{
    line->prefers_hex = true;
    line_add_state(line, frames);
    for (const struct tw_value *frame = tw_value_first(frames); frame;
         frame = tw_value_next(frame)) {
        tw_buffer_add_char(&line->text, '\n');
        tw_buffer_add_string(&line->text, prefix);
        line_add(line, STYLE_FAINT, " => ");
        line_add_text(line, NULL, frame);
    }
}

static bool is_symbolic(const struct trace_view *view, const char *key)
{
    const char *name;

    for (const struct tw_value *item = view->symbolic; item; item = tw_value_next(item)) {
        if (tw_value_bytes(item, &name, NULL) == TW_OK && strcmp(name, key) == 0)
            return true;
    }
    return false;
}

/* Names are joined by bars as the kernel joins them, without the quotes that a shell would need. */
static void add_names(struct line *line, const char *text, size_t length)
{
    /* A bit for each of the letters, the digits, _ and | */
    static const uint64_t bare[4] = {0x03ff000000000000, 0x17fffffe87fffffe};
    char *end = tw_buffer_reserve(&line->text, length);
    uint64_t is_bare = end && length > 0;

    for (size_t at = 0; end && at < length; at++) {
        unsigned char byte = (unsigned char)(end[at] = text[at]);

        is_bare &= bare[byte / 64] >> byte % 64;
    }
    if (is_bare)
        line->text.length += length;
    else
        tw_text_quote(&line->text, text, length);
}

/* An empty label says less than the number, and one that is another number would pass for it. */
bool trace_line_add_label(struct line *line, const char *text, size_t length)
{
    bool is_shown =
        *text == '0' ? text[1] != '\0' : *text > '9' || text[strspn(text, "-0123456789")];

    if (is_shown)
        add_names(line, text, length);
    return is_shown;
}

/* The labels are few, and their keys seldom start like that of a field without one. */
static const struct tw_value *find_label(const struct trace_view *view, const char *key)
{
    for (const struct tw_value *label = view->labels; label; label = tw_value_next(label)) {
        const char *its = tw_value_key(label, NULL);

        if (*its == *key && strcmp(its, key) == 0)
            return label;
    }
    return NULL;
}

void trace_line_add_value(struct line *line, const struct trace_view *view, const char *key,
                          const struct tw_value *field)
{
    const struct tw_value *label = find_label(view, key);
    const char *text;
    size_t length;

    if (label && tw_value_bytes(label, &text, &length) == TW_OK && tw_value_state(field) == TW_OK &&
        trace_line_add_label(line, text, length))
        return;
    if (is_symbolic(view, key) && tw_value_bytes(field, &text, &length) == TW_OK)
        add_names(line, text, length);
    else
        line_add_value(line, NULL, field);
}

static void add_fields(struct line *line, const struct trace_view *view)
{
    if (tw_value_type(view->fields) != TW_TYPE_MAP || tw_value_state(view->fields) != TW_OK) {
        line_add_fields(line, view->fields);
        return;
    }
    for (const struct tw_value *field = tw_value_first(view->fields); field;
         field = tw_value_next(field))
        trace_line_add_value(line, view, line_add_key(line, field), field);
}

void trace_line_add_event(struct line *line, const struct trace_view *view, const char *prefix)
{
    const struct tw_value *frames = find_stack(view);

    trace_line_add_name(line, view);
    tw_buffer_add_char(&line->text, ':');
    line->prefers_hex = trace_view_is_syscall(view);
    if (frames)
        add_stack(line, frames, prefix);
    else
        add_fields(line, view);
    line->prefers_hex = false;
}

void trace_line_add(struct line *line, const struct trace_view *view, size_t indent,
                    const char *prefix, bool *needs_nanoseconds)
{
    struct tw_buffer *out = &line->text;
    uint64_t cpu;

    add_aligned_task(line, view);
    if (tw_value_uint(view->cpu, &cpu) == TW_OK)
        trace_line_add_cpu(line, cpu);
    if (view->flags) {
        line_add_text(line, STYLE_FAINT, view->flags);
        tw_buffer_add_char(out, ' ');
    }
    if (trace_line_add_time(line, view, TRACE_SECONDS_WIDTH, needs_nanoseconds))
        tw_buffer_add_string(out, ": ");
    tw_buffer_add_repeated(out, ' ', indent);
    trace_line_add_event(line, view, prefix);
}
