#include "touch/error_output.h"

#include "sys/memory.h"

#include <unistd.h>

bool error_output_is_target(const struct thread *thread, const struct call *call)
{
    const struct touch_call *layout = &call->touch->call;
    if (layout->kind != TOUCH_CALL_WRITE && layout->kind != TOUCH_CALL_WRITEV &&
        layout->kind != TOUCH_CALL_SENDTO && layout->kind != TOUCH_CALL_SENDMSG &&
        layout->kind != TOUCH_CALL_TRANSFER)
        return false;
    int fd = call_dirfd(call, layout->kind == TOUCH_CALL_TRANSFER ? layout->to_dirfd : 1);
    return fd == STDERR_FILENO || (fd == STDOUT_FILENO && thread->stdout_is_stderr);
}

void error_output_watch_dup(struct thread *thread, const struct call *call)
{
    int from = (int)call->args[0], to = (int)call->args[1];
    if (to == STDOUT_FILENO && from != to)
        thread->stdout_is_stderr = from == STDERR_FILENO;
    else if (to == STDERR_FILENO && from > STDERR_FILENO)
        thread->stdout_is_stderr = false;
}

static void collect_piece(struct tracer *tracer, pid_t pid, uint64_t address, size_t length)
{
    char bytes[STDERR_KEPT];
    bool readable = memory_read(tracer->lane->memory, address, bytes, length) == 0;
    touches_stderr(tracer->touches, pid, readable ? bytes : NULL, length);
}

/* The middle of a long buffer would not be kept, so it is not read. */
static void collect_buffer(struct tracer *tracer, pid_t pid, uint64_t address, size_t length)
{
    size_t head = length < STDERR_KEPT ? length : STDERR_KEPT;
    size_t tail = length - head < STDERR_KEPT ? length - head : STDERR_KEPT;
    collect_piece(tracer, pid, address, head);
    touches_stderr(tracer->touches, pid, NULL, length - head - tail);
    collect_piece(tracer, pid, address + length - tail, tail);
}

static void collect_vector(struct tracer *tracer, pid_t pid, uint64_t vector, unsigned width,
                           size_t written)
{
    for (uint64_t base, length; written; vector += 2 * (uint64_t)width) {
        if (memory_read_word(tracer->lane->memory, vector, width, &base) < 0 ||
            memory_read_word(tracer->lane->memory, vector + width, width, &length) < 0)
            break;
        length = length < written ? length : written;
        collect_buffer(tracer, pid, base, length);
        written -= length;
    }
    touches_stderr(tracer->touches, pid, NULL, written);
}

void error_output_collect(struct tracer *tracer, pid_t pid, const struct call *call, size_t written)
{
    enum touch_call_kind kind = call->touch->call.kind;
    unsigned width = call->abi->pointer_size;
    uint64_t address = call->args[1];
    /* A struct msghdr has its vector after the address and its length. */
    if (kind == TOUCH_CALL_SENDMSG)
        memory_read_word(tracer->lane->memory, address + 2 * (uint64_t)width, width, &address);

    if (kind == TOUCH_CALL_TRANSFER)
        touches_stderr(tracer->touches, pid, NULL, written);
    else if (kind == TOUCH_CALL_WRITEV || kind == TOUCH_CALL_SENDMSG)
        collect_vector(tracer, pid, address, width, written);
    else
        collect_buffer(tracer, pid, address, written);
}
