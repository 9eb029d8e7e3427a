/*
 * Making room for LeakSanitizer, which halts a process's threads by tracing them from a checker
 * that it clones with CLONE_VM | CLONE_UNTRACED.
 *
 * The checker is traced all the same, and kept at its first stop until the process is detached. At
 * the checker's exit stop the process is still waiting for it, and is seized again before it goes
 * on.
 */
#ifndef PTRACE_STEP_ASIDE_H
#define PTRACE_STEP_ASIDE_H

#include "model/state.h"

/* Starts to detach the process, whose leak checker has just been cloned. */
void aside_begin(struct tracer *tracer, struct process *process, struct process *checker);

/* Whether the checker, which is at a stop, is to be kept there for now. */
bool aside_holds_checker(struct tracer *tracer, struct process *checker);

/* The checker is ending. Returns the checked process if that could not be seized again, or NULL. */
struct process *aside_end(struct tracer *tracer, struct process *checker);

#endif
