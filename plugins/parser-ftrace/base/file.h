/* Reading and writing the files of tracefs, which report no size, and of copies of it. */
#ifndef FTRACE_BASE_FILE_H
#define FTRACE_BASE_FILE_H

#include "base/limit.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/buffer.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No table of names, and no section of a trace.dat, is larger. */
#define FILE_TEXT_LIMIT_MIB 256
#define FILE_TEXT_LIMIT     MIB(FILE_TEXT_LIMIT_MIB)

/* Opens a regular file for reading that never blocks. Returns it, or a negative errno. */
int file_open(int dir, const char *path);

/* Adds a whole file to the buffer. Returns 0, -EFBIG past the limit, or another negative errno. */
int file_read(int dir, const char *path, size_t limit, struct tw_buffer *text);

/* A whole file with a NUL after it, to be freed; or NULL with errno set. */
char *file_read_text(int dir, const char *path);

/* The same for a file that a capture can do without. One that is there but unreadable is said so.
 */
char *file_read_optional(struct tw_host *host, int dir, const char *path);

/* What is wrong, for an error of file_open or file_read_text. */
const char *file_strerror(int error);

/* Fills the buffer unless the file ends. Returns how much it read, or a negative errno. */
int64_t file_read_at(int fd, void *buffer, size_t length, uint64_t offset);

/* Writes a setting. Returns 0 or a negative errno. */
int file_write_text(int dir, const char *path, const char *text);

/* Makes a file that has no name. Returns it, or a negative errno. */
int file_create_unlinked(const char *folder);

/* Whether the descriptor belongs to the running kernel's tracefs. */
bool file_is_in_tracefs(int fd);

#endif
