/* Reads the ring's records, and sends their messages. */
#ifndef EBPF_READER_H
#define EBPF_READER_H

#include "decode/exec_event.h"
#include "decode/touch_events.h"
#include "load/programs.h"

#include <tracewire/sdk/base/idmap.h>

struct reader {
    struct tw_host *host;
    struct programs *programs;
    struct ring_buffer *ring;
    size_t ring_size;
    size_t drained; /* bytes, in the drain under way */
    struct assembler assembler;
    struct exec_decoder decoder;
    struct touch_decoder touch_decoder;
    struct touches *touches;
    unsigned collected; /* TW_COLLECTED_* */
    struct procfs *procfs;
    struct tw_builder *builder;

    struct tw_idmap alive;        /* the pids that sinks have heard of, and are owed an exit for */
    pid_t root;                   /* the command or --pid; 0 if there is neither */
    int64_t root_end_ns;          /* when that was seen to have ended; else 0 */
    struct exit_record root_exit; /* all zeros until it has come */
};

/* On a reader that is all zeros. It fails with a message, and finish follows either way. */
int reader_init(struct reader *reader, struct tw_host *host, struct programs *programs,
                const struct settings *settings, struct procfs *procfs);
void reader_finish(struct reader *reader);

/*
 * Takes at least every record that is in the ring now, but returns even if the ring never empties.
 * Returns whether there was any.
 */
bool reader_drain(struct reader *reader);

/*
 * Sleeps until there may be records. While they keep coming, which `is_busy` says, only a filling
 * ring or the last exit ends a short sleep early.
 */
void reader_wait(struct reader *reader, bool is_busy, int timeout_ms);

/* Notes that the root has ended, and sends the command's exit. Only the first call counts. */
void reader_end_root(struct reader *reader, int64_t time_ns, int wait_status);

/* Sends an exit in place of one that was lost, if the sinks know the process. Returns if they do.
 */
bool reader_send_lost_exit(struct reader *reader, pid_t pid);

#endif
