#include "model/tasks.h"

#include <errno.h>
#include <stdlib.h>

void pending_exec_finish(struct pending_exec *exec)
{
    tw_message_unref(exec->passed);
    tw_message_unref(exec->context);
    *exec = (struct pending_exec){0};
}

void exec_search_finish(struct exec_search *search)
{
    tw_message_unref(search->context);
    search->context = NULL;
}

struct thread *tasks_thread(const struct tasks *tasks, pid_t tid)
{
    return tw_idmap_get_ptr(&tasks->threads, (uint64_t)tid);
}

struct process *tasks_process(const struct tasks *tasks, pid_t pid)
{
    return tw_idmap_get_ptr(&tasks->processes, (uint64_t)pid);
}

struct thread *tasks_next_thread(const struct tasks *tasks, size_t *cursor)
{
    return tw_idmap_next_ptr(&tasks->threads, cursor, NULL);
}

struct process *tasks_next_process(const struct tasks *tasks, size_t *cursor)
{
    return tw_idmap_next_ptr(&tasks->processes, cursor, NULL);
}

struct thread *tasks_add_thread(struct tasks *tasks, struct process *process, pid_t tid)
{
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread || tw_idmap_put_ptr(&tasks->threads, (uint64_t)tid, thread) < 0) {
        free(thread);
        return NULL;
    }
    *thread = (struct thread){.tid = tid, .process = process, .next = process->threads};
    if (thread->next)
        thread->next->previous = thread;
    process->threads = thread;
    return thread;
}

struct thread *tasks_add_process(struct tasks *tasks, struct lane *lane, pid_t pid)
{
    struct process *process = calloc(1, sizeof *process);
    if (!process || tw_idmap_put_ptr(&tasks->processes, (uint64_t)pid, process) < 0) {
        free(process);
        return NULL;
    }
    *process = (struct process){.pid = pid, .serial = ++tasks->last_serial, .lane = lane};
    struct thread *thread = tasks_add_thread(tasks, process, pid);
    if (!thread)
        tasks_remove_process(tasks, process);
    return thread;
}

void tasks_drop_touch(struct tasks *tasks, struct thread *thread)
{
    struct lane *lane = thread->process->lane;
    if (thread->touch && thread->touch->changes_names) {
        tasks->name_changes--;
        tasks->names_changed++;
    }
    if (lane->spare_touch)
        free(thread->touch);
    else
        lane->spare_touch = thread->touch;
    thread->touch = NULL;
}

struct pending_touch *tasks_spare_touch(struct lane *lane)
{
    if (!lane->spare_touch)
        lane->spare_touch = malloc(sizeof *lane->spare_touch);
    return lane->spare_touch;
}

void tasks_keep_touch(struct tasks *tasks, struct thread *thread)
{
    tasks_drop_touch(tasks, thread);
    thread->touch = thread->process->lane->spare_touch;
    thread->process->lane->spare_touch = NULL;
    tasks->name_changes += thread->touch->changes_names;
}

void thread_note_exiting(struct thread *thread)
{
    thread->process->lane->exiting += !thread->exiting;
    thread->exiting = true;
}

static void thread_destroy(struct tasks *tasks, struct thread *thread)
{
    thread->process->lane->exiting -= thread->exiting;
    tw_idmap_remove(&tasks->threads, (uint64_t)thread->tid);
    task_files_forget(&thread->process->lane->files, thread->tid);
    pending_exec_finish(&thread->exec);
    exec_search_finish(&thread->search);
    tasks_drop_touch(tasks, thread);
    free(thread);
}

void tasks_remove_thread(struct tasks *tasks, struct thread *thread)
{
    if (thread->previous)
        thread->previous->next = thread->next;
    else
        thread->process->threads = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    thread_destroy(tasks, thread);
}

static void process_destroy(struct tasks *tasks, struct process *process)
{
    for (struct thread *thread = process->threads, *next; thread; thread = next) {
        next = thread->next;
        thread_destroy(tasks, thread);
    }
    anchor_finish(&process->anchor);
    free(process);
}

void tasks_remove_process(struct tasks *tasks, struct process *process)
{
    tw_idmap_remove(&tasks->processes, (uint64_t)process->pid);
    process_destroy(tasks, process);
}

int tasks_make_leader(struct tasks *tasks, struct thread *thread)
{
    if (tw_idmap_put_ptr(&tasks->threads, (uint64_t)thread->process->pid, thread) < 0)
        return -ENOMEM;
    tw_idmap_remove(&tasks->threads, (uint64_t)thread->tid);
    task_files_forget(&thread->process->lane->files, thread->tid);
    thread->tid = thread->process->pid;
    return 0;
}

void tasks_finish(struct tasks *tasks)
{
    size_t cursor = 0;
    for (struct process *process; (process = tasks_next_process(tasks, &cursor));)
        process_destroy(tasks, process);
    tw_idmap_finish(&tasks->threads);
    tw_idmap_finish(&tasks->processes);
}
