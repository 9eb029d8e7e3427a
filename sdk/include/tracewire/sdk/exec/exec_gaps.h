/* Counts the marks that a source leaves where it lost or skipped something. */
#ifndef TRACEWIRE_SDK_EXEC_GAPS_H
#define TRACEWIRE_SDK_EXEC_GAPS_H

#include <tracewire/message.h>
#include <tracewire/sdk/exec/exec_store.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds of event that a trace may have a hole in. */
enum tw_hole_kind {
    TW_HOLE_EXEC,
    TW_HOLE_FILE,
    TW_HOLE_NETWORK,
    TW_HOLE_STDERR,
    TW_HOLE_STDOUT,
    TW_HOLE_KINDS
};

/* The marks that say that events of one kind may be missing. */
struct tw_exec_holes {
    uint64_t lost;   /* by loss records that name this kind; one that has no count adds 1 */
    uint32_t hidden; /* warnings with hidden_by; one that names no kind counts for all but exec */
    uint32_t unreadable; /* events whose operation, path or address is not known in full */
    uint32_t hidden_by;  /* the first such warning's reason, as a text in the store */
};

/* Why an answer may be incomplete. */
struct tw_exec_gaps {
    uint64_t lost; /* records, where the source counted them */
    uint32_t uncounted_losses;
    uint32_t fatal;      /* sources that failed */
    uint32_t complaints; /* a parser's warnings, as when a recording is cut short */
    uint32_t partial;    /* execs with is_partial */
    uint32_t absent;     /* successful execs without a field that was asked for */
    uint32_t redacted;   /* execs with a hidden variable */
    uint32_t orphans;    /* execs whose parent is not in the trace */
    uint32_t unexpanded; /* execs with has_unread_file */
    uint32_t unfinished; /* processes that had not ended */
    bool interrupted;    /* a signal or a sink ended the trace */
    bool excerpt;        /* the inputs are only some pieces of a rotated trace */

    /* These matter only to an answer that uses file, network or stderr events. */
    uint64_t lost_touches;   /* such events that were lost, which `lost` leaves out */
    uint32_t hidden_touches; /* warnings that something may hide them */
    struct tw_exec_holes holes[TW_HOLE_KINDS];
};

/* Counts the mark that a message is or has, if any. An exec tree does this for its own gaps. */
void tw_exec_gaps_add(struct tw_exec_gaps *gaps, struct tw_exec_store *store,
                      const struct tw_message *message);

/* Whether any mark, of that kind or of the whole trace, says that such events may be missing. */
bool tw_exec_gaps_may_hide(const struct tw_exec_gaps *gaps, enum tw_hole_kind kind);

#ifdef __cplusplus
}
#endif

#endif
