/* Capturing the @files among an exec's arguments, which a build deletes right afterwards. */
#ifndef PTRACE_RESPONSE_FILES_H
#define PTRACE_RESPONSE_FILES_H

#include "procfs.h"

#include <tracewire/message.h>

/*
 * Adds the response_files field if `argv` names any, with those that they name in turn, and at most
 * `limit` bytes of content in all. They are read with the task's permissions.
 */
void response_files_build(struct tw_builder *builder, struct procfs *procfs, int task,
                          const struct tw_value *argv, size_t limit);

#endif
