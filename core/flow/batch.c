#include "flow/batch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct batch *batch_create(void *sender)
{
    struct batch *batch = malloc(sizeof(*batch));

    if (batch) {
        memset(batch, 0, offsetof(struct batch, messages));
        batch->sender = sender;
    }
    return batch;
}

void batch_add(struct batch *batch, struct tw_message *message)
{
    batch->messages[batch->count++] = message;
    batch->bytes += message->size;
}

bool batch_is_full(const struct batch *batch)
{
    return batch->count == BATCH_MESSAGES || batch->bytes >= BATCH_BYTES;
}

void batch_prefetch(const struct batch *batch, size_t index)
{
    const size_t ahead = 2, line = 64, usual_size = 768;

    for (size_t at = 0; index + ahead < batch->count && at < usual_size; at += line)
        __builtin_prefetch((const void *)((uintptr_t)batch->messages[index + ahead] + at), 1);
}

void batch_clear(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        tw_message_unref(batch->messages[i]);
    batch->count = batch->bytes = 0;
}

void batch_destroy(struct batch *batch)
{
    if (batch)
        batch_clear(batch);
    free(batch);
}

/* Reads or writes all of `size` bytes. */
static int transfer(bool writing, int fd, void *data, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        char *place = (char *)data + done;
        ssize_t count = writing ? pwrite(fd, place, size - done, offset + done)
                                : pread(fd, place, size - done, offset + done);

        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            return count == 0 ? -EIO : -errno;
    }
    return 0;
}

int batch_store(const struct batch *batch, int fd, off_t offset)
{
    int result = 0;

    for (size_t i = 0; i < batch->count && !result; i++) {
        result = transfer(true, fd, batch->messages[i], batch->messages[i]->size, offset);
        offset += batch->messages[i]->size;
    }
    return result;
}

int batch_restore(struct batch *batch, int fd, off_t offset, size_t size)
{
    while (batch->bytes < size && !batch_is_full(batch)) {
        off_t start = offset + batch->bytes;
        struct tw_message *message;
        uint32_t message_size;
        int result = transfer(false, fd, &message_size, sizeof(message_size),
                              start + offsetof(struct tw_message, size));

        if (result)
            return result;
        message = malloc(message_size);
        result = message ? transfer(false, fd, message, message_size, start) : -ENOMEM;
        if (result) {
            free(message);
            return result;
        }
        message->slab_offset = 0;
        batch_add(batch, message);
    }
    return 0;
}
