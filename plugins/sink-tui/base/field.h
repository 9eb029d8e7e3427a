/* Fields that steer the interface. What is shown goes through markup.h, which keeps the state. */
#ifndef TUI_FIELD_H
#define TUI_FIELD_H

#include <tracewire/message.h>

#include <stdbool.h>

static inline int64_t field_int(const struct tw_message *message, const char *key, int64_t absent)
{
    tw_value_int(tw_message_get(message, key), &absent);
    return absent;
}

static inline bool field_bool(const struct tw_message *message, const char *key, int absent)
{
    tw_value_bool(tw_message_get(message, key), &absent);
    return absent;
}

/* "" if it is absent. */
static inline const char *field_string(const struct tw_message *message, const char *key)
{
    const char *string;

    return tw_value_text(tw_message_get(message, key), &string, NULL) <= TW_REDACTED ? string : "";
}

#endif
