#include "rebuild/walk.h"

#include <tracewire/sdk/base/clock.h>

#include <stdio.h>
#include <sys/stat.h>

/* A file server's clock may be this far ahead without anyone having noticed. */
#define CLOCK_SLACK_NS (2 * TW_SECOND)

static uint32_t step_of(const struct walk *walk, uint32_t access)
{
    return walk->steps.nodes[walk->accesses->list.items[access].node].step;
}

uint32_t walk_find_maker(const struct walk *walk, uint32_t file)
{
    const struct tw_accesses *accesses = walk->accesses;
    uint32_t version = walk_file(walk, file)->version, touch = walk_file(walk, file)->last_touch;
    uint32_t step = step_of(walk, accesses->versions.items[version].access);

    if (!version)
        return step_of(walk, touch);
    /* A build tool that only renames or links a file into place did not make it. */
    if (walk->steps.nodes[step].is_scheduler)
        return step_of(walk,
                       accesses->versions.items[tw_accesses_origin(accesses, version)].access);
    return step;
}

int64_t walk_wall_time(const struct walk *walk, uint32_t node, uint64_t time_ns)
{
    uint64_t offset_ns = tw_exec_tree_source(walk->tree, node)->wall_offset_ns;

    return offset_ns ? (int64_t)(offset_ns + time_ns) : TW_MTIME_UNKNOWN;
}

int64_t walk_old_time(const struct walk *walk, const char *path, bool *is_folder)
{
    const struct tw_file *file =
        walk_file(walk, tw_accesses_find(walk->accesses, walk->tree, path));
    struct stat status;

    *is_folder = file->is_folder;
    if (file->first_access)
        return file->mtime_ns;
    if (stat(path, &status) < 0)
        return errno == ENOENT ? TW_MTIME_ABSENT : TW_MTIME_UNKNOWN;
    *is_folder = S_ISDIR(status.st_mode);

    /* A change since the run explains nothing of it. */
    int64_t time_ns = tw_clock_from_timespec(status.st_mtim);
    bool is_since = time_ns > walk_wall_time(walk, 1, walk->tree->span_ns) &&
                    time_ns <= tw_clock_now() + tw_clock_wall_offset();
    return is_since ? TW_MTIME_UNKNOWN : time_ns;
}

void walk_add_input(struct walk *walk, const struct link *output, int64_t old_ns, struct link input)
{
    int64_t end_ns = walk_wall_time(walk, output->step, walk->tree->span_ns);

    if (walk->newer++ == 0)
        walk->first_newer = input.path;
    if (tw_idmap_get(&walk->listed, input.path))
        return;
    input.feeds = output->path;
    input.feeds_ns = old_ns;
    input.depth = output->depth + 1;
    if (!input.step && end_ns > 0 && input.mtime_ns - CLOCK_SLACK_NS > end_ns)
        input.reason = REASON_FUTURE;
    walk->failed |=
        tw_idmap_put(&walk->listed, input.path, 1) < 0 || TW_ARRAY_ADD(&walk->pending, input) < 0;
}

int64_t walk_try_input(struct walk *walk, const struct link *output, int64_t old_ns,
                       const char *path)
{
    struct link input = {.file = tw_accesses_find(walk->accesses, walk->tree, path)};
    uint32_t maker = walk_find_maker(walk, input.file);
    bool is_folder;
    int64_t time_ns = input.mtime_ns = walk_old_time(walk, path, &is_folder);
    uint64_t made_ns = tw_exec_tree_node(walk->tree, maker)->start_ns;

    if (maker && made_ns < tw_exec_tree_node(walk->tree, output->step)->start_ns &&
        !walk_file(walk, input.file)->is_gone) {
        input.step = maker;
        input.mtime_ns = walk_wall_time(walk, maker, walk->steps.nodes[maker].end_ns);
    } else if (time_ns <= old_ns) {
        return time_ns;
    }
    input.reason = is_folder ? REASON_FOLDER : REASON_CHANGED;
    input.path = tw_exec_store_add_text(&walk->tree->store, path, strlen(path));
    walk_add_input(walk, output, old_ns, input);
    return time_ns;
}

bool walk_read_lines(const char *path, void (*take)(void *context, const char *line), void *context)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    char *line = NULL;
    size_t size;

    if (!file)
        return false;
    while (getline(&line, &size, file) > 0) {
        line[strcspn(line, "\r\n")] = '\0';
        take(context, line);
    }
    free(line);
    fclose(file);
    return true;
}

void walk_offer(struct walk *walk, struct link *link, enum reason reason, const char *about)
{
    if (link->reason != REASON_NO_INPUT)
        return;
    link->reason = reason;
    /* Without the tool's own lookups, it is known only that the file is missing now. */
    link->is_probable =
        (reason == REASON_ABSENT_INPUT || reason == REASON_NEVER_MADE ||
         reason == REASON_ABSENT_WATCH) &&
        !(tw_exec_tree_source(walk->tree, link->step)->collected & TW_COLLECTED_PROBE);
    link->about = about ? tw_exec_store_add_text(&walk->tree->store, about, strlen(about)) : 0;
}
