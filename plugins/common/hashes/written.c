#include "hashes/written.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/hash.h>

#include <stdio.h>

TAILQ_HEAD(process_files, written_file);

void written_finish(struct written *written)
{
    for (struct written_file *file; (file = written_any(written));)
        written_remove(written, file);
    tw_idmap_finish(&written->by_real);
    tw_idmap_finish(&written->by_pid);
}

uint64_t written_key(const char *real)
{
    return tw_hash_bytes(real, strlen(real));
}

struct written_file *written_first_at(const struct written *written, const char *real)
{
    return tw_idmap_get_ptr(&written->by_real, written_key(real));
}

struct written_file *written_first_of(const struct written *written, pid_t pid)
{
    const struct process_files *files = tw_idmap_get_ptr(&written->by_pid, pid);

    return files ? TAILQ_FIRST(files) : NULL;
}

struct written_file *written_any(const struct written *written)
{
    const struct process_files *files = tw_idmap_next_ptr(&written->by_pid, &(size_t){0}, NULL);

    return files ? TAILQ_FIRST(files) : NULL;
}

static struct process_files *files_of(struct written *written, pid_t pid)
{
    struct process_files *files = tw_idmap_get_ptr(&written->by_pid, pid);

    if (files || !(files = malloc(sizeof(*files))))
        return files;
    TAILQ_INIT(files);
    if (tw_idmap_put_ptr(&written->by_pid, pid, files) == 0)
        return files;
    free(files);
    return NULL;
}

int written_add(struct written *written, struct written_file file)
{
    size_t path_size = strlen(file.path) + 1, real_size = strlen(file.real) + 1;

    file.next_writer = written_first_at(written, file.real);
    for (const struct written_file *at = file.next_writer; at; at = at->next_writer) {
        if (at->pid == file.pid)
            return 0;
    }

    struct written_file *copy = malloc(sizeof(*copy) + path_size + real_size);
    uint64_t key = written_key(file.real);
    struct process_files *files = NULL;
    if (!copy || tw_idmap_put_ptr(&written->by_real, key, copy) < 0 ||
        !(files = files_of(written, file.pid))) {
        tw_idmap_put_ptr(&written->by_real, key, file.next_writer);
        free(copy);
        return -ENOMEM;
    }
    *copy = file;
    copy->path = memcpy(copy + 1, file.path, path_size);
    copy->real = memcpy(copy->path + path_size, file.real, real_size);
    TAILQ_INSERT_TAIL(files, copy, of_process);
    return 0;
}

void written_remove(struct written *written, struct written_file *file)
{
    struct process_files *files = tw_idmap_get_ptr(&written->by_pid, file->pid);
    struct written_file *first = written_first_at(written, file->real), **link = &first;

    while (*link != file)
        link = &(*link)->next_writer;
    *link = file->next_writer;
    tw_idmap_put_ptr(&written->by_real, written_key(file->real), first);
    TAILQ_REMOVE(files, file, of_process);
    if (TAILQ_EMPTY(files))
        free(tw_idmap_remove_ptr(&written->by_pid, file->pid));
    free(file);
}

/* The first `length` bytes of the file's path become `to`. */
static int move_writers(struct written *written, struct written_file *file, size_t length,
                        const char *to)
{
    char *path;
    int error = 0;

    if (asprintf(&path, "%s%s", to, file->real + length) < 0)
        return -ENOMEM;
    for (struct written_file *next; file; file = next) {
        struct written_file moved = *file;

        next = file->next_writer;
        moved.path = moved.real = path;
        written_remove(written, file);
        error = written_add(written, moved) < 0 ? -ENOMEM : error;
    }
    free(path);
    return error;
}

int written_rename(struct written *written, const char *from, const char *to, bool is_folder)
{
    struct written_file *file = written_first_at(written, from);
    TW_ARRAY(struct written_file *) below = {0};
    size_t length = strlen(from);
    int error = 0;

    if (!is_folder)
        return file ? move_writers(written, file, length, to) : 0;
    for (size_t cursor = 0; (file = tw_idmap_next_ptr(&written->by_real, &cursor, NULL));) {
        if (strncmp(file->real, from, length) == 0 && file->real[length] == '/' &&
            TW_ARRAY_ADD(&below, file) < 0)
            error = -ENOMEM;
    }
    for (uint32_t i = 0; i < below.count; i++)
        error = move_writers(written, below.items[i], length, to) < 0 ? -ENOMEM : error;
    TW_ARRAY_FINISH(&below);
    return error;
}
