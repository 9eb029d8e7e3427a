/* Putting back a file that was removed while it was open. */
#ifndef TW_RESTORE_H
#define TW_RESTORE_H

#include "runtime/io/user.h"

/*
 * Copies it to a new file at `path`, and makes any folders that are gone. With an `owner`, it does
 * no more than that user may. Returns the new file's descriptor, or a negative errno.
 */
int restore_file(int fd, const char *path, const struct user *owner);

#endif
