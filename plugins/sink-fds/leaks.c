#include "leaks.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

#include <fcntl.h>
#include <unistd.h>

/* An inherited file's status is 1 + an exemption, or else FIRST_LEAK + a place in the list. */
#define FIRST_LEAK (EXEMPTION_COUNT + 1)

struct finder {
    struct leaks *leaks;
    const struct tw_exec_tree *tree;
    struct tw_idmap exemptions; /* by file: the status that it has wherever it turns up */
    struct tw_idmap counted;    /* the files in `exempt` */
    struct tw_idmap statuses;   /* by exec and file */
    struct tw_idmap places;     /* by path and program */
    struct tw_idmap groups;     /* by program */
};

void leaks_finish(struct leaks *leaks)
{
    TW_ARRAY_FINISH(&leaks->list);
    TW_ARRAY_FINISH(&leaks->holders);
    TW_ARRAY_FINISH(&leaks->output_holders);
}

static struct tw_exec_fds fds_of(const struct tw_exec_tree *tree, uint32_t node)
{
    return tw_exec_store_fds(&tree->store, tw_exec_tree_node(tree, node)->fds);
}

static bool is_pipe(const struct tw_exec_tree *tree, struct tw_exec_fd fd)
{
    return tw_word_starts_with(tw_exec_tree_text(tree, fd.path), "pipe:");
}

/* An open file, whatever its number and though it be renamed. Each end of a pipe is one. */
static uint64_t file_key(const struct tw_exec_tree *tree, uint32_t node, struct tw_exec_fd fd)
{
    uint64_t key = tw_hash_add(tw_exec_tree_process(tree, node)->source, fd.flags & O_ACCMODE);

    /* All eventfds, timerfds and the like share one inode. */
    if (!fd.inode || tw_word_starts_with(tw_exec_tree_text(tree, fd.path), "anon_inode:"))
        return tw_hash_add(key, fd.path);
    return tw_hash_add(tw_hash_add(key, fd.inode), fd.mount_id);
}

static int exempt_file(struct finder *finder, uint32_t node, struct tw_exec_fd fd,
                       enum exemption exemption)
{
    return tw_idmap_put(&finder->exemptions, file_key(finder->tree, node, fd), exemption + 1);
}

/* The root of a trace got all that it has from outside. */
static int exempt_outside(struct finder *finder, uint32_t root)
{
    struct tw_exec_fds fds = fds_of(finder->tree, root);

    for (uint32_t i = 0; i < fds.count; i++) {
        if (exempt_file(finder, root, tw_exec_fds_get(fds, i), EXEMPTION_OUTSIDE) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* What follows the last jobserver option in a variable; NULL if it has none. */
static const char *find_jobserver(const struct tw_exec_tree *tree, uint32_t node, const char *name)
{
    uint32_t entry = tw_exec_store_getenv(&tree->store, tw_exec_tree_node(tree, node)->env, name);
    const char *found = NULL;

    for (const char *at = tw_exec_tree_text(tree, entry); (at = strstr(at, "--jobserver-")); at++) {
        if (tw_word_starts_with(at, "--jobserver-auth=") ||
            tw_word_starts_with(at, "--jobserver-fds="))
            found = strchr(at, '=') + 1;
    }
    return found;
}

/* make names the numbers even to commands for which it closed them, so they must be one pipe. */
static int exempt_jobserver(struct finder *finder, uint32_t node, const char *auth)
{
    struct tw_exec_fds fds = fds_of(finder->tree, node);
    struct tw_exec_fd ends[2] = {0};
    char *rest;

    if (!auth)
        return 0;
    long read_fd = strtol(auth, &rest, 10);
    long write_fd = *rest == ',' ? strtol(rest + 1, NULL, 10) : -1;
    const char *fifo = tw_word_starts_with(auth, "fifo:") ? auth + strlen("fifo:") : NULL;

    for (uint32_t i = 0; i < fds.count; i++) {
        struct tw_exec_fd fd = tw_exec_fds_get(fds, i);
        const char *path = tw_exec_tree_text(finder->tree, fd.path);

        if (fifo && *path && strlen(path) == strcspn(fifo, " ") &&
            tw_word_starts_with(fifo, path) &&
            exempt_file(finder, node, fd, EXEMPTION_JOBSERVER) < 0)
            return -ENOMEM;
        if (fd.fd == read_fd || fd.fd == write_fd)
            ends[fd.fd == write_fd] = fd;
    }
    if (!ends[0].path || ends[0].path != ends[1].path)
        return 0;
    return exempt_file(finder, node, ends[0], EXEMPTION_JOBSERVER) < 0
               ? -ENOMEM
               : exempt_file(finder, node, ends[1], EXEMPTION_JOBSERVER);
}

/* Whether an argument names the descriptor, as after `diff <(a) <(b)`. */
static bool is_named(const struct tw_exec_tree *tree, uint32_t node, int32_t fd)
{
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, node)->args);

    for (uint32_t i = 0; i < args.count; i++) {
        const char *arg = tw_exec_tree_text(tree, args.items[i]);
        const char *at = strstr(arg, "/dev/fd/");

        if (at ? strtol(at + strlen("/dev/fd/"), NULL, 10) == fd
               : (at = strstr(arg, "/proc/self/fd/")) &&
                     strtol(at + strlen("/proc/self/fd/"), NULL, 10) == fd)
            return true;
    }
    return false;
}

/* Returns the status of a file that this exec's parent was the first to pass on; 0 without memory.
 */
static uint64_t add_leak(struct finder *finder, uint32_t node, struct tw_exec_fd fd)
{
    const struct tw_exec_tree *tree = finder->tree;
    struct leak leak = {.path = tw_exec_tree_text(tree, fd.path), .fd = fd, .to = node};
    bool nameless = is_pipe(tree, fd) || tw_word_starts_with(leak.path, "socket:");

    leak.by = tw_exec_tree_node(tree, node)->parent;
    leak.path_length = nameless ? strcspn(leak.path, ":") : strlen(leak.path);

    uint32_t program = tw_exec_tree_node(tree, leak.by)->program;
    uint64_t key = tw_hash_add(tw_hash_bytes(leak.path, leak.path_length), program);
    uint64_t status = tw_idmap_get(&finder->places, key);
    if (status)
        return status;

    leak.group = tw_idmap_get(&finder->groups, program);
    if (!leak.group)
        leak.group = finder->groups.count + 1;
    status = FIRST_LEAK + finder->leaks->list.count;
    if (TW_ARRAY_ADD(&finder->leaks->list, leak) < 0 ||
        tw_idmap_put(&finder->places, key, status) < 0 ||
        tw_idmap_put(&finder->groups, program, leak.group) < 0)
        return 0;
    return status;
}

static void count_inheritor(struct leak *leak, uint32_t node, uint32_t program)
{
    leak->execs += leak->last_exec != node;
    leak->last_exec = node;
    for (uint32_t i = 0; i < leak->program_count; i++) {
        if (leak->programs[i] == program)
            return;
    }
    if (leak->program_count < LEAK_PROGRAMS)
        leak->programs[leak->program_count++] = program;
    else
        leak->more_programs = true;
}

/* Whether its files may turn up again: in a child, or in a process that outlives the command. */
static bool may_pass_on(const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    const struct tw_exec_process *command =
        &tree->processes.items[tw_exec_tree_source(tree, index)->root];

    return node->first_child || (command->ended && node->end_ns >= command->end_ns);
}

static int add_inherited(struct finder *finder, uint32_t index, struct tw_exec_fd fd)
{
    const struct tw_exec_node *node = tw_exec_tree_node(finder->tree, index);
    uint64_t file = file_key(finder->tree, index, fd);
    uint64_t status = tw_idmap_get(&finder->exemptions, file);

    if (!status) {
        status = tw_idmap_get(&finder->statuses, tw_hash_add(file, node->parent));
        if (!status)
            status = is_named(finder->tree, index, fd.fd) ? EXEMPTION_NAMED + 1
                                                          : add_leak(finder, index, fd);
        if (!status || (may_pass_on(finder->tree, index) &&
                        tw_idmap_put(&finder->statuses, tw_hash_add(file, index), status) < 0))
            return -ENOMEM;
    }
    if (status >= FIRST_LEAK) {
        count_inheritor(&finder->leaks->list.items[status - FIRST_LEAK], index, node->program);
        return 0;
    }
    finder->leaks->exempt[status - 1] += !tw_idmap_get(&finder->counted, file);
    return tw_idmap_put(&finder->counted, file, 1);
}

static int find_exemptions(struct finder *finder, uint32_t index)
{
    const struct tw_exec_tree *tree = finder->tree;
    struct tw_exec_fds fds = fds_of(tree, index);

    if (!tw_exec_tree_node(tree, index)->parent)
        return exempt_outside(finder, index);
    if (fds.count == 0 || tw_exec_fds_get(fds, fds.count - 1).fd <= STDERR_FILENO)
        return 0;
    return exempt_jobserver(finder, index, find_jobserver(tree, index, "MAKEFLAGS")) < 0
               ? -ENOMEM
               : exempt_jobserver(finder, index, find_jobserver(tree, index, "CARGO_MAKEFLAGS"));
}

static int find_inherited(struct finder *finder, uint32_t index)
{
    struct tw_exec_fds fds = fds_of(finder->tree, index);

    for (uint32_t i = 0; i < fds.count; i++) {
        struct tw_exec_fd fd = tw_exec_fds_get(fds, i);

        if (fd.fd > STDERR_FILENO && add_inherited(finder, index, fd) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int find_held(struct finder *finder, uint32_t index, const struct open_files *open)
{
    const struct tw_exec_tree *tree = finder->tree;
    const struct tw_exec_process *process = &tree->processes.items[index];
    const struct tw_exec_process *command =
        &tree->processes.items[tree->sources.items[process->source].root];
    struct tw_exec_fds fds = fds_of(tree, process->running);

    if (!command->ended || (process->ended && process->end_ns <= command->end_ns))
        return 0;
    for (uint32_t i = 0; i < fds.count; i++) {
        struct tw_exec_fd fd = tw_exec_fds_get(fds, i);
        uint64_t file = file_key(tree, process->running, fd);
        int is_open = open_files_has(open, index, fd);
        struct holder holder = {index, fd, is_open > 0};

        if (!is_open)
            continue;
        if (fd.fd > STDERR_FILENO &&
            tw_idmap_get(&finder->statuses, tw_hash_add(file, process->running)) >= FIRST_LEAK) {
            if (TW_ARRAY_ADD(&finder->leaks->holders, holder) < 0)
                return -ENOMEM;
        } else if (tw_idmap_get(&finder->exemptions, file) == EXEMPTION_OUTSIDE + 1 &&
                   is_pipe(tree, fd) && (fd.flags & O_ACCMODE) == O_WRONLY) {
            if (TW_ARRAY_ADD(&finder->leaks->output_holders, holder) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

static int compare_leaks(const void *left, const void *right)
{
    const struct leak *a = left, *b = right;

    if (a->group != b->group)
        return TW_ARRAY_ORDER(a->group, b->group);
    if (a->execs != b->execs)
        return TW_ARRAY_ORDER(b->execs, a->execs);
    /* A build's own files then come before those in its scratch folders. */
    if (a->path_length != b->path_length)
        return TW_ARRAY_ORDER(a->path_length, b->path_length);
    return a->to != b->to ? TW_ARRAY_ORDER(a->to, b->to) : TW_ARRAY_ORDER(a->fd.fd, b->fd.fd);
}

int leaks_find(struct leaks *leaks, const struct tw_exec_tree *tree, const struct open_files *open)
{
    struct finder finder = {.leaks = leaks, .tree = tree};
    int error = 0;

    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++)
        error = tw_exec_tree_node(tree, i)->result != 0 ? 0 : find_exemptions(&finder, i);
    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++)
        error = tw_exec_tree_node(tree, i)->result != 0 ? 0 : find_inherited(&finder, i);
    for (uint32_t i = 1; error == 0 && i < tree->processes.count; i++)
        error = find_held(&finder, i, open);
    TW_ARRAY_SORT(&leaks->list, compare_leaks);
    tw_idmap_finish(&finder.exemptions);
    tw_idmap_finish(&finder.counted);
    tw_idmap_finish(&finder.statuses);
    tw_idmap_finish(&finder.places);
    tw_idmap_finish(&finder.groups);
    return error;
}
