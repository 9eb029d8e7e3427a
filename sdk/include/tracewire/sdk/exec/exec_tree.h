/*
 * Holds a whole trace in memory, for sinks that answer at the end. It has the execs ("nodes"),
 * linked into a tree, and the processes that made them, each with its exit.
 *
 * Nodes and processes are numbered from 1, so 0 means "none". Execs without a parent are the
 * children of node 0. A parent always has a lower number than its children, so walk the tree with
 * one loop over the numbers: a long chain of execs would overflow the stack of a recursion.
 */
#ifndef TRACEWIRE_SDK_EXEC_TREE_H
#define TRACEWIRE_SDK_EXEC_TREE_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/exec/collected.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/exec/exec_store.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The fields that a tree keeps only on request. */
#define TW_EXEC_KEEP_ENV 0x1U
#define TW_EXEC_KEEP_FDS 0x2U
#define TW_EXEC_KEEP_CWD 0x4U

/* Execs get the ids that they have in their own recordings, so two inputs may share one. */
#define TW_EXEC_KEEP_RECORDED_IDS 0x8U

/* One call of exec. Times count from the start of the trace; see tw_exec_tree_close. */
struct tw_exec_node {
    uint64_t id;
    uint64_t start_ns;
    uint64_t end_ns; /* until it became another program, or it and its plain forks ended */
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t process;

    /* Texts in the store; 0 if not collected. */
    uint32_t program, filename, exe, cwd;
    uint32_t subject; /* what tw_exec_tree_name makes the rest of the name from */
    /* Lists in the store; 0 if not collected. `args` is argv with the captured @files expanded. */
    uint32_t argv, args, env, fds;

    int16_t result;
    uint8_t link;             /* TW_LINK_* */
    bool is_script : 1;       /* it has a #! line */
    bool has_unread_file : 1; /* `args` still has what looks like an @file */
    bool subject_is_path : 1; /* only its base name counts, after a space */
    bool is_partial : 1;      /* a field that was kept is cut short or unreadable */
};

struct tw_exec_process {
    uint64_t start_ns;
    uint64_t end_ns; /* the end of the trace unless it `ended` */
    uint64_t cpu_ns;
    uint32_t max_rss_kb;
    uint32_t stops; /* for a tracer */
    int32_t pid;
    int16_t exit_code; /* -1 if unknown, or if a signal ended it */
    int16_t signal;
    uint32_t parent;
    uint32_t inherited;   /* the exec whose program forked it */
    uint32_t running;     /* its last successful exec, or else the inherited one */
    uint32_t attempt;     /* its last exec, failed or not */
    uint32_t source : 30; /* an index into the tree's sources */
    bool ended : 1;
    bool has_usage : 1;
};

struct tw_exec_source {
    uint32_t input;                          /* its place in the pipeline */
    uint32_t root;                           /* the command's process; 0 if there was no command */
    uint32_t exec_count;                     /* failed ones too */
    uint32_t cwd, env, fds;                  /* what the command started with */
    uint32_t real_home, real_temp, real_pwd; /* HOME, TMPDIR and PWD, if links lead on from them */
    unsigned collected;                      /* TW_COLLECTED_* */
    uint64_t first_ns, last_ns;
    uint64_t wall_offset_ns; /* add it to a time for time since 1970; 0 if unknown */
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
};

struct tw_exec_tree {
    TW_ARRAY(struct tw_exec_node) nodes;
    TW_ARRAY(struct tw_exec_process) processes;
    TW_ARRAY(struct tw_exec_source) sources; /* from 0, in order of arrival */
    struct tw_exec_store store;
    struct tw_exec_gaps gaps;
    uint64_t span_ns;    /* how long the trace lasted */
    uint32_t last_ended; /* the process of the latest exit; 0 if it was none of the tree's */
    unsigned keep;

    TW_ARRAY(uint64_t) message_ids; /* by node, if the nodes have their recorded ids */
    struct tw_idmap process_by_pid; /* the living, by source and pid */
    struct tw_idmap source_by_number;
    struct tw_idmap other_ppids; /* by process, where the ppid is not the pid of its `parent` */
};

/* `keep` is a set of TW_EXEC_KEEP_*. Returns 0 or -ENOMEM; call finish either way. */
int tw_exec_tree_init(struct tw_exec_tree *tree, unsigned keep);
void tw_exec_tree_finish(struct tw_exec_tree *tree);

/* Takes what it needs from any message. Returns 0 or -ENOMEM. */
int tw_exec_tree_add(struct tw_exec_tree *tree, const struct tw_message *message);

/*
 * Call it once, after the last message. It links children, works out ends, and moves times from
 * the sources' clocks to one that starts at 0, on which each source follows the one before.
 * Afterwards the store takes more texts, but no more lists.
 */
void tw_exec_tree_close(struct tw_exec_tree *tree);

static inline const struct tw_exec_node *tw_exec_tree_node(const struct tw_exec_tree *tree,
                                                           uint32_t node)
{
    return &tree->nodes.items[node];
}

/* The process that made an exec. */
static inline const struct tw_exec_process *tw_exec_tree_process(const struct tw_exec_tree *tree,
                                                                 uint32_t node)
{
    return &tree->processes.items[tree->nodes.items[node].process];
}

static inline const struct tw_exec_source *tw_exec_tree_source(const struct tw_exec_tree *tree,
                                                               uint32_t node)
{
    return &tree->sources.items[tw_exec_tree_process(tree, node)->source];
}

static inline const char *tw_exec_tree_text(const struct tw_exec_tree *tree, uint32_t text)
{
    return tw_exec_store_text(&tree->store, text);
}

static inline struct tw_exec_list tw_exec_tree_list(const struct tw_exec_tree *tree, uint32_t list)
{
    return tw_exec_store_list(&tree->store, list);
}

/* The pid of a process's parent; 0 if unknown. */
static inline int32_t tw_exec_tree_ppid(const struct tw_exec_tree *tree, uint32_t process)
{
    uint64_t other = tw_idmap_get(&tree->other_ppids, process);

    return other ? (int32_t)other
                 : tree->processes.items[tree->processes.items[process].parent].pid;
}

static inline bool tw_exec_process_failed(const struct tw_exec_process *process)
{
    return process->exit_code > 0 || process->signal != 0;
}

/* The short name of an exec. Few are ever shown, so it is put together on each call. */
struct tw_exec_name tw_exec_tree_name(const struct tw_exec_tree *tree, uint32_t node);

/* A hash of that, to compare names by. */
uint64_t tw_exec_tree_name_hash(const struct tw_exec_tree *tree, uint32_t node);

/* Adds the name to the store, and returns its text; 0 without memory. */
uint32_t tw_exec_tree_add_name(struct tw_exec_tree *tree, uint32_t node);

/* The node of the exec whose message had that id, as in the field `by`; 0 if there is none. */
uint32_t tw_exec_tree_find(const struct tw_exec_tree *tree, uint64_t id);

/* The execs from the root down to this one, to be freed; NULL without memory. */
uint32_t *tw_exec_tree_chain(const struct tw_exec_tree *tree, uint32_t node, uint32_t *count);

#ifdef __cplusplus
}
#endif

#endif
