/* The backend that records kernel events for a command's tree. */
#ifndef FTRACE_RECORD_RECORD_H
#define FTRACE_RECORD_RECORD_H

#include <tracewire/plugin.h>

const struct tw_plugin *record_plugin(void);

#endif
