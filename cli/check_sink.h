/* The sink behind `plugins --test`, which holds a source's messages to what names.h says of them.
 */
#ifndef CLI_CHECK_SINK_H
#define CLI_CHECK_SINK_H

#include <tracewire/plugin.h>

/* The test command passes this to a program, so that a backend's exec events can be checked. */
#define CHECK_ARGUMENT "two\nlines \xff 'quoted'"

struct check_results {
    uint64_t events, execs, exits;
    uint64_t marked_execs; /* those that have CHECK_ARGUMENT */
    char problem[256];     /* the first one, or "" */
};

/* Where the sink counts. Set it before the pipeline runs. */
extern struct check_results *check_results;

extern const struct tw_plugin check_sink;

#endif
