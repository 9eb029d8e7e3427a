#include "select/preview.h"

#include "message/layout.h"

#include <errno.h>

/* What a comparison may give: one of these, or both. */
enum { MAY_FAIL = 1, MAY_HOLD = 2 };

/* The two ends that follow the last step. */
enum { UNWANTED, WANTED, END_COUNT };

struct preview_step {
    const struct comparison *comparison;
    uint32_t path;
    uint32_t next[2]; /* as in an expression, but indexes of `may_be_wanted` */
    uint8_t outcomes;
};

/* All the sinks' expressions make one series of steps, in which each leads only to earlier ones. */
struct tw_preview {
    const struct time_origin *origin;
    TW_ARRAY(const char *) paths;
    TW_ARRAY(struct preview_step) steps;
    TW_ARRAY(bool) may_be_wanted; /* from each end, and then from each step */
};

struct tw_preview *preview_create(const struct time_origin *origin)
{
    struct tw_preview *preview = calloc(1, sizeof(*preview));

    if (preview && !TW_ARRAY_ADD(&preview->may_be_wanted, false) &&
        !TW_ARRAY_ADD(&preview->may_be_wanted, true)) {
        preview->origin = origin;
        return preview;
    }
    tw_preview_destroy(preview);
    return NULL;
}

void tw_preview_destroy(struct tw_preview *preview)
{
    if (!preview)
        return;
    free(preview->paths.items);
    free(preview->steps.items);
    free(preview->may_be_wanted.items);
    free(preview);
}

static uint8_t outcome_of(const struct comparison *comparison, struct operand operand)
{
    return comparison_holds(comparison, &operand) ? MAY_HOLD : MAY_FAIL;
}

static int add_step(struct tw_preview *preview, struct preview_step step, const char *kind)
{
    const char *path = step.comparison->path.name;

    step.outcomes = MAY_FAIL | MAY_HOLD;
    if (strcmp(path, "time") == 0)
        path = "time_ns";
    while (step.path < preview->paths.count && strcmp(preview->paths.items[step.path], path) != 0)
        step.path++;
    if (strcmp(path, "kind") == 0) {
        step.outcomes = outcome_of(step.comparison, operand_of_text(kind, strlen(kind)));
        step.path = UINT32_MAX;
    } else if (step.path == preview->paths.count && TW_ARRAY_ADD(&preview->paths, path)) {
        return -ENOMEM;
    }
    return TW_ARRAY_ADD(&preview->steps, step) ? -ENOMEM
                                               : TW_ARRAY_ADD(&preview->may_be_wanted, false);
}

int preview_add_sink(struct tw_preview *preview, const struct expressions *where, const char *kind)
{
    uint32_t if_false = preview->steps.count ? preview->may_be_wanted.count - 1 : UNWANTED;
    uint32_t if_true = WANTED;

    for (uint32_t i = 0; i < where->count; i++) {
        const struct tw_expression *expression = where->items[i];
        uint32_t first = preview->may_be_wanted.count + expression->steps.count - 1;

        for (uint32_t j = expression->steps.count; j-- > 0;) {
            const struct expression_step *step = &expression->steps.items[j];
            struct preview_step copy = {.comparison = &step->comparison};

            for (int holds = 0; holds < 2; holds++)
                copy.next[holds] = step->next[holds] == STEP_TRUE    ? if_true
                                   : step->next[holds] == STEP_FALSE ? if_false
                                                                     : first - step->next[holds];
            if (add_step(preview, copy, kind))
                return -ENOMEM;
        }
        if_true = first;
    }
    return 0;
}

const char *tw_preview_path(const struct tw_preview *preview, uint32_t index)
{
    return index < preview->paths.count ? preview->paths.items[index] : NULL;
}

static void set_number(struct tw_preview *preview, uint32_t index, struct number number)
{
    for (uint32_t i = 0; i < preview->steps.count; i++) {
        struct preview_step *step = &preview->steps.items[i];
        bool is_time = step->comparison->path.root == ROOT_TIME;
        struct number compared = number;

        if (step->path != index)
            continue;
        if (is_time)
            compared = number_of_int(time_since(preview->origin->time_ns, (int64_t)number.bits));
        if (is_time ? !preview->origin->is_known : comparison_reads_label(step->comparison))
            step->outcomes = MAY_FAIL | MAY_HOLD;
        else
            step->outcomes = outcome_of(step->comparison, operand_of_number(compared));
    }
}

void tw_preview_int(struct tw_preview *preview, uint32_t index, int64_t value)
{
    set_number(preview, index, number_of_int(value));
}

void tw_preview_uint(struct tw_preview *preview, uint32_t index, uint64_t value)
{
    set_number(preview, index, (struct number){.bits = value});
}

void tw_preview_string(struct tw_preview *preview, uint32_t index, const char *value)
{
    for (uint32_t i = 0; i < preview->steps.count; i++) {
        struct preview_step *step = &preview->steps.items[i];

        if (step->path == index)
            step->outcomes =
                value ? outcome_of(step->comparison, operand_of_text(value, strlen(value)))
                      : MAY_FAIL;
    }
}

int tw_preview_is_unwanted(const struct tw_preview *preview)
{
    bool *wanted = preview->may_be_wanted.items, last = false;

    for (uint32_t i = 0; i < preview->steps.count; i++) {
        const struct preview_step *step = &preview->steps.items[i];

        last = ((step->outcomes & MAY_FAIL) && wanted[step->next[0]]) ||
               ((step->outcomes & MAY_HOLD) && wanted[step->next[1]]);
        wanted[END_COUNT + i] = last;
    }
    return !last;
}
