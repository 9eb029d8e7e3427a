/* The sources go through the build 64 at a time, each as one bit of a mask that every step has. */
#include "answers/build/cost.h"

#include "answers/build/order.h"
#include "answers/build/toolchains.h"

#include <tracewire/sdk/base/words.h>

#include <sys/param.h>

#define BATCH 64

/* From a source to a step that read it, or from a step to one that it fed. */
struct arrow {
    uint32_t from;
    uint32_t to;
    uint32_t rank; /* by which they are sorted */
};

struct counter {
    struct tw_costs *costs;
    const struct tw_file_report *files;
    const struct tw_steps *steps;
    struct tw_intern toolchains;
    TW_ARRAY(struct arrow) reads, feeds;
    TW_ARRAY(uint32_t) reached; /* the steps whose mask is not 0 */
    uint64_t *masks, *cpu_ns;   /* by step */
};

/* What lies in a hidden folder of the home folder is a setting, or was downloaded. */
static bool is_source(const struct counter *counter, uint32_t index)
{
    const struct tw_file_report *files = counter->files;
    const struct tw_file *file = &files->accesses.files.items[index];
    const char *path = tw_exec_tree_text(counter->steps->tree, file->path);
    enum tw_place place = tw_place_of(&files->places, path);

    return !file->version && !file->is_folder && !file->is_special && !file->is_gone &&
           place < TW_PLACE_SYSTEM && !(place == TW_PLACE_HOME && strstr(path, "/.")) &&
           tw_accesses_kind(&files->accesses, index) <= TW_FILE_NOTE &&
           !tw_folders_hold(&counter->toolchains, path) && !strstr(path, "/CMakeFiles/");
}

/* A build tool reads sources only to see whether they have changed. */
static int find_reads(struct counter *counter, uint32_t *places, uint32_t *last_readers)
{
    const struct tw_steps *steps = counter->steps;

    for (uint32_t step = 1; step < steps->tree->nodes.count; step++) {
        for (uint32_t at = steps->nodes[step].first_access; at && !steps->nodes[step].is_scheduler;
             at = steps->next_access[at]) {
            const struct tw_access *access = &counter->files->accesses.list.items[at];
            uint32_t file = access->file;

            if (!tw_access_consumes(access) || last_readers[file] == step ||
                (access->is_loaded && !tw_exec_tree_node(steps->tree, access->node)->is_script))
                continue;
            if (!last_readers[file] && is_source(counter, file)) {
                if (TW_ARRAY_ADD(&counter->costs->list, (struct tw_cost){.file = file}) < 0)
                    return -ENOMEM;
                places[file] = counter->costs->list.count;
            }
            last_readers[file] = step;
            if (places[file] && TW_ARRAY_ADD(&counter->reads, (struct arrow){places[file] - 1, step,
                                                                             places[file]}) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

/* What a build script of cargo finds reaches the compiler through no file. */
static int add_build_scripts(struct counter *counter)
{
    const struct tw_steps *steps = counter->steps;
    struct tw_order order;
    int error = tw_order_init(&order, steps, NULL);

    for (uint32_t step = 1; error == 0 && step < steps->tree->nodes.count; step++) {
        for (uint32_t at = order.nodes[step].first_wait; error == 0 && at;
             at = order.waits.items[at].next) {
            if (order.waits.items[at].reason == TW_WAIT_LINE &&
                tw_word_starts_with(
                    tw_exec_tree_name(steps->tree, order.waits.items[at].producer).text,
                    "build-script-"))
                error = TW_ARRAY_ADD(&counter->feeds,
                                     (struct arrow){order.waits.items[at].producer, step,
                                                    steps->nodes[step].first_access});
        }
    }
    tw_order_finish(&order);
    return error;
}

/* They go in the order of time, so a step has its whole mask when it hands that on. */
static int find_feeds(struct counter *counter)
{
    const struct tw_steps *steps = counter->steps;
    struct arrow last = {0};

    for (uint32_t i = 0; i < steps->edges.count; i++) {
        struct tw_step_edge edge = steps->edges.items[i];
        struct arrow feed = {steps->nodes[edge.producer].step, steps->nodes[edge.consumer].step,
                             edge.access};

        if ((feed.from != last.from || feed.to != last.to) && !steps->nodes[feed.to].is_scheduler &&
            TW_ARRAY_ADD(&counter->feeds, last = feed) < 0)
            return -ENOMEM;
    }
    return add_build_scripts(counter);
}

static void add_cpu_times(struct counter *counter)
{
    const struct tw_exec_tree *tree = counter->steps->tree;

    for (uint32_t i = 1; i < tree->processes.count; i++) {
        const struct tw_exec_process *process = &tree->processes.items[i];

        counter->cpu_ns[counter->steps->nodes[process->running].step] += process->cpu_ns;
        counter->costs->cpu_ns += process->cpu_ns;
        counter->costs->without_usage += !process->has_usage;
    }
}

static int reach(struct counter *counter, uint32_t step, uint64_t mask)
{
    bool is_new = mask && !counter->masks[step];

    counter->masks[step] |= mask;
    return is_new ? TW_ARRAY_ADD(&counter->reached, step) : 0;
}

/* Summing by the value of each byte of the masks costs 8 additions a step, and not 64. */
static void add_up(struct counter *counter, struct tw_cost *batch, uint32_t count)
{
    struct tw_cost sums[BATCH / 8][256] = {0};

    while (counter->reached.count > 0) {
        uint32_t step = counter->reached.items[--counter->reached.count];

        for (int byte = 0; byte < BATCH / 8; byte++) {
            struct tw_cost *sum = &sums[byte][counter->masks[step] >> 8 * byte & 0xff];

            sum->steps++;
            sum->cpu_ns += counter->cpu_ns[step];
        }
        counter->masks[step] = 0;
    }
    for (uint32_t bit = 0; bit < count; bit++) {
        for (unsigned value = 1; value < 256; value++) {
            bool has_bit = value >> bit % 8 & 1;

            batch[bit].steps += has_bit * sums[bit / 8][value].steps;
            batch[bit].cpu_ns += has_bit * sums[bit / 8][value].cpu_ns;
        }
    }
}

static int compare_arrows(const void *left, const void *right)
{
    return TW_ARRAY_ORDER(((const struct arrow *)left)->rank, ((const struct arrow *)right)->rank);
}

static int count_all(struct counter *counter)
{
    struct tw_cost *list = counter->costs->list.items;
    uint32_t count = counter->costs->list.count, at = 0;
    int error = 0;

    TW_ARRAY_SORT(&counter->reads, compare_arrows);
    TW_ARRAY_SORT(&counter->feeds, compare_arrows);
    for (uint32_t first = 0; error == 0 && first < count; first += BATCH) {
        for (; error == 0 && at < counter->reads.count &&
               counter->reads.items[at].from < first + BATCH;
             at++) {
            struct arrow read = counter->reads.items[at];

            list[read.from].readers++;
            error = reach(counter, read.to, 1ULL << (read.from - first));
        }
        for (uint32_t i = 0; error == 0 && i < counter->feeds.count; i++)
            error = reach(counter, counter->feeds.items[i].to,
                          counter->masks[counter->feeds.items[i].from]);
        add_up(counter, list + first, MIN(BATCH, count - first));
    }
    return error;
}

static int compare_costs(const void *left, const void *right)
{
    const struct tw_cost *a = left, *b = right;

    if (a->cpu_ns != b->cpu_ns)
        return TW_ARRAY_ORDER(b->cpu_ns, a->cpu_ns);
    return a->steps != b->steps ? TW_ARRAY_ORDER(b->steps, a->steps)
                                : TW_ARRAY_ORDER(a->file, b->file);
}

int tw_costs_find(struct tw_costs *costs, const struct tw_file_report *files,
                  const struct tw_steps *steps)
{
    size_t nodes = steps->tree->nodes.count, file_count = files->accesses.files.count;
    struct counter counter = {costs, files, .steps = steps};
    uint32_t *by_file = calloc(2 * file_count + 1, sizeof(*by_file));
    int error = -ENOMEM;

    *costs = (struct tw_costs){0};
    counter.masks = calloc(2 * nodes, sizeof(*counter.masks));
    if (by_file && counter.masks && tw_toolchains_find(&counter.toolchains, files) == 0 &&
        find_reads(&counter, by_file, by_file + file_count) == 0 && find_feeds(&counter) == 0) {
        counter.cpu_ns = counter.masks + nodes;
        add_cpu_times(&counter);
        error = count_all(&counter);
    }
    TW_ARRAY_SORT(&costs->list, compare_costs);
    free(by_file);
    free(counter.masks);
    tw_intern_finish(&counter.toolchains);
    TW_ARRAY_FINISH(&counter.reads);
    TW_ARRAY_FINISH(&counter.feeds);
    TW_ARRAY_FINISH(&counter.reached);
    return error;
}
