#include "record/events.h"

#include "base/file.h"

#include <tracewire/sdk/kernel/trace_event.h>

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#define OPTION      "events"
#define NAME_LIMIT  256
#define NEED_PREFIX "ftrace:"

#define SWITCH_EVENT "sched:sched_switch"

/* An interrupt's events count as those of whichever task it interrupts. */
#define INTERRUPT_EVENTS                                                                           \
    "@(irq:*|irq_vectors:*_entry|irq_vectors:*_exit|ipi:*_entry|ipi:*_exit|*timer_expire_*|block:" \
    "*_complete|block:*_done|block:*_error|nvme:*_complete_*|scsi:*_done|napi:*|net:*_receive*|"   \
    "net:netif_rx*|power:cpu_idle)"

#define TASK_EVENTS "task:task_newtask\ntask:task_rename\n"

struct event_name {
    char whole[NAME_LIMIT]; /* "system:event" */
    char system[NAME_LIMIT];
    char event[NAME_LIMIT];
};

/* A name without a colon, which only a pattern can be, is both the system and the event. */
static void name_split(struct event_name *name, struct span text)
{
    const char *colon = span_find(text, ":");
    struct span system = {text.at, colon ? colon : text.end};
    struct span event = {colon ? colon + 1 : text.at, text.end};

    snprintf(name->whole, NAME_LIMIT, "%.*s", (int)span_length(text), text.at);
    snprintf(name->system, NAME_LIMIT, "%.*s", (int)span_length(system), system.at);
    snprintf(name->event, NAME_LIMIT, "%.*s", (int)span_length(event), event.at);
}

static bool name_take(struct span *lines, struct event_name *name)
{
    if (span_empty(*lines))
        return false;
    name_split(name, span_take_line(lines));
    return true;
}

static bool name_matches(const struct event_name *pattern, const struct event_name *name)
{
    bool system = fnmatch(pattern->system, name->system, 0) == 0;
    bool event = fnmatch(pattern->event, name->event, 0) == 0;

    return strchr(pattern->whole, ':') ? system && (event || !*pattern->event) : system || event;
}

/* Steps through the comma-separated patterns in every value of the option. */
struct patterns {
    const struct tw_value *next_value;
    const char *rest;
    struct event_name current;
    bool excludes;
};

static struct patterns patterns_of(const struct tw_host *host)
{
    return (struct patterns){.next_value = tw_value_first(tw_host_option(host, OPTION))};
}

static bool patterns_next(struct patterns *patterns)
{
    if (!patterns->rest) {
        if (tw_value_bytes(patterns->next_value, &patterns->rest, NULL) != TW_OK)
            return false;
        patterns->next_value = tw_value_next(patterns->next_value);
    }
    struct span text = span_of(patterns->rest, strcspn(patterns->rest, ","));

    patterns->rest = *text.end ? text.end + 1 : NULL;
    text = span_trim(text);
    patterns->excludes = span_take(&text, "!");
    name_split(&patterns->current, text);
    return true;
}

static bool wants_stacks(const struct tw_host *host)
{
    return tw_host_option_int(host, OPTION_STACKS) || tw_source_needed(host, TW_NEED_STACKS);
}

int events_check(struct tw_host *host)
{
    bool includes = tw_source_needed(host, NEED_PREFIX) || wants_stacks(host);

    for (struct patterns patterns = patterns_of(host); patterns_next(&patterns);) {
        if (!*patterns.current.whole)
            return tw_host_fail_option(host, OPTION, "a pattern is empty");
        includes |= !patterns.excludes;
    }
    return includes
               ? 0
               : tw_host_fail_option(host, OPTION, "name the events to record, as in 'sched:*'");
}

/* Marks in `chosen`, which has a byte for each byte of the list, the lines that match. */
static int pattern_apply(struct tw_host *host, const struct patterns *patterns,
                         const char *available, bool *chosen)
{
    struct event_name name;
    bool found = false;

    for (struct span rest = span_of_string(available), line = rest; name_take(&rest, &name);
         line = rest) {
        if (name_matches(&patterns->current, &name)) {
            chosen[line.at - available] = !patterns->excludes;
            found = true;
        }
    }
    if (found)
        return 0;
    return tw_host_fail(host, -ENOENT,
                        "no event of this kernel matches '%s': they are listed in "
                        "/sys/kernel/tracing/available_events",
                        patterns->current.whole);
}

static bool event_is_needed(const struct tw_host *host, struct span name)
{
    char need[sizeof(NEED_PREFIX) + NAME_LIMIT];

    snprintf(need, sizeof(need), NEED_PREFIX "%.*s", (int)span_length(name), name.at);
    return tw_source_needed(host, need) || (span_is(name, SWITCH_EVENT) && wants_stacks(host));
}

int events_select(const struct instance *instance, struct tw_buffer *selected)
{
    char *available = file_read_text(instance->root, "available_events");

    if (!available)
        return tw_host_fail(instance->host, -errno, "cannot list the kernel's events: %s",
                            strerror(errno));
    bool *chosen = calloc(strlen(available) + 1, sizeof(*chosen));
    int error = chosen ? 0 : -ENOMEM;

    for (struct patterns each = patterns_of(instance->host); error == 0 && patterns_next(&each);)
        error = pattern_apply(instance->host, &each, available, chosen);
    for (struct span rest = span_of_string(available); error == 0 && !span_empty(rest);) {
        struct span line = span_take_line(&rest);

        if (chosen[line.at - available] || event_is_needed(instance->host, line))
            tw_buffer_add(selected, line.at, rest.at - line.at);
    }
    free(chosen);
    free(available);
    if (error == 0 && selected->failed)
        return -ENOMEM;
    if (error == 0 && selected->length == 0)
        return tw_host_fail(instance->host, -ENOENT, "%s",
                            tw_source_needed(instance->host, NEED_PREFIX)
                                ? "this kernel has none of the events that are needed"
                                : "the patterns exclude every event");
    return error;
}

/* An event whose format is of no use is still recorded, and the decoder says so. */
static int formats_load(const struct instance *instance, const char *names, struct decoder *decoder)
{
    struct event_name name;

    for (struct span rest = span_of_string(names); name_take(&rest, &name);) {
        char path[3 * NAME_LIMIT];
        const char *problem;

        snprintf(path, sizeof(path), "events/%s/%s/format", name.system, name.event);
        char *text = file_read_text(instance->root, path);
        int error =
            text ? format_set_add(&decoder->formats, name.system, text, strlen(text), &problem)
                 : -errno;

        free(text);
        if (error == -ENOMEM)
            return error;
    }
    return 0;
}

int events_load(const struct instance *instance, const char *selected, struct decoder *decoder)
{
    int error = formats_load(instance, selected, decoder);

    return error < 0
               ? error
               : formats_load(instance, TASK_EVENTS "ftrace:print\nftrace:kernel_stack\n", decoder);
}

int events_enable(const struct instance *instance, const char *selected, struct decoder *decoder)
{
    struct event_name name;
    int error = 0;

    decoder->tracks_tasks = true;
    for (struct span rest = span_of_string(TASK_EVENTS); error == 0 && name_take(&rest, &name);) {
        const struct event_format *format =
            format_set_find(&decoder->formats, span_of_string(name.event), NULL);

        if (!format || file_write_text(instance->dir, "set_event", name.whole) < 0)
            decoder->tracks_tasks = false;
        else if (!strstr(selected, name.whole))
            error = decoder_hide(decoder, format);
    }
    for (struct span rest = span_of_string(selected); error == 0 && name_take(&rest, &name);)
        error = instance_set(instance, "set_event", name.whole);
    /* A trigger without a condition would fire before the pid filter, for every task. */
    if (error == 0 && wants_stacks(instance->host))
        error = instance_set(instance, "events/sched/sched_switch/trigger",
                             "stacktrace if prev_pid != 0");
    return error;
}

int events_warn_of_interrupts(struct tw_host *host, const char *selected)
{
    struct event_name name, first;
    unsigned count = 0;

    for (struct span rest = span_of_string(selected); name_take(&rest, &name);) {
        if (fnmatch(INTERRUPT_EVENTS, name.whole, FNM_EXTMATCH) == 0 &&
            !event_is_needed(host, span_of_string(name.whole)) && count++ == 0)
            first = name;
    }
    return count == 0
               ? 0
               : tw_source_notice(host, TW_EVENT_WARNING, 0,
                                  "%s%s in interrupts, and most of those are not recorded, as "
                                  "they interrupt other tasks; add --" OPTION_ALL_TASKS,
                                  first.event, count > 1 ? " and others fire" : " fires");
}
