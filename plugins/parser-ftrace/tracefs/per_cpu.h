/* The folders per_cpu/cpuN of tracefs, and the counters in them. */
#ifndef FTRACE_TRACEFS_PER_CPU_H
#define FTRACE_TRACEFS_PER_CPU_H

#include "base/limit.h"
#include "base/span.h"

#include <tracewire/plugin.h>

/* Over all instances. */
#define CAPTURE_MAX_CPUS      8192
#define CAPTURE_TOO_MANY_CPUS "there are more CPU buffers than " LIMIT_TEXT(CAPTURE_MAX_CPUS)

#define CPU_PATH_SIZE 64

/* The counters of per_cpu/cpuN/stats. */
struct cpu_stats {
    uint64_t entries;
    uint64_t read;
    uint64_t overwritten;
    uint64_t nested; /* "commit overrun": interrupts filled the buffer during one write */
    uint64_t dropped;
};

/* Writes and returns "per_cpu/cpuN/name". */
const char *cpu_path(char path[CPU_PATH_SIZE], int32_t cpu, const char *name);

/* One more than the highest CPU that has a folder, and at most one over CAPTURE_MAX_CPUS. */
int32_t tracefs_cpu_count(int dir);

/* Sets the counters that the CPU's stats file has, if there is one. */
void tracefs_read_stats(struct tw_host *host, int dir, int32_t cpu, struct cpu_stats *stats);

/* Takes in one line of a stats file. */
void cpu_stats_parse_line(struct cpu_stats *stats, struct span line);

/* Whether the folder's files say that only some tasks were recorded. */
bool tracefs_has_pid_filter(int dir);

#endif
