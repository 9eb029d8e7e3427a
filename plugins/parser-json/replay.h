/* Reads a recording from its first record to its last, and sends their messages. */
#ifndef PARSER_JSON_REPLAY_H
#define PARSER_JSON_REPLAY_H

#include <tracewire/plugin.h>

#define OPTION_MAX_RECORD_SIZE "max-record-size"

/* Returns 0, or a negative errno after tw_host_fail. */
int replay_run(struct tw_host *host);

#endif
