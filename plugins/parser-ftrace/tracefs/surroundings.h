/* The files of tracefs that lie around an input: the formats, the clock's name and the stats. */
#ifndef FTRACE_TRACEFS_SURROUNDINGS_H
#define FTRACE_TRACEFS_SURROUNDINGS_H

#include "emit/emitter.h"
#include "format/format_set.h"

#include <limits.h>

struct surroundings {
    struct tw_host *host;
    bool is_folder;        /* the input itself is one */
    bool is_live;          /* it is in the running kernel's tracefs */
    char folder[PATH_MAX]; /* the input, or the folder that holds it; "" for a pipe */
    int32_t only_cpu;      /* whose text the input is; -1 for all */
};

void surroundings_find(struct surroundings *around, struct tw_host *host);

/*
 * Loads the formats of `chosen`, which is an events folder or holds one, or with NULL those that
 * are around, if any. Reports its error.
 */
int surroundings_load_formats(const struct surroundings *around, const char *chosen,
                              struct format_set *formats);

/* Sends the source's first message, with its clock if trace_clock names one. */
int surroundings_send_source(const struct surroundings *around, struct emitter *emitter);

/* Sends the loss that no text shows: what was never written to a buffer. */
int surroundings_send_dropped(const struct surroundings *around, struct emitter *emitter);

#endif
