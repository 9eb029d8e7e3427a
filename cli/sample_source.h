/* The source behind `plugins --test`: every class, kind and value state, and some that are unknown.
 */
#ifndef CLI_SAMPLE_SOURCE_H
#define CLI_SAMPLE_SOURCE_H

#include <tracewire/plugin.h>

extern const struct tw_plugin sample_source;

#endif
