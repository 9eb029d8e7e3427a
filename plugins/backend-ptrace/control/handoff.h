/*
 * Processes that were detached and stopped for a debugger: running the on-hit command on them, and
 * seeing that none stays stopped once nobody wants it.
 *
 * gdb meets two stops when it attaches to a stopped process: that one, and the SIGSTOP that
 * attaching sends. If the first has another signal, such as SIGTSTP, gdb knows that its SIGSTOP is
 * still to come and swallows it. As soon as it has attached, a SIGCONT from here ends the stop,
 * which new threads would otherwise join, and a new SIGSTOP cancels that SIGCONT before gdb can see
 * it.
 *
 * Where only SIGSTOP can stop the process, the SIGCONT has to stay, and is blocked instead.
 */
#ifndef PTRACE_HANDOFF_H
#define PTRACE_HANDOFF_H

#include "model/state.h"

/* Sends the signals that will stop the process. It is for the first thread to be detached. */
void handoff_prepare(struct tracer *tracer, struct thread *thread);
/* Watches over a process that was just detached with those signals on their way. */
void handoff_begin(struct tracer *tracer, struct process *process);
/* Whether `pid`, which ended, was an on-hit command. */
bool handoff_hook_ended(struct tracer *tracer, pid_t pid, int status);
/* Whether an on-hit command is running or about to. */
bool handoff_hook_busy(const struct tracer *tracer);
/* Signals that one, or all for 0. Returns how many there were. */
size_t handoff_signal(struct tracer *tracer, pid_t pid, int signal_number);
/* Whether the status file just read shows a signal waiting that asks its process to end. */
bool status_has_termination_pending(const struct procfs *procfs);
void handoff_tick(struct tracer *tracer);
void handoff_finish(struct tracer *tracer);

#endif
