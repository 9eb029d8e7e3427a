/* Giving up tracewire's own privileges, once its sources no longer need them. */
#ifndef TW_PRIVILEGES_H
#define TW_PRIVILEGES_H

#include "runtime/io/user.h"

/*
 * Whether that user may make files in the folder of `path`: 0, or a negative errno. It asks in a
 * child process, so call it before any thread exists.
 */
int privileges_check_folder(const struct user *user, const char *path);

/*
 * Makes every thread that user, with no capabilities and no way to gain any. It interrupts the
 * threads with `wake_signal`, whose handler it replaces. Returns 0 or a negative errno.
 */
int privileges_drop(const struct user *user, int wake_signal);

#endif
