#include "kernel/scheduling.h"

#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/kernel/trace_event.h>
#include <tracewire/sdk/text/protobuf.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* A switch on a later CPU is an instant: Perfetto has a limit too, and refuses a trace past it. */
#define CPU_LIMIT 1024

/*
 * Perfetto reads a task's state by Linux 4.4's bits unless a trace names its kernel, which a
 * capture seldom does. Those bits can express every later state. These are their letters, lowest
 * first.
 */
#define STATE_LETTERS   "SDTtXZxKWPN+"
#define STATE_SLEEPING  0x1
#define STATE_PARKED    0x200
#define STATE_IDLE      0x402
#define STATE_PREEMPTED 0x800

#define IDLE_PRIORITY 120

struct side {
    const char *comm;
    size_t comm_length;
    int64_t pid;
    int64_t priority;
};

struct cpu {
    int64_t time;
    struct side task; /* its comm is NULL before the first switch */
    char comm[16];
};

static int64_t state_from_number(int64_t number)
{
    switch (number) {
    case 0x40: /* these three as Linux has reported them since 4.14 */
        return STATE_PARKED;
    case 0x80:
        return STATE_IDLE;
    case 0x100:
    case 0x400:  /* before 4.2 */
    case 0x1000: /* from 4.8 to 4.13 */
        return STATE_PREEMPTED;
    default:
        return number;
    }
}

static bool read_state(const struct tw_value *value, int64_t *state)
{
    const char *text;

    if (tw_trace_number(value, state)) {
        *state = state_from_number(*state);
        return true;
    }
    if (tw_value_bytes(value, &text, NULL) != TW_OK)
        return false;
    for (*state = 0; *text; text++) {
        const char *letters = STATE_LETTERS;
        const char *letter = strchr(letters, *text);

        if (letter)
            *state |= 1 << (letter - letters);
        else if (*text == 'I')
            *state |= STATE_IDLE;
        else if (*text != 'R' && *text != '|')
            return false;
    }
    return true;
}

static bool read_side(struct side *side, const struct tw_value *fields, const char *comm,
                      const char *pid, const char *priority)
{
    return tw_value_bytes(tw_value_get(fields, comm), &side->comm, &side->comm_length) == TW_OK &&
           tw_trace_number(tw_value_get(fields, pid), &side->pid) &&
           tw_trace_number(tw_value_get(fields, priority), &side->priority);
}

static void write_switch(struct writer *writer, uint64_t cpu, int64_t time,
                         const struct side *previous, int64_t state, const struct side *next)
{
    struct tw_buffer *out = &writer->packet;
    size_t record, payload;

    writer_open(writer, PACKET_FTRACE_EVENTS);
    tw_proto_add_number(out, BUNDLE_CPU, cpu);
    record = tw_proto_open(out, BUNDLE_EVENT);
    tw_proto_add_number(out, FTRACE_TIMESTAMP, time);
    tw_proto_add_number(out, FTRACE_PID, (uint32_t)previous->pid);
    payload = tw_proto_open(out, FTRACE_SCHED_SWITCH);
    tw_proto_add_text(out, SWITCH_PREV_COMM, previous->comm, previous->comm_length);
    tw_proto_add_number(out, SWITCH_PREV_PID, (int32_t)previous->pid);
    tw_proto_add_number(out, SWITCH_PREV_PRIO, (int32_t)previous->priority);
    tw_proto_add_number(out, SWITCH_PREV_STATE, state);
    tw_proto_add_text(out, SWITCH_NEXT_COMM, next->comm, next->comm_length);
    tw_proto_add_number(out, SWITCH_NEXT_PID, (int32_t)next->pid);
    tw_proto_add_number(out, SWITCH_NEXT_PRIO, (int32_t)next->priority);
    tw_proto_close(out, payload);
    tw_proto_close(out, record);
    writer_close(writer);
}

/*
 * After loss, or in a capture of some tasks only, a task may leave a CPU that it was never seen to
 * get. Perfetto takes that for an error and lets the earlier task run for ever. Nobody knows who
 * ran in between, so that span is given to the idle task, which is drawn blank.
 */
static void blank_gap(struct writer *writer, uint64_t number, const struct cpu *cpu, int64_t time,
                      const struct side *leaving)
{
    const struct side idle = {"swapper", strlen("swapper"), 0, IDLE_PRIORITY};

    if (cpu->task.pid != 0)
        write_switch(writer, number, cpu->time, &cpu->task, STATE_SLEEPING, &idle);
    if (leaving->pid != 0)
        write_switch(writer, number, time, &idle, 0, leaving);
}

void scheduling_finish(struct scheduling *scheduling)
{
    free(scheduling->cpus);
}

int scheduling_add_switch(struct scheduling *scheduling, struct writer *writer,
                          const struct tw_message *event, int64_t time)
{
    const struct tw_value *fields = tw_message_get(event, TW_FIELD_FIELDS);
    struct side previous, next;
    struct cpu *cpu;
    uint64_t number;
    int64_t state;

    if (tw_value_uint(tw_message_get(event, TW_FIELD_CPU), &number) != TW_OK ||
        number >= CPU_LIMIT ||
        !read_side(&previous, fields, "prev_comm", "prev_pid", "prev_prio") ||
        !read_side(&next, fields, "next_comm", "next_pid", "next_prio") ||
        !read_state(tw_value_get(fields, "prev_state"), &state))
        return -EINVAL;
    if (!scheduling->cpus)
        scheduling->cpus = calloc(CPU_LIMIT, sizeof(*scheduling->cpus));
    if (!scheduling->cpus) {
        writer->failed = true;
        return -ENOMEM;
    }
    cpu = &scheduling->cpus[number];
    if (cpu->task.comm && cpu->task.pid != previous.pid) {
        blank_gap(writer, number, cpu, time, &previous);
        if (!scheduling->has_gap)
            scheduling->gap_time = time;
        scheduling->has_gap = true;
    }
    write_switch(writer, number, time, &previous, state, &next);

    cpu->time = time;
    cpu->task = next;
    cpu->task.comm = cpu->comm;
    cpu->task.comm_length = MIN(next.comm_length, sizeof(cpu->comm));
    memcpy(cpu->comm, next.comm, cpu->task.comm_length);
    return 0;
}
