#include "trace_line.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/text.h>

#define COMM_WIDTH    16
#define PID_WIDTH     7
#define SECONDS_WIDTH 5
#define NO_COMM       "<...>"

/* The layout is written once, and compiled for each of the two forms that an event comes in. */
#define SPECIALIZED __attribute__((always_inline)) static inline

/* A text from a pack, or a value of a message. It is absent if it is neither. */
struct word {
    const char *text;
    const struct tw_value *value;
};

/* What stands before an event's fields. */
struct head {
    struct word comm, flags, instance, name;
    struct line_time time;
    const struct tw_value *ticks;
    uint64_t cpu;
    int32_t pid;
    bool has_cpu, has_pid;
};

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

static bool is_syscall(const char *name)
{
    return tw_word_starts_with(name, "sys_") && name[strlen("sys_")];
}

bool trace_view_is_syscall(const struct trace_view *view)
{
    const char *name;

    return tw_value_bytes(view->name, &name, NULL) == TW_OK && is_syscall(name);
}

SPECIALIZED bool is_present(struct word word)
{
    return word.text || word.value;
}

SPECIALIZED void add_word(struct line *line, const char *style, struct word word)
{
    if (!word.text) {
        line_add_text(line, style, word.value);
        return;
    }
    line_style(line, style);
    tw_text_escape(&line->text, word.text, strlen(word.text));
    line_style(line, STYLE_PLAIN);
}

SPECIALIZED struct head head_of(const struct trace_view *view)
{
    struct head head = {
        .comm.value = view->comm,
        .flags.value = view->flags,
        .instance.value = view->instance,
        .name.value = view->name,
        .time = view->time,
        .ticks = view->ticks,
    };

    head.has_cpu = tw_value_uint(view->cpu, &head.cpu) == TW_OK;
    head.has_pid = tw_message_pid(view->message, &head.pid) == TW_OK;
    return head;
}

SPECIALIZED bool add_time(struct line *line, const struct head *head, size_t width,
                          bool *needs_nanoseconds)
{
    uint64_t ticks;

    if (head->time.is_known) {
        *needs_nanoseconds |= head->time.ns % 1000 != 0 && head->time.form == TIME_AS_SECONDS;
        line_add_time(line, head->time, width, *needs_nanoseconds);
        return true;
    }
    if (tw_value_uint(head->ticks, &ticks) != TW_OK)
        return false;
    tw_buffer_add_padded(&line->text, ticks, width, ' ');
    return true;
}

bool trace_line_add_time(struct line *line, const struct trace_view *view, size_t width,
                         bool *needs_nanoseconds)
{
    const struct head head = {.time = view->time, .ticks = view->ticks};

    return add_time(line, &head, width, needs_nanoseconds);
}

/* Returns how many bytes the pid took. */
SPECIALIZED size_t add_task(struct line *line, const struct head *head)
{
    struct tw_buffer *out = &line->text;

    if (is_present(head->comm))
        add_word(line, STYLE_TASK, head->comm);
    else if (head->has_pid)
        tw_buffer_add_string(out, NO_COMM);

    size_t start = out->length;
    if (head->has_pid) {
        tw_buffer_add_char(out, '-');
        tw_buffer_add_int(out, head->pid);
    }
    return out->length - start;
}

void trace_line_add_task(struct line *line, const struct trace_view *view)
{
    const struct head head = head_of(view);

    add_task(line, &head);
}

SPECIALIZED void add_aligned_task(struct line *line, const struct head *head)
{
    size_t length = strlen(head->comm.text ? head->comm.text : NO_COMM);
    const char *comm;

    if (head->comm.value)
        tw_value_bytes(head->comm.value, &comm, &length);
    tw_buffer_add_repeated(&line->text, ' ', length < COMM_WIDTH ? COMM_WIDTH - length : 0);
    length = add_task(line, head);
    tw_buffer_add_repeated(&line->text, ' ', length <= PID_WIDTH ? PID_WIDTH + 2 - length : 1);
}

/* The task, the CPU, the flags and the time. */
SPECIALIZED void add_context(struct line *line, const struct head *head, bool *needs_nanoseconds)
{
    struct tw_buffer *out = &line->text;

    if (is_present(head->comm) || head->has_pid)
        add_aligned_task(line, head);
    if (head->has_cpu) {
        tw_buffer_add_char(out, '[');
        tw_buffer_add_padded(out, head->cpu, 3, '0');
        tw_buffer_add_string(out, "] ");
    }
    if (is_present(head->flags)) {
        add_word(line, STYLE_FAINT, head->flags);
        tw_buffer_add_char(out, ' ');
    }
    if (add_time(line, head, SECONDS_WIDTH, needs_nanoseconds))
        tw_buffer_add_string(out, ": ");
}

SPECIALIZED void add_name(struct line *line, struct word instance, struct word name)
{
    if (is_present(instance)) {
        add_word(line, STYLE_PLACE, instance);
        tw_buffer_add_char(&line->text, '/');
    }
    add_word(line, STYLE_NAME, name);
}

void trace_line_add_name(struct line *line, const struct trace_view *view)
{
    add_name(line, (struct word){.value = view->instance}, (struct word){.value = view->name});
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
static bool add_label(struct line *line, const char *text, size_t length)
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
        add_label(line, text, length))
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
    const struct head head = head_of(view);

    add_context(line, &head, needs_nanoseconds);
    tw_buffer_add_repeated(&line->text, ' ', indent);
    trace_line_add_event(line, view, prefix);
}

static inline void add_packed_number(struct line *line, const struct tw_packed_field *field)
{
    if (field->number < 0 ? field->type == TW_TYPE_UINT
                          : line->prefers_hex && (uint64_t)field->number >= LINE_FIRST_ADDRESS) {
        tw_buffer_add_string(&line->text, "0x");
        tw_buffer_add_hex(&line->text, (uint64_t)field->number);
    } else {
        tw_buffer_add_int(&line->text, field->number);
    }
}

static void add_packed_value(struct line *line, const struct tw_packed_field *field,
                             const char *text)
{
    if (text) {
        tw_text_quote(&line->text, text, strlen(text));
    } else if (field->type != TW_TYPE_LIST) {
        add_packed_number(line, field);
    } else {
        tw_buffer_add_char(&line->text, '[');
        for (size_t i = 1; i <= field->item_count; i++) {
            tw_buffer_add_string(&line->text, i > 1 ? ", " : "");
            add_packed_number(line, &field[i]);
        }
        tw_buffer_add_char(&line->text, ']');
    }
}

void trace_line_add_packed(struct line *line, const struct tw_trace_event *event, bool with_labels,
                           bool *needs_nanoseconds)
{
    const struct tw_packed_field *field = tw_packed_fields(event->packed);
    const struct head head = {
        .comm.text = tw_packed_text(event->texts, event->packed->comm),
        .flags.text = tw_packed_text(event->texts, event->packed->flags),
        .instance.text = tw_packed_text(event->texts, event->packed->instance),
        .name.text = event->name,
        .time = {.ns = event->time_ns, .is_known = true},
        .cpu = (uint32_t)event->cpu,
        .pid = event->pid,
        .has_cpu = true,
        .has_pid = true,
    };

    add_context(line, &head, needs_nanoseconds);
    add_name(line, head.instance, head.name);
    tw_buffer_add_char(&line->text, ':');
    line->prefers_hex = is_syscall(event->name);
    for (size_t left = event->packed->field_count; left > 0 && field->item_count < left;
         left -= 1 + field->item_count, field += 1 + field->item_count) {
        const char *key = tw_packed_text(event->texts, field->key);
        const char *label = with_labels ? tw_packed_text(event->texts, field->label) : NULL;

        line_add_key_text(line, key, key ? strlen(key) : 0);
        if (!label || !add_label(line, label, strlen(label)))
            add_packed_value(line, field, tw_packed_text(event->texts, field->text));
    }
    line->prefers_hex = false;
}
