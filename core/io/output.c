#include "io/output.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define BUFFER_SIZE ((size_t)128 << 10)

int output_init(struct tw_output *output, struct stall *stall)
{
    const char *suffix = output->file.path ? strrchr(output->file.path, '.') : NULL;

    output->stall = stall;
    output->capacity = BUFFER_SIZE;
    output->data = malloc(output->capacity);
    if (!output->data)
        return -ENOMEM;
    if (!suffix || strcmp(suffix, ".zst") != 0)
        return 0;
    output->zstd = ZSTD_createCStream();
    if (!output->zstd)
        return -ENOMEM;
    ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_checksumFlag, 1);
    return 0;
}

int output_claim(struct tw_output *output, const struct user *owner)
{
    int result = output_file_claim(&output->file, owner);

    output->claimed = result == 0;
    return result;
}

static void write_all(struct tw_output *output, const char *data, size_t size)
{
    while (size && !output->error) {
        ssize_t count;

        output->stall->since = clock_now();
        count = write(output->file.fd, data, size);
        if (count < 0 && errno == EAGAIN) /* the command shares the stream, and may have set that */
            poll(&(struct pollfd){.fd = output->file.fd, .events = POLLOUT}, 1, -1);
        else if (count < 0 && errno != EINTR)
            output->error = -errno;
        output->stall->since = 0;
        if (atomic_exchange(&output->stall->give_up, false) && count <= 0)
            output->error = -ETIMEDOUT;
        if (count > 0) {
            data += count;
            size -= count;
        }
    }
}

static void write_packed(struct tw_output *output, const char *data, size_t size,
                         ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {data, size, 0};
    char packed[32 << 10];
    size_t left;

    do {
        ZSTD_outBuffer out = {packed, sizeof(packed), 0};

        left = ZSTD_compressStream2(output->zstd, &out, &in, directive);
        if (ZSTD_isError(left))
            output->error = -ENOMEM;
        write_all(output, packed, out.pos);
    } while (!output->error && (directive == ZSTD_e_continue ? in.pos < in.size : left > 0));
    output->zstd_holds_data = directive == ZSTD_e_continue;
}

static void emit(struct tw_output *output, const char *data, size_t size,
                 ZSTD_EndDirective directive)
{
    if (output->zstd && !output->error)
        write_packed(output, data, size, directive);
    else
        write_all(output, data, size);
}

static void drain(struct tw_output *output, ZSTD_EndDirective directive)
{
    emit(output, output->data, output->size, directive);
    output->size = 0;
}

static void grow(struct tw_output *output, size_t extra)
{
    char *data = realloc(output->data, 2 * (output->size + extra));

    if (!data) {
        output->error = -ENOMEM;
        return;
    }
    output->data = data;
    output->capacity = 2 * (output->size + extra);
}

int tw_output_write(struct tw_output *output, const void *data, size_t length)
{
    if (length > output->capacity - output->size) {
        if (output->claimed)
            drain(output, ZSTD_e_continue);
        else
            grow(output, length);
    }
    if (output->error || !length)
        return output->error;
    if (length > output->capacity) {
        emit(output, data, length, ZSTD_e_continue);
    } else {
        memcpy(output->data + output->size, data, length);
        output->size += length;
    }
    return output->error;
}

int tw_output_printf(struct tw_output *output, const char *format, ...)
{
    va_list arguments;
    char *text;
    int length;

    va_start(arguments, format);
    length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0) {
        tw_output_write(output, text, length);
        free(text);
    } else if (!output->error) {
        output->error = -ENOMEM;
    }
    return output->error;
}

const char *tw_output_path(const struct tw_output *output)
{
    return output->file.path;
}

int output_flush(struct tw_output *output)
{
    if (output->claimed && (output->size || output->zstd_holds_data))
        drain(output, ZSTD_e_flush);
    return output->error;
}

int output_finish(struct tw_output *output, bool complete)
{
    int result;

    if (output->claimed)
        drain(output, ZSTD_e_end);
    result = output->error;
    if (output->claimed && complete && !result)
        result = output_file_commit(&output->file);
    output_file_discard(&output->file);
    ZSTD_freeCStream(output->zstd);
    free(output->data);
    *output = (struct tw_output){.file.fd = -1};
    return result;
}
