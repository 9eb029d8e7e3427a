/* Which machine and boot this is, and whether a source's events are from it. */
#ifndef LINUX_THIS_HOST_H
#define LINUX_THIS_HOST_H

#include <tracewire/plugin.h>

#include <stdbool.h>

/* What cannot be read is "". */
struct this_host {
    char name[65];
    char boot_id[40];
    char machine_id[40];
};

void this_host_init(struct this_host *machine);

/*
 * Whether the source that begins with this TW_STREAM_SOURCE message saw this machine: it is a
 * backend, or a recording whose clock started at the same instant as ours, so in this very boot.
 */
bool this_host_made(const struct tw_host *host, const struct tw_message *source);

#endif
