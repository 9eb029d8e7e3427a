/* What a trace has on a failure besides its tree: what programs said, and what they waited for. */
#ifndef ANSWERS_EVIDENCE_H
#define ANSWERS_EVIDENCE_H

#include <tracewire/sdk/exec/exec_tree.h>

/* Add these to the sink's filter. */
#define TW_EVIDENCE_FILTER TW_EVENT_STDERR "," TW_EVENT_STDOUT "," TW_EVENT_WAITING

/* What a process waited for when the time limit was reached. */
struct tw_wait {
    uint64_t running_ns; /* how long it had been running */
    uint32_t on, path;   /* texts of the tree; the second may be 0 */
    uint32_t holder;     /* a process; 0 if there is none in the trace */
    int32_t holder_pid;  /* 0 if there is none at all */
};

/* All zeros is empty. */
struct tw_evidence {
    struct tw_idmap outputs; /* by node and descriptor: the event, with a reference */
    TW_ARRAY(uint8_t) shown; /* by node: a bit for each descriptor that leads to the user */
    TW_ARRAY(struct tw_wait) waits;
    struct tw_idmap wait_by_process; /* from 1 */
};

/* The words in which a program told of its failure. */
struct tw_words {
    const struct tw_value *value; /* NULL if there are none */
    const char *text;             /* "" if there are none, and NULL if they were not recorded */
    bool is_stdout;
    bool is_hidden; /* they went to a file or to /dev/null */
};

void tw_evidence_finish(struct tw_evidence *evidence);

/* Give it every message after the tree. Returns 0 or -ENOMEM. */
int tw_evidence_add(struct tw_evidence *evidence, struct tw_exec_tree *tree,
                    const struct tw_message *message);

/*
 * An exec's error output, or its standard output if only that names an error or has anything to
 * say. Those of a program that exited with 0 are not kept.
 */
struct tw_words tw_evidence_words(const struct tw_evidence *evidence,
                                  const struct tw_exec_tree *tree, uint32_t node);

/* NULL if the process was not there at a time limit. */
const struct tw_wait *tw_evidence_wait(const struct tw_evidence *evidence, uint32_t process);

/* The start of the first line that reports an error; NULL if none does. */
const char *tw_words_find_error(const char *text);

/* Whether they say what went wrong. Standard output is mostly progress. */
static inline bool tw_words_complain(struct tw_words words)
{
    return words.text && *words.text && (!words.is_stdout || tw_words_find_error(words.text));
}

#endif
