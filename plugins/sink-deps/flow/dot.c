/*
 * The flow for Graphviz. Hundreds of boxes cannot be read, so in a large build the steps of one
 * program that feed the same boxes share a box, and implied edges are left out.
 */
#include "flow/flow.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/text.h>

#include <inttypes.h>

/* Up to so many steps, or with --top 0, each has its own box and every edge is drawn. */
#define SMALL_FLOW 30

/* Above so many boxes, looking for implied edges would take too long to help. */
#define MAX_REDUCED 2048

#define NAMES_IN_A_BOX 3

struct box {
    uint64_t neighbours; /* a hash of the boxes that it feeds */
    uint32_t leader;     /* the step whose box it is in */
    uint32_t next;       /* in that box */
    uint32_t last;       /* for a leader */
    uint32_t count;      /* for a leader */
    uint32_t number;     /* for a leader: from 0, in order of start */
};

struct drawing {
    struct flow *flow;
    struct box *boxes; /* by node */
    uint32_t count;
    bool simplifies;
    TW_ARRAY(struct feed) edges; /* between leaders */
    struct tw_buffer text;
};

static uint32_t program_of(const struct flow *flow, uint32_t step)
{
    return tw_exec_tree_node(flow->steps->tree, flow->steps->nodes[step].title)->program;
}

/* The map also holds each edge from a step to a box, so that it counts once. */
static int group_steps(struct drawing *drawing)
{
    const struct flow *flow = drawing->flow;
    struct box *boxes = drawing->boxes;
    struct tw_idmap leaders = {0};
    int error = 0;

    /* From the last step back, so that a consumer's box is known before its producers'. */
    for (uint32_t i = flow->list.count, at = flow->feeds.count; error == 0 && i-- > 0;) {
        uint32_t step = flow->list.items[i];
        uint64_t key = tw_hash_add(boxes[step].neighbours, program_of(flow, step));
        uint32_t leader = drawing->simplifies ? tw_idmap_get(&leaders, key) : 0;

        leader = boxes[step].leader = leader ? leader : step;
        boxes[step].next = boxes[leader].last;
        boxes[leader].last = step;
        boxes[leader].count++;
        error = tw_idmap_put(&leaders, key, leader);
        for (; error == 0 && at > 0 && flow->feeds.items[at - 1].to == step; at--) {
            uint32_t from = flow->feeds.items[at - 1].from;
            uint64_t edge = ~tw_idmap_key(from, leader);

            if (tw_idmap_get(&leaders, edge))
                continue;
            boxes[from].neighbours += tw_hash_number(leader);
            error = tw_idmap_put(&leaders, edge, 1);
        }
    }
    tw_idmap_finish(&leaders);
    return error;
}

static void add_escaped(struct drawing *drawing, const char *text)
{
    struct tw_buffer *out = &drawing->flow->files->report.out;

    tw_buffer_clear(&drawing->text);
    tw_text_escape(&drawing->text, text, strlen(text));
    out->failed |= drawing->text.failed;
    for (const char *at = tw_buffer_string(&drawing->text); *at; at++) {
        if (*at == '"' || *at == '\\')
            tw_buffer_add_char(out, '\\');
        if (*at == '&')
            tw_buffer_add_string(out, "&amp;");
        else
            tw_buffer_add_char(out, *at);
    }
}

static uint64_t id_of(const struct flow *flow, uint32_t step)
{
    return tw_exec_tree_node(flow->steps->tree, flow->steps->nodes[step].title)->id;
}

static void print_box(struct drawing *drawing, uint32_t leader)
{
    const struct flow *flow = drawing->flow;
    const struct tw_exec_tree *tree = flow->steps->tree;
    const struct tw_exec_node *title = tw_exec_tree_node(tree, flow->steps->nodes[leader].title);
    struct tw_buffer *out = &flow->files->report.out;
    uint32_t count = drawing->boxes[leader].count, shown = 0;

    tw_buffer_printf(out, "  s%" PRIu64 " [label=\"", title->id);
    add_escaped(drawing, count > 1 ? tw_exec_tree_text(tree, title->program)
                                   : tw_exec_tree_name(tree, title - tree->nodes.items).text);
    if (count > 1)
        tw_buffer_printf(out, ", %" PRIu32 " times", count);
    for (uint32_t at = drawing->boxes[leader].last; at && shown++ < NAMES_IN_A_BOX;
         at = drawing->boxes[at].next) {
        uint32_t output = flow->steps->nodes[at].output;

        tw_buffer_add_string(out, output ? "\\n" : "");
        add_escaped(drawing, tw_word_basename(flow_path(flow, output)));
    }
    tw_buffer_printf(out, "%s\"%s];\n", count > NAMES_IN_A_BOX ? "\\n..." : "",
                     count > 1 ? ", shape=box3d" : "");
}

/* Sorts by consumer, and its latest producer first, since only that can imply an earlier one. */
static int compare_edges(const void *left, const void *right)
{
    const struct feed *a = left, *b = right;

    return a->to != b->to ? TW_ARRAY_ORDER(a->to, b->to) : TW_ARRAY_ORDER(b->from, a->from);
}

static int print_edges(struct drawing *drawing)
{
    const struct flow *flow = drawing->flow;
    bool reduces = drawing->simplifies && drawing->count <= MAX_REDUCED;
    size_t row = reduces ? drawing->count : 0;
    bool *reaches = calloc(row * row + 1, sizeof(*reaches)); /* by consumer and producer */
    int error = reaches ? 0 : -ENOMEM;

    for (uint32_t i = 0; error == 0 && i < flow->feeds.count; i++) {
        struct feed edge = {drawing->boxes[flow->feeds.items[i].to].leader,
                            drawing->boxes[flow->feeds.items[i].from].leader, 0};

        error = edge.to == edge.from ? 0 : TW_ARRAY_ADD(&drawing->edges, edge);
    }
    TW_ARRAY_SORT(&drawing->edges, compare_edges);
    for (uint32_t i = 0; error == 0 && i < drawing->edges.count; i++) {
        const struct feed *edge = &drawing->edges.items[i];
        size_t to = drawing->boxes[edge->to].number, from = drawing->boxes[edge->from].number;

        if ((i > 0 && compare_edges(edge - 1, edge) == 0) || (reduces && reaches[to * row + from]))
            continue;
        for (size_t k = 0; k < row; k++)
            reaches[to * row + k] |= k == from || reaches[from * row + k];
        tw_buffer_printf(&flow->files->report.out, "  s%" PRIu64 " -> s%" PRIu64 ";\n",
                         id_of(flow, edge->from), id_of(flow, edge->to));
    }
    free(reaches);
    return error;
}

int flow_print_dot(struct flow *flow)
{
    struct tw_report *report = &flow->files->report;
    struct drawing drawing = {.flow = flow};

    drawing.simplifies = flow->list.count > SMALL_FLOW && report->top != UINT32_MAX;
    drawing.boxes = calloc(flow->steps->tree->nodes.count, sizeof(*drawing.boxes));

    int error = drawing.boxes ? group_steps(&drawing) : -ENOMEM;
    tw_buffer_add_string(&report->out,
                         "digraph deps {\n  rankdir=LR;\n"
                         "  node [shape=box, fontname=\"sans-serif\", fontsize=10];\n");
    for (uint32_t i = 0; error == 0 && i < flow->list.count; i++) {
        uint32_t step = flow->list.items[i];

        if (drawing.boxes[step].leader == step) {
            drawing.boxes[step].number = drawing.count++;
            print_box(&drawing, step);
        }
    }
    error = error < 0 ? error : print_edges(&drawing);
    tw_buffer_add_string(&report->out, "}\n");
    free(drawing.boxes);
    TW_ARRAY_FINISH(&drawing.edges);
    tw_buffer_finish(&drawing.text);
    return error;
}
