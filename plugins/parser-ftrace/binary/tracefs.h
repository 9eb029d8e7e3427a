/* Makes a capture of a tracefs folder, or of a copy of one. */
#ifndef FTRACE_BINARY_TRACEFS_H
#define FTRACE_BINARY_TRACEFS_H

#include "binary/capture.h"

/* It owns nothing, and must last while the capture is read. */
struct tracefs {
    struct capture *capture;
    int dir;
    bool live;
    bool is_instance; /* the tables that all instances share are two folders up */
};

/* Whether the folder is better read through its raw pages than through its text. */
bool tracefs_has_pages(int dir);

/* One more than the highest CPU that has a folder, and at most one over CAPTURE_MAX_CPUS. */
int32_t tracefs_cpu_count(int dir);

/* Sets the counters that the CPU's stats file has, if there is one. */
void tracefs_read_stats(struct tw_host *host, int dir, int32_t cpu, struct cpu_stats *stats);

/*
 * The steps before and after the formats are loaded. Each reports its error. `formats_dir`, if not
 * NULL, is where else to look for header_page.
 */
int tracefs_open(struct tracefs *tracefs, struct capture *capture, int dir);
int tracefs_add_cpus(struct tracefs *tracefs, const char *formats_dir);

#endif
