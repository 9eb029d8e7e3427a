/* Events are numbered without gaps, so their ids tell whether any were taken out of a recording. */
#ifndef PARSER_JSON_CENSUS_H
#define PARSER_JSON_CENSUS_H

#include <tracewire/message.h>

#include <stdbool.h>

/* All zeros suits a recording without a header. */
struct census {
    uint64_t events, first_id, last_id;
    bool has_start;     /* a header or a source record */
    bool explains_gaps; /* the end record would say if a filter had left any */
};

/* `version` is that of the header, or NULL. */
void census_init(struct census *census, const char *version);
void census_add(struct census *census, const struct tw_message *message);

/* How many events are missing that the end record does not account for. */
uint64_t census_missing(const struct census *census, const struct tw_message *end);

#endif
