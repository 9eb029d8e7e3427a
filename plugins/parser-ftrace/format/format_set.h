/* The formats of one kernel, by id and by name. */
#ifndef FTRACE_FORMAT_FORMAT_SET_H
#define FTRACE_FORMAT_FORMAT_SET_H

#include "format/format.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/idmap.h>

/* Starts zeroed. A format's `index` is its place in `all`. */
struct format_set {
    TW_ARRAY(struct event_format *) all;
    struct tw_idmap by_id;
    struct tw_idmap by_name;
};

void format_set_finish(struct format_set *set);

/* Parses a format file from memory and adds it. Returns as format_parse does. */
int format_set_add(struct format_set *set, const char *system, const char *text, size_t length,
                   const char **problem);

/*
 * Adds every SYSTEM/EVENT/format in an events folder, which is `path` from `dir_fd` as for openat.
 * A file that cannot be used is left out with a warning, so call it from start or run. Returns 0,
 * or the negative errno of the folder itself.
 */
int format_set_load(struct format_set *set, struct tw_host *host, int dir_fd, const char *path);

/* NULL if there is none. */
const struct event_format *format_set_find_id(const struct format_set *set, uint32_t id);

/* The first of that name or, since a name can repeat across systems, the next after `after`. */
const struct event_format *format_set_find(const struct format_set *set, struct span name,
                                           const struct event_format *after);

#endif
