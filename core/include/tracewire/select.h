/*
 * Selecting events: the paths and expressions of --where, for any plugin to use on the messages
 * that it gets. docs/reference/selecting.md describes their syntax.
 */
#ifndef TRACEWIRE_SELECT_H
#define TRACEWIRE_SELECT_H

#include <tracewire/message.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct tw_host;

/* Why a text was refused. */
struct tw_syntax_error {
    uint32_t offset;   /* of the byte at which the mistake starts */
    char message[252]; /* one line, which is safe to print */
};

/* A compiled expression. It never changes, so several threads may test with it at once. */
struct tw_expression;

/* A longer or a more deeply nested expression is refused. */
#define TW_EXPRESSION_MAX_LENGTH 8192
#define TW_EXPRESSION_MAX_DEPTH  32

/*
 * Compiles an expression. On failure it returns NULL, sets errno to EINVAL or ENOMEM, and fills in
 * `error` unless that is NULL. Destroy accepts NULL.
 */
struct tw_expression *tw_expression_create(const char *text, struct tw_syntax_error *error);
void tw_expression_destroy(struct tw_expression *expression);

/* Returns 1 if the expression holds for the message, and 0 if it does not. */
int tw_expression_test(const struct tw_expression *expression, const struct tw_message *message);

/* Since 1.2. A regular expression in PCRE2's syntax. Several threads may use one at once. */
struct tw_pattern;

#define TW_PATTERN_LITERAL  0x1U /* no character is special */
#define TW_PATTERN_ANY_CASE 0x2U
#define TW_PATTERN_LINES    0x4U /* for texts that must be UTF-8, with ^ and $ at each line */

/* These work as those of an expression do. */
struct tw_pattern *tw_pattern_create(const char *text, unsigned flags,
                                     struct tw_syntax_error *error);
void tw_pattern_destroy(struct tw_pattern *pattern);

/*
 * Returns 1 if the pattern matches some part of the text, 0 if not, -E2BIG if that takes too long
 * to tell, or -ENOMEM. With `range`, it looks from range[1] on for a match that is not empty, and
 * stores its start and end.
 */
int tw_pattern_find(const struct tw_pattern *pattern, const char *text, size_t length,
                    size_t range[2]);

/*
 * A compiled path, as on the left of a comparison. It names a field, a key of the envelope such as
 * `pid` or `parent.id`, or one of `program`, `env.NAME` and `time`.
 */
struct tw_path;

/* These work as those of an expression do. */
struct tw_path *tw_path_create(const char *text, struct tw_syntax_error *error);
void tw_path_destroy(struct tw_path *path);

/*
 * Receives a value, in any state, and the label that the kernel has for it, or NULL. Both last only
 * until it returns. It returns 0 to go on.
 */
typedef int tw_path_visitor(void *context, const struct tw_value *value, const char *label);

/*
 * Calls `visit` for each value that the path leads to. That is none if the message lacks it, and
 * several if the path passes through a list, as `fds.path` does. A list at the end of the path is
 * one value. Returns the first result of `visit` other than 0, or else 0 or -ENOMEM.
 */
int tw_path_visit(const struct tw_path *path, const struct tw_message *message,
                  tw_path_visitor *visit, void *context);

/*
 * For a sink, from start on: the expressions that select its events, written as flags, such as
 * "--where 'pid == 1'". The text is safe to print. It is NULL if the sink has none.
 */
const char *tw_sink_selection(const struct tw_host *host);

/*
 * A preview lets a parser skip an event before it has paid for decoding it. The parser tells the
 * preview whichever values are cheap to get, and asks whether they rule the event out. It is only
 * a short cut: the core still filters every event that is sent.
 *
 * A parser should send the first event of each shape whatever the answer, because the core learns
 * from those when the trace began and which paths exist.
 */
struct tw_preview;

/*
 * From start or run: makes a preview for events of that kind, with every value unknown. Returns
 * NULL if no such event may be skipped, or without memory. Destroy accepts NULL.
 */
struct tw_preview *tw_preview_create(struct tw_host *host, const char *kind);
void tw_preview_destroy(struct tw_preview *preview);

/*
 * The paths that the filters read, such as "fields.prev_pid", by number; NULL after the last. An
 * expression's `time` is asked for as "time_ns".
 */
const char *tw_preview_path(const struct tw_preview *preview, uint32_t index);

/*
 * Give path number `index` a value, which it keeps until it gets another. A string is borrowed. If
 * it is NULL, the event lacks the path. A number's label need not be known.
 */
void tw_preview_int(struct tw_preview *preview, uint32_t index, int64_t value);
void tw_preview_uint(struct tw_preview *preview, uint32_t index, uint64_t value);
void tw_preview_string(struct tw_preview *preview, uint32_t index, const char *value);

/* Returns 1 if no sink wants an event with those values, whatever the unknown ones are. */
int tw_preview_is_unwanted(const struct tw_preview *preview);

/* Counts events that were skipped, so that the later ones get the ids that they would have had. */
void tw_source_skip(struct tw_host *host, uint32_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
