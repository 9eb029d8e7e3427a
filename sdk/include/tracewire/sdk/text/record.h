/* The rules of a JSON recording that its writer and its reader must share. */
#ifndef TRACEWIRE_SDK_RECORD_H
#define TRACEWIRE_SDK_RECORD_H

#include <tracewire/message.h>

#include <stdbool.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_RECORD_SCHEMA 1

/* Whether a record of that class uses the key for its envelope, so that no field can have it. */
static inline bool tw_record_key_is_envelope(int message_class, const char *key, size_t length)
{
#define TW_KEY_IS(name) (length == sizeof(name) - 1 && memcmp(key, name, length) == 0)
    if (TW_KEY_IS("type") || TW_KEY_IS("source") || TW_KEY_IS("time_ns") || TW_KEY_IS("pid"))
        return true;
    if (message_class == TW_CLASS_EVENT)
        return TW_KEY_IS("id") || TW_KEY_IS("kind") || TW_KEY_IS("parent");
    return message_class == TW_CLASS_STATE && (TW_KEY_IS("update") || TW_KEY_IS("ids"));
#undef TW_KEY_IS
}

/* Whether a record's own field is a time, which is a plain number however large it is. */
static inline bool tw_record_key_is_time(const char *key, size_t length)
{
    return (length > 3 && memcmp(key + length - 3, "_ns", 3) == 0) ||
           (length == 5 && memcmp(key, "ticks", 5) == 0);
}

#ifdef __cplusplus
}
#endif

#endif
