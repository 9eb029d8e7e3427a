#include "phases.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <inttypes.h>

/* Text shows this many times --top rows, and with a limit none below a hundredth of the run. */
#define ROWS_PER_TOP 3
#define LEAST_SHARE  100
#define MAX_INDENT   32

/* The execs of one program, or of one script or goal, below the same phase. */
struct phase {
    uint64_t wall_ns; /* while any of them, or anything below them, ran */
    uint64_t cpu_ns;
    uint64_t busy_until_ns;
    uint32_t node; /* the first */
    uint32_t count;
    uint32_t parent, first_child, next_sibling;
    uint32_t depth;
    bool names_differ;
};

struct phases {
    TW_ARRAY(struct phase) list; /* from 1; 0 is above the roots */
    struct tw_idmap by_key;
    uint32_t *of_node;
};

/* What make or python is doing is in its subject, while all runs of a compiler are one phase. */
static uint64_t key_of(const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    const char *program = tw_exec_tree_text(tree, node->program);
    bool by_name = tw_tool_is(program, TW_TOOL_INTERPRETER | TW_TOOL_BUILD | TW_TOOL_GENERATOR |
                                           TW_TOOL_SUBCOMMAND);

    return by_name ? tw_exec_tree_name_hash(tree, index) : node->program;
}

static bool is_inline_shell(const struct tw_exec_tree *tree, uint32_t node)
{
    struct tw_exec_name name = tw_exec_tree_name(tree, node);

    return tw_word_starts_with(name.text + name.program_length, " -c") &&
           tw_tool_is(tw_exec_tree_text(tree, tw_exec_tree_node(tree, node)->program),
                      TW_TOOL_SHELL);
}

static bool have_one_name(const struct tw_exec_tree *tree, uint32_t node, uint32_t other)
{
    return strcmp(tw_exec_tree_name(tree, node).text, tw_exec_tree_name(tree, other).text) == 0;
}

static int add_exec(struct phases *phases, const struct tw_steps *steps, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(steps->tree, index);
    uint32_t parent = phases->of_node[node->parent];
    uint64_t key = tw_hash_add(parent, key_of(steps->tree, index));

    phases->of_node[index] = parent;
    if (node->result != 0 || (parent && (is_inline_shell(steps->tree, index) ||
                                         (node->link == TW_LINK_BECOME &&
                                          have_one_name(steps->tree, index, node->parent)))))
        return 0;
    if (!(phases->of_node[index] = tw_idmap_get(&phases->by_key, key))) {
        struct phase new = {
            .node = index, .parent = parent, .depth = phases->list.items[parent].depth + 1};

        phases->of_node[index] = phases->list.count;
        if (TW_ARRAY_ADD(&phases->list, new) < 0 ||
            tw_idmap_put(&phases->by_key, key, phases->of_node[index]) < 0)
            return -ENOMEM;
    }

    struct phase *phase = &phases->list.items[phases->of_node[index]];
    uint64_t from_ns =
        node->start_ns > phase->busy_until_ns ? node->start_ns : phase->busy_until_ns;
    if (steps->nodes[index].end_ns > from_ns) {
        phase->wall_ns += steps->nodes[index].end_ns - from_ns;
        phase->busy_until_ns = steps->nodes[index].end_ns;
    }
    phase->count++;
    phase->names_differ |= !have_one_name(steps->tree, index, phase->node);
    return 0;
}

static int find_phases(struct phases *phases, const struct profile *profile,
                       const struct tw_steps *steps)
{
    phases->of_node = calloc(steps->tree->nodes.count, sizeof(*phases->of_node));
    if (!phases->of_node || TW_ARRAY_ADD(&phases->list, (struct phase){0}) < 0)
        return -ENOMEM;
    for (uint32_t i = 1; i < steps->tree->nodes.count; i++) {
        if (add_exec(phases, steps, i) < 0)
            return -ENOMEM;
        phases->list.items[phases->of_node[i]].cpu_ns += profile->costs[i].cpu_ns;
    }
    for (uint32_t i = phases->list.count - 1; i > 0; i--) {
        struct phase *phase = &phases->list.items[i], *parent = &phases->list.items[phase->parent];

        parent->cpu_ns += phase->cpu_ns;
        phase->next_sibling = parent->first_child;
        parent->first_child = i;
    }
    return 0;
}

static int compare_times(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;

    return TW_ARRAY_ORDER(*b, *a);
}

/* Finds the least time that a phase needs to be shown. */
static int find_threshold(const struct tw_report *report, const struct phases *phases,
                          uint64_t *least_ns)
{
    uint64_t rows = (uint64_t)report->top * ROWS_PER_TOP;

    *least_ns = report->top == UINT32_MAX ? 0 : report->tree.span_ns / LEAST_SHARE;
    if (phases->list.count <= rows)
        return 0;

    uint64_t *times = calloc(phases->list.count, sizeof(*times));
    if (!times)
        return -ENOMEM;
    for (uint32_t i = 1; i < phases->list.count; i++)
        times[i] = phases->list.items[i].wall_ns;
    qsort(times, phases->list.count, sizeof(*times), compare_times);
    *least_ns = times[rows - 1] > *least_ns ? times[rows - 1] : *least_ns;
    free(times);
    return 0;
}

static void print_phase(struct tw_report *report, const struct phase *phase, bool has_cpu)
{
    const struct tw_exec_node *node = tw_exec_tree_node(&report->tree, phase->node);
    uint32_t name =
        phase->names_differ ? node->program : tw_exec_tree_add_name(&report->tree, phase->node);
    uint64_t span_ns = report->tree.span_ns;

    if (report->json) {
        tw_json_write_open(&report->out, NULL, '{');
        tw_json_write_uint(&report->out, "depth", phase->depth - 1);
        tw_json_write_uint(&report->out, "id", node->id);
        tw_report_json_text(report, "program", node->program);
        tw_report_json_text(report, "name", name);
        tw_json_write_uint(&report->out, "count", phase->count);
        tw_json_write_uint(&report->out, "start_ns", node->start_ns);
        tw_json_write_uint(&report->out, "wall_ns", phase->wall_ns);
        if (has_cpu)
            tw_json_write_uint(&report->out, "cpu_ns", phase->cpu_ns);
        tw_json_write_close(&report->out, '}');
        return;
    }
    tw_report_say(report, TW_STYLE_PLAIN, "%s\t%.0f%%\t%s\t%" PRIu32 "\t",
                  tw_describe_duration(phase->wall_ns).text,
                  span_ns ? 100.0 * (double)phase->wall_ns / (double)span_ns : 0,
                  has_cpu ? tw_describe_duration(phase->cpu_ns).text : "-", phase->count);
    /* A cell in Markdown keeps no spaces. */
    for (uint32_t i = 1; i < phase->depth && i <= MAX_INDENT; i++)
        tw_buffer_add_string(&report->out, report->markdown ? ". " : "  ");
    if (phase->count == 1)
        tw_report_exec(report, phase->node);
    else
        tw_report_text(report, name);
    tw_buffer_add_char(&report->out, '\n');
}

static void print_phases(struct tw_report *report, const struct phases *phases, uint64_t least_ns,
                         bool has_cpu)
{
    const struct phase *list = phases->list.items;
    uint32_t shown = 0;

    if (report->json) {
        tw_json_write_open(&report->out, "tree", '[');
    } else {
        tw_buffer_add_char(&report->out, '\n');
        tw_report_table(report, "  >wall\t>share\t>CPU\t>count\tphase");
    }
    for (uint32_t at = list[0].first_child; at;) {
        bool shows = list[at].wall_ns >= least_ns && shown / ROWS_PER_TOP < report->top;

        if (shows) {
            print_phase(report, &list[at], has_cpu);
            shown++;
        }
        if (shows && list[at].first_child) {
            at = list[at].first_child;
            continue;
        }
        while (at && !list[at].next_sibling)
            at = list[at].parent;
        at = list[at].next_sibling;
    }
    if (report->json)
        tw_json_write_close(&report->out, ']');
    else
        tw_report_close(report);
    if (!report->json && shown + 1 < phases->list.count)
        tw_report_say(report, TW_STYLE_FAINT, "  ... and %" PRIu32 " shorter\n",
                      phases->list.count - 1 - shown);
}

int phases_print(struct tw_report *report, const struct profile *profile,
                 const struct tw_steps *steps)
{
    struct phases phases = {0};
    uint64_t least_ns;
    int error = find_phases(&phases, profile, steps);

    if (error == 0 && (error = find_threshold(report, &phases, &least_ns)) == 0)
        print_phases(report, &phases, least_ns, profile->total.has_cpu);
    TW_ARRAY_FINISH(&phases.list);
    tw_idmap_finish(&phases.by_key);
    free(phases.of_node);
    return error;
}
