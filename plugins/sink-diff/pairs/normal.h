/*
 * The normal form of a word: what is left once all that differs between two equal runs is replaced,
 * namely pids, times, temporary names, descriptor numbers and the directory where the run began.
 */
#ifndef DIFF_NORMAL_H
#define DIFF_NORMAL_H

#include "pairs/temporary.h"

#include <tracewire/sdk/exec/exec_tree.h>

enum side { FIRST, SECOND, SIDES };

#define NORMAL_TIME   "<time>"
#define NORMAL_PID    "<pid>"
#define NORMAL_START  "<start>"
#define NORMAL_RANDOM "<random>"

/* Sets aside from the comparison. Each is a list of glob patterns, or NULL. */
struct ignored {
    const struct tw_value *variables;
    const struct tw_value *arguments;
};

struct normalizer {
    struct tw_exec_tree *tree; /* whose store takes the normal forms */
    struct ignored ignored;
    struct templates templates;
    struct tw_idmap pids; /* by side and pid / 64: a bit for each pid */
    struct tw_buffer text;

    uint32_t known; /* how many texts the store had at the start */
    struct {
        uint32_t *forms;  /* by text, for those that don't depend on the exec; 0 if not made yet */
        const char *root; /* the first directory, if the two differ; else "" */
        size_t root_length;
        int64_t first_second, last_second; /* since 1970; 0 if unknown */
    } sides[SIDES];
};

/* Returns 0 or -ENOMEM; call finish either way. Later failures set the store's out_of_memory. */
int normalizer_init(struct normalizer *normalizer, struct tw_exec_tree *tree,
                    struct ignored ignored);
void normalizer_finish(struct normalizer *normalizer);

/* The normal form of one of an exec's texts, as another text. */
uint32_t normalizer_form(struct normalizer *normalizer, uint32_t node, uint32_t text);

/* The same for its name. */
uint32_t normalizer_name(struct normalizer *normalizer, uint32_t node);

/* Whether texts of two execs stand for the same, as far as one can see past hidden secrets. */
bool normalizer_are_equal(struct normalizer *normalizer, const uint32_t nodes[SIDES],
                          uint32_t first, uint32_t second);

bool normalizer_has_pid(const struct normalizer *normalizer, uint32_t side, uint32_t pid);

bool normalizer_ignores_argument(const struct normalizer *normalizer, uint32_t argument);
bool normalizer_ignores_variable(struct normalizer *normalizer, uint32_t entry);

/* Whether a text or a list in that state has all that is not a secret. */
static inline bool is_comparable(int state)
{
    return state == TW_OK || state == TW_REDACTED;
}

/* The input that an exec is from. */
static inline uint32_t side_of(const struct tw_exec_tree *tree, uint32_t node)
{
    return tw_exec_tree_source(tree, node)->input;
}

/*
 * Steps through the atoms of a text: what lies between the spaces, quotes and other marks of a
 * shell script or a compound option. Returns the length of the one at `*at`, which it moves there;
 * 0 at the end.
 */
static inline size_t next_atom(const char **at)
{
    static const char breaks[] = " \t\n'\"\\=,:;";

    *at += strspn(*at, breaks);
    return strcspn(*at, breaks);
}

#endif
