/* The sink's state, and the answers that it prints. Those return 0 or -ENOMEM. */
#ifndef WHY_WHY_H
#define WHY_WHY_H

#include "answers/build/builds.h"
#include "answers/failure/evidence.h"

#include <tracewire/sdk/report/file_report.h>

/* So many of the latest failures keep their exec event, for the command that repeats them. */
#define KEPT_FAILURES 1024

struct why {
    struct tw_file_report files;
    const char *variable;
    const char *argument;
    const char *file;
    const char *rebuilt;
    uint64_t id;

    struct tw_evidence evidence;
    struct tw_steps steps; /* these two are all zeros until a rule is looked for */
    struct builds builds;

    /* Messages, each with a reference. */
    struct tw_idmap sources; /* by source number */
    struct tw_idmap execs; /* by process, its last: for the chosen id, the living and the failed */
    uint32_t failed[KEPT_FAILURES]; /* a ring of processes */
    uint32_t failed_count;

    uint32_t chosen;      /* the node of `id` */
    uint64_t chain_steps; /* how many the chains of the origins have had so far */
    uint32_t cut_chains;
};

int explain_origins(struct why *why);
int explain_chosen(struct why *why);
int explain_failures(struct why *why);
int explain_file(struct why *why);
int explain_rebuilt(struct why *why);

/* "#4 sh", or "a subshell of #4 sh"; and the same with how it ended. */
void print_process(struct tw_report *report, uint32_t node, const struct tw_exec_process *process);
void print_ending(struct tw_report *report, uint32_t node, const struct tw_exec_process *process);

/* An exec's command: as lines, or as members with the outcome and the words of `speaker`. */
void print_details(struct tw_report *report, uint32_t node);
void write_details(struct why *why, uint32_t node, const struct tw_exec_process *process,
                   uint32_t speaker);

/* Up to `lines` lines of an exec's words, from its first error on; in JSON, all as "message". */
void print_message(struct why *why, uint32_t node, uint32_t lines);

/* "was waiting for ...", or the member "waiting". */
void print_wait(struct tw_report *report, const struct tw_wait *wait);

/* Lines on what the holders that a process waited for were waiting for. */
void print_holders(struct why *why, uint32_t process);
bool is_among_holders(const struct why *why, uint32_t process, uint32_t holder);

/* Prints the command that repeats an exec, if its message was kept. */
int repeat_print(struct why *why, uint32_t node);

/* What a chain shows of each step. */
struct chain_view {
    uint32_t blamed;                    /* a step to point at; 0 for none */
    const char *variable;               /* one that is never left out; may be NULL */
    const struct tw_evidence *evidence; /* for what each step waited for; may be NULL */
    bool outcomes;                      /* how each step ended, in place of what it changed */
    bool only_end;                      /* only the exec and its parent */
};

/* Prints the execs from the root down to `node`, as text or as the JSON member "chain". */
int chain_print(struct tw_report *report, uint32_t node, struct chain_view view);

#endif
