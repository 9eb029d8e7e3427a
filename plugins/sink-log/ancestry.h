/* The successful execs that a later one may name as its parent. */
#ifndef SINK_LOG_ANCESTRY_H
#define SINK_LOG_ANCESTRY_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

#include <stdbool.h>
#include <sys/queue.h>

struct ancestor {
    const struct tw_message *exec;
    size_t depth; /* how many spawns lie above it */
    size_t size;  /* roughly, in bytes; 0 while its program runs */
    TAILQ_ENTRY(ancestor) ended_link;
};

/*
 * A child can exec long after its parent's program has ended, and a sink is not told of forks. So
 * ended programs are kept too, up to a fixed size, and the one longest unused goes first.
 */
struct ancestry {
    struct tw_idmap by_id;
    TAILQ_HEAD(, ancestor) ended;
    size_t ended_size;
};

void ancestry_init(struct ancestry *ancestry);
void ancestry_finish(struct ancestry *ancestry);

/* The exec with that id, valid until the next add or end; NULL if it is not kept. */
const struct ancestor *ancestry_find(struct ancestry *ancestry, uint64_t id);

/* Keeps a successful exec. Returns 0 or -ENOMEM. */
int ancestry_add(struct ancestry *ancestry, const struct tw_message *exec, size_t depth);

/* Notes that the program of that exec has ended, or become another. */
void ancestry_end(struct ancestry *ancestry, uint64_t id);

#endif
