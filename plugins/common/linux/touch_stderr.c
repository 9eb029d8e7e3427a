/* Error output: the start and the end of what each program writes to descriptor 2. */
#include "touch_state.h"

#include <inttypes.h>

/* How far from a cut the end of a line may be, for the cut to be moved there. */
#define LINE_SEARCH (STDERR_KEPT / 2)

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void keep_last(struct tw_buffer *buffer, size_t length)
{
    if (buffer->length <= length)
        return;
    memmove(buffer->data, buffer->data + buffer->length - length, length);
    buffer->length = length;
}

void touches_stderr(struct touches *touches, pid_t pid, const void *data, size_t length)
{
    bool wanted = touches->collected & TW_COLLECTED_STDERR;
    struct program *program = wanted && length ? program_of(touches, pid) : NULL;
    size_t for_head = 0, for_tail;

    if (!program)
        return;
    if (data && program->stderr_head.length == program->stderr_size)
        for_head = smaller(length, STDERR_KEPT - program->stderr_head.length);
    program->stderr_size += length;
    if (!data) {
        tw_buffer_clear(&program->stderr_tail);
        return;
    }
    tw_buffer_add(&program->stderr_head, data, for_head);
    for_tail = smaller(length - for_head, STDERR_KEPT);
    if (program->stderr_tail.length > (size_t)2 * STDERR_KEPT)
        keep_last(&program->stderr_tail, STDERR_KEPT);
    tw_buffer_add(&program->stderr_tail, (const char *)data + length - for_tail, for_tail);
}

/* Cuts fall between lines or else between words, so that no secret is left half recognisable. */
static void trim_cut_ends(struct tw_buffer *head, struct tw_buffer *tail)
{
    size_t reach = smaller(head->length, LINE_SEARCH);
    const char *end = NULL;

    for (const char *gap = "\n "; *gap && reach && !end; gap++)
        end = memrchr(head->data + head->length - reach, *gap, reach);
    if (end)
        head->length = (size_t)(end + 1 - head->data);

    reach = tail->length ? smaller(tail->length - 1, LINE_SEARCH) : 0;
    end = NULL;
    for (const char *gap = "\n "; *gap && reach && !end; gap++)
        end = memchr(tail->data, *gap, reach);
    if (end)
        keep_last(tail, tail->length - (size_t)(end + 1 - tail->data));
}

void touch_send_stderr(struct touches *touches, struct program *program, pid_t pid, int64_t time_ns)
{
    struct tw_buffer *text = &program->stderr_head, *tail = &program->stderr_tail;
    bool is_cut;

    if (!program->stderr_size)
        return;
    keep_last(tail, STDERR_KEPT);
    is_cut = text->length + tail->length < program->stderr_size;
    if (is_cut) {
        trim_cut_ends(text, tail);
        tw_buffer_printf(text, "%s[%" PRIu64 " bytes left out]\n",
                         text->length && text->data[text->length - 1] != '\n' ? "\n" : "",
                         program->stderr_size - text->length - tail->length);
    }
    tw_buffer_add(text, tail->data, tail->length);

    touch_begin(touches, TW_EVENT_STDERR, pid, time_ns);
    if (text->failed || tail->failed) {
        tw_build_error(touches->builder, TW_FIELD_TEXT, "out of memory");
    } else {
        tw_build_bytes(touches->builder, TW_FIELD_TEXT, text->data, text->length);
        if (is_cut)
            tw_build_mark(touches->builder, TW_PARTIAL, "only its start and its end were kept");
    }
    tw_build_uint(touches->builder, TW_FIELD_SIZE, program->stderr_size);
    touch_send(touches);
    tw_buffer_finish(text);
    tw_buffer_finish(tail);
    program->stderr_size = 0;
}
