#include "answers/speed/findings.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/exec/tools.h>

#include <sched.h>
#include <sys/param.h>

/* A finding must save this part of the run, and this much time. */
#define LEAST_SHARE     20
#define LEAST_SAVING_NS (100 * TW_MILLISECOND)

#define LEAST_REPEATS 8
#define MOST_TRIED    8 /* of each kind, the longest */

/* The execs that one change would shorten. */
struct candidate {
    struct finding finding;
    uint32_t group;
    uint32_t last;   /* `earlier` leads from it to the others */
    uint64_t inputs; /* a hash of the files of this run that the first one read */
    bool inputs_differ;
};

struct search {
    struct findings *findings;
    const struct plan *plan;
    const struct tw_exec_tree *tree;
    TW_ARRAY(struct candidate) candidates;
    struct tw_idmap by_key;
    uint32_t *earlier;  /* by node */
    uint64_t *inputs;   /* by node, with all that it started */
    bool *is_explained; /* by node: a finding is about it, or about an exec above or below it */
    uint64_t *cuts_ns;  /* by task */
    uint64_t least_ns;
    uint32_t cores;
};

void findings_finish(struct findings *findings)
{
    TW_ARRAY_FINISH(&findings->list);
    tw_idmap_finish(&findings->online);
}

int findings_add(struct findings *findings, const struct tw_exec_tree *tree,
                 const struct tw_message *message)
{
    const char *op = "";
    uint64_t by;

    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NETWORK) ||
        !tw_message_get(message, TW_FIELD_ADDRESS) ||
        tw_value_uint(tw_message_get(message, TW_FIELD_BY), &by) != TW_OK)
        return 0;
    tw_value_bytes(tw_message_get(message, TW_FIELD_OP), &op, NULL);
    return strcmp(op, TW_OP_BIND) == 0
               ? 0
               : tw_idmap_put(&findings->online, tw_exec_tree_find(tree, by), 1);
}

/* What the change in `after` saves. The run itself bounds that, where the model is slower than it.
 */
static int find_saving(const struct search *search, struct what_if after, uint32_t always_lifted,
                       uint64_t *saving_ns)
{
    struct what_if before = {after.slots, always_lifted, .counts_cores = after.counts_cores};
    struct outcome slow, fast;

    if (schedule_play(&search->plan->schedule, before, &slow) < 0 ||
        schedule_play(&search->plan->schedule, after, &fast) < 0)
        return -ENOMEM;
    slow.wall_ns = MIN(slow.wall_ns, search->tree->span_ns);
    *saving_ns = slow.wall_ns - MIN(fast.wall_ns, slow.wall_ns);
    return 0;
}

static uint64_t idle_time(const struct search *search, uint32_t node)
{
    uint64_t length_ns = plan_length(search->plan, node);

    return length_ns - MIN(length_ns, search->plan->nodes[node].cpu_ns);
}

static uint64_t cut_of(const struct search *search, const struct finding *finding, uint32_t node)
{
    if (finding->kind == FINDING_WAITING)
        return idle_time(search, node);
    if (finding->kind == FINDING_LONG_STEP)
        return plan_length(search->plan, node) / 2;
    return node == finding->node ? 0 : plan_length(search->plan, node);
}

static int weigh(struct search *search, struct candidate *candidate)
{
    const struct plan *plan = search->plan;
    struct finding *finding = &candidate->finding;
    struct what_if after = {.slots = MAX(plan->peak_jobs, 1), .cuts_ns = search->cuts_ns};
    uint64_t in_parallel_ns;

    if (finding->kind == FINDING_SERIAL) {
        finding->cores = MAX(search->cores, plan->peak_jobs);
        return find_saving(search,
                           (struct what_if){finding->cores, candidate->group, .counts_cores = true},
                           0, &finding->saving_ns);
    }
    memset(search->cuts_ns, 0, plan->schedule.tasks.count * sizeof(*search->cuts_ns));
    for (uint32_t at = candidate->last; at; at = search->earlier[at])
        search->cuts_ns[plan->nodes[at].last_task] += cut_of(search, finding, at);

    int error = find_saving(search, after, 0, &finding->saving_ns);
    if (error < 0 || finding->kind != FINDING_LONG_STEP)
        return error;

    /* Any step holds a serial build up. This one must do so with every core in use, too. */
    after.slots = MAX(search->cores, after.slots);
    after.lifted = EVERY_TOOL;
    error = find_saving(search, after, EVERY_TOOL, &in_parallel_ns);
    if (error == 0 && in_parallel_ns < finding->spent_ns / 4 + finding->spent_ns / 20)
        finding->saving_ns = 0;
    return error;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    return a->spent_ns != b->spent_ns ? TW_ARRAY_ORDER(b->spent_ns, a->spent_ns)
                                      : TW_ARRAY_ORDER(a->node, b->node);
}

static bool is_worth_trying(const struct search *search, const struct candidate *candidate)
{
    const struct finding *finding = &candidate->finding;

    if (finding->spent_ns < search->least_ns)
        return false;
    if (finding->kind == FINDING_REPEATED &&
        (finding->count < LEAST_REPEATS || candidate->inputs_differ))
        return false;
    return finding->kind == FINDING_SERIAL || !search->is_explained[finding->node];
}

/* So that no second finding tells of the same time. */
static void mark_explained(struct search *search, const struct candidate *candidate)
{
    const struct tw_exec_tree *tree = search->tree;
    bool *is_explained = search->is_explained;

    for (uint32_t at = candidate->last; at; at = search->earlier[at]) {
        uint64_t length_ns = plan_length(search->plan, at);

        for (uint32_t up = at;
             up && !is_explained[up] && plan_length(search->plan, up) / 2 <= length_ns;
             up = tw_exec_tree_node(tree, up)->parent)
            is_explained[up] = true;
    }
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        uint32_t parent = tw_exec_tree_node(tree, i)->parent;

        is_explained[i] |= is_explained[parent] && !search->plan->steps->nodes[parent].has_steps;
    }
}

/* Keeps those of the candidates that pay, and leaves none. */
static int weigh_candidates(struct search *search)
{
    TW_ARRAY_SORT(&search->candidates, compare_candidates);
    for (uint32_t i = 0, tried = 0; i < search->candidates.count && tried < MOST_TRIED; i++) {
        struct candidate *candidate = &search->candidates.items[i];

        if (!is_worth_trying(search, candidate))
            continue;
        tried++;
        if (weigh(search, candidate) < 0)
            return -ENOMEM;
        if (candidate->finding.saving_ns < search->least_ns)
            continue;
        if (TW_ARRAY_ADD(&search->findings->list, candidate->finding) < 0)
            return -ENOMEM;
        mark_explained(search, candidate);
    }
    search->candidates.count = 0;
    tw_idmap_finish(&search->by_key);
    return 0;
}

/* Adds an exec to the candidate with that key. */
static int add_exec(struct search *search, uint64_t key, struct finding finding)
{
    uint32_t place = tw_idmap_get(&search->by_key, key), node = finding.node;
    uint64_t spent_ns =
        finding.kind == FINDING_WAITING ? idle_time(search, node) : plan_length(search->plan, node);

    if (!place &&
        (TW_ARRAY_ADD(&search->candidates,
                      (struct candidate){.finding = finding, .inputs = search->inputs[node]}) < 0 ||
         tw_idmap_put(&search->by_key, key, place = search->candidates.count) < 0))
        return -ENOMEM;

    struct candidate *candidate = &search->candidates.items[place - 1];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a key has its candidate */
    search->earlier[node] = candidate->last;
    candidate->last = node;
    candidate->inputs_differ |= candidate->inputs != search->inputs[node];
    candidate->finding.count++;
    candidate->finding.spent_ns += spent_ns;
    return 0;
}

static int add_if_waiting(struct search *search, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(search->tree, node);
    const char *program = tw_exec_tree_text(search->tree, exec->program);
    struct finding finding = {FINDING_WAITING, node,
                              .is_network = tw_idmap_get(&search->findings->online, node)};

    if (search->plan->steps->nodes[node].has_steps ||
        !tw_exec_tree_process(search->tree, node)->has_usage ||
        idle_time(search, node) < plan_length(search->plan, node) / 2 ||
        !(finding.is_network || strcmp(program, "sleep") == 0))
        return 0;
    return add_exec(search, exec->program, finding);
}

/* A filter's input comes through a pipe, so its arguments say little. */
static int add_if_repeatable(struct search *search, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(search->tree, node);

    if (search->plan->steps->nodes[node].has_steps ||
        tw_exec_tree_list(search->tree, exec->args).state != TW_OK ||
        tw_tool_is(tw_exec_tree_text(search->tree, exec->program), TW_TOOL_UTILITY))
        return 0;
    return add_exec(search, tw_hash_add(exec->args, exec->cwd),
                    (struct finding){FINDING_REPEATED, node, .count = 0});
}

/* It must stand out: be several times as long as its neighbours are on average. */
static int add_long_steps(struct search *search)
{
    const struct plan *plan = search->plan;
    uint64_t total_ns = 0, steps = 0;
    int error = 0;

    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 1; error == 0 && i < search->tree->nodes.count; i++) {
            uint64_t length_ns = plan_length(plan, i);

            if (!plan->nodes[i].has_tasks || plan->steps->nodes[i].has_steps ||
                !plan->steps->nodes[i].writes)
                continue;
            total_ns += pass == 0 ? length_ns : 0;
            steps += pass == 0;
            if (pass == 1 && steps > 2 && length_ns > search->tree->span_ns / 5 &&
                length_ns / 3 > (total_ns - length_ns) / (steps - 1) &&
                plan->schedule.tasks.items[plan->nodes[i].last_task].slots <= 1)
                error = add_exec(search, i, (struct finding){FINDING_LONG_STEP, i, .count = 0});
        }
    }
    return error;
}

static int add_groups(struct search *search)
{
    for (uint32_t i = 0; i < search->plan->groups.count; i++) {
        const struct group *group = &search->plan->groups.items[i];
        bool is_script = !search->plan->steps->nodes[group->node].is_scheduler;
        struct candidate candidate = {
            .finding = {FINDING_SERIAL, group->node, group->jobs, .spent_ns = group->length_ns,
                        .is_script = is_script},
            .group = (i + 1) | (is_script ? SCRIPT_GROUP : 0),
        };

        if (TW_ARRAY_ADD(&search->candidates, candidate) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_execs(struct search *search, int (*add)(struct search *, uint32_t))
{
    for (uint32_t i = 1; i < search->tree->nodes.count; i++) {
        if (tw_exec_tree_node(search->tree, i)->result == 0 && add(search, i) < 0)
            return -ENOMEM;
    }
    return weigh_candidates(search);
}

/* What an exec read of the run's own making, unless it made that itself. */
static void hash_inputs(struct search *search, const struct tw_accesses *accesses)
{
    const struct tw_steps *steps = search->plan->steps;

    for (uint32_t i = 1; i < accesses->list.count; i++) {
        const struct tw_access *access = &accesses->list.items[i];

        if (access->version && tw_access_consumes(access))
            search->inputs[access->node] += tw_hash_add(1, access->version);
    }
    for (uint32_t i = search->tree->nodes.count - 1; i > 0; i--) {
        uint32_t parent = tw_exec_tree_node(search->tree, i)->parent;

        if (!steps->nodes[parent].has_steps)
            search->inputs[parent] += search->inputs[i];
    }
}

static int compare_savings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    return a->saving_ns != b->saving_ns ? TW_ARRAY_ORDER(b->saving_ns, a->saving_ns)
                                        : TW_ARRAY_ORDER(a->node, b->node);
}

static int search_all(struct search *search, const struct tw_accesses *accesses)
{
    hash_inputs(search, accesses);
    if (add_execs(search, add_if_waiting) < 0 || add_execs(search, add_if_repeatable) < 0 ||
        add_long_steps(search) < 0 || weigh_candidates(search) < 0 || add_groups(search) < 0)
        return -ENOMEM;
    return weigh_candidates(search);
}

int findings_find(struct findings *findings, const struct plan *plan,
                  const struct tw_accesses *accesses)
{
    const struct tw_exec_tree *tree = plan->steps->tree;
    cpu_set_t cores;
    struct search search = {
        .findings = findings,
        .plan = plan,
        .tree = tree,
        .earlier = calloc(tree->nodes.count, sizeof(*search.earlier)),
        .inputs = calloc(tree->nodes.count, sizeof(*search.inputs)),
        .is_explained = calloc(tree->nodes.count, sizeof(*search.is_explained)),
        .cuts_ns = calloc((size_t)plan->schedule.tasks.count + 1, sizeof(*search.cuts_ns)),
        .least_ns = MAX(tree->span_ns / LEAST_SHARE, (uint64_t)LEAST_SAVING_NS),
        .cores = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (uint32_t)CPU_COUNT(&cores)
                                                                  : CPU_SETSIZE,
    };
    int error = search.earlier && search.inputs && search.is_explained && search.cuts_ns
                    ? search_all(&search, accesses)
                    : -ENOMEM;

    TW_ARRAY_SORT(&findings->list, compare_savings);
    findings->list.count = MIN(findings->list.count, MOST_FINDINGS);
    TW_ARRAY_FINISH(&search.candidates);
    tw_idmap_finish(&search.by_key);
    free(search.earlier);
    free(search.inputs);
    free(search.is_explained);
    free(search.cuts_ns);
    return error;
}
