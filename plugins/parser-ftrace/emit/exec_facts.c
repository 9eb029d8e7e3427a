#include "emit/exec_facts.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/idmap.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/queue.h>

/* A chain of undecided tasks is cut at this length, which bounds every walk along one. */
#define MAX_UNDECIDED_DEPTH 32
#define COMM_SIZE           64

enum task_kind { TASK_UNDECIDED, TASK_PROCESS, TASK_THREAD };

struct moment {
    enum trace_clock clock;
    uint64_t time;
};

struct task {
    int32_t pid;
    int32_t ppid; /* of a process; -1 if its fork was not seen */
    enum task_kind kind;
    unsigned depth;
    bool awaits_fork;   /* task_newtask made it, and sched_process_fork will say the same */
    bool exited;        /* of a process: its leader has, but other threads may be left */
    bool has_threads;   /* and the kernel said that some are */
    struct moment when; /* of its fork, and then of its exit */
    char comm[COMM_SIZE];
    struct task *owner; /* what made an undecided task; a thread's process, as far as is known */
    TAILQ_HEAD(, task) owned;
    TAILQ_ENTRY(task) siblings;
};

struct exec_facts {
    struct tw_host *host;
    struct tw_builder *builder;
    struct pack *pack;
    struct tw_idmap tasks;
    int32_t last_leader;            /* the latest to exit before its threads */
    uint64_t instances[FACT_KINDS]; /* a hash of the one instance that each fact is taken from */
    int error;                      /* the first */
};

static struct moment moment_of(const struct trace_header *header)
{
    return (struct moment){header->clock, header->time};
}

static void fact_begin(struct exec_facts *facts, int message_class, const char *kind, int32_t pid,
                       struct moment when)
{
    pack_send(facts->pack);
    tw_build_begin(facts->builder, message_class, kind);
    tw_build_pid(facts->builder, pid);
    if (when.clock == TRACE_CLOCK_NS)
        tw_build_time(facts->builder, (int64_t)when.time);
    else if (when.clock == TRACE_CLOCK_TICKS)
        tw_build_uint(facts->builder, TW_FIELD_TICKS, when.time);
}

static void fact_send(struct exec_facts *facts)
{
    int result = tw_source_send(facts->host, tw_build_finish(facts->builder));

    if (result < 0 && facts->error == 0)
        facts->error = result;
}

static struct task *task_find(const struct exec_facts *facts, int32_t pid)
{
    return tw_idmap_get_ptr(&facts->tasks, (uint64_t)pid);
}

/* A task that is first seen in any way but its fork is taken for a process. NULL without memory. */
static struct task *task_get(struct exec_facts *facts, int32_t pid)
{
    struct task *task = task_find(facts, pid);

    if (task)
        return task;
    task = calloc(1, sizeof(*task));
    if (!task || tw_idmap_put_ptr(&facts->tasks, (uint64_t)pid, task) < 0) {
        free(task);
        facts->error = -ENOMEM;
        return NULL;
    }
    task->pid = pid;
    task->ppid = -1;
    task->kind = TASK_PROCESS;
    TAILQ_INIT(&task->owned);
    return task;
}

static void task_set_comm(struct task *task, const struct fact_event *event)
{
    size_t length = event->length > 0 && event->length < COMM_SIZE ? (size_t)event->length : 0;

    memcpy(task->comm, event->name, length);
    task->comm[length] = '\0';
}

static void task_set_owner(struct task *task, struct task *owner)
{
    if (task->owner)
        TAILQ_REMOVE(&task->owner->owned, task, siblings);
    task->owner = owner;
    task->depth = owner ? owner->depth + 1 : 0;
    if (owner)
        TAILQ_INSERT_TAIL(&owner->owned, task, siblings);
}

/* Only for a task that owns none. */
static void task_forget(struct exec_facts *facts, struct task *task)
{
    task_set_owner(task, NULL);
    tw_idmap_remove_ptr(&facts->tasks, (uint64_t)task->pid);
    free(task);
}

/* Whatever a thread made, its process made. So a thread never owns a task. */
static void task_make_thread(struct task *task)
{
    task->kind = TASK_THREAD;
    while (!TAILQ_EMPTY(&task->owned))
        task_set_owner(TAILQ_FIRST(&task->owned), task->owner);
}

/* Sends an undecided task's fork, after those of the tasks that led to it. */
static void task_make_process(struct exec_facts *facts, struct task *task)
{
    if (task->kind != TASK_UNDECIDED)
        return;
    task_make_process(facts, task->owner);
    task->kind = TASK_PROCESS;
    task->ppid = task->owner->pid;
    task_set_owner(task, NULL);

    fact_begin(facts, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD, task->pid, task->when);
    tw_build_int(facts->builder, TW_FIELD_PPID, task->ppid);
    if (task->comm[0])
        tw_build_string(facts->builder, TW_FIELD_COMM, task->comm);
    fact_send(facts);
}

/* For a process that can have no other thread: all that it made and that lives on is a process. */
static void process_release(struct exec_facts *facts, struct task *process)
{
    struct task *next;

    for (struct task *task = TAILQ_FIRST(&process->owned); task; task = next) {
        next = TAILQ_NEXT(task, siblings);
        if (task->kind == TASK_THREAD)
            task_forget(facts, task);
        else
            task_make_process(facts, task);
    }
}

static void process_end(struct exec_facts *facts, struct task *process)
{
    process_release(facts, process);
    fact_begin(facts, TW_CLASS_STATE, TW_STATE_EXIT, process->pid, process->when);
    fact_send(facts);
    task_forget(facts, process);
}

/* Without group_dead, a process is over once its leader and all that might be its threads are. */
static void process_end_if_over(struct exec_facts *facts, int32_t pid)
{
    struct task *process = task_find(facts, pid);

    if (process && process->exited && !process->has_threads && TAILQ_EMPTY(&process->owned))
        process_end(facts, process);
}

/* Clears a pid for its next use. Its exit is sent only if one was seen. */
static void pid_reuse(struct exec_facts *facts, int32_t pid)
{
    struct task *task = task_find(facts, pid);

    if (!task)
        return;
    task_make_process(facts, task);
    process_release(facts, task);
    if (task->exited)
        process_end(facts, task);
    else
        task_forget(facts, task);
}

static void facts_learn_group(struct exec_facts *facts, int32_t pid, int32_t tgid)
{
    struct task *task = task_find(facts, pid);
    struct task *process;

    if (!task || task->kind != TASK_UNDECIDED || tgid <= 0)
        return;
    if (tgid == pid) {
        task_make_process(facts, task);
        process_end_if_over(facts, task->ppid);
        return;
    }
    task_make_thread(task);
    process = task_get(facts, tgid);
    if (process && process->kind != TASK_THREAD) {
        task_make_process(facts, process);
        task_set_owner(task, process);
    }
}

static void facts_fork(struct exec_facts *facts, const struct trace_header *header,
                       const struct fact_event *event)
{
    struct task *child = task_find(facts, event->pid);
    int32_t parent = header->pid == event->actor && header->tgid > 0 ? header->tgid : event->actor;
    struct task *owner;

    if (child && child->awaits_fork && event->fact == FACT_FORK) {
        child->awaits_fork = false;
        return;
    }
    if (parent < 0 || parent == event->pid)
        return;
    pid_reuse(facts, event->pid);
    owner = task_get(facts, parent);
    child = owner ? task_get(facts, event->pid) : NULL;
    if (!child)
        return;
    if (owner->kind == TASK_THREAD)
        owner = owner->owner;
    if (owner->depth >= MAX_UNDECIDED_DEPTH)
        task_make_process(facts, owner);
    child->kind = TASK_UNDECIDED;
    child->awaits_fork = event->fact == FACT_NEW_TASK;
    child->when = moment_of(header);
    task_set_comm(child, event);
    task_set_owner(child, owner);
    if (event->is_thread == ANSWER_YES)
        task_make_thread(child);
    else if (event->is_thread == ANSWER_NO)
        task_make_process(facts, child);
}

static void facts_exec(struct exec_facts *facts, const struct trace_header *header,
                       const struct fact_event *event)
{
    bool by_thread = event->actor >= 0 && event->actor != event->pid;
    struct task *task = by_thread ? task_find(facts, event->actor) : NULL;

    if (task && task->owner) { /* it takes over its leader's pid */
        task_make_thread(task);
        task_forget(facts, task);
    }
    task = task_find(facts, event->pid);
    if (task && (task->kind == TASK_THREAD || (task->exited && !by_thread)))
        pid_reuse(facts, event->pid);
    task = task_get(facts, event->pid);
    if (!task)
        return;
    task_make_process(facts, task);
    process_release(facts, task);
    task->exited = false;

    fact_begin(facts, TW_CLASS_EVENT, TW_EVENT_EXEC, task->pid, moment_of(header));
    tw_build_int(facts->builder, TW_FIELD_RESULT, 0);
    if (event->actor >= 0)
        tw_build_int(facts->builder, TW_FIELD_TID, event->actor);
    if (task->ppid >= 0)
        tw_build_int(facts->builder, TW_FIELD_PPID, task->ppid);
    if (event->length >= 0)
        tw_build_bytes(facts->builder, TW_FIELD_FILENAME, event->name, (size_t)event->length);
    fact_send(facts);
    process_end_if_over(facts, task->ppid);
}

/* The process of a task whose fork was not seen, if it seems to be a thread; else NULL. */
static struct task *unseen_task_process(struct exec_facts *facts, const struct trace_header *header,
                                        const struct fact_event *event)
{
    struct task *leader = task_find(facts, facts->last_leader);

    if (header->pid == event->pid && header->tgid > 0)
        return header->tgid == event->pid ? NULL : task_get(facts, header->tgid);
    if (leader && leader->exited && leader->has_threads && event->length >= 0 &&
        span_is(span_of(event->name, (size_t)event->length), leader->comm))
        return leader;
    return NULL;
}

static void facts_thread_exit(struct exec_facts *facts, struct task *process, struct moment when,
                              enum answer group_dead)
{
    if (process->kind == TASK_THREAD)
        return;
    if (group_dead == ANSWER_YES) {
        task_make_process(facts, process);
        process->when = when;
        process_end(facts, process);
    } else if (process->exited) {
        process->when = when;
        process_end_if_over(facts, process->pid);
    }
}

static void facts_exit(struct exec_facts *facts, const struct trace_header *header,
                       const struct fact_event *event)
{
    struct task *task = task_find(facts, event->pid);
    struct task *process = task ? task->owner : unseen_task_process(facts, header, event);
    int32_t ppid;

    if (task && task->kind == TASK_UNDECIDED &&
        (event->group_dead == ANSWER_NO || (process->exited && process->has_threads)))
        task_make_thread(task);
    if (task ? task->kind == TASK_THREAD : process != NULL) {
        if (task)
            task_forget(facts, task);
        facts_thread_exit(facts, process, moment_of(header), event->group_dead);
        return;
    }
    if (!task && event->group_dead == ANSWER_NO)
        return;
    task = task_get(facts, event->pid);
    if (!task)
        return;
    task_make_process(facts, task);
    ppid = task->ppid;
    task->when = moment_of(header);
    task->exited = true;
    task->has_threads = event->group_dead == ANSWER_NO;
    task_set_comm(task, event);
    if (task->has_threads)
        facts->last_leader = task->pid;
    else if (event->group_dead == ANSWER_YES || TAILQ_EMPTY(&task->owned))
        process_end(facts, task);
    process_end_if_over(facts, ppid);
}

int exec_facts_learn_group(struct exec_facts *facts, const struct trace_header *header)
{
    facts_learn_group(facts, header->pid, header->tgid);
    return facts->error;
}

int exec_facts_add(struct exec_facts *facts, const struct trace_header *header,
                   const struct fact_event *event)
{
    uint64_t instance = tw_hash_bytes(header->instance.at, span_length(header->instance)) | 1;

    if (facts->instances[event->fact] == 0)
        facts->instances[event->fact] = instance;
    if (event->pid < 0 || facts->instances[event->fact] != instance)
        return 0;
    facts_learn_group(facts, header->pid, header->tgid);
    if (event->fact == FACT_EXEC)
        facts_exec(facts, header, event);
    else if (event->fact == FACT_EXIT)
        facts_exit(facts, header, event);
    else
        facts_fork(facts, header, event);
    return facts->error;
}

static int task_compare(const void *left, const void *right)
{
    const struct task *a = *(struct task *const *)left;
    const struct task *b = *(struct task *const *)right;

    if (a->when.time != b->when.time)
        return a->when.time < b->when.time ? -1 : 1;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

int exec_facts_drain(struct exec_facts *facts)
{
    struct task **held = calloc(facts->tasks.count + 1, sizeof(struct task *));
    struct task *task;
    size_t cursor = 0;
    size_t count = 0;

    if (!held)
        return -ENOMEM;
    while ((task = tw_idmap_next_ptr(&facts->tasks, &cursor, NULL))) {
        if (task->kind == TASK_UNDECIDED || (task->exited && !task->has_threads))
            held[count++] = task;
    }
    qsort(held, count, sizeof(struct task *), task_compare);
    for (size_t i = 0; i < count; i++)
        task_make_process(facts, held[i]);
    for (size_t i = 0; i < count; i++)
        process_end_if_over(facts, held[i]->pid);
    free(held);
    return facts->error;
}

struct exec_facts *exec_facts_create(struct tw_host *host, struct tw_builder *builder,
                                     struct pack *pack)
{
    struct exec_facts *facts = calloc(1, sizeof(*facts));

    if (facts)
        *facts =
            (struct exec_facts){.host = host, .builder = builder, .pack = pack, .last_leader = -1};
    return facts;
}

void exec_facts_destroy(struct exec_facts *facts)
{
    struct task *task;
    size_t cursor = 0;

    if (!facts)
        return;
    while ((task = tw_idmap_next_ptr(&facts->tasks, &cursor, NULL)))
        free(task);
    tw_idmap_finish(&facts->tasks);
    free(facts);
}
