/* What the writer and the reader of a recording agree on. docs/reference/json.md describes the
 * records. */
#ifndef TRACEWIRE_SDK_RECORD_H
#define TRACEWIRE_SDK_RECORD_H

#include <tracewire/message.h>

#include <stdbool.h>
#include <string.h>

#define TW_RECORD_SCHEMA 1

/* Whether a record of that class uses the key for its envelope, so that no field can have it. */
static inline bool tw_record_key_is_envelope(int message_class, const char *key, size_t length)
{
#define KEY_IS(name) (length == sizeof(name) - 1 && memcmp(key, name, sizeof(name) - 1) == 0)
    if (KEY_IS("type") || KEY_IS("source") || KEY_IS("time_ns") || KEY_IS("pid"))
        return true;
    if (message_class == TW_CLASS_EVENT)
        return KEY_IS("id") || KEY_IS("kind") || KEY_IS("parent");
    return message_class == TW_CLASS_STATE && (KEY_IS("update") || KEY_IS("ids"));
#undef KEY_IS
}

/* Whether a record's own field is a time, which is a plain number however large it is. */
static inline bool tw_record_key_is_time(const char *key, size_t length)
{
    return (length > 3 && memcmp(key + length - 3, "_ns", 3) == 0) ||
           (length == 5 && memcmp(key, "ticks", 5) == 0);
}

#endif
