/* The kernel's half of the backend: the loaded programs, and the memory shared with them. */
#ifndef EBPF_PROBE_H
#define EBPF_PROBE_H

#include "hooks.h"
#include "records.h"

/* All zeros is a closed probe. */
struct probe {
    struct bpf_object *object;
    struct hooks hooks;
    volatile struct shared *shared;
    struct pid_table *pids;
    int ring_fd;
};

/* Loads and attaches the programs, which report nothing until `shared->enabled` is set. */
int probe_open(struct probe *probe, const struct settings *settings, struct tw_host *host);
void probe_close(struct probe *probe);

/* Follows a process and its future descendants. */
void probe_follow(struct probe *probe, pid_t pid);

/* The first pid above `after` that has any of those PID_* bits; 0 if there is none. */
pid_t probe_next_pid(const struct probe *probe, pid_t after, uint64_t bits);

/* Clears those bits of a pid, and returns the ones among them that were set. */
uint64_t probe_take_pid(struct probe *probe, pid_t pid, uint64_t bits);

#endif
