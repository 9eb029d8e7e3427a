/* Reading the strings of an exec from a stopped tracee, a page at a time. */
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

/* Add the string, and the array of strings that ends in a null pointer, at an address. */
void memory_build_string(struct memory *memory, struct tw_builder *builder, const char *key,
                         uint64_t address);
void memory_build_strings(struct memory *memory, struct tw_builder *builder, const char *key,
                          uint64_t address, unsigned pointer_size);

#endif
