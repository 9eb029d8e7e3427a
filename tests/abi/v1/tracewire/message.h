/* Messages: reading them, and building them. names.h lists the kinds and their fields. */
#ifndef TRACEWIRE_MESSAGE_H
#define TRACEWIRE_MESSAGE_H

#include <tracewire/value.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* An envelope and a map of fields. Immutable once delivered, and safe to share among threads. */
struct tw_message;

/* Classes. Skip a message whose class or kind you don't know. */
#define TW_CLASS_EVENT   1 /* may get a line of its own; has an id; the only class ever filtered */
#define TW_CLASS_STATE   2 /* changes the state of earlier events */
#define TW_CLASS_FATAL   3 /* its source cannot continue */
#define TW_CLASS_STREAM  4 /* about the trace itself: a source's begin and end, loss, the end */
#define TW_CLASS_REQUEST 5 /* from a sink to a source; never delivered to sinks */

/* How an exec relates to the successful exec before it. */
#define TW_LINK_NONE   0
#define TW_LINK_SPAWN  1 /* that program forked this process, or an ancestor of it */
#define TW_LINK_BECOME 2 /* this same process was running that program */

/* The TW_CLASS_*. */
int tw_message_class(const struct tw_message *message);

/* The kind, such as TW_EVENT_EXEC. Never NULL. */
const char *tw_message_kind(const struct tw_message *message);

/* Whether the message has that class and that kind. */
int tw_message_is(const struct tw_message *message, int message_class, const char *kind);

/* An event's id, which rises from 1, or a request's; 0 for other messages. */
uint64_t tw_message_id(const struct tw_message *message);

/* The number of its source, from 0. A pid means something only together with this. */
uint32_t tw_message_source(const struct tw_message *message);

/*
 * For a sink that compares recordings: the place in the pipeline, from 0, of the backend or parser
 * that sent it (one recording may hold several sources), and the id that it has in its recording.
 */
uint32_t tw_message_input(const struct tw_message *message);
uint64_t tw_message_recorded_id(const struct tw_message *message);

/* The time on its source's clock, and the process that it is about. TW_OK or TW_ABSENT. */
int tw_message_time(const struct tw_message *message, int64_t *time_ns);
int tw_message_pid(const struct tw_message *message, int32_t *pid);

/* An exec's TW_LINK_*; unless that is none, fills `id`. A filter may have hidden that event. */
int tw_message_parent(const struct tw_message *message, uint64_t *id);

/* The exec events that a state update settles: all those of its process, failed ones too. */
const uint64_t *tw_message_ids(const struct tw_message *message, size_t *count);

/* The map of all fields, and one of them (NULL if it was not collected). */
const struct tw_value *tw_message_fields(const struct tw_message *message);
const struct tw_value *tw_message_get(const struct tw_message *message, const char *key);

/*
 * Keeps a borrowed message, and returns it; gives one up. Unref takes NULL. A kept trace event also
 * keeps the memory of its neighbours, so copy what you need if you keep few of many.
 */
const struct tw_message *tw_message_ref(const struct tw_message *message);
void tw_message_unref(const struct tw_message *message);

/*
 * Builds one message after another, in one thread at a time. The calls in between begin and
 * finish return nothing: the first mistake or failed allocation is kept, and finish reports it.
 */
struct tw_builder;

/* NULL without memory. Destroy takes NULL. */
struct tw_builder *tw_builder_create(void);
void tw_builder_destroy(struct tw_builder *builder);

/* Starts a message, dropping any unfinished one. The map of its fields is then open. */
void tw_build_begin(struct tw_builder *builder, int message_class, const char *kind);

/* Set the envelope, at any point before finish. */
void tw_build_time(struct tw_builder *builder, int64_t time_ns);
void tw_build_pid(struct tw_builder *builder, int32_t pid);

/*
 * For a source that replays a recording: the message's recorded source number and id (0 if it is
 * no event). The core then takes its link and settled ids from the next two calls instead of
 * working them out. It keeps all the numbers if this is the only source, and translates them if
 * not.
 */
void tw_build_recorded(struct tw_builder *builder, uint32_t source, uint64_t id);
void tw_build_parent(struct tw_builder *builder, int link, uint64_t id);
void tw_build_settles(struct tw_builder *builder, uint64_t id);

/* Add a value to the open list (`key` is ignored) or map. Keys and bytes are copied. */
void tw_build_null(struct tw_builder *builder, const char *key);
void tw_build_bool(struct tw_builder *builder, const char *key, int value);
void tw_build_int(struct tw_builder *builder, const char *key, int64_t value);
void tw_build_uint(struct tw_builder *builder, const char *key, uint64_t value);
void tw_build_real(struct tw_builder *builder, const char *key, double value);
void tw_build_bytes(struct tw_builder *builder, const char *key, const void *data, size_t length);
void tw_build_string(struct tw_builder *builder, const char *key, const char *string);

/* Adds a value that could not be read. */
void tw_build_error(struct tw_builder *builder, const char *key, const char *reason);

/* Adds a copy of a value, with its state and all that it holds. NULL adds nothing. */
void tw_build_copy(struct tw_builder *builder, const char *key, const struct tw_value *value);

/* Open a list or a map, which takes the values that follow until it is closed. */
void tw_build_list(struct tw_builder *builder, const char *key);
void tw_build_map(struct tw_builder *builder, const char *key);
void tw_build_close(struct tw_builder *builder);

/* Gives the value that was just added or closed a state other than TW_OK, and the reason. */
void tw_build_mark(struct tw_builder *builder, int state, const char *reason);

/*
 * Returns the message, with one reference. On failure returns NULL with errno set: ENOMEM, E2BIG
 * (over 2 GiB, TW_MAX_DEPTH, or 65,535 bytes of key) or EINVAL (calls out of order).
 */
struct tw_message *tw_build_finish(struct tw_builder *builder);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
