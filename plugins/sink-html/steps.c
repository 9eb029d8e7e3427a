/* The steps of the timeline. The page stays small: the least notable lose their details, or go. */
#include "html.h"

#include <tracewire/sdk/base/clock.h>

#define MOST_STEPS           25000
#define MOST_FILES           60 /* that a step read, or wrote */
#define MOST_PAGE_BYTES      4500000
#define BYTES_OF_A_BARE_STEP 100

#define IS_CRITICAL 0x1U
#define HAS_FAILED  0x2U
#define IS_NAMED    0x4U /* by a failure or a finding */

struct shown {
    uint64_t length_ns;
    uint32_t node;
    uint32_t message; /* the exec within it whose error output is shown */
    unsigned flags;
};

struct writer {
    struct html *html;
    TW_ARRAY(struct shown) steps;
    uint32_t *place_by_node; /* of its step in `steps`, from 1 */
    struct tw_idmap numbers; /* by file: its place in `files`, from 1 */
    TW_ARRAY(uint32_t) files;
    uint32_t *last_listed; /* by file: the list that had it last */
    uint32_t lists;
    size_t path_bytes;
};

static int compare_steps(const void *left, const void *right)
{
    const struct shown *a = left, *b = right;

    if (a->flags != b->flags)
        return TW_ARRAY_ORDER(b->flags, a->flags);
    return a->length_ns != b->length_ns ? TW_ARRAY_ORDER(b->length_ns, a->length_ns)
                                        : TW_ARRAY_ORDER(a->node, b->node);
}

static void flag(struct writer *writer, uint32_t node, unsigned flags)
{
    if (writer->place_by_node[node])
        writer->steps.items[writer->place_by_node[node] - 1].flags |= flags;
}

static int choose_steps(struct writer *writer)
{
    const struct html *html = writer->html;
    const struct tw_exec_tree *tree = &html->files.report.tree;

    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        uint32_t *place = &writer->place_by_node[i];

        *place = writer->place_by_node[tw_exec_tree_node(tree, i)->parent];
        if (html->speed.plan.nodes[i].has_tasks && !html->speed.steps.nodes[i].has_steps) {
            if (TW_ARRAY_ADD(&writer->steps,
                             (struct shown){plan_length(&html->speed.plan, i), i, 0, 0}) < 0)
                return -ENOMEM;
            *place = writer->steps.count;
        }
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a place has its step */
        if (*place && !writer->steps.items[*place - 1].message && tw_idmap_get(&html->messages, i))
            writer->steps.items[*place - 1].message = i;
    }
    for (uint32_t i = 0; i < html->speed.path.steps.count; i++)
        flag(writer, html->speed.path.steps.items[i].node, IS_CRITICAL);
    for (uint32_t i = 0; i < html->failures.list.count; i++)
        flag(writer, html->failures.list.items[i].culprit, HAS_FAILED | IS_NAMED);
    for (uint32_t i = 0; i < html->failures.others.count; i++)
        flag(writer, html->failures.others.items[i].culprit, HAS_FAILED);
    for (uint32_t i = 0; i < html->speed.findings.list.count; i++)
        flag(writer, html->speed.findings.list.items[i].node, IS_NAMED);
    TW_ARRAY_SORT(&writer->steps, compare_steps);
    return 0;
}

static void write_file(struct writer *writer, uint32_t file)
{
    struct html *html = writer->html;
    struct tw_buffer *out = &html->files.report.out;
    uint64_t number = tw_idmap_get(&writer->numbers, file);

    if (!number) {
        out->failed |= TW_ARRAY_ADD(&writer->files, file) < 0 ||
                       tw_idmap_put(&writer->numbers, file, number = writer->files.count) < 0;
        writer->path_bytes += strlen(tw_exec_tree_text(
            &html->files.report.tree, html->files.accesses.files.items[file].path));
    }
    tw_json_write_uint(out, NULL, number - 1);
}

/* The numbers of some files, and then how many there were. The system's are only counted. */
static void write_files(struct writer *writer, uint32_t step, bool (*has)(const struct tw_access *))
{
    struct html *html = writer->html;
    const struct tw_accesses *accesses = &html->files.accesses;
    struct tw_buffer *out = &html->files.report.out;
    uint32_t all = 0, listed = 0;

    writer->lists++;
    tw_json_write_open(out, NULL, '[');
    for (uint32_t at = html->speed.steps.nodes[step].first_access; at;
         at = html->speed.steps.next_access[at]) {
        uint32_t number = accesses->list.items[at].file;
        const struct tw_file *file = &accesses->files.items[number];

        if (!has(&accesses->list.items[at]) || writer->last_listed[number] == writer->lists ||
            file->is_special || tw_file_is_temporary(file))
            continue;
        writer->last_listed[number] = writer->lists;
        all++;
        if (listed < MOST_FILES &&
            (file->version || tw_place_of(&html->files.places,
                                          tw_exec_tree_text(&html->files.report.tree, file->path)) <
                                  TW_PLACE_SYSTEM)) {
            write_file(writer, number);
            listed++;
        }
    }
    tw_json_write_close(out, ']');
    tw_json_write_uint(out, NULL, all);
}

static void write_details(struct writer *writer, const struct shown *step)
{
    struct html *html = writer->html;
    const struct tw_exec_tree *tree = &html->files.report.tree;

    write_command(html, NULL, step->node);
    write_path(html, NULL, tw_exec_tree_text(tree, tw_exec_tree_node(tree, step->node)->cwd));
    write_traced(html, NULL, tw_exec_tree_text(tree, tw_idmap_get(&html->messages, step->message)),
                 MOST_MESSAGE_BYTES);
    write_files(writer, step->node, tw_access_consumes);
    write_files(writer, step->node, tw_access_produces);
}

/* The order of its members is that of readStep in page.js. */
static void write_step(struct writer *writer, const struct shown *step, bool has_details)
{
    struct html *html = writer->html;
    const struct tw_exec_tree *tree = &html->files.report.tree;
    const struct tw_step_node *node = &html->speed.steps.nodes[step->node];
    struct tw_buffer *out = &html->files.report.out;
    const uint64_t numbers[] = {
        tw_exec_tree_node(tree, step->node)->id,
        tw_exec_tree_node(tree, step->node)->start_ns / TW_MICROSECOND,
        step->length_ns / TW_MICROSECOND,
        html->speed.plan.nodes[step->node].cpu_ns / TW_MICROSECOND,
        html->speed.plan.nodes[step->node].memory_kb,
        step->flags,
    };

    tw_json_write_open(out, NULL, '[');
    for (size_t i = 0; i < TW_COUNT_OF(numbers); i++)
        tw_json_write_uint(out, NULL, numbers[i]);
    write_name(html, NULL, node->title);

    const struct tw_file *output = &html->files.accesses.files.items[node->output];
    write_path(html, NULL,
               node->output && !output->is_gone ? tw_exec_tree_text(tree, output->path) : "");
    if (has_details)
        write_details(writer, step);
    tw_json_write_close(out, ']');
}

static void write_chosen(struct writer *writer)
{
    struct html *html = writer->html;
    struct tw_buffer *out = &html->files.report.out;
    uint32_t count = writer->steps.count < MOST_STEPS ? writer->steps.count : MOST_STEPS;

    tw_json_write_uint(out, "step_count", writer->steps.count);
    tw_json_write_open(out, "steps", '[');
    for (uint32_t i = 0; i < count; i++)
        write_step(writer, &writer->steps.items[i],
                   out->length + writer->path_bytes + (size_t)(count - i) * BYTES_OF_A_BARE_STEP <
                       MOST_PAGE_BYTES);
    tw_json_write_close(out, ']');
    tw_json_write_open(out, "files", '[');
    for (uint32_t i = 0; i < writer->files.count; i++)
        write_path(
            html, NULL,
            tw_exec_tree_text(&html->files.report.tree,
                              html->files.accesses.files.items[writer->files.items[i]].path));
    tw_json_write_close(out, ']');
}

int write_steps(struct html *html)
{
    struct writer writer = {
        .html = html,
        .place_by_node = calloc(html->files.report.tree.nodes.count, sizeof(uint32_t)),
        .last_listed = calloc((size_t)html->files.accesses.files.count + 1, sizeof(uint32_t)),
    };
    int error = writer.place_by_node && writer.last_listed ? choose_steps(&writer) : -ENOMEM;

    if (error == 0)
        write_chosen(&writer);
    TW_ARRAY_FINISH(&writer.steps);
    TW_ARRAY_FINISH(&writer.files);
    tw_idmap_finish(&writer.numbers);
    free(writer.place_by_node);
    free(writer.last_listed);
    return error;
}
