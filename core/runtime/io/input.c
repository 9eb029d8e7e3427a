#include "runtime/io/input.h"

#include "runtime/io/decompressor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

    _Atomic uint64_t bytes_read;
    bool sniffed;
    struct decompressor *decompressor; /* NULL for plain data */
    struct window packed;
};

struct tw_input *input_create(const char *path, struct error *error)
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
        input_destroy(input);
        return NULL;
    }
    return input;
}

void input_destroy(struct tw_input *input)
{
    if (!input)
        return;
    if (input->fd >= 0)
        close(input->fd);
    decompressor_destroy(input->decompressor);
    free(input->plain.data);
    free(input->packed.data);
    free(input);
}

const struct stat *input_status(const struct tw_input *input)
{
    return &input->status;
}

int input_descriptor(const struct tw_input *input)
{
    return input->fd;
}

uint64_t input_bytes_read(const struct tw_input *input)
{
    return input->bytes_read;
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
            input->bytes_read += count;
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
    while (!input->error) {
        struct byte_range in = {packed->data + packed->start, packed->end - packed->start};
        struct byte_range out = {plain->data + plain->end, plain->capacity - plain->end};
        size_t unread = in.length;
        ssize_t count;

        /* What came before any damage is given first, and the error by the next call. */
        input->error = decompressor_run(input->decompressor, &in, &out);
        count = out.data - (plain->data + plain->end);
        packed->start = packed->end - in.length;
        plain->end += count;
        if (count)
            return count;
        if (input->error || in.length < unread)
            continue;
        count = read_more(input, packed);
        if (count == 0 && (unread || decompressor_is_busy(input->decompressor)))
            return -ENODATA;
        if (count <= 0)
            return count;
    }
    return input->error;
}

/* The first read, which tells whether the input is compressed. */
static ssize_t sniff(struct tw_input *input)
{
    ssize_t count;
    int compressed;

    input->sniffed = true;
    do {
        count = read_more(input, &input->plain);
        compressed = decompressor_recognize(input->plain.data, input->plain.end);
    } while (count > 0 && compressed == -EAGAIN);
    if (compressed <= 0)
        return count;
    input->packed = input->plain;
    input->plain = (struct window){0};
    input->decompressor = decompressor_create();
    return input->decompressor ? unpack_more(input) : -ENOMEM;
}

int64_t tw_input_peek(struct tw_input *input, size_t want, const char **data)
{
    struct window *plain = &input->plain;

    while (plain->end - plain->start < want && !input->ended) {
        ssize_t count = !input->sniffed       ? sniff(input)
                        : input->decompressor ? unpack_more(input)
                                              : read_more(input, plain);

        input->ended = count <= 0;
        if (count < 0)
            input->error = (int)count;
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

const char *tw_input_compression(const struct tw_input *input)
{
    return input->decompressor ? decompressor_name(input->decompressor) : NULL;
}

int tw_input_fd(struct tw_input *input)
{
    const char *data;

    /* Only a file with a size is sure not to block: those of tracefs have none. */
    if (!input->sniffed && S_ISREG(input->status.st_mode) && input->status.st_size > 0)
        tw_input_peek(input, 1, &data);
    return input->decompressor ? -1 : input->fd;
}
