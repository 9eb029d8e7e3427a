/* The start and the end of each program's standard and error output. */
#include "task_path.h"
#include "touch_state.h"

#include <inttypes.h>
#include <unistd.h>

/* How far from a cut the end of a line may be, for the cut to be moved there. */
#define LINE_SEARCH (OUTPUT_KEPT / 2)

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

/*
 * What is known of a process's low descriptors is one number, with two sets of bits: those that
 * were made from descriptor 2, and those that lead to a file which the program itself opened by
 * name.
 */
#define TRACKED  32
#define FROM_2   1ULL
#define DIVERTED (1ULL << TRACKED)

static uint64_t origins_of(const struct touches *touches, pid_t pid)
{
    return tw_idmap_get(&touches->origins, (uint32_t)pid);
}

static void set_origins(struct touches *touches, pid_t pid, uint64_t origins)
{
    if (tw_idmap_put(&touches->origins, (uint32_t)pid, origins) < 0)
        tw_source_send(touches->host, NULL);
}

static uint64_t origin_of(const struct touches *touches, pid_t pid, int fd)
{
    uint64_t origin = (unsigned)fd < TRACKED ? origins_of(touches, pid) >> fd : 0;

    return origin & DIVERTED ? DIVERTED : fd == STDERR_FILENO ? FROM_2 : origin & FROM_2;
}

static void set_origin(struct touches *touches, pid_t pid, int fd, uint64_t origin)
{
    if ((touches->collected & COLLECTED_OUTPUT) && (unsigned)fd < TRACKED)
        set_origins(touches, pid,
                    (origins_of(touches, pid) & ~((FROM_2 | DIVERTED) << fd)) | origin << fd);
}

void touch_origins_fork(struct touches *touches, pid_t parent, pid_t child)
{
    set_origins(touches, child, origins_of(touches, parent));
}

/* From 10 up they are a shell's saved descriptors, which an exec closes. */
void touch_origins_exec(struct touches *touches, pid_t pid)
{
    set_origins(touches, pid, origins_of(touches, pid) & 0x3ff);
}

static void output_finish(struct output *output)
{
    tw_buffer_finish(&output->head);
    tw_buffer_finish(&output->tail);
    output->size = 0;
}

void touches_dup(struct touches *touches, pid_t pid, int from, int to)
{
    struct program *program = tw_idmap_get_ptr(&touches->programs, (uint32_t)pid);

    if (to == STDERR_FILENO && program && program->pid == pid)
        output_finish(&program->outputs[STREAM_DIVERTED]);
    set_origin(touches, pid, to, origin_of(touches, pid, from));
}

void touch_origins_open(struct touches *touches, pid_t pid, const char *name, int fd)
{
    int from = name ? task_path_descriptor(name) : -1;
    bool is_terminal = name && strcmp(name, "/dev/tty") == 0;

    set_origin(touches, pid, fd,
               from < 0 && !is_terminal ? DIVERTED : origin_of(touches, pid, from));
}

/* On a terminal, and after 2>&1, both streams are one file. Only its history tells them apart. */
enum stream touches_stream_of(const struct touches *touches, pid_t pid, int fd, bool same_as_1,
                              bool same_as_2)
{
    uint64_t origin = origin_of(touches, pid, fd);

    if (origin == DIVERTED)
        return fd == STDERR_FILENO ? STREAM_DIVERTED : STREAM_NONE;
    if (fd == STDERR_FILENO || (same_as_2 && (!same_as_1 || origin == FROM_2)))
        return STREAM_STDERR;
    return same_as_1 ? STREAM_STDOUT : STREAM_NONE;
}

static void output_add(struct output *output, const void *data, size_t length)
{
    size_t for_head = 0, for_tail;

    if (!length)
        return;
    if (data && output->head.length == output->size)
        for_head = smaller(length, OUTPUT_KEPT - output->head.length);
    output->size += length;
    if (!data) {
        tw_buffer_clear(&output->tail);
        return;
    }
    tw_buffer_add(&output->head, data, for_head);
    for_tail = smaller(length - for_head, OUTPUT_KEPT);
    if (output->tail.length > (size_t)2 * OUTPUT_KEPT)
        keep_last(&output->tail, OUTPUT_KEPT);
    tw_buffer_add(&output->tail, (const char *)data + length - for_tail, for_tail);
}

void touches_output(struct touches *touches, pid_t pid, enum stream stream, const void *data,
                    size_t length)
{
    unsigned bit = stream == STREAM_STDOUT ? TW_COLLECTED_STDOUT : TW_COLLECTED_STDERR;
    bool wanted = stream != STREAM_NONE && (touches->collected & bit);
    struct program *program = wanted && length ? program_of(touches, pid) : NULL;

    /* A shell's fork has no need to put it back. */
    if (program && (stream != STREAM_DIVERTED || program->pid == pid))
        output_add(&program->outputs[stream], data, length);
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

static void send_stream(struct touches *touches, const char *kind, struct output *output, pid_t pid,
                        int64_t time_ns)
{
    struct tw_buffer *text = &output->head, *tail = &output->tail;
    bool is_cut;

    if (!output->size)
        return;
    keep_last(tail, OUTPUT_KEPT);
    is_cut = text->length + tail->length < output->size;
    if (is_cut) {
        trim_cut_ends(text, tail);
        tw_buffer_printf(text, "%s[%" PRIu64 " bytes left out]\n",
                         text->length && text->data[text->length - 1] != '\n' ? "\n" : "",
                         output->size - text->length - tail->length);
    }
    tw_buffer_add(text, tail->data, tail->length);

    touch_begin(touches, kind, pid, time_ns);
    if (text->failed || tail->failed) {
        tw_build_error(touches->builder, TW_FIELD_TEXT, "out of memory");
    } else {
        tw_build_bytes(touches->builder, TW_FIELD_TEXT, text->data, text->length);
        if (is_cut)
            tw_build_mark(touches->builder, TW_PARTIAL, "only its start and its end were kept");
    }
    tw_build_uint(touches->builder, TW_FIELD_SIZE, output->size);
    touch_send(touches);
    output_finish(output);
}

void touch_send_output(struct touches *touches, struct program *program, pid_t pid, int64_t time_ns)
{
    struct output *errors = &program->outputs[STREAM_STDERR];
    struct output *diverted = &program->outputs[STREAM_DIVERTED];

    keep_last(&diverted->tail, OUTPUT_KEPT);
    output_add(errors, diverted->head.data, diverted->head.length);
    output_add(errors, NULL, diverted->size - diverted->head.length - diverted->tail.length);
    output_add(errors, diverted->tail.data, diverted->tail.length);
    output_finish(diverted);
    send_stream(touches, TW_EVENT_STDOUT, &program->outputs[STREAM_STDOUT], pid, time_ns);
    send_stream(touches, TW_EVENT_STDERR, errors, pid, time_ns);
}
