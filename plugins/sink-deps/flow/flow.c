#include "flow/flow.h"

void flow_finish(struct flow *flow)
{
    TW_ARRAY_FINISH(&flow->list);
    TW_ARRAY_FINISH(&flow->feeds);
    TW_ARRAY_FINISH(&flow->inputs);
    TW_ARRAY_FINISH(&flow->outputs);
    TW_ARRAY_FINISH(&flow->makers);
    free(flow->marks);
    free(flow->step_marks);
}

static int compare_feeds(const void *left, const void *right)
{
    const struct feed *a = left, *b = right;

    if (a->to != b->to)
        return TW_ARRAY_ORDER(a->to, b->to);
    return a->from != b->from ? TW_ARRAY_ORDER(a->from, b->from) : TW_ARRAY_ORDER(a->file, b->file);
}

static bool is_worth_listing(const struct flow *flow, uint32_t file)
{
    return !tw_file_kind_is_private(tw_accesses_kind(&flow->files->accesses, file));
}

static int find_feeds(struct flow *flow)
{
    const struct tw_steps *steps = flow->steps;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < steps->edges.count; i++) {
        struct tw_step_edge edge = steps->edges.items[i];
        struct feed feed = {steps->nodes[edge.consumer].step, steps->nodes[edge.producer].step,
                            flow->files->accesses.list.items[edge.access].file};

        if (TW_ARRAY_ADD(&flow->feeds, feed) < 0)
            return -ENOMEM;
    }
    TW_ARRAY_SORT(&flow->feeds, compare_feeds);
    for (uint32_t i = 0; i < flow->feeds.count; i++) {
        struct feed feed = flow->feeds.items[i], *last = kept ? &flow->feeds.items[kept - 1] : NULL;

        flow->edges += !last || last->to != feed.to || last->from != feed.from;
        if (!last || compare_feeds(last, &feed) != 0)
            flow->feeds.items[kept++] = feed;
        flow->step_marks[feed.to] = flow->step_marks[feed.from] = 1;
    }
    flow->feeds.count = kept;
    return 0;
}

int flow_init(struct flow *flow, struct tw_file_report *files, const struct tw_steps *steps)
{
    *flow = (struct flow){.files = files, .steps = steps, .mark = 1};
    flow->marks = calloc(files->accesses.files.count, sizeof(*flow->marks));
    flow->step_marks = calloc(steps->tree->nodes.count, sizeof(*flow->step_marks));
    if (!flow->marks || !flow->step_marks || find_feeds(flow) < 0)
        return -ENOMEM;
    for (uint32_t i = 1; i < steps->tree->nodes.count; i++) {
        const struct tw_step_node *step = &steps->nodes[i];
        bool has_output = step->output && !step->is_scheduler &&
                          !files->accesses.files.items[step->output].is_gone;

        if ((flow->step_marks[i] || has_output) && TW_ARRAY_ADD(&flow->list, i) < 0)
            return -ENOMEM;
    }
    return 0;
}

static bool is_new(struct flow *flow, uint32_t index)
{
    const struct tw_file *file = &flow->files->accesses.files.items[index];

    if (flow->marks[index] == flow->mark)
        return false;
    flow->marks[index] = flow->mark;
    return !file->is_folder && !file->is_special && is_worth_listing(flow, index) &&
           (file->version ||
            tw_place_of(&flow->files->places, flow_path(flow, index)) < TW_PLACE_SYSTEM);
}

static int list_inputs(struct flow *flow, uint32_t step, bool through_temporaries)
{
    const struct tw_accesses *accesses = &flow->files->accesses;

    for (uint32_t at = flow->steps->nodes[step].first_access; at;
         at = flow->steps->next_access[at]) {
        const struct tw_access *access = &accesses->list.items[at];
        uint32_t maker =
            flow->steps->nodes[tw_accesses_writer(accesses, access->version)->node].step;

        if (!tw_access_consumes(access) || maker == step)
            continue;
        if (!through_temporaries || !accesses->files.items[access->file].is_gone) {
            if (is_new(flow, access->file) && TW_ARRAY_ADD(&flow->inputs, access->file) < 0)
                return -ENOMEM;
        } else if (maker && flow->step_marks[maker] != flow->mark &&
                   !flow->steps->nodes[maker].is_scheduler) {
            flow->step_marks[maker] = flow->mark;
            if (TW_ARRAY_ADD(&flow->makers, maker) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

int flow_list_files(struct flow *flow, uint32_t step, bool through_temporaries)
{
    const struct tw_accesses *accesses = &flow->files->accesses;

    flow->inputs.count = flow->outputs.count = flow->makers.count = 0;
    flow->step_marks[step] = ++flow->mark;
    for (uint32_t at = flow->steps->nodes[step].first_access; at;
         at = flow->steps->next_access[at]) {
        const struct tw_access *access = &accesses->list.items[at];

        if (access->op == TW_ACCESS_WRITE && !accesses->files.items[access->file].is_gone &&
            is_new(flow, access->file) && TW_ARRAY_ADD(&flow->outputs, access->file) < 0)
            return -ENOMEM;
    }
    if (through_temporaries && flow->outputs.count == 0)
        return 0;

    int error = TW_ARRAY_ADD(&flow->makers, step);
    for (uint32_t i = 0; error == 0 && i < flow->makers.count; i++)
        error = list_inputs(flow, flow->makers.items[i], through_temporaries);
    return error;
}
