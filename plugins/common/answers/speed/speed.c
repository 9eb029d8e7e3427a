#include "answers/speed/speed.h"

static int find_order(struct tw_order *order, struct tw_file_report *files, struct tw_steps *steps,
                      bool asks_tools)
{
    struct builds builds;
    int error = builds_init(&builds, files, steps);

    for (uint32_t i = 1; error == 0 && asks_tools && i < files->report.tree.nodes.count; i++) {
        if (steps->nodes[i].has_steps)
            builds_ask(&builds, i);
    }
    if (error == 0)
        error = tw_order_init(order, steps, files->has_files ? &builds : NULL);
    error = builds.failed ? -ENOMEM : error;
    builds_finish(&builds);
    return error;
}

int speed_analyse(struct speed *speed, struct tw_file_report *files, bool asks_tools)
{
    struct tw_order order = {0};
    int error = tw_steps_init(&speed->steps, &files->report.tree, &files->accesses);

    if (error == 0 && (error = find_order(&order, files, &speed->steps, asks_tools)) == 0)
        error = plan_init(&speed->plan, &speed->steps, &order);
    if (error == 0 && files->has_files)
        error = tw_critical_path_init_from(&speed->path, &speed->steps, &order);
    tw_order_finish(&order);
    return error == 0 && files->has_files
               ? findings_find(&speed->findings, &speed->plan, &files->accesses)
               : error;
}

void speed_finish(struct speed *speed)
{
    findings_finish(&speed->findings);
    tw_critical_path_finish(&speed->path);
    plan_finish(&speed->plan);
    tw_steps_finish(&speed->steps);
}
