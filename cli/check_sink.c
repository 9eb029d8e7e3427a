#include "check_sink.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>

#include <stdio.h>

struct check_results *check_results;

static const struct {
    int type;
    const char *noun;
    const char *fields;
} field_types[] = {
    {TW_TYPE_INT, "an integer", "result ppid tid exit_code signal cpu tgid wall_offset_ns by port"},
    {TW_TYPE_BYTES, "text",
     "syscall comm filename exe cwd cgroup message name system op path text"},
    {TW_TYPE_LIST, "a list", "argv env fds interpreters response_files"},
    {TW_TYPE_MAP, "a map", "cred usage fields labels"},
};

/* Only the kinds that tracewire defines are held to its field types. */
#define KNOWN_KINDS                                                                                \
    "info warning error new-child exec tracee-spawn tracee-exit trace-event file network stderr "  \
    "stdout waiting "                                                                              \
    "exit fatal source loss"

static void complain(const struct tw_message *message, const char *subject, const char *problem,
                     const char *noun)
{
    if (!check_results->problem[0])
        snprintf(check_results->problem, sizeof(check_results->problem),
                 "in a message of the kind '%s', %s %s%s", tw_message_kind(message), subject,
                 problem, noun);
}

static void check_types(const struct tw_message *message)
{
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field)) {
        for (size_t i = 0; i < TW_COUNT_OF(field_types); i++) {
            if (tw_word_is_in(tw_value_key(field, NULL), field_types[i].fields) &&
                tw_value_type(field) != field_types[i].type && tw_value_type(field) != TW_TYPE_NULL)
                complain(message, tw_value_key(field, NULL), "is not ", field_types[i].noun);
        }
    }
}

static void check_exec(const struct tw_message *exec)
{
    const char *word;
    int64_t result;

    check_results->execs++;
    if (tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result) == TW_OK && result > 0)
        complain(exec, TW_FIELD_RESULT, "is neither 0 nor a negative errno", "");
    for (const struct tw_value *item = tw_value_first(tw_message_get(exec, TW_FIELD_ARGV)); item;
         item = tw_value_next(item)) {
        if (tw_value_bytes(item, &word, NULL) == TW_OK && strcmp(word, CHECK_ARGUMENT) == 0)
            check_results->marked_execs++;
    }
}

static int check_write(void *instance, const struct tw_message *message)
{
    const char *kind = tw_message_kind(message);
    int32_t pid;

    (void)instance;
    check_results->events += tw_message_class(message) == TW_CLASS_EVENT;
    check_results->exits += tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT);
    if (!tw_word_is_in(kind, KNOWN_KINDS))
        return 0;
    check_types(message);
    if (tw_word_is_in(kind, "new-child exec exit") && tw_message_pid(message, &pid) != TW_OK)
        complain(message, "the pid", "is missing", "");
    if (tw_word_is_in(kind, "info warning error") && !tw_message_get(message, TW_FIELD_MESSAGE))
        complain(message, TW_FIELD_MESSAGE, "is missing", "");
    if (strcmp(kind, TW_STATE_EXIT) == 0 && tw_message_class(message) != TW_CLASS_STATE)
        complain(message, "the class", "is not TW_CLASS_STATE", "");
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        check_exec(message);
    return 0;
}

const struct tw_plugin check_sink = {
    TW_PLUGIN_HEAD(SINK),    .flags = TW_SINK_SHOWS_NOTICES, .name = "test-check",
    .default_filter = "all", .write = check_write,
};
