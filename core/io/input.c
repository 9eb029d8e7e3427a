#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#define CHUNK_SIZE ((size_t)128 << 10)

struct window {
    char *data;
    size_t start;
    size_t end;
    size_t capacity;
};

struct tw_input {
    const char *path;
    int fd;
    struct stat status;
    bool (*may_wait)(void *context);
    void *context;

    struct window plain;
    bool ended;
    int error; /* what follows the last byte */

    bool sniffed;
    ZSTD_DStream *zstd;
    struct window packed;
    bool inside_frame;
};

struct tw_input *input_open(const char *path, struct error *error)
{
    struct tw_input *input = calloc(1, sizeof(*input));

    if (!input) {
        error_no_memory(error);
        return NULL;
    }
    input->path = path;
    input->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->fd < 0 || fstat(input->fd, &input->status) < 0) {
        error_set(error, -errno, "cannot read %s: %s", path, strerror(errno));
        input_close(input);
        return NULL;
    }
    return input;
}

void input_close(struct tw_input *input)
{
    if (!input)
        return;
    if (input->fd >= 0)
        close(input->fd);
    ZSTD_freeDStream(input->zstd);
    free(input->plain.data);
    free(input->packed.data);
    free(input);
}

const struct stat *input_status(const struct tw_input *input)
{
    return &input->status;
}

void input_set_guard(struct tw_input *input, bool (*may_wait)(void *context), void *context)
{
    input->may_wait = may_wait;
    input->context = context;
}

/* Makes room for at least half a chunk after the unread bytes. */
static int window_make_room(struct window *window)
{
    size_t unread = window->end - window->start;
    char *data;

    if (window->capacity - window->end >= CHUNK_SIZE / 2)
        return 0;
    if (window->start) {
        memmove(window->data, window->data + window->start, unread);
        window->start = 0;
        window->end = unread;
    }
    if (window->capacity - unread >= CHUNK_SIZE / 2)
        return 0;
    data = realloc(window->data, unread + unread / 2 + CHUNK_SIZE);
    if (!data)
        return -ENOMEM;
    window->data = data;
    window->capacity = unread + unread / 2 + CHUNK_SIZE;
    return 0;
}

/* Reads once. Returns the count, 0 at the end, or a negative errno. */
static ssize_t read_more(struct tw_input *input, struct window *window)
{
    if (window_make_room(window) < 0)
        return -ENOMEM;
    while (!input->may_wait || input->may_wait(input->context)) {
        ssize_t count = read(input->fd, window->data + window->end, window->capacity - window->end);

        if (count >= 0) {
            window->end += count;
            return count;
        }
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return -errno;
    }
    return -ECANCELED;
}

/* Like read_more, through the decompressor. */
static ssize_t unpack_more(struct tw_input *input)
{
    struct window *plain = &input->plain, *packed = &input->packed;

    if (window_make_room(plain) < 0)
        return -ENOMEM;
    for (;;) {
        ZSTD_inBuffer in = {packed->data, packed->end, packed->start};
        ZSTD_outBuffer out = {plain->data + plain->end, plain->capacity - plain->end, 0};
        size_t hint = ZSTD_decompressStream(input->zstd, &out, &in);
        ssize_t count;

        if (ZSTD_isError(hint))
            return -EBADMSG;
        if (in.pos != packed->start || out.pos)
            input->inside_frame = hint != 0;
        packed->start = in.pos;
        plain->end += out.pos;
        if (out.pos)
            return (ssize_t)out.pos;
        if (packed->start < packed->end)
            continue;
        count = read_more(input, packed);
        if (count <= 0)
            return count == 0 && input->inside_frame ? -ENODATA : count;
    }
}

/* Whether the bytes so far could be the start of a zstd frame, or of a skippable one. */
static bool may_be_zstd(const struct window *window)
{
    size_t length = window->end < 4 ? window->end : 4;

    return length == 0 || memcmp(window->data, "\x28\xb5\x2f\xfd", length) == 0 ||
           ((window->data[0] & 0xf0) == 0x50 &&
            memcmp(window->data + 1, "\x2a\x4d\x18", length - 1) == 0);
}

/* The first read, which tells whether the input is compressed. */
static ssize_t sniff(struct tw_input *input)
{
    ssize_t count;

    input->sniffed = true;
    do
        count = read_more(input, &input->plain);
    while (count > 0 && input->plain.end < 4 && may_be_zstd(&input->plain));
    if (input->plain.end < 4 || !may_be_zstd(&input->plain))
        return count;
    input->packed = input->plain;
    input->plain = (struct window){0};
    input->zstd = ZSTD_createDStream();
    return input->zstd ? unpack_more(input) : -ENOMEM;
}

int64_t tw_input_peek(struct tw_input *input, size_t want, const char **data)
{
    struct window *plain = &input->plain;

    while (plain->end - plain->start < want && !input->ended) {
        ssize_t count = !input->sniffed ? sniff(input)
                        : input->zstd   ? unpack_more(input)
                                        : read_more(input, plain);

        input->ended = count <= 0;
        input->error = count < 0 ? (int)count : 0;
    }
    *data = plain->data ? plain->data + plain->start : "";
    return plain->end > plain->start ? (int64_t)(plain->end - plain->start) : input->error;
}

void tw_input_consume(struct tw_input *input, size_t length)
{
    size_t unread = input->plain.end - input->plain.start;

    input->plain.start += length < unread ? length : unread;
}

const char *tw_input_path(const struct tw_input *input)
{
    return input->path;
}

int tw_input_fd(struct tw_input *input)
{
    const char *data;

    /* Only a file with a size is sure not to block: those of tracefs have none. */
    if (!input->sniffed && S_ISREG(input->status.st_mode) && input->status.st_size > 0)
        tw_input_peek(input, 1, &data);
    return input->zstd ? -1 : input->fd;
}
