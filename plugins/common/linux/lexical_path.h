/* Making a path absolute by its spelling alone, without looking at the file system. */
#ifndef LINUX_LEXICAL_PATH_H
#define LINUX_LEXICAL_PATH_H

#include <tracewire/sdk/base/buffer.h>

/*
 * Replaces `out` with the path that `name` spells, with no ".", ".." or extra slash. An absolute
 * name starts at `root` (NULL for "/"), and a relative one at `base`. As in the kernel, ".." goes
 * no higher than the root. Returns the path, or NULL if `name` is NULL, if it needs a `base` that
 * is NULL or not absolute, or if memory ran out.
 */
const char *lexical_path(struct tw_buffer *out, const char *root, const char *base,
                         const char *name);

#endif
