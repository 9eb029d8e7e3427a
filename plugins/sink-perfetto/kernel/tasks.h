/* The tracks that one source's trace events are drawn on, and the slices that are open on them. */
#ifndef PERFETTO_TASKS_H
#define PERFETTO_TASKS_H

#include "kernel/async.h"
#include "kernel/scheduling.h"
#include "trace/nest.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

/* Pairs of one level never overlap on one CPU or, for system calls, in one thread. */
enum pair_level { PAIR_HARD, PAIR_SOFT, PAIR_TASKLET, PAIR_SYSCALL };

/* A system call or an interrupt that has been entered. */
struct pair {
    /* A system call may be traced both as sys_enter and as sys_enter_NAME. Others use the second.
     */
    const struct tw_message *entries[2];
    int64_t times[2];
    bool expects_second_exit;
    uint64_t losses;     /* how many the source had had by then */
    uint64_t task_track; /* that of the entry's thread */
    uint64_t track;      /* 0 until it is first used */
    int64_t reached;     /* nothing more is drawn before this */
};

/* Drops the entries. The pair can then be used again. */
void pair_finish(struct pair *pair);

/*
 * A thread, or a CPU where no thread is known. A marker begins inside the write that makes it and
 * ends in another, so markers and functions cannot share a track.
 */
struct task {
    uint64_t track;
    struct nest markers;
    struct nest functions;
    struct pair syscall;
};

/* All zeros but `writer` is empty. */
struct tasks {
    struct writer *writer;
    struct tw_idmap by_key;
    struct tw_idmap processes;  /* the track of each pid */
    struct tw_idmap counters;   /* the track of each hash of a pid and a name */
    struct tw_idmap interrupts; /* owns the pair of each CPU and level */
    uint64_t interrupts_track;
    uint64_t losses;
    struct tw_builder *builder; /* NULL until it is needed */
    struct async async;
    size_t sweep_at;
    struct scheduling scheduling;
};

void tasks_finish(struct tasks *tasks);

/* An event's task, until the next call; NULL without memory. `tgid` is a hint, 0 for none. */
struct task *tasks_get(struct tasks *tasks, const struct tw_message *event, int32_t tgid);

/* The pair of a CPU's interrupts at that level; NULL if that cannot be a CPU, or without memory. */
struct pair *tasks_interrupt(struct tasks *tasks, int64_t cpu, enum pair_level level);

/* Draws an event as an instant with its fields, under its own name if `name` is NULL. */
void tasks_draw_instant(struct tasks *tasks, uint64_t track, const struct tw_message *event,
                        const char *name, size_t length, int64_t time);

/* The track of a process; 0 for a pid that is none. */
uint64_t tasks_process(struct tasks *tasks, int32_t pid);

/* The track of a process's counter. */
uint64_t tasks_counter(struct tasks *tasks, int32_t pid, const char *name, size_t length);

/* Closes every open slice, saying why. */
void tasks_end_slices(struct tasks *tasks, int64_t time, const char *why);

#endif
