/* The fields of a message that come from /proc. One that cannot be read becomes an error value. */
#ifndef LINUX_PROC_FIELDS_H
#define LINUX_PROC_FIELDS_H

#include "procfs.h"

#include <tracewire/message.h>

/* The reason that a value gives for a negative errno, such as "EACCES". */
const char *field_reason(int error);

/* Adds a value that could not be read because of that negative errno. */
void field_build_error(struct tw_builder *builder, const char *key, int error);

/* The target of one of the task's links, such as "cwd" or "exe". Returns 0 or the error. */
int proc_build_link(struct tw_builder *builder, const char *key, int task, const char *name);

/* From the task's comm file, as procfs_open_file gives it. */
void proc_build_comm(struct tw_builder *builder, struct procfs *procfs, int file);

/* Nothing is added for a task outside the unified hierarchy. */
void proc_build_cgroup(struct tw_builder *builder, struct procfs *procfs, int task);

/* The descriptors that stay open across exec. */
void proc_build_fds(struct tw_builder *builder, struct procfs *procfs, int task);

/* The same, faster for a stopped thread that may have inherited our own standard streams. */
void proc_build_child_fds(struct tw_builder *builder, struct procfs *procfs, int task, pid_t tid);

/* ppid and cred, from the task's status file. */
void proc_build_identity(struct tw_builder *builder, struct procfs *procfs, int file);

#endif
