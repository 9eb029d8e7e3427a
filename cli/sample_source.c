#include "sample_source.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOT_PID 1000
#define HOSTILE  "two\nlines \x1b[31m \xff\xfe 'quoted' \"too\" \\ \0 end"

/* Each sample is sent whole, and then again with its values damaged in each of these ways. */
enum flaw {
    WHOLE,
    PARTIAL,
    REDACTED,
    UNREADABLE,
    NOT_COLLECTED,
    MISSING,
    WRONG_TYPE,
    NOT_TEXT,
    FLAWS
};

struct sampler {
    struct tw_host *host;
    struct tw_builder *builder;
    enum flaw flaw;
    bool damages_leaves; /* rather than whole fields */
    int64_t time_ns;
    int32_t pid;
    int error;
};

static void damage(const struct sampler *sampler, const char *key, const struct tw_value *value)
{
    struct tw_builder *builder = sampler->builder;
    bool is_bytes = tw_value_type(value) == TW_TYPE_BYTES;

    if (sampler->damages_leaves && tw_value_count(value)) {
        (tw_value_type(value) == TW_TYPE_MAP ? tw_build_map : tw_build_list)(builder, key);
        for (const struct tw_value *item = tw_value_first(value); item; item = tw_value_next(item))
            damage(sampler, tw_value_key(item, NULL), item);
        tw_build_close(builder);
    } else if (sampler->flaw == PARTIAL) {
        tw_build_copy(builder, key, value);
        tw_build_mark(builder, TW_PARTIAL, "cut short");
    } else if (sampler->flaw == REDACTED) {
        tw_build_string(builder, key, "NAME=");
        tw_build_mark(builder, TW_REDACTED, NULL);
    } else if (sampler->flaw == UNREADABLE) {
        tw_build_error(builder, key, "EFAULT");
    } else if (sampler->flaw == NOT_COLLECTED) {
        tw_build_null(builder, key);
        tw_build_mark(builder, TW_ABSENT, "not asked for");
    } else if (sampler->flaw == WRONG_TYPE && is_bytes) {
        tw_build_uint(builder, key, UINT64_MAX);
    } else if (sampler->flaw == WRONG_TYPE || (sampler->flaw == NOT_TEXT && is_bytes)) {
        tw_build_bytes(builder, key, HOSTILE, sizeof(HOSTILE) - 1);
    } else if (sampler->flaw != MISSING) {
        tw_build_copy(builder, key, value);
    }
}

/* Sends the message that is being built, with the current flaw. */
static void send(struct sampler *sampler)
{
    struct tw_message *whole = tw_build_finish(sampler->builder);

    if (!whole) {
        sampler->error = -errno;
        return;
    }
    tw_build_begin(sampler->builder, tw_message_class(whole), tw_message_kind(whole));
    if (sampler->flaw != MISSING || sampler->damages_leaves) {
        tw_build_time(sampler->builder, sampler->time_ns += 1000000);
        tw_build_pid(sampler->builder, sampler->pid);
    }
    /* As part of a recording, a fatal message reaches the sinks but does not fail the run. */
    if (tw_message_class(whole) == TW_CLASS_FATAL)
        tw_build_recorded(sampler->builder, 0, 0);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(whole)); field;
         field = tw_value_next(field))
        damage(sampler, tw_value_key(field, NULL), field);
    tw_message_unref(whole);
    tw_source_send(sampler->host, tw_build_finish(sampler->builder));
}

/* A list of the words of the text. */
static void add_words(struct tw_builder *builder, const char *key, const char *text)
{
    tw_build_list(builder, key);
    for (size_t length; *text; text += length + (text[length] == ' ')) {
        length = strcspn(text, " ");
        tw_build_bytes(builder, NULL, text, length);
    }
    tw_build_close(builder);
}

/* Fields from "key=value key=value". A value of digits is a number. */
static void add_fields(struct tw_builder *builder, const char *text)
{
    char key[32], value[64];

    for (int used; sscanf(text, " %31[^=]=%63s%n", key, value, &used) == 2; text += used) {
        char *end;
        long long number = strtoll(value, &end, 10);

        if (*end)
            tw_build_string(builder, key, value);
        else
            tw_build_int(builder, key, number);
    }
}

static void add_map(struct tw_builder *builder, const char *key, const char *fields)
{
    tw_build_map(builder, key);
    add_fields(builder, fields);
    tw_build_close(builder);
}

static void add_list_of_one(struct tw_builder *builder, const char *key, const char *fields)
{
    tw_build_list(builder, key);
    add_map(builder, NULL, fields);
    tw_build_close(builder);
}

static void begin(struct sampler *sampler, int message_class, const char *kind, const char *fields)
{
    tw_build_begin(sampler->builder, message_class, kind);
    add_fields(sampler->builder, fields);
}

static void send_flat(struct sampler *sampler, int message_class, const char *kind,
                      const char *fields)
{
    begin(sampler, message_class, kind, fields);
    send(sampler);
}

static void add_surroundings(struct tw_builder *builder, const char *env)
{
    tw_build_string(builder, TW_FIELD_CWD, "/src");
    add_words(builder, TW_FIELD_ENV, env);
    add_list_of_one(builder, TW_FIELD_FDS,
                    "fd=3 path=/src/log flags=1 offset=0 inode=7 mount_id=1");
}

static void send_exec(struct sampler *sampler, const char *fields, const char *argv)
{
    struct tw_builder *builder = sampler->builder;

    begin(sampler, TW_CLASS_EVENT, TW_EVENT_EXEC, fields);
    tw_build_int(builder, TW_FIELD_TID, sampler->pid);
    add_words(builder, TW_FIELD_ARGV, argv);
    add_surroundings(builder, "PATH=/usr/bin A=1 A=2 -i NOEQUALS");
    tw_build_map(builder, TW_FIELD_CRED);
    add_fields(builder, "uid=1 euid=1 suid=1 fsuid=1 gid=1 egid=1 sgid=1 fsgid=1");
    add_words(builder, "groups", "");
    tw_build_close(builder);
    add_list_of_one(builder, TW_FIELD_INTERPRETERS, "path=/bin/sh arg=-e");
    add_list_of_one(builder, TW_FIELD_RESPONSE_FILES, "path=flags content=-O2");
    add_fields(builder, "ppid=1000 cgroup=/ loginuid=1 tty=pts/0 from_a_later_release=1");
    send(sampler);
}

static void send_exit(struct sampler *sampler, const char *ending)
{
    begin(sampler, TW_CLASS_STATE, TW_STATE_EXIT, ending);
    add_map(sampler->builder, TW_FIELD_USAGE, "user_ns=500000 system_ns=250000 max_rss_kb=2048");
    send(sampler);
}

static void send_touches(struct sampler *sampler)
{
    static const char *const files[] = {
        "by=0 op=read path=/usr/bin/cc real=/usr/bin/gcc mtime_ns=1600000000000000000",
        "by=0 op=missing path=/usr/local/include/a.h",
        "by=0 op=write path=/tmp/a.s fd=1",
        "by=0 op=rename path=/tmp/a.s to=/src/a.s to_mtime_ns=1600000000000000000",
        "by=0 op=list path=/src file_type=directory",
    };

    for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++)
        send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_FILE, files[i]);
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_NETWORK,
              "by=0 op=connect address=192.0.2.1 port=443 protocol=tcp result=-115");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_NETWORK, "by=0 op=bind path=/tmp/socket result=0");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_STDERR, "by=0 text=a.c:1:error size=11");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_STDOUT, "by=0 text=done size=4");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_WAITING, "by=0 on=lock path=/src/lock holder=1000");
    send_flat(sampler, TW_CLASS_STREAM, TW_STREAM_LOSS, "count=2 reason=sample lost_kind=file");
}

static void send_process(struct sampler *sampler)
{
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD, "ppid=1000 comm=make");
    send_exec(sampler, "syscall=execve result=-2 comm=make filename=/bin/cc", "cc -c a.c @flags");
    send_exec(sampler, "syscall=execve result=0 comm=make filename=/usr/bin/cc exe=/usr/bin/gcc",
              "cc -c a.c @flags");
    send_flat(sampler, TW_CLASS_STATE, TW_STATE_BREAKPOINT_HIT,
              "breakpoint=1 stop=sysexit filename=/usr/bin/cc");
    send_flat(sampler, TW_CLASS_STATE, TW_STATE_RESUMED, "request=1");
    send_touches(sampler);
    send_exec(sampler,
              "syscall=execveat dirfd=3 flags=4096 result=0 comm=cc filename=as exe=/usr/bin/as",
              "as  a.s");
    send_exit(sampler, sampler->damages_leaves ? "signal=9" : "exit_code=1");
}

static void send_trace_event(struct sampler *sampler, const char *header, const char *fields)
{
    begin(sampler, TW_CLASS_EVENT, TW_EVENT_TRACE, header);
    add_fields(sampler->builder, "cpu=0 comm=cc flags=d..2. context=nopreempt");
    add_map(sampler->builder, TW_FIELD_FIELDS, fields);
    add_words(sampler->builder, TW_FIELD_SYMBOLIC, "prev_state");
    add_words(sampler->builder, TW_FIELD_UNKNOWN, "");
    add_words(sampler->builder, TW_FIELD_MISSING, "next_prio");
    send(sampler);
}

static void send_others(struct sampler *sampler)
{
    send_trace_event(
        sampler, "system=sched name=sched_switch",
        "prev_comm=cc prev_pid=1001 prev_prio=120 prev_state=S next_comm=make next_pid=1000");
    send_trace_event(sampler, "system=ftrace name=funcgraph_entry", "func=schedule depth=0");
    send_trace_event(sampler, "system=ftrace name=funcgraph_exit", "func=schedule depth=0");
    send_trace_event(sampler, "system=ftrace name=print", "buf=C|1000|jobs|2");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_TRACE_FORMAT,
              "system=ftrace name=print format_id=5");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_INFO, "message=sample");
    send_flat(sampler, TW_CLASS_STATE, TW_STATE_BREAKPOINT_SET,
              "breakpoint=1 spec=sysexit:in-filename:cc");
    send_flat(sampler, TW_CLASS_STATE, TW_STATE_BREAKPOINT_REMOVED, "breakpoint=1 request=2");
    send_flat(sampler, TW_CLASS_STATE, TW_STATE_DETACHED, "request=3");
    send_flat(sampler, TW_CLASS_STATE, TW_STATE_TERMINATED, "request=4");
    send_flat(sampler, TW_CLASS_STATE, TW_REQUEST_RESUME TW_STATE_ERROR_SUFFIX,
              "request=5 message=sample");
    send_flat(sampler, TW_CLASS_STATE, TW_REQUEST_DETACH TW_STATE_ERROR_SUFFIX,
              "request=6 message=sample");
    send_flat(sampler, TW_CLASS_STATE, TW_STATE_WAITING_REPORTED, "request=7");
    send_flat(sampler, TW_CLASS_STREAM, TW_STREAM_START, "gap_ns=5000000000 interval_ns=1000000");
    send_flat(sampler, TW_CLASS_STREAM, TW_STREAM_HEARTBEAT, "events=9 lost=2 interval_ns=1000000");
    send_flat(sampler, TW_CLASS_STREAM, TW_STREAM_STOP, "events=9 lost=2 reason=signal");
    send_flat(sampler, TW_CLASS_STREAM, TW_STREAM_LOSS, "count=3 reason=sample cpu=0");
}

static void send_unknown(struct sampler *sampler)
{
    static const int classes[] = {TW_CLASS_EVENT, TW_CLASS_STATE, TW_CLASS_STREAM, 200};
    struct tw_builder *builder = sampler->builder;

    for (size_t i = 0; i < sizeof(classes) / sizeof(*classes); i++) {
        tw_build_begin(builder, classes[i], "from-a-later-release");
        tw_build_null(builder, "null");
        tw_build_bool(builder, "bool", 1);
        tw_build_int(builder, "smallest", INT64_MIN);
        tw_build_uint(builder, "largest", UINT64_MAX);
        tw_build_real(builder, "real", 0.5);
        for (int depth = 1; depth < TW_MAX_DEPTH; depth++)
            tw_build_list(builder, "deepest");
        for (int depth = 1; depth < TW_MAX_DEPTH; depth++)
            tw_build_close(builder);
        send(sampler);
    }
}

static void send_all(struct sampler *sampler)
{
    begin(sampler, TW_CLASS_STREAM, TW_STREAM_SOURCE,
          "clock=monotonic wall_offset_ns=1700000000000000000");
    add_surroundings(sampler->builder, "PATH=/usr/bin");
    add_words(sampler->builder, TW_FIELD_COLLECTED, "file network stderr stdout");
    send(sampler);
    begin(sampler, TW_CLASS_EVENT, TW_EVENT_TRACEE_SPAWN, "");
    add_words(sampler->builder, TW_FIELD_ARGV, "make");
    send(sampler);
    send_exec(sampler, "syscall=execve result=0 comm=sh filename=/usr/bin/make exe=/usr/bin/make",
              "make");

    for (int variant = 0; variant < 2 * FLAWS; variant++) {
        sampler->flaw = variant / 2;
        sampler->damages_leaves = variant % 2;
        sampler->pid++;
        send_process(sampler);
        send_others(sampler);
    }
    sampler->flaw = WHOLE;
    sampler->pid = ROOT_PID;
    send_unknown(sampler);
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_WARNING, "message=sample");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_ERROR, "message=sample");
    send_exit(sampler, "exit_code=2");
    send_flat(sampler, TW_CLASS_EVENT, TW_EVENT_TRACEE_EXIT, "exit_code=2");
    send_flat(sampler, TW_CLASS_FATAL, TW_FATAL, "message=sample");
}

static int run(void *instance)
{
    struct sampler sampler = {.host = instance, .builder = tw_builder_create(), .pid = ROOT_PID};

    if (!sampler.builder)
        return -ENOMEM;
    send_all(&sampler);
    tw_builder_destroy(sampler.builder);
    return sampler.error;
}

const struct tw_plugin sample_source = {
    TW_PLUGIN_HEAD(BACKEND),
    .name = "sample",
    .run = run,
};
