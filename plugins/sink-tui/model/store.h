/* The events, one row each, with the tree that their parent links make. */
#ifndef TUI_STORE_H
#define TUI_STORE_H

#include "model/pool.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>

#include <stdbool.h>
#include <stdint.h>

/* Rows are numbered from 1 as they arrive, and keep their number. 0 is no row. */
typedef uint64_t row_number;

enum row_kind { ROW_OTHER, ROW_EXEC, ROW_WARNING, ROW_ERROR };

/* What has become of an exec's process. */
enum process_state {
    PROCESS_RUNNING,
    PROCESS_PAUSED,
    PROCESS_DETACHED,
    PROCESS_EXITED, /* code is its exit code */
    PROCESS_KILLED, /* code is the signal */
    PROCESS_ENDED,  /* in a way that the source does not know */
};

/* The parts of a row's text, in the order in which they are drawn. */
enum part { PART_COMM, PART_CWD, PART_ENV, PART_COMMAND, PART_COUNT };

/* What a program touched, in the order in which it is shown. */
enum touch_group {
    TOUCH_NETWORK,
    TOUCH_DENIED,
    TOUCH_CHANGED,
    TOUCH_READ,
    TOUCH_MISSING,
    TOUCH_SEEN,
    TOUCH_STDERR,
    TOUCH_STDOUT,
};

/* How many file and network events of one program are kept. */
#define TOUCH_LIMIT 20000

#define NO_TIME        INT64_MIN
#define NO_PID         (-1)
#define RESULT_UNKNOWN 1

struct branch {
    row_number first, last;
};

struct row {
    uint64_t id;        /* the event's; for a row that is no event, that of the one before it */
    uint64_t parent_id; /* the parent exec's, whether or not it is still kept */
    int64_t time_ns;
    int64_t end_ns;                      /* when its process ended or ran another program */
    int64_t user_ns, system_ns, peak_kb; /* of its process; negative if unknown */
    row_number parent, previous, next;
    struct branch children;
    uint32_t message, parts[PART_COUNT]; /* ids in its block's pools */
    uint32_t source;
    uint32_t name_hash;   /* of the filename's last component */
    uint32_t misses;      /* how many PATH misses came just before it */
    uint32_t last_touch;  /* in its block, from 1 */
    uint32_t touch_count; /* kept or not, and without its output */
    int32_t pid, result, code;
    uint8_t kind, state, link;
    bool is_miss;  /* it failed, and its process then tried the same name elsewhere */
    bool replaced; /* its process went on to run another program */
    bool folded;
    bool has_id; /* it is an event */
};

struct store {
    uint64_t limit;        /* 0 for none */
    row_number first, end; /* the rows that are kept, from first to before end */
    TW_ARRAY(struct block *) blocks;
    struct pool_cache *cache; /* a pointer, since reading a constant store changes it */
    struct branch roots;
    struct tw_idmap latest;  /* from a live process to its last exec's row */
    struct tw_idmap origins; /* by source: the complement of the time at which its trace began */
    struct tw_path *time_path;
    struct tw_builder *builder;
    struct tw_buffer scratch;
};

/* Returns 0 or -ENOMEM. Finish also takes a store of zeros. */
int store_init(struct store *store, uint64_t limit);
void store_finish(struct store *store);

/* Adds a row, given the markup of each part, and evicts the oldest beyond the limit. */
int store_add(struct store *store, const struct tw_message *message,
              const struct tw_buffer parts[PART_COUNT]);

/* Keeps the markup of what an exec's program touched. Returns 0 or -ENOMEM. */
int store_add_touch(struct store *store, row_number number, enum touch_group group,
                    const struct tw_buffer *markup);

/* Appends that markup for one group, in order of arrival, and returns how many events it has. */
uint32_t store_touches(const struct store *store, row_number number, enum touch_group group,
                       struct tw_buffer *out);

/* The row of the exec with that id; 0 if it is not kept. */
row_number store_find_exec(const struct store *store, uint64_t id);

/* Applies a state update to every row of its process. */
void store_update(struct store *store, const struct tw_message *update);

/* NULL if there is no such row, or no longer. */
struct row *store_row(const struct store *store, row_number number);

/* Append a part of a row that is kept: as markup, or as plain text. */
void store_markup(const struct store *store, row_number number, enum part part,
                  struct tw_buffer *out);
void store_text(const struct store *store, row_number number, enum part part,
                struct tw_buffer *out);

/* A row's message, to be unreferenced. NULL if it was evicted, or without memory. */
const struct tw_message *store_message(const struct store *store, row_number number);

/* The same, with its time counted from when its trace began. */
const struct tw_message *store_message_since_start(const struct store *store, row_number number);

#endif
