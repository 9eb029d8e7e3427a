#include "sys/memory.h"

#include "proc_fields.h"
#include "sys/arch.h"

#include <tracewire/sdk/base/buffer.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

/* No page is smaller, so a read of this size never spans two mappings. */
#define CHUNK_SIZE   4096U
#define CHUNK_SLOTS  16U
#define NO_CHUNK     UINT64_MAX
#define KEPT_SCRATCH (256U << 10)
#define OVER_LIMIT   "over 16 MiB"

struct memory {
    pid_t tid;
    int task;
    int mem_file; /* opened only where process_vm_readv is refused */
    size_t budget;
    struct tw_buffer scratch; /* joins a string that spans chunks */
    unsigned next_slot;
    uint64_t addresses[CHUNK_SLOTS];
    char chunks[CHUNK_SLOTS][CHUNK_SIZE];
};

struct memory *memory_create(void)
{
    return calloc(1, sizeof(struct memory));
}

void memory_destroy(struct memory *memory)
{
    if (memory)
        tw_buffer_finish(&memory->scratch);
    free(memory);
}

void memory_begin(struct memory *memory, pid_t tid, int task)
{
    memory->tid = tid;
    memory->task = task;
    memory->mem_file = -1;
    memory->next_slot = 0;
    for (unsigned slot = 0; slot < CHUNK_SLOTS; slot++)
        memory->addresses[slot] = NO_CHUNK;
}

void memory_end(struct memory *memory)
{
    if (memory->mem_file >= 0)
        close(memory->mem_file);
    if (memory->scratch.capacity > KEPT_SCRATCH)
        tw_buffer_finish(&memory->scratch);
}

static int chunk_read(struct memory *memory, uint64_t address, char *chunk)
{
    if (memory->mem_file < 0) {
        struct iovec local = {chunk, CHUNK_SIZE};
        struct iovec remote = {(void *)address, CHUNK_SIZE};
        if (process_vm_readv(memory->tid, &local, 1, &remote, 1, 0) == CHUNK_SIZE)
            return 0;
        int error = -errno;
        if ((error != -EPERM && error != -ENOSYS) || memory->task < 0)
            return error;
        memory->mem_file = openat(memory->task, "mem", O_RDONLY | O_CLOEXEC);
        if (memory->mem_file < 0)
            return error;
    }
    return pread(memory->mem_file, chunk, CHUNK_SIZE, (off_t)address) == CHUNK_SIZE ? 0 : -EFAULT;
}

/* Points at the bytes from `address` to the end of its chunk. Returns their count or an error. */
static int memory_view(struct memory *memory, uint64_t address, const char **bytes)
{
    unsigned offset = address % CHUNK_SIZE;
    uint64_t start = arch_untag(address) - offset;
    unsigned slot = 0;
    while (slot < CHUNK_SLOTS && memory->addresses[slot] != start)
        slot++;
    if (slot == CHUNK_SLOTS) {
        slot = memory->next_slot++ % CHUNK_SLOTS;
        int error = chunk_read(memory, start, memory->chunks[slot]);
        memory->addresses[slot] = error ? NO_CHUNK : start;
        if (error)
            return error;
    }
    *bytes = memory->chunks[slot] + offset;
    return (int)(CHUNK_SIZE - offset);
}

int memory_read(struct memory *memory, uint64_t address, void *out, size_t length)
{
    for (size_t done = 0; done < length;) {
        const char *bytes = NULL;
        int count = memory_view(memory, address + done, &bytes);
        if (count <= 0)
            return count;
        size_t taken = (size_t)count < length - done ? (size_t)count : length - done;
        memcpy((char *)out + done, bytes, taken);
        done += taken;
    }
    return 0;
}

int memory_read_string(struct memory *memory, uint64_t address, char *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        const char *bytes = NULL;
        int count = memory_view(memory, address + done, &bytes);
        if (count <= 0)
            return count;
        size_t taken = (size_t)count < size - done ? (size_t)count : size - done;
        if (memccpy(out + done, bytes, '\0', taken))
            return 0;
        done += taken;
    }
    return -ENAMETOOLONG;
}

int memory_read_word(struct memory *memory, uint64_t address, unsigned size, uint64_t *word)
{
    *word = 0; /* every ABI here is little-endian */
    return memory_read(memory, address, word, size);
}

int memory_patch(pid_t tid, uint64_t address, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += sizeof(long)) {
        size_t left = length - done;
        errno = 0;
        long word = left < sizeof word ? ptrace(PTRACE_PEEKTEXT, tid, address + done, 0) : 0;
        memcpy(&word, (const char *)bytes + done, left < sizeof word ? left : sizeof word);
        if (errno || ptrace(PTRACE_POKETEXT, tid, address + done, word) < 0)
            return -errno;
    }
    return 0;
}

/* Adds one string, and returns its length. */
static size_t build_string(struct memory *memory, struct tw_builder *builder, const char *key,
                           uint64_t address)
{
    size_t length = 0;
    const char *cut = NULL;
    tw_buffer_clear(&memory->scratch);
    for (bool whole = false; !whole && !cut;) {
        const char *bytes = NULL;
        int count = memory_view(memory, address + length, &bytes);
        if (count <= 0) {
            cut = field_reason(count);
            break;
        }
        size_t taken = strnlen(bytes, (size_t)count);
        whole = taken < (size_t)count;
        if (whole && length == 0) {
            tw_build_bytes(builder, key, bytes, taken);
            return taken;
        }
        tw_buffer_add(&memory->scratch, bytes, taken);
        if (memory->scratch.failed)
            cut = field_reason(-ENOMEM);
        else if ((length += taken) >= memory->budget && !whole)
            cut = OVER_LIMIT;
    }
    if (length == 0) {
        tw_build_error(builder, key, cut);
        return 0;
    }
    tw_build_bytes(builder, key, memory->scratch.data, length);
    if (cut)
        tw_build_mark(builder, TW_PARTIAL, cut);
    return length;
}

void memory_build_string(struct memory *memory, struct tw_builder *builder, const char *key,
                         uint64_t address)
{
    memory->budget = MEMORY_FIELD_LIMIT;
    build_string(memory, builder, key, address);
}

void memory_build_strings(struct memory *memory, struct tw_builder *builder, const char *key,
                          uint64_t address, unsigned pointer_size)
{
    uint64_t pointer = 0;
    int error = address ? memory_read_word(memory, address, pointer_size, &pointer) : 0;
    if (error) {
        field_build_error(builder, key, error);
        return;
    }
    memory->budget = MEMORY_FIELD_LIMIT;
    tw_build_list(builder, key);
    while (!error && pointer && memory->budget) {
        /* What the kernel charges for it: the bytes, their NUL and a pointer. */
        size_t cost = build_string(memory, builder, NULL, pointer) + 1 + sizeof pointer;
        memory->budget -= cost < memory->budget ? cost : memory->budget;
        address += pointer_size;
        error = memory_read_word(memory, address, pointer_size, &pointer);
    }
    tw_build_close(builder);
    if (error || pointer)
        tw_build_mark(builder, TW_PARTIAL, error ? field_reason(error) : OVER_LIMIT);
}
