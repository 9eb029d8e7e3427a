#include "rebuild/ninja_log.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

/* A file's time comes from a clock that lags by up to a tick. */
#define TICK_NS (10 * TW_MILLISECOND)

enum verdict { NOT_MADE, SAME_COMMAND, NEW_COMMAND };

struct log {
    struct walk *walk;
    uint32_t tool;
    int64_t start_ns, end_ns;
    struct tw_idmap earlier; /* by name: a hash of the last command before the run */
};

static uint64_t key_of(uint32_t tool, const char *name, size_t length)
{
    return tw_hash_add(tw_hash_bytes(name, length), tool);
}

/* A line has the job's start and end, the output's time, its name and the hash, with tabs. */
static void take_line(void *context, const char *line)
{
    struct log *log = context;
    struct walk *walk = log->walk;
    const char *hash = strrchr(line, '\t');
    char *name = NULL;
    int64_t time_ns = 0;

    for (int field = 0; field < 3; field++)
        time_ns = strtoll(name ? name : line, &name, 10);
    if (*name++ != '\t' || hash < name || time_ns > log->end_ns)
        return;

    uint64_t key = key_of(log->tool, name, hash - name),
             command = tw_hash_bytes(hash, strlen(hash)) | 1;
    if (time_ns < log->start_ns - TICK_NS)
        walk->failed |= tw_idmap_put(&log->earlier, key, command) < 0;
    else
        walk->failed |= tw_idmap_put(&walk->commands, key,
                                     tw_idmap_get(&log->earlier, key) == command ? SAME_COMMAND
                                                                                 : NEW_COMMAND) < 0;
}

static void read_log(struct walk *walk, uint32_t tool)
{
    const struct tw_exec_node *node = tw_exec_tree_node(walk->tree, tool);
    struct log log = {walk,
                      tool,
                      walk_wall_time(walk, tool, node->start_ns),
                      walk_wall_time(walk, tool, node->end_ns),
                      {0}};

    for (uint32_t at = walk->steps.nodes[tool].first_access; at && log.end_ns > 0;
         at = walk->steps.next_access[at]) {
        const char *path = walk_path(walk, walk->accesses->list.items[at].file);

        if (tw_word_is(tw_word_basename(path), ".ninja_log") &&
            walk_read_lines(path, take_line, &log))
            break;
    }
    tw_idmap_finish(&log.earlier);
    walk->failed |= tw_idmap_put(&walk->commands, key_of(tool, "", 0), SAME_COMMAND) < 0;
}

bool ninja_log_has_new_command(struct walk *walk, uint32_t tool, const char *name)
{
    if (!tw_idmap_get(&walk->commands, key_of(tool, "", 0)))
        read_log(walk, tool);
    return tw_idmap_get(&walk->commands, key_of(tool, name, strlen(name))) == NEW_COMMAND;
}
