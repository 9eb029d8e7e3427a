/* The chain of #! lines that an exec goes through. */
#ifndef LINUX_INTERPRETERS_H
#define LINUX_INTERPRETERS_H

#include <tracewire/message.h>

/*
 * Adds the interpreters field for an exec of `filename` by that task, as task_path_find takes them.
 * The chain ends at a file that is no script, or that the kernel could not find or run either. It
 * is an error or partial if a file on the way cannot be read.
 */
void interpreters_build(struct tw_builder *builder, int task, int dirfd, const char *filename);

#endif
