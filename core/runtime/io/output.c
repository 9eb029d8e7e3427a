#include "runtime/io/output.h"

#include "support/scratch_file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_SIZE ((size_t)128 << 10)

int output_init(struct tw_output *output, struct stall *stall, const _Atomic enum permit *permit)
{
    const char *suffix = output->file.path ? strrchr(output->file.path, '.') : NULL;

    output->stall = stall;
    output->permit = permit;
    output->data = malloc(BUFFER_SIZE);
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

static int copy_held(struct tw_output *output)
{
    char chunk[32 << 10];
    int result = 0;

    for (off_t at = 0; !result;) {
        ssize_t count = pread(output->held_fd, chunk, sizeof(chunk), at);

        if (count <= 0)
            return count < 0 ? -errno : 0;
        result = stall_write(output->stall, output->file.fd, chunk, count);
        at += count;
    }
    return result;
}

int output_claim(struct tw_output *output)
{
    if (output->claimed || output->error)
        return output->error;
    output->error = output_file_claim(&output->file, output->stall);
    output->claimed = !output->error;
    if (output->claimed && output->held_fd >= 0)
        output->error = copy_held(output);
    if (output->held_fd >= 0)
        close(output->held_fd);
    output->held_fd = -1;
    return output->error;
}

static bool may_write(const struct tw_output *output)
{
    return output->claimed || *output->permit == PERMIT_GIVEN;
}

static void write_all(struct tw_output *output, const char *data, size_t size)
{
    if (!size || output->error)
        return;
    output->emitted += size;
    if (may_write(output))
        output_claim(output);
    else if (*output->permit == PERMIT_REFUSED)
        return;
    else if (output->held_fd < 0 && (output->held_fd = scratch_file_create()) < 0)
        output->error = output->held_fd;
    if (!output->error)
        output->error = stall_write(
            output->stall, output->claimed ? output->file.fd : output->held_fd, data, size);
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

/* Text has <redacted>, in whatever way its format escapes that. JSON has $redacted. */
static bool has_mark(const char *data, size_t size)
{
    static const char word[] = "redacted";

    for (const char *at = data; at && (at = memmem(at, data + size - at, word, strlen(word)));
         at++) {
        if (at > data && (at[-1] == '<' || at[-1] == ';'))
            return true;
    }
    return false;
}

static void emit(struct tw_output *output, const char *data, size_t size,
                 ZSTD_EndDirective directive)
{
    if (size && output->seeks_mark && !output->has_mark)
        output->has_mark = has_mark(data, size);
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

int tw_output_write(struct tw_output *output, const void *data, size_t length)
{
    if (length > BUFFER_SIZE - output->size)
        drain(output, ZSTD_e_continue);
    if (output->error || !length)
        return output->error;
    if (length > BUFFER_SIZE) {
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

uint64_t output_size(const struct tw_output *output)
{
    return output->emitted + (output->zstd ? 0 : output->size);
}

int output_flush(struct tw_output *output)
{
    if (may_write(output) && output->held_fd >= 0)
        output_claim(output);
    if (may_write(output) && (output->size || output->zstd_holds_data))
        drain(output, ZSTD_e_flush);
    return output->error;
}

int output_finish(struct tw_output *output, bool complete)
{
    int result;

    if (output->data && may_write(output) &&
        (complete || output->size || output->zstd_holds_data || output->held_fd >= 0))
        output_claim(output);
    if (output->claimed)
        drain(output, ZSTD_e_end);
    result = output->error;
    if (output->claimed && (complete || (!output->file.temporary && output->emitted)) && !result)
        result = output_file_commit(&output->file, output->emitted);
    output_file_discard(&output->file);
    if (output->held_fd >= 0)
        close(output->held_fd);
    ZSTD_freeCStream(output->zstd);
    free(output->data);
    *output = OUTPUT_NONE;
    return result;
}
