/* Each task's time off the CPU, by the kernel's stack where it left. */
#ifndef FLAME_OFF_CPU_H
#define FLAME_OFF_CPU_H

#include "answers/delay/delay.h"
#include "stacks.h"

struct off_cpu {
    struct delay delay;
    struct stacks kernel;  /* without tasks or weights */
    struct tw_idmap times; /* by task and kernel stack */
};

void off_cpu_init(struct off_cpu *off_cpu);
void off_cpu_finish(struct off_cpu *off_cpu);

/* Call it once `delay` has had every message. Returns 0 or -ENOMEM. */
int off_cpu_fold(struct off_cpu *off_cpu, struct stacks *stacks);

#endif
