#include "lanes.h"

#include "control/detach.h"
#include "control/transfer.h"
#include "emit/notices.h"
#include "events/exits.h"
#include "events/forks.h"
#include "stops.h"

#include <tracewire/sdk/exec/collected.h>

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* A move costs a thread and several stops, which is not worth it for a program that makes few. */
#define WAITS_BEFORE_MOVE   64
#define STOPS_BEFORE_FOLLOW 16
/* After a task has had no stop at its turn, this many are taken in the kernel's order. */
#define STOPS_BEFORE_TURN 8
/* A lane whose tasks are asleep still counts. */
#define LANES_PER_PROCESSOR  4
#define DESCRIPTORS_PER_LANE 32
#define STACK_SIZE           (1U << 20)
#define CALL_AGAIN           (2 * TW_MILLISECOND)

int lanes_init(struct tracer *tracer)
{
    struct lane *first = lane_create_first(&tracer->procfs);
    if (!first)
        return -ENOMEM;
    pthread_mutex_init(&tracer->lock, NULL);
    tracer_lock(tracer, first);
    tracer->lanes = first;

    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    rlim_t most = LANES_PER_PROCESSOR * (rlim_t)(CPU_COUNT(&first->waiter.allowed) - 1);
    if (most > descriptors.rlim_cur / DESCRIPTORS_PER_LANE)
        most = descriptors.rlim_cur / DESCRIPTORS_PER_LANE;
    tracer->spare_lanes = tracer->settings.collected & TW_COLLECTED_FILE ? (unsigned)most : 0;
    return 0;
}

static void disown_processes(struct tracer *tracer, const struct lane *lane)
{
    size_t cursor = 0;
    for (struct process *process; (process = tasks_next_process(&tracer->tasks, &cursor));)
        if (process->lane == lane)
            process->lane = tracer->lanes;
}

static void follow(struct tracer *tracer, struct lane *lane)
{
    tracer_lock(tracer, lane);
    while (!tracer->lanes_must_end && lanes_serve(tracer) != -ECHILD) {
        if (lane->called) {
            lane->called = false;
            forks_tick(tracer);
            detach_catch_up(tracer);
        }
        if (tracer->error && !tracer->stopping)
            tracer_tick_by(tracer, tracer->now);
    }
    forks_finish(tracer);
    disown_processes(tracer, lane);
    lane->ended = true;
    tracer->spare_lanes++;
    if (tracer->root.ended || tracer->stopping) /* the first lane may be waiting just for this */
        tracer_tick_by(tracer, tracer->now);
    tracer_unlock(tracer);
}

struct start {
    struct tracer *tracer;
    struct lane *lane;
    pid_t pid;
    int error;
    sem_t seized;
};

static void *lane_main(void *argument)
{
    struct start *start = argument;
    struct tracer *tracer = start->tracer;
    struct lane *lane = start->lane;
    start->error = transfer_seize(tracer, start->pid);
    sem_post(&start->seized);
    follow(tracer, lane);
    return NULL;
}

/* Whether the lane's thread runs. It has then tried to seize the process. */
static bool launch(struct start *start)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sem_init(&start->seized, 0, 0);
    bool runs = pthread_create(&start->lane->id, &attributes, lane_main, start) == 0;
    while (runs && sem_wait(&start->seized) < 0)
        continue;
    sem_destroy(&start->seized);
    pthread_attr_destroy(&attributes);
    return runs;
}

/* With its signals blocked, only SIGKILL can have ended it. Alive, it would sleep for ever. */
static void give_up(struct tracer *tracer, struct thread *thread, int error)
{
    char program[PATH_MAX];
    int task = procfs_open_task(&tracer->procfs, thread->tid, thread->tid);
    if (error != -ESRCH && task >= 0 && (read_link(task, "exe", program) || errno == EACCES)) {
        notice_warn(tracer, thread->tid,
                    "killed, because another of the tracer's threads could not take it over: %s",
                    strerror(-error));
        kill(thread->tid, SIGKILL);
    }
    procfs_close_task(task);
    exits_process_gone(tracer, thread->process, W_EXITCODE(0, SIGKILL), NULL);
}

/* Whether the thread has left its stop. It comes to the same one again in its new lane. */
static bool move_to_new_lane(struct tracer *tracer, struct thread *thread)
{
    struct process *process = thread->process;
    struct start start = {tracer, lane_create_other(tracer->lanes), .pid = process->pid};
    if (!start.lane || !transfer_release(tracer, thread)) {
        if (start.lane)
            lane_destroy(start.lane);
        return false;
    }
    if (launch(&start)) {
        task_files_forget(&process->lane->files, thread->tid);
        process->lane = start.lane;
        start.lane->last_caller = thread->tid;
        start.lane->next = tracer->lanes->next;
        tracer->lanes->next = start.lane;
        tracer->spare_lanes--;
    } else {
        lane_destroy(start.lane);
        tracer->spare_lanes = 0;
        start.error = transfer_seize(tracer, process->pid);
    }
    if (start.error)
        give_up(tracer, thread, start.error);
    return true;
}

/* Moves a process that has often had to wait for another task, or for the first lane to wake. */
static bool makes_way(struct tracer *tracer, const struct stop *stop)
{
    struct lane *lane = tracer->lane;
    if (status_event(stop->status) != PTRACE_EVENT_SECCOMP)
        return false;
    bool has_waited = stop->tid != lane->last_caller || waiter_rests(&lane->waiter, tracer->now);
    lane->last_caller = stop->tid;
    struct thread *thread = has_waited ? tasks_thread(&tracer->tasks, stop->tid) : NULL;
    return thread && ++thread->waits % WAITS_BEFORE_MOVE == 0 && tracer->spare_lanes &&
           move_to_new_lane(tracer, thread);
}

/* The stat file of the task that the lane is to join on its processor; -1 if it stays put. */
static int task_to_follow(struct tracer *tracer)
{
    struct lane *lane = tracer->lane;
    if (lane == tracer->lanes || lane->stops++ % STOPS_BEFORE_FOLLOW)
        return -1;
    const struct thread *thread = tasks_thread(&tracer->tasks, lane->last_caller);
    return thread && thread->process->lane == lane ? tracer_file(tracer, thread, TASK_STAT) : -1;
}

/*
 * Reaping a process lets its parent see that it has ended. The parent may be in another lane, and
 * what it does next must come later in the trace. So a stop that may be an end is taken under the
 * lock.
 */
static int next_stop(struct tracer *tracer, struct stop *stop)
{
    bool peek = tracer->lanes->next && tracer->lane->exiting;
    int stat_file = task_to_follow(tracer);
    struct lane *lane = tracer_unlock(tracer);
    if (stat_file >= 0)
        waiter_follow(&lane->waiter, stat_file);
    int error = waiter_next(&lane->waiter, stop, peek);
    tracer_lock(tracer, lane);
    return peek && !error ? waiter_take(stop) : error;
}

/*
 * Of the tasks that have stopped, the kernel reports the newest, so a few busy ones could keep an
 * older one waiting for ever. The lane therefore also goes round the tasks, asking for each by id.
 */
static bool take_in_turn(struct tracer *tracer, struct stop *stop)
{
    struct lane *lane = tracer->lane;
    if (lane->stops_before_turn) {
        lane->stops_before_turn--;
        return false;
    }
    const struct thread *thread = tasks_next_thread(&tracer->tasks, &lane->turn);
    if (!thread) {
        lane->turn = 0;
    } else if (thread->process->lane == lane) {
        stop->tid = thread->tid;
        if (waiter_take(stop) == 0)
            return true;
    }
    lane->stops_before_turn = STOPS_BEFORE_TURN;
    return false;
}

int lanes_serve(struct tracer *tracer)
{
    struct stop stop;
    bool taken = forks_take_claimed(tracer, &stop) || take_in_turn(tracer, &stop);
    int error = taken ? 0 : next_stop(tracer, &stop);
    tracer->now = tw_clock_now();
    if (!error && !makes_way(tracer, &stop))
        stops_dispatch(tracer, &stop);
    return error;
}

/* A signal that comes just before the lane's wait is lost, so it is sent until the lane answers. */
void lanes_tick(struct tracer *tracer)
{
    for (struct lane **link = &tracer->lanes->next, *lane; (lane = *link);) {
        if (lane->ended) {
            *link = lane->next;
            pthread_join(lane->id, NULL);
            lane_destroy(lane);
            continue;
        }
        int64_t due = forks_due(lane);
        lane->called |= due <= tracer->now || tracer->lanes_must_end;
        if (lane->called)
            pthread_kill(lane->id, SIGURG);
        tracer_tick_by(tracer, lane->called ? tracer->now + CALL_AGAIN : due);
        link = &lane->next;
    }
}

void lanes_join(struct tracer *tracer)
{
    tracer->lanes_must_end = true;
    for (lanes_tick(tracer); tracer->lanes->next; lanes_tick(tracer))
        tracer_sleep(tracer, CALL_AGAIN);
}

void lanes_finish(struct tracer *tracer)
{
    lane_destroy(tracer_unlock(tracer));
    pthread_mutex_destroy(&tracer->lock);
}
