/* The kernel's half of the backend: the loaded programs, and the memory shared with them. */
#ifndef EBPF_PROGRAMS_H
#define EBPF_PROGRAMS_H

#include "bpf/records.h"
#include "load/hooks.h"

/* All zeros is safe to finish. */
struct programs {
    struct object object;
    struct hooks hooks;
    volatile struct shared *shared;
    struct pid_table *pids;
    int ring_fd;
    int output_gaps_fd;
};

/* Loads and attaches the programs, which report nothing until `shared->enabled` is set. */
int programs_init(struct programs *programs, const struct settings *settings, struct tw_host *host);
void programs_finish(struct programs *programs);

/* Follows a process and its future descendants. */
void programs_follow(struct programs *programs, pid_t pid);

/* The first pid above `after` that has any of those PID_* bits; 0 if there is none. */
pid_t programs_next_pid(const struct programs *programs, pid_t after, uint64_t bits);

/* Clears those bits of a pid, and returns the ones among them that were set. */
uint64_t programs_take_pid(struct programs *programs, pid_t pid, uint64_t bits);

/* How many bytes of a process's error or standard output were lost after its last record. */
uint64_t programs_take_output_gap(struct programs *programs, pid_t pid, bool is_error);

#endif
