#include "touch/output.h"

#include "sys/memory.h"

#include <unistd.h>

static bool is_same_file(int task, int fd, const struct stat *file)
{
    struct stat status;
    return look_up_status(task, fd, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

enum stream output_stream_of(struct tracer *tracer, const struct pending_touch *pending)
{
    const struct call *call = &pending->call;
    pid_t pid = pending->thread->process->pid;
    if (!(call->touch->wanted_by & tracer->settings.collected & COLLECTED_OUTPUT) ||
        pending->kind < TOUCH_CALL_SENDTO || pending->kind > TOUCH_CALL_TRANSFER)
        return STREAM_NONE;
    int fd =
        call_dirfd(call, pending->kind == TOUCH_CALL_TRANSFER ? call->touch->call.to_dirfd : 1);
    enum stream stream = touches_stream_of(tracer->touches, pid, fd, true, true);
    int task = tracer_file(tracer, pending->thread, TASK_FOLDER);
    struct stat file;
    if (stream != STREAM_NONE && fd != STDERR_FILENO) {
        if (look_up_status(task, fd, &file) == 0)
            stream =
                touches_stream_of(tracer->touches, pid, fd,
                                  fd == STDOUT_FILENO || is_same_file(task, STDOUT_FILENO, &file),
                                  is_same_file(task, STDERR_FILENO, &file));
        else if (stream == STREAM_STDOUT && fd != STDOUT_FILENO)
            stream = STREAM_NONE;
    }
    unsigned bit = stream == STREAM_STDOUT ? TW_COLLECTED_STDOUT : TW_COLLECTED_STDERR;
    return tracer->settings.collected & bit ? stream : STREAM_NONE;
}

static void add(struct tracer *tracer, const struct pending_touch *pending, const char *bytes,
                size_t length)
{
    touches_output(tracer->touches, pending->thread->process->pid, pending->stream, bytes, length);
}

static void collect_piece(struct tracer *tracer, const struct pending_touch *pending,
                          uint64_t address, size_t length)
{
    char bytes[OUTPUT_KEPT];
    bool readable = memory_read(tracer->memory, address, bytes, length) == 0;
    add(tracer, pending, readable ? bytes : NULL, length);
}

/* The middle of a long buffer would not be kept, so it is not read. */
static void collect_buffer(struct tracer *tracer, const struct pending_touch *pending,
                           uint64_t address, size_t length)
{
    size_t head = length < OUTPUT_KEPT ? length : OUTPUT_KEPT;
    size_t tail = length - head < OUTPUT_KEPT ? length - head : OUTPUT_KEPT;
    collect_piece(tracer, pending, address, head);
    add(tracer, pending, NULL, length - head - tail);
    collect_piece(tracer, pending, address + length - tail, tail);
}

static void collect_vector(struct tracer *tracer, const struct pending_touch *pending,
                           uint64_t vector, unsigned width, size_t written)
{
    for (uint64_t base, length; written; vector += 2 * (uint64_t)width) {
        if (memory_read_word(tracer->memory, vector, width, &base) < 0 ||
            memory_read_word(tracer->memory, vector + width, width, &length) < 0)
            break;
        length = length < written ? length : written;
        collect_buffer(tracer, pending, base, length);
        written -= length;
    }
    add(tracer, pending, NULL, written);
}

void output_collect(struct tracer *tracer, const struct pending_touch *pending, size_t written)
{
    const struct call *call = &pending->call;
    enum touch_call_kind kind = pending->kind;
    unsigned width = call->abi->pointer_size;
    uint64_t address = call->args[1];
    /* A struct msghdr has its vector after the address and its length. */
    if (kind == TOUCH_CALL_SENDMSG)
        memory_read_word(tracer->memory, address + 2 * (uint64_t)width, width, &address);

    if (kind == TOUCH_CALL_TRANSFER)
        add(tracer, pending, NULL, written);
    else if (kind == TOUCH_CALL_WRITEV || kind == TOUCH_CALL_SENDMSG)
        collect_vector(tracer, pending, address, width, written);
    else
        collect_buffer(tracer, pending, address, written);
}
