/*
 * Resuming a thread, and letting go of a process. Only a stopped thread can be detached, so that
 * takes a while. Each of these may free a process that is departing, and its threads.
 */
#ifndef PTRACE_DETACH_H
#define PTRACE_DETACH_H

#include "model/state.h"

/* Lets a stopped thread go on, or detaches it if its process is departing. */
void thread_resume(struct tracer *tracer, struct thread *thread, int signal_number);

/* Block all the signals of a stopped thread, and give it back its own mask if they are blocked. */
void thread_hold_signals(struct thread *thread);
void thread_release_signals(struct thread *thread);

/* Detaches each thread at its next stop, and then says so. */
void detach_begin(struct tracer *tracer, struct process *process, enum departure departure);
/* Completes the departure, if the process has begun one and no thread is left to detach. */
void detach_progress(struct tracer *tracer, struct process *process);
void detach_everything(struct tracer *tracer);

/* Lets the process's leak checker go on, now that the process is detached or dead. */
void detach_release_checker(struct tracer *tracer, struct process *process);

#endif
