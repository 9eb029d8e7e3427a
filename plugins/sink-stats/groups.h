/* Events, counted by the values that some paths have in them. */
#ifndef STATS_GROUPS_H
#define STATS_GROUPS_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/histogram.h>
#include <tracewire/sdk/base/intern.h>
#include <tracewire/select.h>

#define MAX_KEYS 16

/* An event is in a group for each combination of the values that its lists give, up to this. */
#define MAX_COMBINATIONS 65536

struct column {
    char *text;
    struct tw_path *path;
    bool of_exit; /* the path is looked up in the exit of an exec's process */
    bool seen;
};

struct group {
    struct tw_histogram values;
    uint64_t count;
    /* Texts in the pool. The first has the key's JSON, a NUL, and that of its labels if any. */
    const char *json;
    const char *words; /* each key for people, with a NUL after it */
};

/* All zeros has no columns. */
struct groups {
    struct column keys[MAX_KEYS];
    uint32_t key_count;
    struct column value; /* without a path, events are only counted */

    TW_ARRAY(struct group) list; /* in the order of `identities`, until it is sorted */
    struct tw_intern identities, words;
    struct tw_histogram all_values;
    struct tw_buffer scratch;

    uint64_t not_numbers; /* values that were there, but could not be counted */
    uint64_t cut_events;  /* events with more than MAX_COMBINATIONS */
};

void groups_finish(struct groups *groups);

/*
 * Counts an event; `exit` may be NULL. Returns 1 if it went into a group, 0 if it has none of the
 * keys or lacks the value, or -ENOMEM.
 */
int groups_add(struct groups *groups, const struct tw_message *event,
               const struct tw_message *exit);

/* Puts the largest first. Nothing may be added afterwards. */
void groups_sort(struct groups *groups);

#endif
