/*
 * The tree of --brief. Parallel jobs arrive interleaved, so their lines are held back until each
 * can stand below its parent, together with all that it started.
 */
#ifndef SINK_LOG_BRIEF_TREE_H
#define SINK_LOG_BRIEF_TREE_H

#include "folding.h"
#include "line.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/idmap.h>

#include <sys/queue.h>

struct program {
    uint64_t id;
    uint64_t absent_parent; /* the id of a parent that is not in the tree, or 0 */
    struct program *parent;
    TAILQ_HEAD(, program) children;
    TAILQ_ENTRY(program) link;
    const struct tw_message *exec; /* NULL once it has ended */
    char *time;                    /* what its lines start with; NULL for nothing */
    char *line;                    /* what is still to be printed, once it has ended */
    char *repeat;                  /* the line that names it again, if it may need one */
    uint64_t tick;                 /* when it started */
    struct folding folding;
    struct program *script; /* that counts it if it is left out; may be itself, or NULL */
    uint32_t folded;
    uint32_t depth;
    uint32_t busy; /* 1 while it runs, and 1 for each child that is busy */
    bool is_printed;
    bool has_finished_part; /* some program below it has ended with all that it started */
};

struct brief_tree {
    struct line *out;
    size_t width;
    bool folds;
    struct tw_idmap by_id;
    struct program root;     /* stands for no program, and is always busy */
    struct program *current; /* that of the last line, or its nearest ancestor that is still kept */
    TW_ARRAY(uint64_t) path; /* the ids of the last line and of those that it stands below */
    size_t waiting;          /* programs without a line */
    uint64_t tick;
};

void brief_tree_init(struct brief_tree *tree, struct line *out, size_t width, bool folds);
void brief_tree_finish(struct brief_tree *tree);

/* Takes a successful exec, whose lines start with `time`. Returns 0 or -ENOMEM. */
int brief_tree_add(struct brief_tree *tree, const struct tw_message *exec, const char *time);

/* Ends the program of that id, if it runs. `end` is as in struct brief_line. */
void brief_tree_end(struct brief_tree *tree, uint64_t id, const struct tw_message *end);

/*
 * Call it once a second in a live trace. It prints what can follow the last line, and whatever has
 * waited too long. Without a command, no program waits for longer than a tick.
 */
void brief_tree_tick(struct brief_tree *tree, bool has_command);

/* Prints all that is held. */
void brief_tree_print(struct brief_tree *tree);

#endif
