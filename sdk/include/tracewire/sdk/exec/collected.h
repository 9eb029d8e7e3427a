/* Which of the optional events a source collected, and the flag that asks for each. */
#ifndef TRACEWIRE_SDK_COLLECTED_H
#define TRACEWIRE_SDK_COLLECTED_H

#include <tracewire/message.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_COLLECTED_FILE    0x1U
#define TW_COLLECTED_PROBE   0x2U
#define TW_COLLECTED_NETWORK 0x4U
#define TW_COLLECTED_STDERR  0x8U
#define TW_COLLECTED_STDOUT  0x10U
#define TW_COLLECTED_CONTENT 0x20U

struct tw_collectable {
    unsigned bit;     /* TW_COLLECTED_* */
    const char *name; /* in a source's `collected`, and for tw_sink_need */
    const char *flag; /* such as "--files" */
};

/* The table of them, which ends in a row of zeros. */
const struct tw_collectable *tw_collectables(void);

/* What a TW_STREAM_SOURCE message says was collected, as TW_COLLECTED_* bits. */
unsigned tw_collected_bits(const struct tw_message *source);

/* Whether that includes `name`, such as TW_EVENT_FILE. */
bool tw_source_collected(const struct tw_message *source, const char *name);

/* The flag that makes a backend collect `name`; NULL if none does. */
const char *tw_collect_flag(const char *name);

#ifdef __cplusplus
}
#endif

#endif
