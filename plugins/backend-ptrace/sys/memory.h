/* Reading the arguments of a call from a stopped tracee, a page at a time. */
#ifndef PTRACE_MEMORY_H
#define PTRACE_MEMORY_H

#include <tracewire/message.h>

#include <stdbool.h>
#include <sys/types.h>

/* The most that is read of one field. The kernel accepts 6 MiB for all of them together. */
#define MEMORY_FIELD_LIMIT (16U << 20)

struct memory;

/* NULL without memory. Destroy takes NULL. */
struct memory *memory_create(void);
void memory_destroy(struct memory *memory);

/* Starts on that thread, whose folder in /proc is `task`, and forgets what was read before. */
void memory_begin(struct memory *memory, pid_t tid, int task);
void memory_end(struct memory *memory);

/* Copy that many bytes, and a string that must fit with its NUL. Return 0 or a negative errno. */
int memory_read(struct memory *memory, uint64_t address, void *out, size_t length);
int memory_read_string(struct memory *memory, uint64_t address, char *out, size_t size);

/* The same for a pointer or a size_t that is `size` bytes wide. */
int memory_read_word(struct memory *memory, uint64_t address, unsigned size, uint64_t *word);

/* Writes to a stopped thread's memory, even to its code. Returns 0 or a negative errno. */
int memory_patch(pid_t tid, uint64_t address, const void *bytes, size_t length);

/* Add the string, and the array of strings that ends in a null pointer, at an address. */
void memory_build_string(struct memory *memory, struct tw_builder *builder, const char *key,
                         uint64_t address);
void memory_build_strings(struct memory *memory, struct tw_builder *builder, const char *key,
                          uint64_t address, unsigned pointer_size);

#endif
