/*
 * The time and the result of each system call. A trace may have the events of raw_syscalls, those
 * of syscalls, or both: a call then enters twice and exits twice, and is counted once.
 */
#include "pairs.h"

#include <stdio.h>

#define MAX_ERRNO 4095

/* What a task waits for in these calls. Their names come first in the pool, in this order. */
static const struct {
    const char *name;
    enum delay_cause awaits;
    bool times_out_with_zero;
} known_calls[] = {
    {"fsync", DELAY_CAUSE_DISK, false},
    {"fdatasync", DELAY_CAUSE_DISK, false},
    {"sync", DELAY_CAUSE_DISK, false},
    {"syncfs", DELAY_CAUSE_DISK, false},
    {"sync_file_range", DELAY_CAUSE_DISK, false},
    {"msync", DELAY_CAUSE_DISK, false},
    {"nanosleep", DELAY_CAUSE_TIMER, false},
    {"clock_nanosleep", DELAY_CAUSE_TIMER, false},
    {"accept", DELAY_CAUSE_NETWORK, false},
    {"accept4", DELAY_CAUSE_NETWORK, false},
    {"connect", DELAY_CAUSE_NETWORK, false},
    {"recvfrom", DELAY_CAUSE_NETWORK, false},
    {"recvmsg", DELAY_CAUSE_NETWORK, false},
    {"poll", DELAY_CAUSE_UNKNOWN, true},
    {"ppoll", DELAY_CAUSE_UNKNOWN, true},
    {"select", DELAY_CAUSE_UNKNOWN, true},
    {"pselect6", DELAY_CAUSE_UNKNOWN, true},
    {"epoll_wait", DELAY_CAUSE_UNKNOWN, true},
    {"epoll_pwait", DELAY_CAUSE_UNKNOWN, true},
    {"epoll_pwait2", DELAY_CAUSE_UNKNOWN, true},
};

int pair_syscalls_init(struct latency *latency)
{
    for (size_t i = 0; i < TW_COUNT_OF(known_calls); i++) {
        if (!tables_name(&latency->tables, known_calls[i].name))
            return -ENOMEM;
    }
    return 0;
}

static bool is_known(uint32_t name)
{
    return name > 0 && name <= TW_COUNT_OF(known_calls);
}

struct syscall {
    int32_t number;
    uint32_t name;
    bool is_raw;
};

/* `suffix` is what follows sys_enter or sys_exit in the event's name. */
static struct syscall identify(struct latency *latency, const struct tw_trace_event *event,
                               const char *suffix, bool enters)
{
    int64_t number = -1;

    /* The entry names the call, so a number is enough to recognize its raw exit. */
    if (*suffix)
        tw_trace_event_number(event, "__syscall_nr", &number);
    else
        tw_trace_event_number(event, "id", &number);
    if (!*suffix && !enters)
        return (struct syscall){number, 0, true};

    const char *name = *suffix ? suffix + 1 : tw_trace_event_text(event, "id");
    /* Without a format the number is text, and that is no name. */
    if (name && (*name == '-' || (*name >= '0' && *name <= '9')))
        name = NULL;

    uint32_t *usual = &latency->usual_call_names[(uint64_t)number % USUAL_CALLS];
    *usual = tables_name_again(&latency->tables, name, *usual);
    return (struct syscall){number, *usual, !*suffix};
}

static void enter(struct task *task, const struct tw_trace_event *event, struct syscall call)
{
    bool repeats =
        task->syscall.is_under_way && task->syscall_is_raw != call.is_raw &&
        (call.number < 0 || task->syscall_number < 0 || call.number == task->syscall_number);

    if (!repeats) {
        task->syscall = (struct start){event->time_ns, true};
        task->syscall_number = -1;
        task->syscall_name = 0;
    }
    if (call.number >= 0)
        task->syscall_number = call.number;
    if (call.name && !task->syscall_name)
        task->syscall_name = call.name;
    task->syscall_is_raw = call.is_raw;
}

static bool ends_the_call(const struct task *task, struct syscall call)
{
    if (call.number >= 0 && task->syscall_number >= 0)
        return call.number == task->syscall_number;
    return call.name && call.name == task->syscall_name;
}

static uint32_t find_row(struct latency *latency, const struct task *task)
{
    struct tables *tables = &latency->tables;
    uint32_t *usual = &latency->usual_call_rows[task->syscall_name % USUAL_CALLS];
    char name[sizeof("syscall -2147483648")];

    if (task->syscall_name) {
        if (!*usual || tables_row(tables, *usual)->name != task->syscall_name)
            *usual = tables_find_row(tables, SYSCALLS, task->syscall_name, -1);
        return *usual;
    }
    snprintf(name, sizeof(name), "syscall %d", task->syscall_number);
    return tables_find_row(tables, SYSCALLS, tables_name(tables, name), -1);
}

static int note_result(struct tables *tables, const struct tw_trace_event *event, uint32_t name,
                       struct delay_task *caller, struct sample *sample)
{
    int64_t result;

    if (!tw_trace_event_number(event, "ret", &result) || result > 0 || result < -MAX_ERRNO)
        return 0;
    if (result == 0) {
        if (is_known(name) && known_calls[name - 1].times_out_with_zero)
            delay_note_timeout(caller, sample->start_ns);
        return 0;
    }
    sample->error = -result;

    const char *label = tw_trace_event_text(event, "ret");
    if (!label || label[*label == '-'] != 'E')
        return 0;
    label += *label == '-';
    if (strcmp(label, "ETIMEDOUT") == 0)
        delay_note_timeout(caller, sample->start_ns);
    return tw_idmap_put(&tables->error_names, -result, tables_name(tables, label));
}

static int leave(struct latency *latency, struct task *task, struct delay_task *caller,
                 const struct tw_trace_event *event, struct syscall call)
{
    uint64_t duration_ns;

    caller->call_awaits = DELAY_CAUSE_UNKNOWN;
    if (!ends_the_call(task, call) || !latency_end(latency, &task->syscall, event, &duration_ns))
        return 0;

    struct sample sample = sample_until(event, caller, duration_ns);
    sample.row = find_row(latency, task);
    if (note_result(&latency->tables, event, task->syscall_name, caller, &sample) < 0)
        return -ENOMEM;
    return latency_count_later(latency, &sample);
}

int pair_syscalls(struct latency *latency, const struct tw_trace_event *event, bool enters,
                  struct delay_task *caller)
{
    if (!caller)
        return 0;

    const char *suffix = event->name + strlen(enters ? "sys_enter" : "sys_exit");
    struct syscall call = identify(latency, event, suffix, enters);
    struct task *task = latency_task(latency, caller);
    if (!task)
        return -ENOMEM;
    if (!enters)
        return leave(latency, task, caller, event, call);
    enter(task, event, call);
    caller->call_awaits = is_known(task->syscall_name) ? known_calls[task->syscall_name - 1].awaits
                                                       : DELAY_CAUSE_UNKNOWN;
    return 0;
}
