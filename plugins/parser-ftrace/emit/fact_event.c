#include "emit/fact_event.h"

#include "base/span.h"

#include <tracewire/names.h>

#include <sched.h>

enum fact exec_fact_of(const char *name)
{
    static const char prefix[] = "sched_process_";

    if (name[0] == 't')
        return strcmp(name, "task_newtask") == 0 ? FACT_NEW_TASK : FACT_NONE;
    if (name[0] != 's' || name[1] != 'c' || strncmp(name, prefix, sizeof(prefix) - 1) != 0)
        return FACT_NONE;
    name += sizeof(prefix) - 1;
    if (strcmp(name, "fork") == 0)
        return FACT_FORK;
    if (strcmp(name, "exec") == 0)
        return FACT_EXEC;
    return strcmp(name, "exit") == 0 ? FACT_EXIT : FACT_NONE;
}

static bool value_span(const struct tw_value *value, struct span *span)
{
    const char *data;
    size_t length;

    if (tw_value_bytes(value, &data, &length) != TW_OK)
        return false;
    *span = span_of(data, length);
    return true;
}

static bool value_number(const struct tw_value *value, unsigned base, uint64_t *number)
{
    struct span text;

    if (!value_span(value, &text))
        return tw_value_uint(value, number) == TW_OK;
    if (span_take(&text, "0x"))
        base = 16;
    return span_take_number(&text, base, number);
}

static int32_t field_pid(const struct tw_value *fields, const char *key)
{
    uint64_t pid;

    return value_number(tw_value_get(fields, key), 10, &pid) && pid <= INT32_MAX ? (int32_t)pid
                                                                                 : -1;
}

static enum answer field_has_bit(const struct tw_value *fields, const char *key, uint64_t bit)
{
    const struct tw_value *value = tw_value_get(fields, key);
    struct span text;
    uint64_t number;

    if (value_span(value, &text) && (span_is(text, "true") || span_is(text, "false")))
        return *text.at == 't' ? ANSWER_YES : ANSWER_NO;
    if (!value_number(value, 16, &number))
        return ANSWER_UNKNOWN;
    return number & bit ? ANSWER_YES : ANSWER_NO;
}

static void event_set_name(struct fact_event *event, const struct tw_value *fields, const char *key)
{
    struct span name;

    event->length = -1;
    if (value_span(tw_value_get(fields, key), &name) && span_length(name) <= sizeof(event->name)) {
        event->length = (int64_t)span_length(name);
        memcpy(event->name, name.at, span_length(name));
    }
}

void fact_event_read(struct fact_event *event, enum fact fact, const struct tw_message *message)
{
    const struct tw_value *fields = tw_message_get(message, TW_FIELD_FIELDS);

    event->fact = fact;
    event->pid = field_pid(fields, fact == FACT_FORK ? "child_pid" : "pid");
    event->actor = -1;
    event->is_thread = field_has_bit(fields, "clone_flags", CLONE_THREAD);
    event->group_dead = field_has_bit(fields, "group_dead", 1);
    if (fact == FACT_FORK) {
        event->actor = field_pid(fields, tw_value_get(fields, "pid") ? "pid" : "parent_pid");
        event_set_name(event, fields, "child_comm");
    } else if (fact == FACT_EXEC) {
        event->actor = field_pid(fields, "old_pid");
        event_set_name(event, fields, "filename");
    } else {
        if (fact == FACT_NEW_TASK)
            tw_message_pid(message, &event->actor);
        event_set_name(event, fields, "comm");
    }
}
