/* Messages: reading them, and building them. names.h lists the kinds and their fields. */
#ifndef TRACEWIRE_MESSAGE_H
#define TRACEWIRE_MESSAGE_H

#include <tracewire/value.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/*
 * A message has an envelope (its class, kind, id, source, time, pid and links) and a map of fields.
 * It never changes once it is delivered, and it is safe to share among threads.
 */
struct tw_message;

/* Classes. Skip a message whose class or kind you don't know. */
#define TW_CLASS_EVENT   1 /* something happened; only events have ids and can be filtered */
#define TW_CLASS_STATE   2 /* changes the state of earlier events */
#define TW_CLASS_FATAL   3 /* its source cannot continue */
#define TW_CLASS_STREAM  4 /* about the trace itself: a source's begin and end, loss, the end */
#define TW_CLASS_REQUEST 5 /* from a sink to a source; never delivered to sinks */

/* How an exec relates to the successful exec before it. */
#define TW_LINK_NONE   0
#define TW_LINK_SPAWN  1 /* that program forked this process, or an ancestor of it */
#define TW_LINK_BECOME 2 /* this same process was running that program */

/* The message's class: one of TW_CLASS_*. */
int tw_message_class(const struct tw_message *message);

/* The kind, such as TW_EVENT_EXEC. Never NULL. */
const char *tw_message_kind(const struct tw_message *message);

/* Whether the message has that class and that kind. */
int tw_message_is(const struct tw_message *message, int message_class, const char *kind);

/* The id of an event or a request, or 0 for other messages. Ids start at 1 and rise. */
uint64_t tw_message_id(const struct tw_message *message);

/* The number of its source, from 0. Compare pids and times only within one source. */
uint32_t tw_message_source(const struct tw_message *message);

/*
 * These are for a sink that compares recordings. The first gives the place in the pipeline, from 0,
 * of the backend or parser that sent the message. That is not always its source, because one
 * recording may hold several sources. The second gives the id that the event has in its recording.
 */
uint32_t tw_message_input(const struct tw_message *message);
uint64_t tw_message_recorded_id(const struct tw_message *message);

/* The time on its source's clock, and the process it is about. They return TW_OK or TW_ABSENT. */
int tw_message_time(const struct tw_message *message, int64_t *time_ns);
int tw_message_pid(const struct tw_message *message, int32_t *pid);

/*
 * Returns how an exec is linked to its parent: one of TW_LINK_*. If it has a parent, this fills in
 * that exec's id. The sink may never have seen the parent, because a filter can hide it.
 */
int tw_message_parent(const struct tw_message *message, uint64_t *id);

/* The ids of the execs that a state update applies to: all of its process's, failed ones too. */
const uint64_t *tw_message_ids(const struct tw_message *message, size_t *count);

/* The map of all fields, and one of them (NULL if it was not collected). */
const struct tw_value *tw_message_fields(const struct tw_message *message);
const struct tw_value *tw_message_get(const struct tw_message *message, const char *key);

/*
 * Ref keeps a message beyond the callback that received it, and returns it. Unref releases it, and
 * accepts NULL. Trace events share blocks of memory, and keeping one keeps its whole block. If you
 * keep few out of many, copy what you need instead.
 */
const struct tw_message *tw_message_ref(const struct tw_message *message);
void tw_message_unref(const struct tw_message *message);

/*
 * Builds one message after another, in one thread at a time. The calls in between begin and
 * finish return nothing: the first mistake or failed allocation is kept, and finish reports it.
 */
struct tw_builder;

/* Create returns NULL if there is no memory. Destroy accepts NULL. */
struct tw_builder *tw_builder_create(void);
void tw_builder_destroy(struct tw_builder *builder);

/* Starts a message, dropping any unfinished one. The map of its fields is then open. */
void tw_build_begin(struct tw_builder *builder, int message_class, const char *kind);

/* Since 1.1. Starts a changed copy: a message with the whole envelope of `model`, and no fields. */
void tw_build_begin_from(struct tw_builder *builder, const struct tw_message *model);

/* Set the envelope, at any point before finish. */
void tw_build_time(struct tw_builder *builder, int64_t time_ns);
void tw_build_pid(struct tw_builder *builder, int32_t pid);

/*
 * These are for a source that replays a recording. The first gives the source number and the id
 * (0 unless it is an event) that the message was recorded with. The core then does not work out
 * links itself: the second call gives an exec's parent, and the third adds an exec that a state
 * update applies to. If this is the pipeline's only source, the core keeps all these numbers.
 * Otherwise it gives new ones, and translates the links to match.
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

/*
 * Since 1.2. Adds a redacted value, as tw_value_text and tw_value_variables will give it. The text
 * must have a mark. `variables` may be NULL.
 */
void tw_build_redacted(struct tw_builder *builder, const char *key, const char *text, size_t length,
                       const char *variables);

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
 * Returns the message, with one reference. On failure it returns NULL and sets errno: ENOMEM,
 * EINVAL if the calls were out of order, or E2BIG if the message is over 2 GiB, nests deeper than
 * TW_MAX_DEPTH or has a key of more than 65,535 bytes.
 */
struct tw_message *tw_build_finish(struct tw_builder *builder);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
