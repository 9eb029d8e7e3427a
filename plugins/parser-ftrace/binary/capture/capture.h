/* All that a trace.dat or a tracefs folder comes down to: CPU buffers, and how to decode them. */
#ifndef FTRACE_BINARY_CAPTURE_CAPTURE_H
#define FTRACE_BINARY_CAPTURE_CAPTURE_H

#include "binary/decode/decoder.h"
#include "binary/ring/cpu_buffer.h"

struct capture {
    struct tw_host *host;
    const char *path;
    struct decoder decoder;
    struct codec codec;
    TW_ARRAY(struct cpu_buffer) cpus; /* of records at one time, the earlier buffer's comes first */
    struct damage damage;             /* the first outside the buffers */

    char clock[32]; /* the kernel's name for it; "" if unknown */
    bool has_pid_filter;
    bool has_wall_offset;
    int64_t wall_offset_ns;

    /* A record's time is its stamp * multiplier >> shift, if there is a multiplier, + offset. */
    uint32_t time_multiplier;
    uint32_t time_shift;
    uint64_t time_offset;

    /* Only a live capture has these, which read the kernel's files again. */
    int (*refresh_tasks)(void *context);
    void (*refresh_stats)(void *context, struct cpu_buffer *buffer);
    void *context;
};

/* From start or run. The path is borrowed. NULL without memory; destroy takes NULL. */
struct capture *capture_create(struct tw_host *host, const char *path, bool with_exec_facts);
void capture_destroy(struct capture *capture);

/*
 * Adds an empty buffer, which moves when the next is added. "" is the top instance. Returns NULL
 * with errno set to ENOMEM or E2BIG.
 */
struct cpu_buffer *capture_add_cpu(struct capture *capture, const char *instance, int32_t cpu);

/*
 * Takes a clock's name, or the text of trace_clock, and says what it counts. The capture is named
 * for the latest.
 */
enum trace_clock capture_use_clock(struct capture *capture, const char *text);

/* Works out whose system calls it may hold. Call it once the formats and byte order are known. */
void capture_find_machine(struct capture *capture);

/* Notes damage, which is reported once all that is sound has been sent. */
void capture_damage(struct capture *capture, uint64_t offset, const char *what);

/* Fails with the first damage, if there was any. */
int capture_report_damage(const struct capture *capture);

int capture_send_source(struct capture *capture);

#endif
