/* The files that a source reads besides its input. None of them may be an output. */
#ifndef TW_RUN_INPUT_FILES_H
#define TW_RUN_INPUT_FILES_H

#include "runtime/control/state.h"

/* Before the source starts: lets it be stopped while it waits for its input. */
void input_files_init(struct source *source, bool (*may_wait)(void *host));

/* Once it has started: returns -EBUSY, with its error set, if it reads an output. */
int input_files_check(struct source *source);

/* Closes the files that the source left open. */
void input_files_finish(struct source *source);

#endif
