/* ninja's log, which has a hash of the command that made each output, each time. */
#ifndef WHY_NINJA_LOG_H
#define WHY_NINJA_LOG_H

#include "rebuild/walk.h"

/* Whether that run of ninja made the output with another command than the log had before it. */
bool ninja_log_has_new_command(struct walk *walk, uint32_t tool, const char *name);

#endif
