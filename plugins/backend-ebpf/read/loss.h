/* Reports what the programs could not put in the ring, and ends the processes whose exits it was.
 */
#ifndef EBPF_LOSS_H
#define EBPF_LOSS_H

#include "read/reader.h"

/* What has been reported so far. All zeros to begin with. */
struct loss {
    uint64_t lost[LOST_KINDS]; /* the exits include those that were sent late instead */
    uint64_t skipped_hooks;
    uint64_t skipped_touch_hooks;
};

/* Reports the records that found the ring full. This is cheap. */
void loss_report_overflow(struct loss *loss, struct reader *reader);

/* Reports the hooks that the kernel skipped. This makes a system call for each program. */
void loss_report_skipped_hooks(struct loss *loss, struct reader *reader);

/* 0 if the process runs; -ESRCH if it has ended, reaped or not; else a negative errno. */
int process_check(pid_t pid);

#endif
