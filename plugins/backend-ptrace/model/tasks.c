#include "model/tasks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

struct thread *tasks_add_process(struct tasks *tasks, pid_t pid)
{
    struct process *process = calloc(1, sizeof *process);
    if (!process || tw_idmap_put_ptr(&tasks->processes, (uint64_t)pid, process) < 0) {
        free(process);
        return NULL;
    }
    *process = (struct process){.pid = pid};
    struct thread *thread = tasks_add_thread(tasks, process, pid);
    if (!thread)
        tasks_remove_process(tasks, process);
    return thread;
}

void tasks_drop_touch(struct tasks *tasks, struct thread *thread)
{
    if (!thread->touch)
        return;
    *thread->touch->link = thread->touch->next;
    if (thread->touch->next)
        thread->touch->next->link = thread->touch->link;
    if (tasks->spare_touch)
        free(thread->touch);
    else
        tasks->spare_touch = thread->touch;
    thread->touch = NULL;
}

struct pending_touch *tasks_spare_touch(struct tasks *tasks)
{
    if (!tasks->spare_touch && !(tasks->spare_touch = malloc(sizeof *tasks->spare_touch)))
        return NULL;
    struct pending_touch *touch = tasks->spare_touch;
    memset(touch, 0, offsetof(struct pending_touch, path));
    touch->path.file = touch->to.file = (struct file_name){0};
    return touch;
}

void tasks_keep_touch(struct tasks *tasks, struct thread *thread)
{
    struct pending_touch *touch = tasks->spare_touch;
    tasks->spare_touch = NULL;
    tasks_drop_touch(tasks, thread);
    touch->next = tasks->touches;
    touch->link = &tasks->touches;
    if (touch->next)
        touch->next->link = &touch->next;
    tasks->touches = thread->touch = touch;
}

static void thread_destroy(struct tasks *tasks, struct thread *thread)
{
    tw_idmap_remove(&tasks->threads, (uint64_t)thread->tid);
    task_files_forget(&tasks->files, thread->tid);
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
    open_log_release(process->log, process);
    anchor_finish(&process->anchor);
    TW_ARRAY_FINISH(&process->connecting);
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
    task_files_forget(&tasks->files, thread->tid);
    thread->tid = thread->process->pid;
    return 0;
}

void tasks_finish(struct tasks *tasks)
{
    size_t cursor = 0;
    for (struct process *process; (process = tasks_next_process(tasks, &cursor));)
        process_destroy(tasks, process);
    task_files_finish(&tasks->files);
    free(tasks->spare_touch);
    tw_idmap_finish(&tasks->threads);
    tw_idmap_finish(&tasks->processes);
}
